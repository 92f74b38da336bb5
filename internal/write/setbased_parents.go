package write

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
)

// errOrphan means that a row of the batch has no parent.
var errOrphan = errors.New("a parent row is missing")

// MayReplicate finds out whether the role may turn triggers off for a statement, and
// that they are on to begin with. It tries, since hosted servers have rules of their
// own for that. The answer is there once the queued statements are.
func MayReplicate(tx *session.Tx) (may *bool) {
	may = new(bool)
	tx.Queue(`
		DO $$ BEGIN
			SET LOCAL pgpour.replicates = off;
			IF current_setting('session_replication_role') = 'origin' THEN
				SET LOCAL session_replication_role = replica;
				SET LOCAL session_replication_role = origin;
				SET LOCAL pgpour.replicates = on;
			END IF;
		EXCEPTION WHEN insufficient_privilege THEN
			SET LOCAL pgpour.replicates = off;
		END $$`)
	tx.Queue(`SELECT current_setting('pgpour.replicates')::bool`).Scan(may)
	return may
}

// withParentsLocked does once for all rows what the foreign keys' triggers do
// for each, and then runs write, a COPY of those rows, without the triggers. The
// batch's guard has shown that the table has no others.
func (in inserter) withParentsLocked(ctx context.Context, rows []int32, write func() error) error {
	in.took(BatchForeignKeys)
	for _, k := range in.plan.table.ForeignKeys {
		if !k.SelfRef {
			in.lockParents(k, in.withParentsToLock(k, rows))
		}
	}
	in.tx.Set(session.Setting{Name: "session_replication_role", Value: "replica"})
	defer in.tx.Set(session.Setting{Name: "session_replication_role", Value: "origin"})
	if err := write(); err != nil {
		return err
	}
	for _, k := range in.plan.table.ForeignKeys {
		if k.SelfRef { // the server may have filled in a parent's key
			in.lockParents(k, in.withParentsElsewhere(k, rows))
		}
	}
	return in.tx.Flush(ctx)
}

// withParentsElsewhere leaves out of rows those whose parents by k are among them. Such
// a parent needs no lock, since nobody else can see it before the commit.
func (in inserter) withParentsElsewhere(k catalog.ForeignKey, rows []int32) []int32 {
	for _, r := range in.plan.selfReferences {
		if r.name == k.Name {
			_, rows = in.trace(r, rows, rows)
		}
	}
	return rows
}

// lockParents queues the locking of the parent rows that rows refer to, which fails unless all
// of them exist.
func (in inserter) lockParents(k catalog.ForeignKey, rows []int32) {
	var places []int
	for _, number := range k.Columns {
		places = append(places, in.plan.place(in.plan.table.Numbered(number)))
	}
	if slices.Contains(places, -1) {
		return // a column that is always NULL: the key refers to nothing
	}
	distinct := distinctReferences(in.batch, rows, places)
	if len(distinct) == 0 {
		return
	}
	var locked int64
	in.tx.QueueBinary(lockParentsSQL(k, in.plan.layout.Columns[places[0]].Type), arrays(in.batch, distinct, places),
		func(values [][]byte) { locked = integer(values[0]) },
		func(int64) error {
			if locked != int64(len(distinct)) {
				return errOrphan
			}
			return nil
		})
}

func lockParentsSQL(k catalog.ForeignKey, first *catalog.Type) string {
	if len(k.ParentColumns) == 1 && first.Named() {
		return fmt.Sprintf(`
			SELECT count(*) FROM (SELECT FROM ONLY %s WHERE %s::%s = ANY ((SELECT $1)::%[3]s[]) FOR KEY SHARE) AS parent`,
			k.Parent, session.Identifier(k.ParentColumns[0]), first.Bare)
	}
	var values, terms []string
	for i, name := range k.ParentColumns {
		values = append(values, fmt.Sprintf("%s AS c%d", unnest(i), i))
		terms = append(terms, fmt.Sprintf("p.%s = child.c%d", session.Identifier(name), i))
	}
	return fmt.Sprintf(`
		SELECT count(*) FROM (SELECT %s) AS child, LATERAL (SELECT FROM ONLY %s AS p WHERE %s LIMIT 1 FOR KEY SHARE) AS parent`,
		strings.Join(values, ", "), k.Parent, strings.Join(terms, " AND "))
}

// distinctReferences returns one row for each distinct value at the places,
// leaving out values with a NULL, which MATCH SIMPLE accepts as they are.
func distinctReferences(b *record.Batch, rows []int32, places []int) []int32 {
	var distinct []int32
	short, long := make(map[uint64]struct{}), make(map[string]struct{})
	values := make([][]byte, len(places))
	var key, previous []byte
next:
	for _, row := range rows {
		for i, at := range places {
			values[i] = b.Tuple(int(row)).Field(at).Value()
			if values[i] == nil {
				continue next
			}
		}
		key, previous = appendKey(previous[:0], values), key
		if len(distinct) > 0 && string(key) == string(previous) {
			continue
		}
		before := len(short) + len(long)
		if len(key) < 8 {
			short[keyPrefix(key)|uint64(len(key))] = struct{}{}
		} else if _, seen := long[string(key)]; !seen {
			long[string(key)] = struct{}{}
		}
		if len(short)+len(long) > before {
			distinct = append(distinct, row)
		}
	}
	return distinct
}
