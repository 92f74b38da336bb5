package write

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// LockTable takes the table for tx alone.
func LockTable(ctx context.Context, tx *session.Tx, t *catalog.Table) error {
	if !t.Owned {
		return report.Failuref("--lock-table drops and rebuilds indexes, and role %s does not own %s", t.Server.Role, t).
			Try("leave --lock-table out, or: ALTER TABLE %s OWNER TO %s", t.SQL(), session.Identifier(t.Server.Role))
	}
	return tx.Script(ctx, fmt.Sprintf("LOCK TABLE %s IN ACCESS EXCLUSIVE MODE", t.SQL()))
}

// A Rebuild is the indexes and foreign keys that a load does without, to build
// them once over all rows.
type Rebuild struct {
	drop, create []string
	// Table is the table as it is in between.
	Table *catalog.Table
}

// PlanRebuild picks what can be dropped from a locked table without changing
// the result. Unique indexes stay, since they decide which rows are bad, and
// so do foreign keys unless a bad row would undo the whole load anyway.
func PlanRebuild(t *catalog.Table, badRowsAreFatal bool) Rebuild {
	between := *t
	r := Rebuild{Table: &between}
	if t.Kind != catalog.Ordinary || t.HasChildren || t.IsChild || t.UserTriggers || t.ReadingFunctions {
		return r // code that runs for each row may depend on an index or a key
	}
	between.Indexes = slices.DeleteFunc(slices.Clone(t.Indexes), func(i catalog.Index) bool {
		if i.Unique || i.Exclusion || i.Definition == "" {
			return false
		}
		r.drop = append(r.drop, "DROP INDEX "+pgx.Identifier{t.Schema, i.Name}.Sanitize())
		r.create = append(r.create, i.Definition)
		return true
	})
	between.ForeignKeys = slices.DeleteFunc(slices.Clone(t.ForeignKeys), func(k catalog.ForeignKey) bool {
		if !badRowsAreFatal || !t.OnlyKeyTriggers || k.SelfRef || !k.PlainParent || k.Definition == "" {
			return false
		}
		name := session.Identifier(k.Name)
		r.drop = append(r.drop, fmt.Sprintf("ALTER TABLE %s DROP CONSTRAINT %s", t.SQL(), name))
		r.create = append(r.create, fmt.Sprintf("ALTER TABLE %s ADD CONSTRAINT %s %s", t.SQL(), name, k.Definition))
		return true
	})
	return r
}

// Drop drops what Create builds again.
func (r Rebuild) Drop(ctx context.Context, tx *session.Tx) error {
	if err := tx.Script(ctx, strings.Join(r.drop, ";")); err != nil || len(r.drop) == 0 {
		return err
	}
	return r.Table.Refresh(ctx, tx)
}

// Create builds the indexes and checks the foreign keys.
func (r Rebuild) Create(ctx context.Context, tx *session.Tx) error {
	if len(r.create) == 0 {
		return nil
	}
	err := tx.Session().TransactWith(ctx, session.Indivisible, func(tx *session.Tx) error { return tx.Script(ctx, strings.Join(r.create, ";")) })
	if session.State(err) == session.ForeignKeyViolation {
		return &report.Error{
			Message: session.Describe(err), Err: err,
			Hint: "load the parent row first; with --rejects, or without --lock-table, the row's line is named",
		}
	}
	return err
}
