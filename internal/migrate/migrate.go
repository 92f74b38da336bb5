// Package migrate moves a source database into PostgreSQL: by a plan, into
// tables that are in use, or with none, into tables that it creates.
//
// Each stream goes through the pipeline as a load does. This package translates
// its ids on the way in, and keeps its checkpoint. A rerun reads the committed
// rows again, which shows whether they have changed and rebuilds the id maps.
package migrate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/migrate/copier"
	"github.com/pgpour/pgpour/internal/migrate/mysql"
	"github.com/pgpour/pgpour/internal/migrate/plan"
	"github.com/pgpour/pgpour/internal/pipeline"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/schema"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source/query"
)

// Options describe a migration. Each field is the command's flag of that name.
type Options struct {
	// Plan merges into existing tables. Nil copies schema and rows.
	Plan *plan.Plan
	mysql.Selection

	DryRun, Verify, Reload bool
	IDMap                  string
	Rejects                string
	MaxRejects             *int64
	StripNUL               bool
	Connections, BatchRows int

	// Progress is called from any goroutine, but by one at a time. Its Bytes
	// and Size count rows.
	Progress func(stream string, at pipeline.Progress)
}

// Check returns a usage error if the options contradict each other.
func (o Options) Check() error {
	switch planned := o.Plan != nil; {
	case planned && len(o.Tables)+len(o.Exclude) > 0:
		return report.Usagef("--tables and --exclude do not apply to a plan").Try("give them to pgpour migrate plan, or remove streams from the plan")
	case !planned && o.IDMap != "":
		return report.Usagef("--id-map needs --plan: a copy keeps its ids")
	case !planned && o.Reload:
		return report.Usagef("--reload needs --plan").Try("to copy a table again, drop it first")
	case o.DryRun && o.IDMap != "":
		return report.Usagef("a dry run reserves no ids for --id-map to show").Try("leave out one or the other")
	}
	shared := pipeline.Config{Table: "any", Rejects: o.Rejects, MaxRejects: o.MaxRejects, Connections: o.Connections, BatchRows: o.BatchRows}
	return shared.Check()
}

// A Result says what a migration did. After a failure it counts what is committed.
type Result struct {
	Tables []*Table
	// NotCarried lists what a copy left behind.
	NotCarried []mysql.Omission
	Warnings   report.Warnings
	Seconds    float64
}

// A Table is what became of one stream.
type Table struct {
	Stream string
	pipeline.Summary
	// Matches is true if the skipped rows are those that existed already.
	Matches      bool
	Verification *Verification
}

// A migration is the state of one run.
type migration struct {
	Options
	sess     *session.Session
	snapshot *query.Snapshot
	result   Result

	hasLedger bool         // false only in a dry run
	streams   []*stream    // parents first
	current   int          // the first of them that has rows left
	copy      *copier.Copy // nil with a plan
	aside     aside
}

// Run migrates the database at address. The result is meaningful after an error too.
func Run(ctx context.Context, sess *session.Session, address string, opts Options) (_ Result, err error) {
	m, started := &migration{Options: opts, sess: sess}, time.Now()
	if err := opts.Check(); err != nil {
		return m.result, err
	}
	if m.snapshot, err = query.Open(ctx, address); err != nil {
		return m.result, err
	}
	defer m.close()

	if m.DryRun {
		err = sess.Peek(ctx, func(tx *session.Tx) error {
			m.sess = tx.Session()
			return m.run(ctx)
		})
	} else {
		err = m.run(ctx)
	}
	for _, s := range m.streams {
		if s.entry != nil {
			m.result.Tables = append(m.result.Tables, s.tally())
		}
	}
	if m.copy != nil { // whose order depends on which foreign keys exist yet
		slices.SortFunc(m.result.Tables, func(a, b *Table) int { return cmp.Compare(a.Stream, b.Stream) })
	}
	m.result.Seconds = time.Since(started).Round(time.Millisecond).Seconds()
	return m.result, err
}

func (m *migration) run(ctx context.Context) error {
	steps := []func(context.Context) error{m.checkPlan, m.checkFiles, m.openLedger}
	if m.Plan == nil {
		steps = []func(context.Context) error{m.designCopy, m.checkFiles, m.openLedger, m.createTables, m.checkPlan}
	}
	for _, step := range append(steps, m.enterStreams, m.openRejects, m.pour) {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (m *migration) designCopy(ctx context.Context) (err error) {
	m.copy, err = copier.Design(ctx, copier.Config{
		Session: m.sess, Snapshot: m.snapshot, Selection: m.Selection, DryRun: m.DryRun, Warn: m.warn,
		Show: func(name, phase string) { m.show(name, pipeline.Phase(phase), 0, 0) },
	})
	if err == nil {
		m.Plan, m.result.NotCarried = m.copy.Plan(), m.copy.Omissions()
	}
	return err
}

func (m *migration) createTables(ctx context.Context) error {
	return m.copy.CreateTables(ctx, m.hasLedger)
}

// finish does what needs all the rows to be in.
func (m *migration) finish(ctx context.Context) error {
	if err := m.aside.trim(); err != nil {
		return err
	}
	if m.copy != nil {
		oids := map[string]uint32{}
		for _, s := range m.streams {
			oids[s.Name] = s.table.OID
		}
		if err := m.copy.BuildKeys(ctx, oids); err != nil {
			return err
		}
	}
	if m.IDMap != "" {
		if err := m.writeIDMap(ctx); err != nil {
			return err
		}
	}
	if !m.Verify {
		return nil
	}
	return m.verify(ctx)
}

func (m *migration) close() {
	m.snapshot.Close()
	for _, s := range m.streams {
		s.closeFeed()
	}
}

// openLedger makes the ledger ready. A dry run only uses one that is.
func (m *migration) openLedger(ctx context.Context) error {
	err := m.transact(ctx, func(tx *session.Tx) error {
		state, err := ledger.Schema.Inspect(ctx, tx)
		m.hasLedger = state == schema.Ready
		return err
	})
	if err != nil || m.hasLedger || m.DryRun {
		return err
	}
	m.hasLedger = true
	return m.sess.Retry(ctx, func() error { return ledger.Schema.Require(ctx, m.sess) })
}

// transact runs a transaction that is safe to repeat.
func (m *migration) transact(ctx context.Context, fn func(*session.Tx) error) error {
	return m.sess.Retry(ctx, func() error { return m.sess.Transact(ctx, fn) })
}

func (m *migration) warn(code, format string, args ...any) {
	m.result.Warnings.Add(report.Warning{Code: code, Message: fmt.Sprintf(format, args...)})
}

func (m *migration) show(name string, phase pipeline.Phase, rows, total int64) {
	if m.Progress != nil {
		m.Progress(name, pipeline.Progress{Phase: phase, Rows: rows, Bytes: rows, Size: cmp.Or(total, -1)})
	}
}

// changed refuses to go on from an entry, because of the source, plan or target.
func (m *migration) changed(what string, entry *ledger.Stream, how string) error {
	e := &report.Error{
		Message: fmt.Sprintf("the %s has changed since %d rows of stream %s were migrated into %s on %s: %s",
			what, entry.Position, entry.Name, entry.TargetName, entry.Updated.Format(time.DateTime), how),
		Hint: "undo the change, which may also be in the stream's select or refs; or delete all the migrated rows and add --reload",
		Err:  plan.ErrChanged,
	}
	if m.copy != nil {
		e.Hint = copier.Restart
	} else if what != "source" {
		e.Hint = "undo the change; or delete all the migrated rows and add --reload"
	}
	return e
}
