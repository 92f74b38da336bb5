package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/jobs"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/schedule"
	"github.com/pgpour/pgpour/internal/session"
)

// A round runs some jobs of a file once, and tells how it ended. A job that deletes rows
// to which others refer runs those others between its writing and its deleting.
type round struct {
	*crew
	due []*jobs.Job

	begun  map[*jobs.Job]bool
	failed map[*jobs.Job]bool
	worst  error
	// enclosed counts the jobs whose one transaction is open around the current job,
	// and untold has the endings that hold only if those commit.
	enclosed int
	untold   []jobEnding
}

// A jobEnding is how a job ended.
type jobEnding struct {
	job    *jobs.Job
	result *engine.Result
	err    error
	tell   func(err error) schedule.Outcome // prints the result as it is by then
}

// runRound runs each of the ordered jobs whose parents among them succeeded, and returns the worst ending.
func (c *crew) runRound(ctx context.Context, sess *session.Session, ordered []*jobs.Job) error {
	r := &round{crew: c, due: ordered, begun: make(map[*jobs.Job]bool), failed: make(map[*jobs.Job]bool)}
	for _, job := range ordered {
		if r.run(ctx, sess, job); len(r.failed) > 0 && ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return r.worst
}

// run runs a job that has not begun, after those that it needs.
func (r *round) run(ctx context.Context, sess *session.Session, job *jobs.Job) {
	if !slices.Contains(r.due, job) {
		return
	}
	for i := 0; i < len(job.After) && !r.begun[job]; i++ {
		r.run(ctx, sess, job.After[i])
	}
	if r.begun[job] || len(r.failed) > 0 && ctx.Err() != nil {
		return
	}
	r.begun[job] = true
	if r.enclosed == 0 {
		r.announce(job)
	}
	if parent := r.firstFailed(job.After); parent != nil {
		res := engine.NewResult(*job.Options, job.Tables...)
		r.end(ctx, r.loadEnding(job, &res, time.Now(), report.Failuref("job %s was not run, because job %s did not finish", job.Name, parent.Name).Plainly()))
		return
	}

	waited, inside := false, len(r.untold)
	var beforeDeleting func(context.Context, *session.Session) error
	if len(r.dueChildren(job)) > 0 {
		beforeDeleting = func(ctx context.Context, own *session.Session) error {
			waited = true
			return r.runChildren(ctx, own, job, own.Nested() && !sess.InDryRun())
		}
	}
	end := r.start(ctx, sess, job, beforeDeleting)
	for i := inside; end.err != nil && i < len(r.untold); i++ {
		child := &r.untold[i]
		child.result.RolledBack()
		child.err = cmp.Or[error](child.err, report.Failuref("job %s was rolled back with job %s, which is one transaction", child.job.Name, job.Name).Plainly())
		r.failed[child.job] = true
	}
	if r.enclosed == 0 {
		for _, child := range r.untold {
			r.announce(child.job)
			r.end(ctx, child)
		}
		r.untold = nil
	}
	if r.enclosed == 0 && waited {
		r.announce(job)
	}
	r.end(ctx, end)
}

// runChildren runs the jobs that must come before a job's deleting, in that job's session.
func (r *round) runChildren(ctx context.Context, sess *session.Session, job *jobs.Job, inOneTx bool) error {
	if r.enclosed == 0 && !r.out.json && !job.Schedule.Scheduled() {
		r.out.print("its rows are written; it deletes after %s", phrase.List(r.dueChildren(job), func(child *jobs.Job) string { return child.Name }))
	}
	if inOneTx {
		r.enclosed++
		defer func() { r.enclosed-- }()
	}
	for _, child := range job.DeletesAfter {
		r.run(ctx, sess, child)
	}
	if child := r.firstFailed(job.DeletesAfter); child != nil {
		return report.Failuref("nothing was deleted, because job %s did not finish", child.Name).Plainly()
	}
	return ctx.Err()
}

// dueChildren returns the jobs of this round that must come before a job's deleting.
func (r *round) dueChildren(job *jobs.Job) []*jobs.Job {
	return slices.DeleteFunc(slices.Clone(job.DeletesAfter), func(child *jobs.Job) bool { return !slices.Contains(r.due, child) })
}

func (r *round) firstFailed(among []*jobs.Job) *jobs.Job {
	if at := slices.IndexFunc(among, func(job *jobs.Job) bool { return r.failed[job] }); at >= 0 {
		return among[at]
	}
	return nil
}

func (r *round) announce(job *jobs.Job) {
	if !r.out.json && !job.Schedule.Scheduled() {
		r.out.print("== %s", job.Name)
	}
}

// start runs the load or poll itself.
func (r *round) start(ctx context.Context, sess *session.Session, job *jobs.Job, beforeDeleting func(context.Context, *session.Session) error) jobEnding {
	m, started := r.members[job], time.Now()
	if m.poller != nil {
		res, err := m.poller.runOnce(ctx, sess, beforeDeleting)
		return jobEnding{job, &res.Result, err, func(err error) schedule.Outcome { return m.poller.report(res, err) }}
	}
	res, err := loadWithProgress(ctx, sess, job.Inputs, engine.Job{Options: *job.Options, Tables: job.Tables, BeforeDeleting: beforeDeleting}, m.teller)
	return r.loadEnding(job, &res, started, err)
}

func (r *round) loadEnding(job *jobs.Job, res *engine.Result, started time.Time, err error) jobEnding {
	return jobEnding{job, res, err, func(err error) schedule.Outcome { return r.members[job].tellLoad(*res, started, err) }}
}

// end notes how a job ended, and tells of it as soon as that is final.
func (r *round) end(ctx context.Context, e jobEnding) {
	if e.err != nil {
		r.failed[e.job] = true
	}
	if r.enclosed > 0 {
		r.untold = append(r.untold, e)
		return
	}
	outcome := e.tell(e.err)
	r.members[e.job].watch.Ended(ctx, outcome)
	switch err := commandError(outcome); {
	case errors.Is(err, errRejected), report.IsUsage(err) && len(r.due) == 1:
		r.worst = cmp.Or(r.worst, err)
	case err != nil:
		// Not err itself: wrong usage would promise that nothing was written.
		r.worst = fmt.Errorf("job %s failed", e.job.Name)
	}
}
