package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

const (
	megabyte    = 1_000_000
	memoryLimit = 256 * megabyte
)

var headings = []string{"workload", "against", "its time", "pgpour", "ratio", "target", "memory", "verdict"}

// speedup is the other way's time over pgpour's.
func (r result) speedup() float64 { return r.theirs.Seconds() / r.took.Seconds() }

func (r result) cells() []string {
	ratio, target, fast := fmt.Sprintf("%.2fx", r.speedup()), fmt.Sprintf("%gx", r.ratio), r.speedup() >= r.ratio
	switch {
	case r.within > 0:
		target, fast = "under "+r.within.String(), r.took < r.within
	case r.slowdown > 0:
		ratio = fmt.Sprintf("%.2fx as long", 1/r.speedup())
		target, fast = fmt.Sprintf("under %gx", r.slowdown), 1/r.speedup() < r.slowdown
	}
	var missed []string
	if !fast {
		missed = append(missed, "speed")
	}
	if r.peak >= memoryLimit {
		missed = append(missed, "memory")
	}
	verdict := "met"
	if len(missed) > 0 {
		verdict = "MISSED " + strings.Join(missed, " and ")
	}
	return []string{
		r.name, r.against, fmt.Sprintf("%.3f s", r.theirs.Seconds()), fmt.Sprintf("%.3f s", r.took.Seconds()),
		ratio, target, fmt.Sprintf("%d MB", r.peak/megabyte), verdict,
	}
}

func printTable(out io.Writer, conditions string, results []result) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n%s\n%s\n", conditions, strings.Join(headings, "\t"))
	for _, r := range results {
		fmt.Fprintln(table, strings.Join(r.cells(), "\t"))
	}
	return table.Flush()
}

func markdown(conditions string, results []result) string {
	row := func(cells []string) string { return "| " + strings.Join(cells, " | ") + " |\n" }
	text := conditions + ".\n\n" + row(headings) + "|---|---|--:|--:|--:|--:|--:|---|\n"
	for _, r := range results {
		text += row(r.cells())
	}
	return text
}

// chart draws, as SVG, the speedup of the reference workloads that have a ratio
// as their target. Its colours read on a light page and on a dark one.
func chart(conditions string, results []result) string {
	const left, longest, top, step = 150.0, 420.0, 34, 26
	var shown []result
	most := 1.0
	for _, r := range results {
		if r.group == "reference" && r.ratio > 0 {
			shown, most = append(shown, r), max(most, r.speedup())
		}
	}
	bottom, baseline := top+step*len(shown), left+longest/most
	var b strings.Builder
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" width="640" height="%d" font-family="sans-serif" font-size="13" fill="#768390">
<text y="18" font-weight="bold">Times as fast as the fastest other way (dashed line)</text>
`, bottom+28)
	for i, r := range shown {
		y, width := top+step*i, longest*r.speedup()/most
		fmt.Fprintf(&b, `<text x="%g" y="%d" text-anchor="end">%s</text><rect x="%g" y="%d" width="%.0f" height="18" rx="2" fill="#3f83c4"/><text x="%.0f" y="%[2]d">%.1[8]f×</text>
`, left-8, y+14, r.name, left, y, width, max(left+width, baseline)+6, r.speedup())
	}
	fmt.Fprintf(&b, `<path d="M%.0f %dV%d" stroke="#d9822b" stroke-width="2" stroke-dasharray="4 3"/>
<text y="%d" font-size="11">%s</text>
</svg>
`, baseline, top-5, bottom, bottom+20, conditions)
	return b.String()
}
