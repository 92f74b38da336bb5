package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/flags"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/schema"
	"github.com/pgpour/pgpour/internal/session"
)

type statusOptions struct {
	db, table string
	limit     int

	check  bool
	since  time.Duration
	jobs   []string
	forget []string
}

func newStatusCommand(out *output) *cobra.Command {
	var o statusOptions
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "List past and unfinished runs, or check that all jobs are well",
		Example: "  pgpour status\n  pgpour status --into comment --json\n  pgpour status --check --since 25h",
		Args:    noArguments("name a table with --into"),
		RunE:    func(cmd *cobra.Command, _ []string) error { return runStatus(cmd.Context(), o, out) },
	}
	g := flags.NewGroup("Which runs")
	g.StringVar(&o.table, "into", "", "list only the runs into `TABLE`")
	g.IntVar(&o.limit, "limit", 20, "list the latest `N` runs, and every one that can resume")
	c := flags.NewGroup("Checking")
	c.BoolVar(&o.check, "check", false, "list the jobs, and exit with 1 if the latest run of any has failed")
	c.DurationVar(&o.since, "since", 0, "also if one has not succeeded within `DURATION`, such as 25h")
	c.StringArrayVar(&o.jobs, "job", nil, "check only the job `NAME`; may be repeated")
	c.StringArrayVar(&o.forget, "forget", nil, "leave the job `NAME` out of checks until it runs again; may be repeated")
	addFlags(cmd, g, c, commonFlags(&o.db, out))
	return cmd
}

// A runState is one run, as --json shows it.
type runState struct {
	ID      int64     `json:"id"`
	Table   string    `json:"table"`
	Inputs  []string  `json:"inputs"`
	State   string    `json:"state"` // done, failed, unfinished or abandoned
	Stopped string    `json:"stopped,omitempty"`
	Started time.Time `json:"started_at"`
	Moved   time.Time `json:"updated_at"`
	report.Counts
	// Tables is for a run that fills several, whose own counts are then of records.
	Tables []tableState `json:"tables,omitempty"`
}

// A tableState is what a run did to one of its tables.
type tableState struct {
	Table string `json:"table"`
	report.Counts
}

func runStatus(ctx context.Context, o statusOptions, out *output) error {
	err := cmp.Or(report.Refuse(!o.check && (o.since != 0 || len(o.jobs) > 0), "--since and --job need --check", ""),
		report.Refuse(o.since < 0, "--since cannot be negative", ""),
		report.Refuse(o.check && len(o.forget) > 0, "--forget checks nothing", "leave out one or the other"))
	if err != nil {
		return err
	}
	pool, err := connect(ctx, o.db, 1, out)
	if err != nil {
		return err
	}
	defer disconnect(pool)
	if len(o.forget) > 0 {
		return forgetJobs(ctx, session.OnPool(pool), o, out)
	} else if o.check {
		return checkJobs(ctx, pool, o, out)
	}
	states := []runState{}
	err = session.OnPool(pool).Peek(ctx, func(tx *session.Tx) error {
		runs, err := readRuns(ctx, tx, o)
		for _, r := range runs {
			states = append(states, stateOf(r))
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case out.json:
		out.printJSON(struct {
			Runs []runState `json:"runs"`
		}{states})
	case len(states) == 0:
		out.print("No runs yet.")
	default:
		out.print("%s", describeRuns(states, terminalWidth(out.stdout)))
	}
	return nil
}

func readRuns(ctx context.Context, tx *session.Tx, o statusOptions) ([]*ledger.Run, error) {
	target, exists, err := openLedger(ctx, tx, o)
	if !exists {
		return nil, err
	}
	return ledger.Runs(ctx, tx, target, max(o.limit, 0))
}

// openLedger returns the table of --into or nil, and whether there is a ledger. One of an earlier release is upgraded within tx.
func openLedger(ctx context.Context, tx *session.Tx, o statusOptions) (target *catalog.Table, exists bool, err error) {
	if o.table != "" {
		if target, err = catalog.Load(ctx, tx, o.table); err != nil {
			return nil, false, err
		}
	}
	switch state, err := ledger.Schema.Inspect(ctx, tx); {
	case err != nil || state == schema.Missing:
		return nil, false, err
	case state == schema.Forbidden:
		return nil, false, ledger.Schema.Refusal(ctx, tx)
	case state == schema.Outdated:
		upgraded := ledger.Schema
		upgraded.Asked = true
		err = upgraded.Require(ctx, tx.Session())
		return target, err == nil, err
	}
	return target, true, nil
}

func stateOf(r *ledger.Run) runState {
	s := runState{ID: r.ID, Table: r.TargetName, Inputs: r.Inputs, State: "unfinished", Stopped: r.Stopped, Started: r.Started, Moved: r.Updated, Counts: r.Counts}
	for i, name := range r.TableNames {
		s.Tables = append(s.Tables, tableState{name, r.Tables[i].Counts})
	}
	switch failed := r.Stopped != "" && r.Stopped != ledger.Interrupted; {
	case failed && (r.Finished || r.Void):
		s.State = "failed"
	case r.Finished:
		s.State = "done"
	case r.Void:
		s.State = "abandoned"
	}
	return s
}

// describeRuns returns a table, or three lines for each run if a terminal of
// this width would have to fold that. Width 0 is no terminal.
func describeRuns(states []runState, width int) string {
	var table, list strings.Builder
	w := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "RUN\tSTARTED\tTABLE\tINPUT\tROWS\tINSERTED\tUPDATED\tREJECTED\tSTATE")
	for _, s := range states {
		input, state := strings.Join(s.Inputs[:min(len(s.Inputs), 1)], ""), s.State
		if len(s.Inputs) > 1 {
			input += fmt.Sprintf(" and %d more", len(s.Inputs)-1)
		}
		if s.State == "failed" && strings.HasPrefix(s.Stopped, s.State) {
			state = s.Stopped
		} else if s.State == "unfinished" || s.Stopped != "" {
			state += ", " + cmp.Or(s.Stopped, "last active "+humanize.Time(s.Moved))
		}
		started := s.Started.Local().Format(time.DateTime)
		tables := s.Tables
		if tables == nil {
			tables = []tableState{{s.Table, s.Counts}}
		}
		for _, t := range tables {
			inserted, updated, rejected := humanize.Comma(t.Inserted), humanize.Comma(t.Updated), humanize.Comma(t.Rejected)
			fmt.Fprintf(w, "%d\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n",
				s.ID, started, t.Table, input, humanize.Comma(t.Read), inserted, updated, rejected, state)
			fmt.Fprintf(&list, "%-4d %s: %s\n     from %s\n     %s, %s: %s inserted, %s updated, %s rejected\n",
				s.ID, t.Table, state, input, started, rows(t.Read), inserted, updated, rejected)
		}
	}
	_ = w.Flush() // into memory
	for line := range strings.Lines(table.String()) {
		if width > 0 && utf8.RuneCountInString(line) > width {
			return strings.TrimSpace(list.String())
		}
	}
	return strings.TrimSpace(table.String())
}
