package catalog

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/session"
)

// ErrChanged is wrapped by the error of a load that stops because its table was
// altered, emptied or replaced.
var ErrChanged = errors.New("the table changed")

// A watch is some rows of the server's catalog that a description was read from.
// Any change to a row gives it another xmin, but for the statistics that VACUUM
// and ANALYZE write in place.
type watch struct {
	Rows string // a catalog, and the column of it that has one of the OIDs
	OIDs []uint32
	Sum  int64 // of the hashes of their xmin
}

// A Member is a relation that stores the table's rows: itself, or a partition or child.
type Member struct {
	OID  uint32
	File uint32 // which TRUNCATE replaces, as does anything that rewrites the rows
	Name string
}

// changedMark is what the server is made to fail on.
const changedMark = "pgpour: the table has changed, and will be read again"

// Guard returns statements that keep DDL off the table until the transaction
// ends, and fail unless it is still as t describes it. Changed knows that failure.
func (t *Table) Guard() []string {
	versions, sum := t.versions()
	// Preparing an INSERT takes a writer's lock. Unlike LOCK TABLE it needs no right
	// and suits any relation, and unlike an INSERT it fires no trigger. Only a later
	// statement is sure to see the DDL that had the lock first.
	name := fmt.Sprintf("pgpour_%x", rand.Uint64())
	return []string{
		fmt.Sprintf("PREPARE %s AS INSERT INTO %s DEFAULT VALUES", name, t.SQL()),
		"DEALLOCATE " + name,
		fmt.Sprintf(`SELECT %s FROM (%s) AS version HAVING sum(hashtext(xmin::text)) + to_regclass(%s)::int8 IS DISTINCT FROM %d`,
			session.RaiseSQL(changedMark), versions, session.Literal(t.SQL()), sum+int64(t.OID)),
	}
}

// versions returns a query for the xmin of the watched rows, and the sum that their hashes had.
func (t *Table) versions() (sql string, sum int64) {
	queries := make([]string, len(t.watched))
	for i, w := range t.watched {
		sum += w.Sum
		queries[i] = fmt.Sprintf("SELECT xmin FROM pg_catalog.%s = ANY ('{%s}')", w.Rows, phrase.List(w.OIDs, func(oid uint32) string { return fmt.Sprint(oid) }))
	}
	return strings.Join(queries, " UNION ALL "), sum
}

// GuardSQL is Guard as a script.
func (t *Table) GuardSQL() string { return strings.Join(t.Guard(), ";") }

// Refresh has the guard accept the table as it is now. It is for a caller that holds
// the table's lock, and has changed it in a way that t allows for.
func (t *Table) Refresh(ctx context.Context, tx *session.Tx) error {
	now, err := describe(ctx, tx, t.OID)
	if err == nil {
		t.watched = now.watched
	}
	return err
}

// SameAs reports whether two descriptions of one table were read with no change in between.
func (t *Table) SameAs(other *Table) bool {
	return t.SQL() == other.SQL() && slices.EqualFunc(t.watched, other.watched, func(a, b watch) bool { return a.Sum == b.Sum })
}

// Changed reports whether err is the failure of Guard.
func Changed(err error) bool {
	const undefinedTable, undefinedSchema = "42P01", "3F000"
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && e.Where == "" && (e.Code == undefinedTable || e.Code == undefinedSchema) || session.Raised(err, changedMark)
}

// Emptied returns those members of an earlier description that t has lost, or
// that have lost their rows.
func (t *Table) Emptied(ctx context.Context, tx *session.Tx, earlier []Member) (emptied []Member, err error) {
	for _, m := range earlier {
		i := slices.IndexFunc(t.Members, func(now Member) bool { return now.OID == m.OID })
		kept := i >= 0
		if kept && t.Members[i].File != m.File {
			if kept, err = t.keptRows(ctx, tx, m); err != nil {
				return nil, fmt.Errorf("tell whether %s was truncated: %w", m.Name, err)
			}
		}
		if !kept {
			emptied = append(emptied, m)
		}
	}
	return emptied, nil
}

// keptRows tells why a member has a new file. ALTER TABLE changes a column in the
// same transaction. VACUUM FULL and CLUSTER count the rows, which stay older than
// the file. TRUNCATE does neither, and since version 14 marks the count as unknown.
func (t *Table) keptRows(ctx context.Context, tx *session.Tx, m Member) (kept bool, err error) {
	older := "true"
	if t.Kind != View && t.CanSelect && !t.Restricted {
		older = fmt.Sprintf("EXISTS (SELECT FROM %s AS t WHERE t.tableoid = c.oid AND age(t.xmin) > age(c.xmin))", t.SQL())
	}
	err = tx.QueryRow(ctx, `
		SELECT CASE WHEN pg_relation_size(c.oid) > 0 THEN altered OR relpages > 0 AND `+older+`
		            ELSE (altered OR reltuples = 0 AND $3::bool) AND EXISTS (SELECT FROM unnest($2::oid[]) AS member WHERE pg_relation_size(member) > 0) END
		FROM pg_class AS c, LATERAL (
			SELECT EXISTS (SELECT FROM pg_attribute AS a WHERE attrelid = c.oid AND attnum > 0 AND a.xmin = c.xmin) AS altered) AS columns
		WHERE c.oid = $1::oid`, m.OID, t.MemberOIDs(), t.Server.Version >= 14_0000).Scan(&kept)
	return kept, err
}

// MemberOIDs returns the OID of each member.
func (t *Table) MemberOIDs() []uint32 {
	oids := make([]uint32, len(t.Members))
	for i, m := range t.Members {
		oids[i] = m.OID
	}
	return oids
}
