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

// MayReplicate finds out, by trying, whether the role may turn triggers off
// for a statement, and that they are on to begin with.
func MayReplicate(ctx context.Context, sess *session.Session) (may bool, err error) {
	err = sess.Peek(ctx, func(tx *session.Tx) error {
		results, err := tx.Results(ctx, `SHOW session_replication_role; SET LOCAL session_replication_role = replica`)
		may = err == nil && string(results[0].Rows[0][0]) == "origin"
		return err
	})
	if session.State(err) == session.InsufficientPrivilege {
		return false, nil
	}
	return may, err
}

// withParentsLocked does once for all rows what the foreign keys' triggers do
// for each, and then runs write, a COPY of those rows, without the triggers. The
// batch's guard has shown that the table has no others.
func (in inserter) withParentsLocked(ctx context.Context, rows []int32, write func() error) error {
	in.took(BatchForeignKeys)
	for _, k := range in.plan.table.ForeignKeys {
		if err := in.lockParents(ctx, k, rows); err != nil {
			return err
		}
	}
	if err := in.tx.Script(ctx, `SET LOCAL session_replication_role = replica`); err != nil {
		return err
	}
	if err := write(); err != nil {
		return err
	}
	return in.tx.Script(ctx, `SET LOCAL session_replication_role = origin`)
}

// lockParents locks the parent rows that rows refer to, and fails unless all
// of them exist.
func (in inserter) lockParents(ctx context.Context, k catalog.ForeignKey, rows []int32) error {
	var places []int
	for _, number := range k.Columns {
		places = append(places, in.plan.place(in.plan.table.Numbered(number)))
	}
	if slices.Contains(places, -1) {
		return nil // a column that is always NULL: the key refers to nothing
	}
	distinct := distinctReferences(in.batch, rows, places)
	if len(distinct) == 0 {
		return nil
	}
	var locked int64
	_, err := in.tx.Binary(ctx, lockParentsSQL(k, in.plan.layout.Columns[places[0]].Type), arrays(in.batch, distinct, places),
		func(values [][]byte) { locked = integer(values[0]) })
	if err == nil && locked != int64(len(distinct)) {
		return errOrphan
	}
	return err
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
