// Package poll keeps a table in step with a paginated API. It feeds the pages to
// the engine, and decides where a run may stop without leaving a gap.
package poll

import (
	"cmp"
	"fmt"
	"slices"
	"time"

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

	Until       Stop // End, the default, or Known
	SinceColumn string
	Overlap     time.Duration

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
	if o.Each().Keyless() {
		return fmt.Sprintf("%x", o.API.Sum())
	}
	return fmt.Sprintf("%x %x", o.API.Sum(), o.API.View())
}

// Check returns a usage error if the options are wrong for any API and table.
func (o *Options) Check() error {
	if err := cmp.Or(o.API.Check(), engine.Check(o.Load, o.Tables...)); err != nil {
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
		report.Refuse(keyless && (o.Until == Known || since), "--until known and --since-param need --key", "name the columns that identify an item"),
		report.Refuse(len(tables) > 1 && (o.Until == Known || since) && !slices.ContainsFunc(tables, hasItems),
			"--until known and --since-param need a table that has a row for each item", "list one that has no explode, unpivot or where"),
		report.Refuse(since != (o.SinceColumn != ""), "--since-param and --since-column need each other", "as in --since-param since --since-column updated_at"),
		report.Refuse(o.Overlap < 0 || o.Overlap > 0 && !since, "--overlap needs --since-param, and cannot be negative", ""),
		report.Refuse(tables.Deletes() && (o.Until == Known || since || o.API.MaxPages > 0),
			"--delete-missing and --replace need the whole list, and --until known, --since-param and --max-pages read a part", "leave out one or the other"),
		report.Refuse(o.distinct() && (o.Until == Known || since),
			"--distinct chooses among the rows of the whole list, and --until known and --since-param read a part", "leave out one or the other; --newer keeps a key's latest version"),
		report.Refuse(slices.ContainsFunc(tables, func(t spec.Options) bool { return t.Distinct == spec.NoneOfThem }),
			"--distinct error would refuse an item that is on two pages only because the list has shifted", "use --distinct first or last"),
		o.Settings.Check(o.Load.DryRun),
		report.Refuse(o.Scheduled() && tables.Appends() && !o.Load.Reload, journal.RepeatsItems, journal.RepeatsItemsHint),
	)
}
