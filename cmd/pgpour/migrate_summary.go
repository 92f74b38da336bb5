package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/migrate"
	"github.com/pgpour/pgpour/internal/migrate/mysql"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/spec"
)

// A streamProgress gives each stream of a migration a bar of its own.
type streamProgress struct {
	*progress
	stream string
}

func (p *streamProgress) showStream(at spec.Progress) {
	stream := at.Stream
	if stream != p.stream && p.terminal {
		p.end()
		p.progress = newProgress(p.out)
	}
	p.stream, at.Phase = stream, spec.Phase(printable(stream)+": ")+at.Phase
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
}

// printMigration tells how a migration ended, and returns the command's error.
func (o *output) printMigration(res migrate.Result, opts migrate.Options, err error) error {
	o.told = true
	s := migrationSummary{
		Tables: append([]*migrate.Table{}, res.Tables...), Seconds: res.Seconds, Warnings: append([]report.Warning{}, res.Warnings...),
		NotCarried: res.NotCarried, DryRun: opts.DryRun, Error: describe(err),
	}
	var total report.Counts
	for _, t := range res.Tables {
		total.Add(t.Counts)
		total.Rejected += t.RejectedEarlier
		o.sayProblems(t.Warnings, t.BadRows)
	}
	o.sayProblems(res.Warnings, nil)
	if o.json {
		o.printJSON(s)
	} else if err == nil || total.Read > 0 {
		o.printStreams(res, opts, total, err == nil)
	}
	switch {
	case err != nil:
		o.printError(err)
		final := errors.Is(err, journal.ErrChanged) || errors.Is(err, migrate.ErrDiffers) || errors.Is(err, ledger.ErrFenced)
		if total.Read > 0 && !opts.DryRun && !final {
			o.say("  The target has the %s; the same command goes on from there.", firstRows(total.Read))
		}
	case total.Rejected > 0:
		return errRejected
	}
	return err
}

func (o *output) printStreams(res migrate.Result, opts migrate.Options, total report.Counts, done bool) {
	width := 0
	for _, t := range res.Tables {
		width = max(width, len([]rune(t.Stream+t.Table)))
	}
	for _, t := range res.Tables {
		if done || t.Read > 0 {
			o.print("%-*s  %s", width+len(" > "), t.Stream+" → "+t.Table, describeStream(t))
		}
	}
	if !done {
		return
	}
	line := fmt.Sprintf("%s in %.2f s", rows(total.Read), res.Seconds)
	switch {
	case opts.DryRun:
		line += ", a dry run that changed nothing"
	case total.Read > 0 && total.Resumed == total.Read:
		line += "; an earlier run had migrated them all, and none was added again"
	}
	if total.Rejected > 0 && opts.Rejects != "" {
		line += "; the rejected rows are in " + opts.Rejects
	}
	o.print("%s", line)
	o.printOmissions(res.NotCarried)
}

func describeStream(t *migrate.Table) string {
	skipped := "skipped"
	if t.Matches {
		skipped = "matched"
	}
	var parts []string
	for _, count := range []struct {
		n     int64
		label string
	}{
		{t.Resumed, "resumed"}, {t.Inserted, "inserted"}, {t.Updated, "updated"}, {t.Unchanged, "unchanged"}, {t.Stale, "stale"},
		{t.Skipped, skipped}, {t.Rejected, "rejected"}, {t.RejectedEarlier, "of them rejected earlier"},
	} {
		if count.n > 0 {
			parts = append(parts, humanize.Comma(count.n)+" "+count.label)
		}
	}
	if parts == nil {
		parts = []string{"no rows"}
	}
	if v := t.Verification; v != nil && v.OK() {
		parts = append(parts, "verified")
	} else if v != nil {
		parts = append(parts, "DIFFERS from the source")
	}
	return strings.Join(parts, ", ")
}

// printOmissions takes them in order of kind.
func (o *output) printOmissions(all []mysql.Omission) {
	if len(all) > 0 {
		o.print("Not carried over:")
	}
	var names []string
	for i, omission := range all {
		if names = append(names, omission.Name); i+1 == len(all) || all[i+1].Kind != omission.Kind {
			o.print("  %s: %s", omission.Kind, strings.Join(names, ", "))
			names = nil
		}
	}
}
