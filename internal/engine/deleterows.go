package engine

import (
	"context"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/write"
)

// Delete deletes the stored rows that meet a condition on old, as a load deletes those that
// its input lacks. Of the job it takes the table, DeleteWhere, MaxDelete and KeepDeleted,
// and what has rows marked or closed instead.
// No share of the rows is too large, since they are named and not inferred.
func Delete(ctx context.Context, sess *session.Session, job Job, condition string) (Result, error) {
	result := NewResult(job.Options)
	err := sess.Transact(ctx, func(tx *session.Tx) error {
		table, err := catalog.Load(ctx, tx, job.Table)
		if err != nil {
			return err
		}
		target, err := Target(table, job.Options)
		if err == nil && target.History != nil {
			err = tx.QueryRow(ctx, "SELECT clock_timestamp()").Scan(target.History.Start)
		}
		if err != nil {
			return err
		}
		target.KeepDeleted = job.KeepDeleted
		return tx.Yielding(ctx, "delete the rows", func(tx *session.Tx) error {
			lost, err := target.DeleteChosen(ctx, tx, deletion(job.Options), target.Live("old")+" AND "+condition)
			result.Deleted, result.Cascades = lost.Rows, lost.Cascades
			return err
		})
	})
	return result, err
}

// Target checks against a table the options that say what a row does to it.
func Target(described *catalog.Table, o spec.Options) (*write.Target, error) {
	opts, err := (&table{Table: described}).mergeOptions(o)
	if err != nil {
		return nil, err
	}
	return write.NewTarget(described, opts)
}
