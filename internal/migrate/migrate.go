// Package migrate moves a source database into PostgreSQL: by a plan, into
// tables that are in use, or with none, into tables that it creates.
//
// Each stream goes through the engine as a load does, with its ids translated on
// the way in. A rerun reads the committed rows again, which shows whether they
// have changed and rebuilds the id maps. Each batch also adds its rows to the stream's
// inventory, by which a catch-up finds what the source has done since.
package migrate

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/migrate/copier"
	"github.com/pgpour/pgpour/internal/migrate/mysql"
	"github.com/pgpour/pgpour/internal/migrate/plan"
	"github.com/pgpour/pgpour/internal/rejects"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source/query"
	"github.com/pgpour/pgpour/internal/spec"
)

// Options describe a migration. Each field is the command's flag of that name.
type Options struct {
	// Options hold for every stream. They are those that spec.Migrate takes.
	spec.Options
	// Plan merges into existing tables. Nil copies schema and rows.
	Plan *plan.Plan
	mysql.Selection

	Verify bool
	IDMap  string

	// CatchUp carries over what the source has done since the migration, and Undo deletes what that inserted.
	CatchUp, Undo bool
	Prefer        Side
	SourceMoved   bool
}

// A Side is whose version holds, of a row that both have changed.
type Side string

// The sides. With neither, such a row is a bad row.
const (
	PreferSource Side = "source"
	PreferTarget Side = "target"
)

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
	if err := cmp.Or(
		report.Refuse(o.Prefer != "" && o.Prefer != PreferSource && o.Prefer != PreferTarget, "--prefer is source or target", ""),
		report.Refuse(o.MaxDelete != nil && *o.MaxDelete < 0, "--max-delete cannot be negative", ""),
		report.Refuse(o.CatchUp && o.Reload, "--catch-up goes on from the earlier migration, which --reload sets aside", "leave out one or the other"),
		report.Refuse(o.Undo && (o.CatchUp || o.Reload), "--undo cannot go with --catch-up or --reload", ""),
	); err != nil {
		return err
	}
	o.MaxDelete = nil // it is for the whole, and for no stream
	if refused := spec.Migrate.Refused(o.Options); refused != "" {
		return report.Usagef("%s does not apply to a whole migration", refused).Try("leave it out, or give it to a stream of the plan")
	}
	return engine.Check(o.With(spec.Options{Table: "any"}))
}

// A Result says what a migration did. After a failure it counts what is committed.
type Result struct {
	Tables []*Table
	// NotCarried lists what a copy left behind.
	NotCarried  []mysql.Omission
	Warnings    report.Warnings
	RejectsFile string // with its date filled in
	Seconds     float64
}

// A Table is what became of one stream.
type Table struct {
	Stream string `json:"stream"`
	engine.Result
	// Matches is true if the skipped rows are those that existed already.
	Matches      bool          `json:"-"`
	Verification *Verification `json:"verification,omitempty"`
}

// A migration is the state of one run.
type migration struct {
	Options
	sess    *session.Session
	source  *sourceDB
	journal journal.Migration
	result  Result

	streams []*stream    // parents first
	copy    *copier.Copy // nil with a plan

	maxDelete *int64
	now       int64 // the source's clock
	// unfinished is true if an earlier run stopped short, and moved if this one must catch up to finish it.
	unfinished, moved bool
}

