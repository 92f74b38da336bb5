package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/migrate"
	"github.com/pgpour/pgpour/internal/migrate/mysql"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/schedule"
	"github.com/pgpour/pgpour/internal/spec"
)

// A streamProgress gives each stream of a migration a bar of its own.
type streamProgress struct {
	*progress
	stream string
}

func (p *streamProgress) showStream(at spec.Progress) {
	if at.Stream != p.stream && p.terminal {
		p.end()
		p.progress = newProgress(p.out)
	}
	p.stream, at.Phase = at.Stream, spec.Phase(printable(at.Stream)+": ")+at.Phase
	p.show(at)
}

// A migrationSummary is what --json prints for a migration.
type migrationSummary struct {
	Tables     []*migrate.Table `json:"tables"`
	Seconds    float64          `json:"seconds"`
	Warnings   []report.Warning `json:"warnings"`
	NotCarried []mysql.Omission `json:"not_carried_over,omitempty"`
	DryRun     bool             `json:"dry_run,omitempty"`
	Error      *report.Error    `json:"error,omitempty"`
	Started    time.Time        `json:"started_at,omitzero"` // on a schedule
}

// tellMigration tells how a migration ended.
func (t *teller) tellMigration(res migrate.Result, opts migrate.Options, started time.Time, err error) schedule.Outcome {
	s := migrationSummary{
		Tables: append([]*migrate.Table{}, res.Tables...), Seconds: res.Seconds, Warnings: append([]report.Warning{}, res.Warnings...),
		NotCarried: res.NotCarried, DryRun: opts.DryRun, Error: describe(err),
	}
	var whole engine.Result
	for _, table := range res.Tables {
		whole.Add(table.Result)
	}
	if whole.Warn(res.Warnings...); t.scheduled {
		s.Started = started.Truncate(time.Millisecond)
	}
	t.out.printAs(s, func(o *output) {
		if !t.scheduled {
			o.printMigration(res, opts, whole, err)
			return
		}
		t.sayProblems(o, whole, err)
		t.printLine(o, started, fmt.Sprintf("%s: %.2f s; %s%s", plural(int64(len(res.Tables)), "stream"), res.Seconds, describeCounts(whole), describeEnd(err)))
		t.sayError(o, err)
	})
	return outcomeOf(whole, err, s)
}

func (o *output) printMigration(res migrate.Result, opts migrate.Options, whole engine.Result, err error) {
	total := whole.Counts
	total.Rejected += whole.RejectedEarlier
	for _, t := range res.Tables {
		o.sayProblems(t.Warnings, t.BadRows)
	}
	o.sayProblems(res.Warnings, nil)
	if err == nil || total.Read+total.Deleted > 0 {
		o.printStreams(res, opts, total, err == nil)
	}
	if err == nil {
		return
	}
	o.printError(err)
	final := errors.Is(err, journal.ErrChanged) || errors.Is(err, migrate.ErrDiffers) || errors.Is(err, ledger.ErrFenced)
	if total.Read > 0 && !opts.DryRun && !opts.CatchUp && !final {
		o.say("  The target has the %s; the same command goes on from there.", firstRows(total.Read))
	}
}

func (o *output) printStreams(res migrate.Result, opts migrate.Options, total report.Counts, done bool) {
	width := 0
	for _, t := range res.Tables {
		width = max(width, len([]rune(t.Stream+t.Table)))
	}
	for _, t := range res.Tables {
		if done || t.Read+t.Deleted > 0 {
			o.print("%-*s  %s", width+len(" > "), t.Stream+" → "+t.Table, describeStream(t))
			o.printRowByRow(t.RowByRow)
		}
	}
	if !done {
		return
	}
	line := fmt.Sprintf("%s in %.2f s", rows(total.Read), res.Seconds)
	if opts.Undo {
		line = fmt.Sprintf("%s deleted in %.2f s", rows(total.Deleted), res.Seconds)
	}
	switch {
	case opts.DryRun:
		line += ", a dry run that changed nothing"
	case total.Read > 0 && total.Resumed == total.Read && !opts.CatchUp:
		line += "; an earlier run had migrated them all, and none was added again"
	}
	if total.Rejected > 0 && opts.Rejects != "" {
		line += "; the rejected rows are in " + res.RejectsFile
	}
	o.print("%s", line)
	o.printOmissions(res.NotCarried)
}

func describeStream(t *migrate.Table) string {
	parts := listCounts(t.Counts)
	if t.RejectedEarlier > 0 {
		parts = append(parts, humanize.Comma(t.RejectedEarlier)+" of them rejected earlier")
	}
	text := cmp.Or(strings.Join(parts, ", "), "no rows")
	if t.Matches {
		text = strings.Replace(text, "skipped", "matched", 1)
	}
	v := t.Verification
	return text + phrase.When(v != nil && v.OK(), ", verified") + phrase.When(v != nil && !v.OK(), ", DIFFERS from the source")
}

// printOmissions takes them in order of kind.
func (o *output) printOmissions(all []mysql.Omission) {
	if len(all) > 0 {
		o.print("Not carried over:")
	}
	var names []string
	for i, omission := range all {
		names = append(names, omission.Name)
		if i+1 == len(all) || all[i+1].Kind != omission.Kind {
			o.print("  %s: %s", omission.Kind, strings.Join(names, ", "))
			names = nil
		}
	}
}
