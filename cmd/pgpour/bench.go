package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/pgpour/pgpour/internal/bench"
	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/flags"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/spec"
)

type benchOptions struct {
	bench.Options
	db, html string
}

func newBenchCommand(out *output) *cobra.Command {
	var o benchOptions
	cmd := &cobra.Command{
		Use:   "bench INPUT... --into TABLE",
		Short: "Compare loading methods on your data and your server",
		Long: `Time the usual ways of loading an input, pgpour among them, and check that all
leave the same table. They run on a scratch copy of the table, which is
removed afterwards. The real one is only read. Each run keeps the server busy,
and for a merge first fills the copy with all of the table's rows.`,
		Example: `  pgpour bench comments.jsonl --into comment --key id --newer retrieved_at
  pgpour bench orders.csv --into orders --batch-rows 1,100,10000 --runs 9 \
      --html report.html
  pgpour bench people.csv --db local --into people --create`,
		RunE: func(cmd *cobra.Command, inputs []string) error { return runBench(cmd.Context(), inputs, o, out) },
	}
	own := flags.NewGroup("Comparing")
	own.IntVar(&o.Runs, "runs", 5, "time each method `N` times")
	own.IntSliceVar(&o.BatchRows, "batch-rows", nil, "time each method that has batches at sizes `N,N`; by default 1000, and for COPY the whole input")
	own.DurationVar(&o.MaxTime, "max-time", 2*time.Second, "stop a run that goes batch by batch after this `DURATION`")
	own.StringSliceVar(&o.Methods, "methods", nil, "time only `A,B` beside pgpour, of "+strings.Join(bench.MethodNames(), ", "))
	own.StringVar(&o.html, "html", "", "also write the results to `FILE`, as a page with charts")

	groups := []flags.Group{own}
	for _, g := range flags.Of(spec.Load, &o.Load.Options) {
		groups = append(groups, g.Only(func(name string) bool { return own.Lookup(name) == nil }))
	}
	addFlags(cmd, append(groups, commonFlags(&o.db, out))...)
	return cmd
}

func runBench(ctx context.Context, inputs []string, o benchOptions, out *output) (err error) {
	if len(inputs) == 0 {
		return report.Usagef("no input is named").Try("pgpour bench FILE --into TABLE")
	}
	o.Patterns = inputs
	if err := cmp.Or(o.Check(), checkPagePath(o.html)); err != nil {
		return err
	}
	pool, err := connect(ctx, o.db, engine.Connections(o.Load.Connections), out)
	if err != nil {
		return err
	}
	defer disconnect(pool)

	o.Step = out.showStep
	res, err := bench.Run(ctx, pool, o.Options)
	out.showStep("")
	if errors.Is(err, bench.ErrCopyLeft) && ctx.Err() != nil {
		out.printError(err) // which "interrupted" would hide
	}
	if err != nil {
		return err
	}
	if !res.SameTable {
		err = report.Failuref("a method failed, or left a different table")
	}
	if o.html != "" {
		var page bytes.Buffer
		err = cmp.Or(res.WriteHTML(&page), os.WriteFile(o.html, page.Bytes(), 0o644), err)
	}
	out.printComparison(res, err)
	return err
}

// checkPagePath refuses, before the long wait, a page that cannot be written or would replace data.
func checkPagePath(path string) error {
	if path == "" {
		return nil
	}
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return report.Usagef("--html: there is no directory %s", filepath.Dir(path))
	}
	if _, err := os.Stat(path); err == nil && !slices.Contains([]string{".html", ".htm"}, strings.ToLower(filepath.Ext(path))) {
		return report.Usagef("--html would replace %s", path).Try("name a file that ends in .html")
	}
	return nil
}

// showStep says what is being done, on a terminal in place of the step before.
func (o *output) showStep(step string) {
	if term.IsTerminal(int(o.stderr.Fd())) {
		fmt.Fprint(o.stderr, "\r\x1b[K", printable(step))
	} else if step != "" {
		o.say("%s", step)
	}
}

func (o *output) printComparison(res *bench.Report, err error) {
	o.told = true
	if o.json {
		o.printJSON(struct {
			*bench.Report
			Error *report.Error `json:"error,omitempty"`
		}{res, describe(err)})
	} else {
		o.print("%s\n%s\n\n%s\n%s\n\n%s", res.Job(), res.Conditions(), barTable(res, textWidth(o.stdout)),
			strings.Join(res.Legend(), "\n"), strings.Join(res.Remarks(), "\n"))
	}
	if err != nil {
		o.printError(err)
	}
}

// barTable lays the results out in columns, and gives what is left of width to
// a bar for each median.
func barTable(res *bench.Report, width int) string {
	const gap, shortestBar, longestBar = 2, 6, 24
	lines, shares := [][]string{res.Headings()}, []float64{0}
	for _, m := range res.Methods {
		lines, shares = append(lines, m.Cells()), append(shares, m.Rate.Median/max(res.Methods[0].Rate.Median, 1))
	}
	widths := make([]int, len(lines[0]))
	for i := range widths {
		for _, cells := range lines {
			widths[i] = max(widths[i], utf8.RuneCountInString(cells[i]))
		}
		width -= widths[i] + gap
	}
	width = min(max(width, shortestBar), longestBar)
	var b strings.Builder
	for n, cells := range lines {
		line := fmt.Sprintf("%-*s%-*s", widths[0]+gap, cells[0], width, bar(shares[n]*float64(width)))
		for i := 1; i < len(cells); i++ {
			line += fmt.Sprintf("%*s", widths[i]+gap, cells[i])
		}
		b.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return b.String()
}

// bar draws a length, to an eighth of a character.
func bar(length float64) string {
	eighths := int(math.Ceil(length * 8))
	return strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}
