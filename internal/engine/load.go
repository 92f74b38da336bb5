package engine

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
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

	tables  []*destination // parents first
	inputs  []source.Input // those that the journal selected
	reader  reader
	commits committer
	entry   journal.Entry
	writer  *write.Writer // nil until a plan is first written by

	opened  bool
	defined bool // it has created or altered a table
	// Scope has said where it deletes, and maybe that no rejected row belongs there.
	scoped, sparesRejects bool
}

func (r *runner) newLoad(sess *session.Session) *Load {
	r.result = Result{Table: r.result.Table, RejectsFile: r.Rejects, DryRun: r.DryRun, Warnings: []report.Warning{}}
	r.result.Warn(r.warnings...)
	l := &Load{job: r, sess: sess, result: &r.result}
	if len(r.tables) > 1 {
		r.result.Tables = make([]Result, len(r.tables))
	}
	for i, t := range r.tables {
		d := &destination{load: l, job: t, place: i, result: l.result, table: t.found, written: make(map[uint32]bool), stages: shape.NewStages(t.Options)}
		if len(r.tables) > 1 {
			d.result = &r.result.Tables[i]
			*d.result = NewResult(t.Options)
		}
		l.tables = append(l.tables, d)
	}
	l.nameTables()
	l.reader, l.commits = reader{load: l}, committer{load: l}
	return l
}

// nameTables gives the results the names that the server has for the tables.
func (l *Load) nameTables() {
	names := make([]string, len(l.tables))
	for i, d := range l.tables {
		names[i] = d.job.Table
		if d.table.Table != nil {
			names[i] = d.table.String()
		}
		d.result.Table = names[i]
	}
	l.result.Table = strings.Join(names, ", ")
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

// Tables returns the targets, parents first, and the options of each. A target is nil until Open has created it.
func (l *Load) Tables() (targets []*catalog.Table, options spec.Tables) {
	for _, d := range l.tables {
		targets = append(targets, d.table.Table)
	}
	return targets, l.job.all()
}

// Table returns the first target, or nil until Open has created all that are missing.
func (l *Load) Table() *catalog.Table {
	if slices.ContainsFunc(l.tables, (*destination).missing) {
		return nil
	}
	return l.tables[0].table.Table
}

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
	if len(sample) > 0 || !slices.ContainsFunc(l.tables, (*destination).evolves) || l.job.Feed == nil {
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
	if l.entry.From.Tables == nil && len(l.tables) > 1 {
		l.entry.From.Tables = make([]record.Checkpoint, len(l.tables))
	}
	for _, d := range l.tables {
		if l.entry.From.Table(d.place).Position > 0 {
			for _, oid := range d.table.MemberOIDs() {
				d.written[oid] = true
			}
		}
	}
	return cmp.Or(l.commits.resume(), l.startClock(ctx))
}

func (l *Load) forJournal() journal.Load {
	j := journal.Load{Options: l.job.Options, Session: l.sess, Ledger: l.job.ledger, Warn: l.result.Warn}
	j.Targets, j.Tables = l.Tables()
	j.Target = j.Targets[0]
	// The history of one empty table is erased by now, unless this is a dry run or the table is yet to be made.
	unerased := func(d *destination) bool { return d.missing() || d.table.empty && l.job.DryRun }
	j.Empty = !slices.ContainsFunc(l.tables, func(d *destination) bool { return !d.table.empty }) ||
		len(l.tables) > 1 && j.Repeatable() && slices.ContainsFunc(l.tables, unerased)
	return j
}

// Merge has the rows of later inputs merge on another key, or on none. It is for a load of one table.
func (l *Load) Merge(key []string, onConflict spec.Action) {
	d := l.tables[0]
	d.job.Key, d.job.OnConflict, d.planned = key, onConflict, false
}

// Write reads the inputs to their end, and returns when their rows are committed.
// It opens the load with them if nothing has.
func (l *Load) Write(ctx context.Context, inputs ...source.Input) (err error) {
	if l.opened {
		for _, d := range l.tables {
			d.dropChoice()
		}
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
	case err != nil || first == nil && !slices.ContainsFunc(l.tables, (*destination).hasScopes):
		return err
	case l.reader.sawRejects() && l.job.all().Deletes():
		return errRejectsAsWhole()
	}
	if err := l.clear(ctx, first); err != nil || first == nil {
		return err
	}
	for _, d := range l.tables {
		d.recallClaim()
	}
	if err := l.passAllIDs(ctx, first); err != nil {
		return err
	}
	l.job.meter.enter(spec.Loading)
	return l.pourAll(ctx)
}

// prepare makes the tables fit the reader's inputs, if the options say so, and
// plans anew where a table or its options have changed.
func (l *Load) prepare(ctx context.Context) error {
	if err := l.each(func(d *destination) error { return d.stages.Check(ctx, l.sess) }); err != nil {
		return err
	}
	if err := l.define(ctx); err != nil {
		return err
	}
	return l.each(func(d *destination) error { return d.prepare(ctx) })
}

// pour has one goroutine read and shape, while the writer commits.
func (l *Load) pour(ctx context.Context) error {
	if l.writer == nil {
		at := l.checkpoint()
		cfg := write.Config{Session: l.sess, Journal: &l.commits, From: at}
		for _, d := range l.tables {
			cfg.Tables = append(cfg.Tables, d.forWriter(at))
		}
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
	for _, d := range l.tables {
		d.result.addWork(l.writer.Work(d.place))
	}
	l.result.Phases.Write += l.writer.Busy.Seconds()
	l.writer = nil
}

// checkpoint returns how far the load is committed. It must have no writer.
func (l *Load) checkpoint() record.Checkpoint { return *cmp.Or(l.commits.at, &l.entry.From) }
