//go:build unix

package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// impostor returns a stand-in for `pgpour load FILE --db URL --into TABLE` that copies what a filter lets through.
func impostor(t *testing.T, filter string) string {
	path := filepath.Join(t.TempDir(), "impostor")
	script := "#!/bin/sh\n" + filter + ` "$2" | psql -Xq "$4" -c "\copy $6 FROM pstdin CSV HEADER"` + "\n"
	if err := os.WriteFile(path, []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestOnlyALoadThatLeavesTheBaselinesTableIsTimed(t *testing.T) {
	o := options{only: "append-plain-role", dir: t.TempDir(), seed: 1, scale: 0.001, runs: 1, pgpour: impostor(t, "cat")}
	var out strings.Builder
	if err := run(t.Context(), o, &out); err != nil || !strings.Contains(out.String(), o.only) {
		t.Fatalf("a faithful load: %v\n%s", err, &out)
	}

	out.Reset()
	o.pgpour = impostor(t, `sed '$s/[^,]*$/0.01/'`)
	if err := run(t.Context(), o, &out); !strings.Contains(fmt.Sprint(err), "tables differ") || strings.Contains(out.String(), o.only) {
		t.Errorf("a load with one wrong row: %v\n%s", err, &out)
	}

	// This file is drawn last, so it changes with any change to the draws.
	last, err := os.ReadFile(filepath.Join(o.dir, "seed-1-scale-0.001", "data", "harvest-2.csv"))
	if got := fmt.Sprintf("%.8x", sha256.Sum256(last)); err != nil || got != "aabe90b7149de111" {
		t.Errorf("seed 1 no longer gives the same data: %s, %v", got, err)
	}
}
