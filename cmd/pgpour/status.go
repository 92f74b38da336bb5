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
}

func newStatusCommand(out *output) *cobra.Command {
	var o statusOptions
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "List past and unfinished runs",
		Example: "  pgpour status\n  pgpour status --into comment --json",
		Args:    noArguments("name a table with --into"),
		RunE:    func(cmd *cobra.Command, _ []string) error { return runStatus(cmd.Context(), o, out) },
	}
	g := flags.NewGroup("Which runs")
	g.StringVar(&o.table, "into", "", "list only the runs into `TABLE`")
	g.IntVar(&o.limit, "limit", 20, "list the latest `N` runs, and every one that can resume")
	addFlags(cmd, g, commonFlags(&o.db, out))
	return cmd
}

// A runState is one run, as --json shows it.
type runState struct {
	ID      int64     `json:"id"`
	Table   string    `json:"table"`
	Inputs  []string  `json:"inputs"`
	State   string    `json:"state"` // done, unfinished or abandoned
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
	pool, err := connect(ctx, o.db, 1, out)
	if err != nil {
		return err
	}
	defer disconnect(pool)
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

func readRuns(ctx context.Context, tx *session.Tx, o statusOptions) (_ []*ledger.Run, err error) {
	var target *catalog.Table
	if o.table != "" {
		if target, err = catalog.Load(ctx, tx, o.table); err != nil {
			return nil, err
		}
	}
	switch state, err := ledger.Schema.Inspect(ctx, tx); {
	case err != nil || state == schema.Missing:
		return nil, err
	case state == schema.Forbidden:
		return nil, ledger.Schema.Refusal(ctx, tx)
	case state == schema.Outdated: // until tx is rolled back
		upgraded := ledger.Schema
		upgraded.Asked = true
		if err := upgraded.Require(ctx, tx.Session()); err != nil {
			return nil, err
		}
	}
	return ledger.Runs(ctx, tx, target, max(o.limit, 0))
}

func stateOf(r *ledger.Run) runState {
	s := runState{ID: r.ID, Table: r.TargetName, Inputs: r.Inputs, State: "unfinished", Stopped: r.Stopped, Started: r.Started, Moved: r.Updated, Counts: r.Counts}
	for i, name := range r.TableNames {
		s.Tables = append(s.Tables, tableState{name, r.Tables[i].Counts})
	}
	if r.Finished {
		s.State = "done"
	} else if r.Void {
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
		input, state := s.Inputs[0], s.State
		if len(s.Inputs) > 1 {
			input += fmt.Sprintf(" and %d more", len(s.Inputs)-1)
		}
		if s.State == "unfinished" {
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
