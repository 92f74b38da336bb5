package poll

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source/api"
	"github.com/pgpour/pgpour/internal/spec"
)

// Connections is how many a run needs: one writes, and one holds its lock.
const Connections = 2

// A Poller runs one poll, any number of times, one at a time.
type Poller struct {
	opts     Options
	client   *api.Client
	patience time.Duration // as in engine.Turn
}

// A Result says what a run did. Its JSON is the command's summary.
type Result struct {
	engine.Result
	Started time.Time `json:"started_at"`
	Pages   int       `json:"pages"`
	// Repeated counts the items that came again on a later page, and are not in Read.
	Repeated     int64   `json:"repeated"`
	FetchSeconds float64 `json:"fetch_seconds"`
	Stopped      Stop    `json:"stopped"`
	// With --for-each, Failures are the first of the lists that failed.
	Lists       int64           `json:"lists,omitzero"`
	FailedLists int64           `json:"failed_lists,omitzero"`
	Failures    []*report.Error `json:"failures,omitempty"`
}

// New checks the options. The caller closes the poller.
func New(opts Options) (*Poller, error) {
	if err := opts.Check(); err != nil {
		return nil, err
	}
	newClient := api.NewClient
	if opts.ForEach != "" {
		newClient = api.NewTemplateClient
	}
	client, err := newClient(opts.API)
	return &Poller{opts: opts, client: client}, err
}

// Close closes the connections to the API.
func (p *Poller) Close() { p.client.Close() }

// Check finds what is wrong with the options for the table as it stands. It makes
// no request and writes nothing.
func (p *Poller) Check(ctx context.Context, sess *session.Session) error {
	if p.opts.ForEach != "" {
		// An earlier job may yet make the query's table.
		if _, _, err := p.readTemplate(ctx, sess); err != nil && session.State(err) != session.UndefinedTable {
			return err
		}
	}
	return engine.CheckTables(ctx, sess, engine.Job{Options: p.opts.Load, Tables: p.opts.Tables})
}

// readTemplate returns the columns of the query of --for-each, and the request for rows that have them.
func (p *Poller) readTemplate(ctx context.Context, sess *session.Session) ([]string, *api.Template, error) {
	columns, err := parentColumns(ctx, sess, p.opts.ForEach)
	if err != nil {
		return nil, nil, err
	}
	template, err := p.client.Template(columns)
	return columns, template, err
}

// Run reads the list once. The result is meaningful after an error too. If
// another process is running the same poll, the error wraps ledger.ErrFenced.
func (p *Poller) Run(ctx context.Context, sess *session.Session) (Result, error) {
	return p.RunWith(ctx, sess, nil)
}

// RunWith is Run with an engine.Job's BeforeDeleting.
func (p *Poller) RunWith(ctx context.Context, sess *session.Session, beforeDeleting func(context.Context, *session.Session) error) (Result, error) {
	r := &run{Poller: p, started: time.Now()}
	r.result = Result{Started: r.started.Truncate(time.Millisecond), Stopped: End}
	job := r.job(ctx)
	job.BeforeDeleting = beforeDeleting
	loaded, err := engine.Run(ctx, sess, job)
	if err == nil {
		err = r.result.listsFailure()
	}

	res := r.result
	switch {
	case err == nil:
	case errors.Is(err, ledger.ErrFenced):
		res.Stopped = Busy
	case ctx.Err() != nil && !errors.Is(err, session.ErrInDoubt):
		res.Stopped, err = Interrupted, ctx.Err()
	default:
		res.Stopped = Failed
	}
	if at := slices.IndexFunc(loaded.Warnings, func(w report.Warning) bool { return w.Code == "no_ledger" }); at >= 0 && p.opts.remembers() {
		loaded.Warnings[at].Message = "every run reads the whole list: " + loaded.Warnings[at].Message
	} else if at >= 0 {
		loaded.Warnings = slices.Delete(loaded.Warnings, at, at+1)
	}
	if !p.opts.Load.KeepsRejects() {
		loaded.BadRows = nil // they are the failures of their lists
	}
	loaded.Warn(r.warnings...)
	loaded.Took(time.Since(r.started))
	res.Result, res.FetchSeconds = loaded, math.Round(res.FetchSeconds*1000)/1000
	return res, err
}

// job returns the load that the run feeds.
func (r *run) job(ctx context.Context) engine.Job {
	o := &r.opts
	job := engine.Job{Options: o.Load, Tables: o.Tables, Turn: &engine.Turn{ID: o.List(), What: "poll", Patience: r.patience}}
	job.Connections = 1 // the reader sees one batch at a time
	list := journal.List{Name: o.API.Name(), ID: o.List(), Reader: r}
	if o.ForEach == "" {
		r.only = r.newList()
		job.Journal, job.Feed = &list, func(l *engine.Load) error { return r.feed(ctx, l) }
		return job
	}
	f := newFamily(r, list)
	job.Journal, job.Feed = f.places.journal, func(l *engine.Load) error { return f.feed(ctx, l) }
	if !job.KeepsRejects() && !job.Atomic && !o.writesWhole() {
		job.OnReject = func(spec.RejectedRow) error { return nil } // its list fails, and the others go on
	}
	return job
}
