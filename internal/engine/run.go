// Package engine runs a load from end to end, for every front end: it joins the
// source, transform, shape and write stages, and keeps its place in a journal.
package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/rejects"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/transform"
)

// A Job is one load.
type Job struct {
	spec.Options
	// Tables, unless empty, are filled in place of Options.Table. Each has what its options add to the job's.
	Tables []spec.Options
	// Inputs are what is loaded. Feed, unless nil, is called in their place, and
	// hands the load its inputs as it comes by them.
	Inputs []source.Input
	Feed   func(*Load) error
	// Transform, unless nil, returns what is done to an input's records, each time
	// that the input is opened.
	Transform func() transform.Func
	// Journal is by default that of files.
	Journal journal.Journal
	// Turn, unless nil, has the job fail with ledger.ErrFenced while another process runs it.
	Turn *Turn

	// RejectedBeside counts the rows that other loads have taken of MaxRejects.
	RejectedBeside int64
	// Samples is how many inserts, and updates, a dry run shows; by default 3.
	Samples int
	// KeepDeleted, unless nil, names the columns of deleted rows to keep for
	// write.ReadDeleted, until the enclosing transaction ends.
	KeepDeleted []string
	// BeforeDeleting, unless nil, is called once all rows are written and missing ones are about
	// to be deleted, with the load's session. After an error nothing is deleted.
	BeforeDeleting func(context.Context, *session.Session) error
}