// Run migrates the database at address. The result is meaningful after an error too.
func Run(ctx context.Context, sess *session.Session, address string, opts Options) (Result, error) {
	started := time.Now()
	if err := cmp.Or(opts.Check(), report.Refuse(sess.Callers(), "a migration commits as it goes, so it cannot run inside a transaction", "")); err != nil {
		return Result{}, err
	}
	snapshot, err := query.Open(ctx, address)
	if err != nil {
		return Result{}, err
	}
	defer snapshot.Close()
	m := &migration{Options: opts, source: &sourceDB{Snapshot: snapshot, progress: opts.Progress, tallies: opts.Verify}}
	m.maxDelete, m.MaxDelete = opts.MaxDelete, nil
	m.Progress, sess = nil, sess.Watched(m.source.showWait)
	m.Rejects = rejects.Name(m.Rejects, snapshot.Database)
	m.result.RejectsFile = m.Rejects
	if m.DryRun {
		err = sess.DryRun(ctx, func(sess *session.Session) error { return m.run(ctx, sess) })
	} else {
		err = m.run(ctx, sess)
	}

	for _, s := range m.streams {
		s.close()
		if s.result == nil {
			continue
		}
		m.result.Tables = append(m.result.Tables, s.result)
		if m.copy == nil {
			err = cmp.Or(err, s.result.ReadBefore(ctx, sess))
		}
	}
	if m.copy != nil { // whose order depends on which foreign keys exist yet
		slices.SortFunc(m.result.Tables, func(a, b *Table) int { return cmp.Compare(a.Stream, b.Stream) })
	}
	m.result.Seconds = time.Since(started).Round(time.Millisecond).Seconds()
	return m.result, err
}

func (m *migration) run(ctx context.Context, sess *session.Session) error {
	m.sess, m.journal = sess, journal.Migration{Session: sess, Database: m.source.Database, Name: m.source.Name, Reload: m.Reload, CatchUp: m.CatchUp}
	steps := []func(context.Context) error{m.checkPlan, m.checkFiles, m.journal.Open}
	if m.Plan == nil {
		steps = []func(context.Context) error{m.designCopy, m.checkFiles, m.journal.Open, m.findTables, m.checkPlan}
	}
	if m.Undo {
		steps = append(steps, m.undo)
	} else {
		steps = append(steps, m.moveRows, m.finish)
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (m *migration) designCopy(ctx context.Context) (err error) {
	m.copy, err = copier.Design(ctx, copier.Config{
		Session: m.sess, Snapshot: m.source.Snapshot, Selection: m.Selection, DryRun: m.DryRun, Warn: m.warn,
		Show: func(name, phase string) { m.source.show(name, spec.Phase(phase), 0, 0) },
	})
	if err == nil {
		m.Plan, m.journal.Restart = m.copy.Plan(), copier.Restart
	}
	if err == nil && !m.CatchUp && !m.Undo {
		m.result.NotCarried = m.copy.Omissions()
	}
	return err
}

// findTables creates a copy's tables, unless the run is one that needs them to be there.
func (m *migration) findTables(ctx context.Context) error {
	switch {
	case m.CatchUp:
		return m.copy.CheckTables(ctx, m.journal.Ledger)
	case !m.Undo:
		return m.copy.CreateTables(ctx, m.journal.Ledger)
	}
	copied, err := m.copy.KeepCopied(ctx, m.journal.Ledger)
	if m.Plan = m.copy.Plan(); err == nil && !copied {
		return m.nothingMigrated("undo")
	}
	return err
}

// checkFiles finds, before anything is written, a file that cannot or must not be.
func (m *migration) checkFiles(context.Context) error {
	same := func(a, b string) bool {
		infoA, _ := os.Stat(a)
		infoB, _ := os.Stat(b)
		return a != "" && filepath.Clean(a) == filepath.Clean(b) || infoA != nil && infoA.Mode().IsRegular() && os.SameFile(infoA, infoB)
	}
	if same(m.Rejects, m.IDMap) || same(m.Rejects, m.Plan.File) || same(m.IDMap, m.Plan.File) {
		return report.Usagef("--plan, --rejects and --id-map must name different files")
	}
	if m.Rejects != "" {
		file, err := engine.OpenRejects(m.Rejects, rejects.JSONLines)
		if err != nil {
			return err
		}
		file.Close()
	}
	if m.IDMap == "" {
		return nil
	}
	file, err := os.OpenFile(m.IDMap, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return report.Usagef("--id-map: %v", err)
	}
	return file.Close()
}

// finish does what needs all the rows to be in.
func (m *migration) finish(ctx context.Context) error {
	if m.copy != nil {
		if err := m.copy.BuildKeys(ctx, m.tableOIDs()); err != nil {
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

func (m *migration) warn(code, format string, args ...any) {
	m.result.Warnings.Add(report.Warning{Code: code, Message: fmt.Sprintf(format, args...)})
}
