package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// single times one upload, from its first byte to done, in turns with pgpour
// load on the same file.
func (r *rig) single(ctx context.Context) (string, bool, error) {
	file, weight := harvest(1, r.singleRows)
	path := filepath.Join(r.dir, "harvest.csv")
	if err := os.WriteFile(path, file, 0o600); err != nil {
		return "", false, err
	}
	if _, _, err := r.start("worker started", "serve", "--listen", r.address); err != nil {
		return "", false, err
	}
	ways := []func() error{
		func() error {
			out, err := exec.CommandContext(ctx, r.program, "load", path, "--db", r.url, "--into", "delivery", "--key", "org,farmer,campaign",
				"--const", "org="+orgName(0), "--lookup", "cooperative_id=cooperative.code").CombinedOutput()
			if err != nil {
				return fmt.Errorf("%w: %s", err, out)
			}
			return nil
		},
		func() error {
			s, err := r.send(ctx, 0, file)
			if err == nil {
				_, err = r.await(ctx, 0, s.ID, 20*time.Millisecond)
			}
			return err
		},
	}
	var seconds [2][]float64
	for turn := range 2 * r.runs {
		if _, err := r.db.Exec(ctx, `TRUNCATE delivery, pgpour_portal.upload; CHECKPOINT`); err != nil {
			return "", false, err
		}
		started := time.Now()
		if err := ways[turn%2](); err != nil {
			return "", false, err
		}
		seconds[turn%2] = append(seconds[turn%2], time.Since(started).Seconds())
	}
	load, upload := percentile(seconds[0], 50), percentile(seconds[1], 50)
	return fmt.Sprintf("%d rows: load %.2f s, upload %.2f s, ratio %.2f (target: under 2)", r.singleRows, load, upload, upload/load),
		upload < 2*load, r.verify(ctx, int64(r.singleRows), weight)
}

func percentile[T float64 | time.Duration](values []T, p int) T {
	slices.Sort(values)
	return values[len(values)*p/100]
}
