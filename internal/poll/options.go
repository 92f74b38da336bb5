// Package poll keeps a table in step with a paginated API. It feeds the pages to
// the engine, and decides where a run may stop without leaving a gap.
package poll

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/schedule"
	"github.com/pgpour/pgpour/internal/source/api"
	"github.com/pgpour/pgpour/internal/spec"
)

// Options describe a poll. Each field is the flag of the same name.
type Options struct {
	API    api.Options
	Load   spec.Options
	Tables []spec.Options // as in engine.Job

	Until   Stop // End, the default, or Known
	ForEach string

	schedule.Settings
}

// A Stop is why a run stopped.
type Stop string

// The reasons.
const (
	End         Stop = "end"       // of the list
	Known       Stop = "known"     // the rest of the list is stored
	PageLimit   Stop = "max_pages" // the rest of the list is unread
	Busy        Stop = "busy"      // another process is running the poll
	Failed      Stop = "error"
	Interrupted Stop = "interrupted"
)

// Defaults returns the options that the flags start from.
func Defaults() Options { return Options{API: api.Defaults()} }

// List tells one poll of a table from another, and holds no secret. With no key
// all views of a list are one, so that none stores its items a second time.
func (o *Options) List() string {
	switch {
	case o.Each().Keyless():
		return fmt.Sprintf("%x", o.API.Sum())
	case o.ForEach != "":
		return fmt.Sprintf("%x %x %x", o.API.Sum(), o.API.View(), sha256.Sum256([]byte(o.ForEach)))
	}
	return fmt.Sprintf("%x %x", o.API.Sum(), o.API.View())
}

// incremental reports whether a run may read only a part of a list.
func (o *Options) incremental() bool { return o.Until == Known || o.API.SinceParam != "" }

// remembers reports whether what a run does depends on the earlier ones.
func (o *Options) remembers() bool { return o.incremental() || o.Each().Appends() }

// writesWhole reports whether the first pages of a list would do harm without the others.
func (o *Options) writesWhole() bool {
	return !o.Each().Repeatable() || slices.ContainsFunc(o.Each(), spec.Options.DeletesAll)
}

// Check returns a usage error if the options are wrong for any API and table.
func (o *Options) Check() error {
	checkAPI := o.API.Check
	if o.ForEach != "" {
		checkAPI = o.API.CheckTemplate
	}
	if err := cmp.Or(checkAPI(), engine.Check(o.Load, o.Tables...)); err != nil {
		return err
	}
	tables := o.Each()
	for _, table := range tables {
		if refused := spec.Poll.Refused(table); refused != "" {
			return report.Usagef("%s does not apply to a poll", refused).Try("leave it out")
		}
	}
	keyless, since := tables.Keyless(), o.API.SinceParam != ""
	return cmp.Or(
		report.Refuse(o.Until != "" && o.Until != End && o.Until != Known, "--until is end or known", ""),
		report.Refuse(keyless && o.incremental(), "--until known and --since-param need --key", "name the columns that identify an item"),
		report.Refuse(len(tables) > 1 && o.incremental() && !slices.ContainsFunc(tables, hasItems),
			"--until known and --since-param need a table that has a row for each item", "list one that has no explode, unpivot or where"),
		report.Refuse(since != (o.Load.SinceColumn != ""), "--since-param and --since-column need each other", "as in --since-param since --since-column updated_at"),
		report.Refuse(tables.Deletes() && (o.incremental() || o.API.MaxPages > 0),
			"--delete-missing and --replace need the whole list, and --until known, --since-param and --max-pages read a part", "leave out one or the other"),
		report.Refuse(o.distinct() && o.incremental(),
			"--distinct chooses among the rows of the whole list, and --until known and --since-param read a part", "leave out one or the other; --newer keeps a key's latest version"),
		report.Refuse(slices.ContainsFunc(tables, func(t spec.Options) bool { return t.Distinct == spec.NoneOfThem }),
			"--distinct error would refuse an item that is on two pages only because the list has shifted", "use --distinct first or last"),
		o.checkForEach(),
		o.Settings.Check(o.Load.DryRun),
		report.Refuse(o.Scheduled() && tables.Appends() && !o.Load.Reload && o.ForEach == "", journal.RepeatsItems, journal.RepeatsItemsHint),
	)
}

func (o *Options) checkForEach() error {
	if o.ForEach == "" {
		return report.Refuse(o.API.Concurrency != 0, "--concurrency needs --for-each", "one list's pages follow each other")
	}
	return cmp.Or(
		report.Refuse(slices.ContainsFunc(o.Each(), func(t spec.Options) bool { return t.Deletes() && len(t.DeleteWithin) == 0 }),
			"with --for-each, --delete-missing and --replace need --delete-within", "name the columns that say which list a row is of"),
		report.Refuse(o.distinct(), "--distinct chooses among all rows, and --for-each writes its lists in no fixed order", "--newer keeps a key's latest version"),
		report.Refuse(o.incremental() && o.writesWhole(),
			"with --for-each, --until known and --since-param do not go with an --on-update that reads old", "leave out one or the other"),
	)
}
