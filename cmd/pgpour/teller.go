package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/schedule"
)

// A teller tells how each run of one load or poll ended. On a schedule, that takes one line.
type teller struct {
	job       string // "" outside a jobs file
	scheduled bool
	out       *output
	warned    map[string]bool // by the last run, which a schedule does not tell again
}

func newTeller(job string, times schedule.Times, out *output) *teller {
	if times.Scheduled() { // and so beside other jobs
		out = &output{stdout: out.stdout, stderr: out.stderr, json: out.json, quiet: out.quiet}
	}
	return &teller{job: job, scheduled: times.Scheduled(), out: out}
}

// tellLoad tells how a load ended.
func (t *teller) tellLoad(res engine.Result, started time.Time, err error) schedule.Outcome {
	told := struct {
		Job string `json:"job,omitempty"`
		summary
		Started time.Time `json:"started_at,omitzero"`
	}{Job: t.job, summary: summary{res, describe(err)}}
	if t.scheduled {
		told.Started = started.Truncate(time.Millisecond)
	}
	t.out.printAs(told, func(o *output) {
		if !t.scheduled {
			_ = o.printResult(res, err) // the outcome has it
			return
		}
		t.sayProblems(o, res, err)
		o.tellFiles(res.Files)
		o.printAllStatements(res)
		t.printLine(o, started, fmt.Sprintf("%s: %.2f s; %s%s", res.Table, res.Seconds, describeCounts(res), describeEnd(err)))
		t.sayError(o, err)
	})
	return outcomeOf(res, err, told)
}

func (t *teller) sayProblems(o *output, res engine.Result, err error) {
	var fresh []report.Warning
	warned := make(map[string]bool)
	for _, w := range res.AllWarnings() {
		warned[w.Message] = true
		if !t.warned[w.Message] {
			fresh = append(fresh, w)
		}
	}
	if err == nil {
		t.warned = warned
	}
	o.sayProblems(fresh, res.BadRows)
}

// printLine prints a scheduled run's line.
func (t *teller) printLine(o *output, started time.Time, text string) {
	o.print("%s %s%s", started.Format(time.RFC3339), strings.TrimLeft(t.job+" ", " "), text)
}

// sayError is silent about what a schedule takes in its stride.
func (t *teller) sayError(o *output, err error) {
	if err != nil && !(t.scheduled && (errors.Is(err, context.Canceled) || errors.Is(err, ledger.ErrFenced))) {
		o.printError(err)
	}
}

// describeCounts words what became of the rows, on one line.
func describeCounts(res engine.Result) string {
	read := humanize.Comma(res.Read) + " read"
	if len(res.Tables) > 1 {
		return read + "; " + strings.Join(describeTables(res.Tables), "; ")
	}
	return strings.Join(append([]string{read}, listCounts(res.Counts)...), ", ")
}

func describeEnd(err error) string {
	switch {
	case err == nil:
		return ""
	case errors.Is(err, ledger.ErrFenced):
		return "; stopped: " + ledger.ErrFenced.Error()
	case errors.Is(err, context.Canceled):
		return "; stopped: interrupted"
	}
	return "; stopped: error"
}
