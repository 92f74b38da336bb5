package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// single times one upload, from its first byte to done, in turns with pgpour
// load on the same file. An upload that is previewed first is loaded twice.
func (r *rig) single(ctx context.Context) (string, bool, error) {
	file, weight := harvest(1, r.singleRows)
	path := filepath.Join(r.dir, "harvest.csv")
	if err := os.WriteFile(path, file, 0o600); err != nil {
		return "", false, err
	}
	if _, _, err := r.start("worker started", "serve", "--listen", r.address); err != nil {
		return "", false, err
	}
	follow := func(s status, err error) (status, error) {
		if err == nil {
			_, err = r.await(ctx, 0, s.ID, 20*time.Millisecond)
		}
		return s, err
	}
	ways := []func() error{
		func() error {
			return execute(ctx, r.program, "load", path, "--db", r.url, "--into", "delivery", "--key", "org,farmer,campaign",
				"--const", "org="+orgName(0), "--lookup", "cooperative_id=cooperative.code", "--trim")
		},
		func() error {
			_, err := follow(r.send(ctx, 0, file, true))
			return err
		},
		func() error { return r.previewAndConfirm(ctx, file) },
	}
	seconds := make([][]float64, len(ways))
	for round := range len(ways) * r.runs {
		if _, err := r.db.Exec(ctx, `TRUNCATE delivery, pgpour_portal.upload; CHECKPOINT`); err != nil {
			return "", false, err
		}
		way, started := round%len(ways), time.Now()
		if err := ways[way](); err != nil {
			return "", false, err
		}
		seconds[way] = append(seconds[way], time.Since(started).Seconds())
		if way == 0 {
			continue // a load leaves no receipt
		}
		if err := r.verify(ctx, int64(r.singleRows), weight); err != nil {
			return "", false, err
		}
	}
	load, upload, previewed := percentile(seconds[0], 50), percentile(seconds[1], 50), percentile(seconds[2], 50)
	return fmt.Sprintf("%d rows: load %.2f s; upload %.2f s, ratio %.2f (target: under 2); with a preview %.2f s, ratio %.2f",
		r.singleRows, load, upload, upload/load, previewed, previewed/load), upload < 2*load, nil
}

func percentile[T float64 | time.Duration](values []T, p int) T {
	slices.Sort(values)
	return values[len(values)*p/100]
}
