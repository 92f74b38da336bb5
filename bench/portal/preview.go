package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// preview times an upload that is checked and then confirmed, when its rows are
// all new, all unchanged, and all changed.
func (r *rig) preview(ctx context.Context) (string, bool, error) {
	first, weight := harvest(1, r.singleRows)
	files := [][]byte{first, first, bytes.ReplaceAll(first, []byte(",2025-1"), []byte(",2026-1"))}
	server, _, err := r.start("worker started", "serve", "--listen", r.address)
	if err != nil {
		return "", false, err
	}
	seconds := make([][]float64, len(files))
	for range r.runs {
		if _, err := r.db.Exec(ctx, `TRUNCATE delivery, pgpour_portal.upload; CHECKPOINT`); err != nil {
			return "", false, err
		}
		for i, file := range files {
			started := time.Now()
			if err := r.previewAndConfirm(ctx, file); err != nil {
				return "", false, err
			}
			seconds[i] = append(seconds[i], time.Since(started).Seconds())
			if _, err := r.db.Exec(ctx, `VACUUM ANALYZE delivery`); err != nil {
				return "", false, err
			}
		}
		var right bool
		err := r.db.QueryRow(ctx, `SELECT count(*) = $1 AND sum(weight_kg) = $2 AND min(delivered_on) > '2026-01-01' FROM delivery`, r.singleRows, weight).Scan(&right)
		if err != nil || !right {
			return "", false, cmp.Or(err, errors.New("the table does not have the last file's rows"))
		}
	}
	peak, err := peakMB(server)
	return fmt.Sprintf("%d rows, checked and confirmed: new %.2f s; unchanged %.2f s; changed %.2f s; server %.0f MB (target: under 512)",
		r.singleRows, percentile(seconds[0], 50), percentile(seconds[1], 50), percentile(seconds[2], 50), peak), peak < 512, err
}

func (r *rig) previewAndConfirm(ctx context.Context, file []byte) error {
	const interval = 20 * time.Millisecond
	s, err := r.send(ctx, 0, file, false)
	if err == nil {
		_, err = r.await(ctx, 0, s.ID, interval)
	}
	if err == nil {
		_, err = r.call(ctx, 0, "POST", "/uploads/"+s.ID+"/confirm", nil)
	}
	if err == nil {
		_, err = r.await(ctx, 0, s.ID, interval)
	}
	return err
}
