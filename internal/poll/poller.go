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
)

// Connections is how many a run needs: one writes, and one holds its lock.
const Connections = 2

// A Poller runs one poll, any number of times, one at a time.
type Poller struct {
	opts   Options
	client *api.Client
	// patience is how long a run waits for its second connection.
	patience time.Duration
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
}

// New checks the options. The caller closes the poller.
func New(opts Options) (*Poller, error) {
	if err := opts.Check(); err != nil {
		return nil, err
	}
	client, err := api.NewClient(opts.API)
	return &Poller{opts, client, 5 * time.Second}, err
}

// Close closes the connections to the API.
func (p *Poller) Close() { p.client.Close() }

// Check finds what is wrong with the options for the table as it stands. It makes
// no request and writes nothing.
func (p *Poller) Check(ctx context.Context, sess *session.Session) error {
	return engine.CheckTables(ctx, sess, engine.Job{Options: p.opts.Load, Tables: p.opts.Tables})
}

// Run reads the list once. The result is meaningful after an error too. If
// another process is running the same poll, the error wraps ledger.ErrFenced.
func (p *Poller) Run(ctx context.Context, sess *session.Session) (Result, error) {
	return p.RunWith(ctx, sess, nil)
}

// RunWith is Run with an engine.Job's BeforeDeleting.
func (p *Poller) RunWith(ctx context.Context, sess *session.Session, beforeDeleting func(context.Context, *session.Session) error) (Result, error) {
	r := &run{Poller: p, started: time.Now(), stopped: End}
	job := engine.Job{
		Options: p.opts.Load, Tables: p.opts.Tables, BeforeDeleting: beforeDeleting,
		Feed:    func(l *engine.Load) error { return r.feed(ctx, l) },
		Journal: &journal.List{Name: p.opts.API.Name(), ID: p.opts.List(), SinceColumn: p.opts.SinceColumn, Reader: r},
	}
	job.Connections = 1 // the reader sees one batch at a time
	loaded := engine.NewResult(job.Options, job.Tables...)
	load := func() (err error) {
		loaded, err = engine.Run(ctx, sess, job)
		return err
	}
	err := errOneConnection
	switch {
	case job.DryRun || sess.InDryRun():
		err = load()
	case sess.Capacity() >= Connections:
		err = p.alone(ctx, sess, load)
	}
	if errors.Is(err, errOneConnection) {
		r.warnings.Add(report.Warning{Code: "one_connection", Message: err.Error() + ", so the run is one transaction"})
		r.cramped, job.Atomic = true, true
		err = load()
	}

	switch {
	case err == nil:
	case errors.Is(err, ledger.ErrFenced):
		r.stopped = Busy
	case ctx.Err() != nil && !errors.Is(err, session.ErrInDoubt):
		r.stopped, err = Interrupted, ctx.Err()
	default:
		r.stopped = Failed
	}
	if at := slices.IndexFunc(loaded.Warnings, func(w report.Warning) bool { return w.Code == "no_ledger" }); at >= 0 && r.remembers() {
		loaded.Warnings[at].Message = "every run reads the whole list: " + loaded.Warnings[at].Message
	} else if at >= 0 {
		loaded.Warnings = slices.Delete(loaded.Warnings, at, at+1)
	}
	loaded.Warn(r.warnings...)
	loaded.Took(time.Since(r.started))
	res := Result{Started: r.started.Truncate(time.Millisecond), Stopped: r.stopped}
	if r.pager != nil {
		loaded.Warn(r.pager.Warnings...)
		res.Pages, res.Repeated, res.FetchSeconds = r.pager.Pages, r.pager.Repeated, math.Round(r.pager.Busy.Seconds()*1000)/1000
	}
	res.Result = loaded
	return res, err
}
