package main

import (
	"fmt"
	"io"
	"strings"
)

const (
	megabyte    = 1_000_000
	memoryLimit = 256 * megabyte
	rowFormat   = "%-20s %10s %10s %7s %7s %8s  %s\n"
)

func printHeader(out io.Writer) {
	fmt.Fprintf(out, rowFormat, "workload", "baseline", "pgpour", "ratio", "target", "memory", "verdict")
}

func printResult(out io.Writer, w workload, r result) {
	ratio := r.baseline.Seconds() / r.pgpour.Seconds()
	target, fast := fmt.Sprintf("%gx", w.ratio), ratio >= w.ratio
	if w.within > 0 {
		target, fast = "<"+w.within.String(), r.pgpour < w.within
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
	fmt.Fprintf(out, rowFormat, w.name,
		fmt.Sprintf("%.3f s", r.baseline.Seconds()), fmt.Sprintf("%.3f s", r.pgpour.Seconds()),
		fmt.Sprintf("%.2fx", ratio), target, fmt.Sprintf("%d MB", r.peak/megabyte), verdict)
}
