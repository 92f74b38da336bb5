package main

import (
	"strings"
	"testing"
	"time"

	"github.com/pgpour/pgpour/internal/report"
)

func TestStatusIsATableUnlessTheTerminalWouldFoldIt(t *testing.T) {
	runs := []runState{{
		ID: 7, Table: "public.orders", Inputs: []string{"a.csv", "b.csv"}, State: "unfinished", Stopped: "interrupted",
		Started: time.Date(2025, 3, 1, 10, 0, 0, 0, time.Local), Counts: report.Counts{Read: 1200, Inserted: 1199, Rejected: 1},
	}}
	const list = `7    public.orders: unfinished, interrupted
     from a.csv and 1 more
     2025-03-01 10:00:00, 1,200 rows: 1,199 inserted, 0 updated, 1 rejected`
	if got := describeRuns(runs, 80); got != list {
		t.Errorf("in 80 columns:\n%s", got)
	}
	for _, width := range []int{0, 160} {
		if got := describeRuns(runs, width); !strings.HasPrefix(got, "RUN  ") || strings.Count(got, "\n") != 1 {
			t.Errorf("in %d columns:\n%s", width, got)
		}
	}
}
