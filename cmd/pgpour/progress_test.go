package main

import (
	"testing"
	"time"

	"github.com/pgpour/pgpour/internal/spec"
)

func TestProgressGoesByWhatThisPhaseHasDone(t *testing.T) {
	resumed := spec.Progress{Phase: "loading", Rows: 1_000_000, Bytes: 500, Size: 1000}
	for want, at := range map[string]spec.Progress{
		"loading: 1,200,000 rows, 100,000/s, 60%, 8s left": {Phase: "loading", Rows: 1_200_000, Bytes: 600, Size: 1000},
		"loading: 1,200,000 rows, 100,000/s":               {Phase: "loading", Rows: 1_200_000, Bytes: 600, Size: -1},
		"loading: 1,000,000 rows":                          resumed,
		"loading, 2s so far":                               {Phase: "loading", Bytes: 1000, Size: 1000},
	} {
		if got := describeProgress(at, resumed, 2*time.Second); got != want {
			t.Errorf("progress = %q, want %q", got, want)
		}
	}
}
