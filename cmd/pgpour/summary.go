package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// A summary is what --json prints for a load.
type summary struct {
	engine.Result
	Error *report.Error `json:"error,omitempty"`
}

// printResult tells how a load ended, and returns the command's error.
func (o *output) printResult(res engine.Result, err error) error {
	o.told = true
	o.sayProblems(res.AllWarnings(), res.BadRows)
	o.tellFiles(res.Files)
	switch {
	case o.json:
		o.printJSON(summary{res, describe(err)})
	case err == nil || res.Read > 0:
		o.printCounts(res)
	}
	if err != nil {
		o.printError(err)
		if next := wayOn(res, err); next != "" {
			o.say("  %s", next)
		}
	}
	return ending(res, err)
}

func (o *output) sayProblems(warnings []report.Warning, badRows []*report.Error) {
	for _, w := range warnings {
		o.note("warning: %s%s%s", (&report.Error{File: w.File, Line: w.Line}).Cause(), w.Message, phrase.When(w.Count > 1, " ("+plural(w.Count, "time")+")"))
	}
	for _, bad := range badRows {
		o.say("rejected: %s", bad.Cause())
	}
}

// tellFiles says what became of each file of a drop folder, but for those that a warning tells of.
func (o *output) tellFiles(files []engine.FileResult) {
	for _, f := range files {
		moved := phrase.When(f.MovedTo != "", "; moved to "+f.MovedTo)
		switch {
		case o.json:
		case f.State == engine.FileLoaded:
			o.print("%s: %s%s", f.File, cmp.Or(strings.Join(listCounts(f.Counts), ", "), "loaded"), moved)
		case f.State == engine.FileSkipped && moved != "":
			o.print("%s: loaded before%s", f.File, moved)
		}
		if f.Error == nil {
			continue
		}
		o.say("failed: %s%s", phrase.When(f.Error.File == "", f.File+": "), f.Error.Cause())
		if f.Error.Hint != "" {
			o.say("  try: %s", f.Error.Hint)
		}
		if f.State == engine.FileFailed {
			o.say("  Nothing of it was loaded%s.", moved)
		}
	}
}

func plural(n int64, noun string) string {
	return humanize.Comma(n) + " " + noun + phrase.When(n != 1, "s")
}

func rows(n int64) string { return plural(n, "row") }

func firstRows(n int64) string {
	if n == 1 {
		return "first row"
	}
	return "first " + rows(n)
}

// wayOn says what a failed load left behind, and how to go on.
func wayOn(res engine.Result, err error) string {
	again := "run the same command again to go on from there."
	if e, ok := errors.AsType[*report.Error](err); ok && e.Kind == report.BadRow {
		again = "mend the row and " + again
	} else if ok && e.Hint != "" {
		again = "once that is settled, the load goes on from there."
	}
	switch {
	case res.DryRun, errors.Is(err, ledger.ErrFenced), errors.Is(err, journal.ErrAlreadyLoaded), errors.Is(err, session.ErrInDoubt),
		errors.Is(err, catalog.ErrChanged), errors.Is(err, engine.ErrAfter), len(res.Files) > 0 && !res.Resumable:
		return ""
	case res.Read == 0 && errors.Is(err, context.Canceled):
		return "No row was loaded; run the same command again to start over."
	case res.Read == 0:
		return "No row was loaded."
	case !res.Resumable:
		again = "running the command again starts over, which is safe."
	}
	if len(res.Tables) > 1 {
		return fmt.Sprintf("The tables have the input's first %s; %s", plural(res.Read, "record"), again)
	}
	return fmt.Sprintf("The table has the input's %s; %s", firstRows(res.Read), again)
}

func (o *output) printStatements(statements []string) {
	for _, statement := range statements {
		o.print("%s;", statement)
	}
}

// listCounts words what became of the rows, as in "1,200 inserted", and leaves out zeros.
func listCounts(c report.Counts) (list []string) {
	labels := []string{"resumed", "inserted", "updated", "unchanged", "stale", "skipped", "rejected", "deleted"}
	for i, n := range []int64{c.Resumed, c.Inserted, c.Updated, c.Unchanged, c.Stale, c.Skipped, c.Rejected, c.Deleted} {
		if n > 0 {
			list = append(list, humanize.Comma(n)+" "+labels[i])
		}
	}
	return list
}

// printAllStatements prints those that changed any of a load's tables.
func (o *output) printAllStatements(res engine.Result) {
	for _, table := range res.Each() {
		o.printStatements(table.Statements)
	}
}

