package engine

import (
	"context"
	"slices"

	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/spec"
)

// CheckTables finds what is wrong with a job for its tables as they stand, whatever
// its input. It writes nothing.
func CheckTables(ctx context.Context, sess *session.Session, job Job) error {
	if slices.ContainsFunc(job.Each(job.Tables), func(t spec.Options) bool { return t.Create || t.Evolve }) {
		return nil // the table depends on the input
	}
	_, err := Explain(ctx, sess, Job{Options: job.Options, Tables: job.Tables})
	return err
}
