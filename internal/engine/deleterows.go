package engine

import (
	"context"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/write"
)

// Delete deletes the stored rows that meet a condition on old, as a load deletes those that
// its input lacks. Of the job it takes the table, DeleteWhere, MaxDelete and KeepDeleted.
// No share of the rows is too large, since they are named and not inferred.
func Delete(ctx context.Context, sess *session.Session, job Job, condition string) (Result, error) {
	result := NewResult(job.Options)
	err := sess.Transact(ctx, func(tx *session.Tx) error {
		table, err := catalog.Load(ctx, tx, job.Table)
		if err != nil {
			return err
		}
		target, err := write.NewTarget(table, write.Options{KeepDeleted: job.KeepDeleted})
		if err != nil {
			return err
		}
		return tx.Yielding(ctx, "delete the rows", func(tx *session.Tx) error {
			lost, err := target.DeleteChosen(ctx, tx, deletion(job.Options), condition)
			result.Deleted, result.Cascades = lost.Rows, lost.Cascades
			return err
		})
	})
	return result, err
}