// describeTables words what became of each table's rows.
func describeTables(tables []engine.Result) (lines []string) {
	for _, t := range tables {
		lines = append(lines, t.Table+": "+cmp.Or(strings.Join(listCounts(t.Counts), ", "), "no rows"))
	}
	return lines
}

// printTables is printCounts for a load of several tables.
func (o *output) printTables(res engine.Result) {
	for i, line := range describeTables(res.Tables) {
		o.print("%s", line)
		o.printDetails(res.Tables[i])
	}
	o.print("%s in %.2f s%s%s%s", plural(res.Read, "record"), res.Seconds, phrase.When(res.DryRun, ", a dry run that changed nothing"),
		phrase.When(res.Resumed > 0, "; "+humanize.Comma(res.Resumed)+" loaded by an earlier run"),
		phrase.When(res.Rejected > 0, "; "+humanize.Comma(res.Rejected)+" rejected, see "+res.RejectsFile))
}

func (o *output) printCounts(res engine.Result) {
	o.printAllStatements(res)
	if len(res.Tables) > 1 {
		o.printTables(res)
		return
	}
	head := fmt.Sprintf("%s: %s in %.2f s", res.Table, rows(res.Read), res.Seconds)
	if res.Seconds >= 1 && float64(res.Read) >= res.Seconds {
		head += fmt.Sprintf(" (%s a second)", humanize.Comma(int64(float64(res.Read)/res.Seconds)))
	}
	if res.DryRun {
		head += ", a dry run that changed nothing"
	}
	o.print("%s", head)

	width := len(humanize.Comma(max(res.Read, res.Deleted)))
	remarks := map[string]string{"resumed": " (loaded by an earlier run)", "stale": " (the stored row is newer)", "rejected": ", see " + res.RejectsFile}
	for _, count := range listCounts(res.Counts) {
		n, label, _ := strings.Cut(count, " ")
		o.print("  %*s %s%s", width, n, label, remarks[label])
	}
	o.printDetails(res)
}

// printDetails prints what one table's result has beside its counts.
func (o *output) printDetails(res engine.Result) {
	for _, c := range res.Cascades {
		o.print("  and by cascade in %s: %s", c.Table, strings.Join(listCounts(report.Counts{Updated: c.Updated, Deleted: c.Deleted}), ", "))
	}
	o.printRowByRow(res.RowByRow)
	if len(res.Changes) > 0 {
		o.print("A sample of the changes:")
	}
	for _, c := range res.Changes {
		o.print("  %s:%d: %s %s", c.File, c.Line, c.Action, describeChange(c))
	}
}

func (o *output) printRowByRow(list []report.RowByRow) {
	for _, slow := range list {
		o.print("  %s went row by row, because %s", humanize.Comma(slow.Rows), slow.Reason)
	}
}

// describeChange shows the key, and then the columns that differ.
func describeChange(c engine.Change) string {
	show := func(value *string) string {
		if value == nil {
			return "NULL"
		}
		return report.Quote([]byte(*value))
	}
	var keys, others []string
	for _, name := range slices.Sorted(maps.Keys(c.After)) {
		before, after := c.Before[name], c.After[name]
		switch {
		case c.InKey(name):
			keys = append(keys, name+"="+show(after))
		case c.Before == nil:
			others = append(others, name+"="+show(after))
		case (before == nil) != (after == nil) || before != nil && *before != *after:
			others = append(others, fmt.Sprintf("%s: %s → %s", name, show(before), show(after)))
		}
	}
	return strings.Join(append(keys, others...), ", ")
}

func (o *output) printPlan(plan engine.Plan) {
	if o.json {
		o.printJSON(plan)
		return
	}
	for _, table := range plan.Tables {
		o.printPlan(table)
	}
	if plan.Tables != nil {
		return
	}
	o.printStatements(plan.Statements)
	commits := "each batch, in input order"
	if plan.OneTransaction {
		commits = "once, at the end"
	}
	writes := "many rows at a time" + phrase.When(plan.RowByRowIf != "", "; row by row if "+plan.RowByRowIf+", which --dry-run shows")
	if plan.RowByRow != "" {
		writes = "row by row, because " + plan.RowByRow
	}
	o.print("table        %s\ncolumns      %s\nwrites       %s\nconnections  %d\ncommits      %s\nfast paths",
		plan.Table, strings.Join(plan.Columns, ", "), writes, plan.Connections, commits)
	for _, path := range plan.FastPaths {
		if path.Used {
			o.print("  yes  %s", path.Path)
		} else {
			o.print("  no   %s: %s", path.Path, path.Declined)
		}
	}
}