// Check returns a usage error if the options are wrong for any input and table.
func Check(o spec.Options, tables ...spec.Options) error {
	if err := o.CheckTables(tables); err != nil {
		return err
	}
	for i, each := range o.Each(tables) {
		err := cmp.Or(each.Check(), source.Options{Options: each}.Check(), shape.Check(each))
		if err != nil && len(tables) > 0 {
			return spec.InTable(i, each, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Connections returns how many connections a load may use when asked for n, where
// 0 is the default.
func Connections(n int) int { return cmp.Or(n, distantConnections) }

// Run does the job. The result is meaningful after an error too.
//
// In a session that is a transaction the load is a part of it, so that one commit
// may cover several loads. In a dry run's session its rows stay until that ends.
func Run(ctx context.Context, sess *session.Session, job Job) (Result, error) {
	r := newRunner(sess, job)
	if err := Check(job.Options, job.Tables...); err != nil {
		return r.result, err
	}
	if r.DryRun && !sess.InDryRun() {
		return dryRun(ctx, sess, job)
	}
	if job.SinceColumn != "" && r.Turn == nil {
		return r.result, report.Usagef("--since-column needs --query").Try("to pass over the files that were loaded before, use --skip-loaded")
	}
	started := time.Now()
	defer r.meter.start(job.Progress)()

	err := r.inTurn(ctx, func() error {
		return WithAfter(ctx, r.sess, r.Job, &r.result, func() error {
			err := r.try(ctx)
			for r.startsOver(err) {
				err = r.try(ctx)
			}
			return err
		})
	})
	if err != nil && !errors.Is(err, ErrAfter) {
		r.leaveClaim(ctx)
		err = r.explainChange(err)
	}
	if err != nil && ctx.Err() != nil && !errors.Is(err, session.ErrInDoubt) {
		err = ctx.Err() // whatever else went wrong follows from it
	}
	r.result.Took(time.Since(started))
	if len(job.Tables) == 1 {
		r.result.Tables = []Result{r.result}
	}
	return r.result, err
}

// try runs the job on the table that has its name now.
func (r *runner) try(ctx context.Context) error {
	wait, err := r.inspect(ctx)
	defer wait()
	switch {
	case err != nil:
		return err
	case r.hasNoInput():
		return r.newLoad(r.sess).idle(ctx)
	case r.oneTx():
		return r.inOneTx(ctx)
	}
	return r.newLoad(r.sess).run(ctx)
}

// A runner holds what lasts from one try at a job to the next.
type runner struct {
	Job
	sess     *session.Session
	meter    *meter
	pace     *pace
	explains bool // it stops at the plan
	cramped  bool // it has one connection, whose transaction takes its Turn

	tables   []*tableJob // with parents first, once inspect has found them
	ledger   bool        // it is ready
	warnings []report.Warning
	restarts int

	result Result // of the latest try
}

func newRunner(sess *session.Session, job Job) *runner {
	job.DryRun = job.DryRun || sess.InDryRun()
	input := job.Each(job.Tables)[0].Table
	if len(job.Inputs) > 0 {
		input = job.Inputs[0].Name()
	}
	job.Rejects = rejects.Name(job.Rejects, input)
	if since := journal.NewSince(job.Inputs); since != nil {
		job.Journal, job.Turn = since, &Turn{ID: since.ID, What: "load"}
	} else if job.Journal == nil {
		job.Journal = new(journal.Files)
	}
	meter := newMeter()
	r := &runner{Job: job, sess: sess.Watched(meter.wait), meter: meter, pace: new(pace), result: NewResult(job.Options, job.Tables...)}
	for i, o := range job.Each(job.Tables) {
		r.tables = append(r.tables, &tableJob{Options: o, run: r, given: i})
	}
	return r
}

// all returns the options of each table.
func (r *runner) all() (tables spec.Tables) {
	for _, t := range r.tables {
		tables = append(tables, t.Options)
	}
	return tables
}

// wantsLedger reports whether it falls to the engine to have the ledger ready.
// Whoever owns a transaction also knows what is loaded in it.
func (r *runner) wantsLedger() bool { return r.Journal.Traits().Ledger && !r.sess.Callers() }

// oneTx reports whether the load must be all or nothing. A part of a load that
// can neither resume nor be repeated could never be completed, and a foreign
// table commits apart from the ledger, which so cannot tell where to resume.
func (r *runner) oneTx() bool {
	resumes := r.ledger && r.Journal.Traits().Resumes
	return r.remote() || r.Atomic || r.all().Replaces() || r.LockTable || r.DryRun || r.sess.Callers() || slices.ContainsFunc(r.all(), seeksSiblings) ||
		r.wantsLedger() && !resumes && !r.all().Repeatable()
}

func (r *runner) remote() bool {
	return slices.ContainsFunc(r.tables, func(t *tableJob) bool { return t.found.Table != nil && t.found.Remote })
}

// inOneTx runs the load in one transaction, and again after a lost connection
// if that can be done unseen.
func (r *runner) inOneTx(ctx context.Context) error {
	again := r.rereads() && r.Inserted == nil && r.OnReject == nil && r.BeforeDeleting == nil
	for retries := session.Retries(0); ; {
		var l *Load
		err := r.sess.TransactSurely(ctx, func(tx *session.Tx) error {
			l = r.newLoad(tx.Session())
			if r.cramped {
				if err := r.Turn.take(ctx, tx, r.Each(r.Tables)[0].Table); err != nil {
					return err
				}
			}
			return l.run(ctx)
		}, func(tx *session.Tx) (bool, error) {
			finished, err := l.entry.Finished(ctx, tx)
			if err == nil && !finished && r.remote() {
				return false, errors.New("a foreign table commits by itself, so look for the rows there before loading them again")
			}
			return finished, err
		})
		if err != nil && again {
			if err = r.sess.Pause(ctx, &retries, err); err == nil {
				continue
			}
		}
		if err != nil && !r.DryRun {
			r.result.RolledBack()
		}
		return err
	}
}

// dryRun runs the load in a transaction that is rolled back.
func dryRun(ctx context.Context, sess *session.Session, job Job) (Result, error) {
	res := NewResult(job.Options, job.Tables...)
	err := sess.DryRun(ctx, func(sess *session.Session) (err error) {
		res, err = Run(ctx, sess, job)
		return err
	})
	return res, cmp.Or(err, res.ReadBefore(ctx, sess))
}
