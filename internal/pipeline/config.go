// Package pipeline runs a load from end to end: it joins the source, shape and
// write stages, and decides where the load starts and how it finishes.
package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"runtime"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/write"
)

// mostConnections bounds Config.Connections, and with it the memory in batches.
const mostConnections = 64

// Config describes one load. The public Options documents each setting.
type Config struct {
	Table          string
	Create, Evolve bool

	// Patterns are how the user named the inputs, if by name.
	Patterns []string
	Query    string
	Source   source.Options
	Shape    shape.Options
	Merge    Merge

	DeleteMissing, Replace bool
	Deletion               write.Deletion

	Rejects    string
	MaxRejects *int64

	Atomic, DryRun, LockTable bool
	Reload, SkipLoaded        bool

	Connections, BatchRows int
	// Explain stops at the plan, and writes nothing.
	Explain bool
	// RowWiseOnly turns the fast paths off.
	RowWiseOnly bool

	Progress func(Progress)
	Inserted func(key []string)

	Hooks
}

// Hooks let a front end take part in a load.
type Hooks struct {
	// SetAside takes the bad rows, in place of a rejects file.
	SetAside Rejects
	// Committing is called inside each batch's transaction, just before its
	// commit, and Committed after it. Both see the batches in order.
	Committing func(context.Context, *session.Tx, write.Outcome) error
	Committed  func(write.Outcome) error
	// OwnLedger says that the front end keeps track of what is loaded. The load
	// then records no run, and neither resumes nor refuses a repeat.
	OwnLedger bool
	// Beside names the other inputs of a load that is split into a run for each.
	// However alike their rows are, this run neither resumes nor repeats theirs.
	// A file that was loaded under one of those names before BesideSince, by the
	// server's clock, is not of this load: it may have been renamed since.
	Beside      []string
	BesideSince time.Time
	// Samples is how many inserts, and updates, a dry run shows; by default 3.
	Samples int
}

// Merge says what a row does to the table. Columns are named as users do.
type Merge struct {
	Key           []string
	Newer         string
	SkipKnown     bool
	OnMissing     write.OnMissing
	UpdateColumns []string
	OnUpdate      map[string]string
	UpdateIf      string
}

// Check returns a usage error if the settings contradict each other.
func (c *Config) Check() error {
	m := c.Merge
	keyless, deletes := len(m.Key) == 0, c.DeleteMissing || c.Replace
	updates := m.Newer != "" || len(m.UpdateColumns) > 0 || len(m.OnUpdate) > 0 || m.UpdateIf != ""
	if err := cmp.Or(
		report.Refuse(c.Table == "", "no table is named", "add --into TABLE"),
		report.Refuse(keyless && m.Newer != "", "--newer needs --key", "name the columns that identify a row"),
		report.Refuse(keyless && (updates || m.SkipKnown || m.OnMissing != write.InsertMissing || c.DeleteMissing),
			"--on-conflict, --on-missing, --update-columns, --on-update, --update-if and --delete-missing need --key",
			"name the columns that identify a row"),
		report.Refuse(m.SkipKnown && updates, "--on-conflict skip never updates, so --newer, --update-columns, --on-update and --update-if would do nothing",
			"leave out one or the other"),
		report.Refuse(c.Replace && (m.SkipKnown || m.OnMissing != write.InsertMissing),
			"--replace makes the table's contents the input, which --on-conflict skip and --on-missing would prevent", "use --delete-missing"),
		report.Refuse(deletes && c.SkipLoaded, "--delete-missing and --replace need the whole input, and --skip-loaded leaves files out", "leave out --skip-loaded"),
		report.Refuse(!deletes && (c.Deletion.Where != "" || c.Deletion.Most != nil), "--delete-where and --max-delete need --delete-missing or --replace", ""),
		report.Refuse(c.Reload && c.SkipLoaded, "--reload ignores what was loaded, and --skip-loaded relies on it", "leave out one or the other"),
		report.Refuse(c.MaxRejects != nil && !c.keepsRejects(), "--max-rejects needs --rejects", "name a file for the bad rows, so that none is lost"),
		report.Refuse(c.MaxRejects != nil && *c.MaxRejects < 0 || c.Deletion.Most != nil && *c.Deletion.Most < 0 || c.BatchRows < 0,
			"--max-rejects, --max-delete and --batch-rows cannot be negative", ""),
		report.Refuse(c.Connections < 0 || c.Connections > mostConnections, "--connections must be from 1 to 64", ""),
		report.Refuse(len(c.Shape.Types) > 0 && !c.Create && !c.Evolve, "--type needs --create or --evolve", "an existing column keeps its type"),
	); err != nil {
		return err
	}
	return cmp.Or(c.Source.Check(), c.Shape.Check())
}

// keepsRejects reports whether the load goes on after a bad row.
func (c *Config) keepsRejects() bool { return c.Rejects != "" || c.SetAside != nil }

// repeatable reports whether loading the same rows again leaves the same table.
func (c *Config) repeatable() bool {
	return c.replacesAll() || len(c.Merge.Key) > 0 && len(c.Merge.OnUpdate) == 0
}

// replacesAll reports whether the load starts by deleting the stored rows.
func (c *Config) replacesAll() bool { return c.Replace && len(c.Merge.Key) == 0 }

// deletesMissing reports whether it ends by deleting those that the input lacks.
func (c *Config) deletesMissing() bool { return c.DeleteMissing || c.Replace && !c.replacesAll() }

// settings hashes what decides a row's effect but does not show in its digest.
// The ledger stores the hash, so it must stay the same from release to release.
func (c *Config) settings() uint64 {
	m, s := c.Merge, c.Shape
	h := xxh3.New()
	add := func(name string, set bool, value any) {
		if set {
			text, _ := json.Marshal(value) // of strings and numbers, with a map's keys in order
			_, _ = h.WriteString(name + string(text))
		}
	}
	add("key", len(m.Key) > 0, m.Key)
	add("newer", m.Newer != "", m.Newer)
	add("skip_known", m.SkipKnown, true)
	add("on_missing", m.OnMissing != write.InsertMissing, m.OnMissing)
	add("update_columns", len(m.UpdateColumns) > 0, m.UpdateColumns)
	add("on_update", len(m.OnUpdate) > 0, m.OnUpdate)
	add("update_if", m.UpdateIf != "", m.UpdateIf)
	add("const", len(s.Const) > 0, s.Const)
	add("compute", len(s.Compute) > 0, s.Compute)
	add("lookup", len(s.Lookup) > 0, s.Lookup)
	add("timezone", s.Timezone != "", s.Timezone)
	return h.Sum64()
}

// Connections returns how many connections a load uses when asked for n, where
// 0 is the default. One more than there are cores covers the waits for a
// commit; beyond four, one reader seldom keeps them busy.
func Connections(n int) int { return cmp.Or(n, min(runtime.NumCPU()+1, 4)) }
