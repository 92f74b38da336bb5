package main

import (
	"bytes"
	"context"
	"fmt"
	"time"
)

// trail times the trails of an organisation that has sent a large file in each season. Two of
// the files are real: one adds the rows and one changes them. Of the others, the trail has
// marks of the same size that are of no row.
func (r *rig) trail(ctx context.Context) (string, bool, error) {
	if _, _, err := r.start("worker started", "serve", "--listen", r.address); err != nil {
		return "", false, err
	}
	first, _ := harvest(1, r.singleRows)
	for _, file := range [][]byte{first, bytes.ReplaceAll(first, []byte(",2025-1"), []byte(",2026-1"))} {
		s, err := r.send(ctx, 0, file, true)
		if err == nil {
			_, err = r.await(ctx, 0, s.ID, 20*time.Millisecond)
		}
		if err != nil {
			return "", false, err
		}
	}
	var perRow float64
	err := r.db.QueryRow(ctx, `SELECT (pg_total_relation_size('pgpour_portal.trail_mark') + pg_total_relation_size('pgpour_portal.change_block')) / $1::float8`,
		2*r.singleRows).Scan(&perRow)
	if err != nil {
		return "", false, err
	}
	_, err = r.db.Exec(ctx, `
		INSERT INTO pgpour_portal.trail_mark
		SELECT bucket, trail + 1 + season, (SELECT string_agg(sha256((bucket + season * n)::text::bytea), '') FROM generate_series(1, length(marks) / 32) AS n)
		FROM pgpour_portal.trail_mark, generate_series(1, $1::int) AS season
		WHERE trail = (SELECT min(id) FROM pgpour_portal.trail) AND length(marks) >= 32`, r.seasons-2)
	if err != nil {
		return "", false, err
	}
	var took []time.Duration
	for turn := range 100 {
		var page struct{ Rows []struct{ ID string } }
		if err := r.get(ctx, 0, fmt.Sprintf("/datasets/deliveries/rows?is.farmer=%08d", 1+turn*7919%r.singleRows), &page); err != nil || len(page.Rows) != 1 {
			return "", false, fmt.Errorf("found %d rows of a farmer: %w", len(page.Rows), err)
		}
		var steps struct{ Trail []struct{ Action string } }
		started := time.Now()
		err := r.get(ctx, 0, "/datasets/deliveries/rows/"+page.Rows[0].ID+"/trail", &steps)
		if took = append(took, time.Since(started)); err != nil || fmt.Sprint(steps.Trail) != "[{update} {insert}]" {
			return "", false, fmt.Errorf("a trail is %v: %w", steps.Trail, err)
		}
	}
	p95 := percentile(took, 95)
	return fmt.Sprintf("after %d files of %d rows: p95 of a row's trail %d ms (target: under 200); %.0f bytes for each change",
		r.seasons, r.singleRows, p95.Milliseconds(), perRow), p95 < 200*time.Millisecond, nil
}
