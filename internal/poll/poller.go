package poll

import (
	"context"
	"encoding/hex"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/pipeline"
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
}

// A Result says what a run did. Its JSON is the command's summary.
type Result struct {
	pgpour.Result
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
	return &Poller{opts, client}, err
}

// Close closes the connections to the API.
func (p *Poller) Close() { p.client.Close() }

// Run reads the list once. The result is meaningful after an error too. If
// another process is running the same poll, the error wraps pgpour.ErrRunning.
// Inside a transaction it is a dry run that leaves the rollback to the caller.
func (p *Poller) Run(ctx context.Context, sess *session.Session) (Result, error) {
	r := &run{Poller: p, started: time.Now(), stopped: End}
	cfg, _ := pipeline.Options(p.opts.Load).Config() // New has checked it
	cfg.DryRun = cfg.DryRun || sess.Nested()
	loaded := pipeline.NewResult(cfg)
	load := func() (err error) {
		loaded, err = r.load(ctx, sess, cfg)
		return err
	}
	var err error
	if cfg.DryRun {
		err = load()
	} else {
		err = p.alone(ctx, sess, load)
	}

	switch {
	case err == nil:
	case errors.Is(err, pgpour.ErrRunning):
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
	res.Result = pgpour.Result(loaded.Summary)
	return res, err
}

// holding keeps the lock's idle transaction alive, and has the server end it
// soon if our machine vanishes.
var holding = session.Prelude{Settings: []session.Setting{
	{Name: "idle_in_transaction_session_timeout", Value: "0"},
	{Name: "tcp_keepalives_idle", Value: "20"}, {Name: "tcp_keepalives_interval", Value: "10"}, {Name: "tcp_keepalives_count", Value: "4"},
}}

// alone calls work while no other process runs this poll. The lock belongs to a
// transaction, which a pooler respects and a killed process loses at once. It
// goes by the table's name, because the table may not exist yet. If the lock is
// lost, work goes on: two runs waste requests, but leave no gap.
func (p *Poller) alone(ctx context.Context, sess *session.Session, work func() error) error {
	name, err := catalog.ParseName(p.opts.Load.Table)
	if err != nil {
		return err
	}
	sum, schema := p.opts.API.Sum(), ""
	if len(name.Folded) > 1 {
		schema = name.Folded[0]
	}
	// A simple query leaves no portal, whose snapshot would hold vacuum back.
	lock := `SELECT pg_try_advisory_xact_lock(hashtextextended(concat(coalesce(
			(SELECT nspname FROM pg_class JOIN pg_namespace AS n ON n.oid = relnamespace
			 WHERE pg_class.oid = to_regclass(` + session.Literal(name.Folded.Sanitize()) + `)),
			nullif(` + session.Literal(schema) + `, ''), current_schema()), ` +
		session.Literal("."+name.Folded[len(name.Folded)-1]+hex.EncodeToString(sum[:8])) + `), 0))`
	var workErr error
	err = sess.Retry(ctx, func() error {
		began := false
		err := sess.TransactWith(ctx, holding, func(tx *session.Tx) error {
			results, err := tx.Results(ctx, lock)
			if err != nil {
				return err
			}
			if string(results[0].Rows[0][0]) != "t" {
				return &report.Error{Message: "another process is running this poll", Hint: "let it finish", Err: pgpour.ErrRunning}
			}
			began, workErr = true, work()
			return nil
		})
		if began {
			return nil // however the transaction ended, the lock is gone
		}
		return err
	})
	if err != nil {
		return err
	}
	return workErr
}
