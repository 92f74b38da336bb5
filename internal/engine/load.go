package engine

import (
	"cmp"
	"context"
	"math"
	"sync"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/write"
)

// A Load is one try at a job: it is opened, is written to any number of times,
// and is finished by the engine when the job's Feed returns.
type Load struct {
	job    *runner
	sess   *session.Session
	result *Result

	table   table
	written map[uint32]bool // the table's members that may hold its rows
	inputs  []source.Input  // those that the journal selected
	reader  reader
	commits committer
	entry   journal.Entry
	writer  *write.Writer // nil until a plan is first written by

	opened, planned bool
}

func (r *runner) newLoad(sess *session.Session) *Load {
	r.result = Result{Table: r.result.Table, RejectsFile: r.Rejects, DryRun: r.DryRun, Warnings: []report.Warning{}}
	r.result.Warn(r.warnings...)
	l := &Load{job: r, sess: sess, result: &r.result, table: r.found, written: make(map[uint32]bool)}
	l.reader, l.commits = reader{load: l}, committer{load: l}
	return l
}

func (l *Load) run(ctx context.Context) error {
	defer l.reader.close()
	defer l.commits.close()
	if l.job.Feed != nil {
		return l.finish(ctx, l.job.Feed(l))
	}
	return l.finish(ctx, l.Write(ctx, l.job.Inputs...))
}

// Session returns the session that the rows are written in.
func (l *Load) Session() *session.Session { return l.sess }

// Table returns the target, or nil until Open has created it.
func (l *Load) Table() *catalog.Table { return l.table.Table }

// Open checks the options against the table, and starts the journal. If the table
// is missing, it is first made to fit the sample, which must then have rows.
func (l *Load) Open(ctx context.Context, sample ...source.Input) error {
	sample, err := l.job.Journal.Select(ctx, l.forJournal(), sample)
	if err != nil {
		return err
	}
	l.inputs = sample
	l.reader.open(ctx, sample)
	// Options may name a column that the table only gets from an input.
	if len(sample) > 0 || !l.job.Evolve || l.job.Feed == nil {
		if err := l.prepare(ctx); err != nil {
			return err
		}
	}
	if err := l.commits.open(); err != nil {
		return err
	}
	l.reader.mark()
	defer l.reader.unmark()
	if l.entry, err = l.job.Journal.Start(ctx, l.forJournal(), &l.reader); err != nil {
		return err
	}
	l.opened, l.reader.position = true, l.entry.From.Position
	l.entry.From.Counts.Read = l.entry.From.Position
	if l.entry.From.Position > 0 {
		for _, oid := range l.table.MemberOIDs() {
			l.written[oid] = true
		}
	}
	return l.commits.resume()
}

func (l *Load) forJournal() journal.Load {
	return journal.Load{Options: l.job.Options, Session: l.sess, Target: l.table.Table, Empty: l.table.empty, Ledger: l.job.ledger, Warn: l.result.Warn}
}

// Merge has the rows of later inputs merge on another key, or on none.
func (l *Load) Merge(key []string, onConflict spec.Action) {
	l.job.Key, l.job.OnConflict, l.planned = key, onConflict, false
}

// Write reads the inputs to their end, and returns when their rows are committed.
// It opens the load with them if nothing has.
func (l *Load) Write(ctx context.Context, inputs ...source.Input) (err error) {
	if l.opened {
		l.reader.open(ctx, inputs)
		err = l.prepare(ctx)
	} else {
		err = l.Open(ctx, inputs...)
	}
	if err != nil {
		return err
	}
	first, err := l.reader.Peek(ctx)
	switch {
	case first == nil:
		return err
	case l.reader.shaper.SawRejects() && l.job.Deletes():
		return errRejectsAsWhole()
	}
	if err := l.clear(ctx, first); err != nil {
		return err
	}
	l.recallClaim()
	if err := l.passAllIDs(ctx, first); err != nil {
		return err
	}
	l.job.meter.enter(spec.Loading)
	return l.pourAll(ctx)
}

// prepare makes the table fit the reader's inputs, if the options say so, and
// plans anew if the table or the options have changed.
func (l *Load) prepare(ctx context.Context) error {
	if l.table.Table == nil || l.job.Evolve {
		if err := l.define(ctx); err != nil {
			return err
		}
	}
	if l.planned {
		return l.findScopes(ctx)
	}
	if l.job.LockTable && !l.job.pretends() && !l.table.locked {
		if err := l.table.lock(ctx, l.sess, l.job.Options, l.reader.stream.Size()); err != nil {
			return err
		}
	}
	l.retireWriter()
	if err := l.plan(ctx); err != nil {
		return err
	}
	return l.findScopes(ctx)
}

// plan checks the options against the table, and makes the stages that depend on both.
func (l *Load) plan(ctx context.Context) error {
	if err := l.table.aim(ctx, l.sess, l.job); err != nil {
		return err
	}
	if err := l.claim(ctx); err != nil {
		return err
	}
	l.planned = true
	return l.reader.startShaping(ctx)
}

// pour has one goroutine read and shape, while the writer commits.
func (l *Load) pour(ctx context.Context) error {
	if l.writer == nil {
		at := l.checkpoint()
		cfg := write.Config{Session: l.sess, Target: l.table.target, Journal: &l.commits, From: at, Empty: l.table.empty && at.Position == 0}
		cfg.IDs, cfg.Follow, cfg.Written = &l.job.ids.IDs, l.follow, l.written
		if l.job.KeepsRejects() {
			cfg.MaxRejects = max(*cmp.Or(l.job.MaxRejects, new(int64(math.MaxInt64)))-l.job.RejectedBeside, 0)
		}
		l.writer = write.NewWriter(cfg)
	}
	drafts := make(chan write.Draft)
	var readErr error
	var reading sync.WaitGroup
	reading.Go(func() {
		defer close(drafts)
		readErr = l.reader.send(drafts)
	})
	err := l.writer.Write(ctx, drafts)
	l.reader.stop()
	reading.Wait()
	return cmp.Or(err, readErr)
}

// retireWriter takes note of all that the writer did.
func (l *Load) retireWriter() {
	if l.writer == nil {
		return
	}
	l.commits.at = new(l.writer.Checkpoint())
	l.result.addWork(l.writer)
	l.writer = nil
}

// checkpoint returns how far the load is committed. It must have no writer.
func (l *Load) checkpoint() record.Checkpoint { return *cmp.Or(l.commits.at, &l.entry.From) }
