package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// progress times the reviewer's grid, each time just after a save, and checks its total.
func (r *rig) progress(ctx context.Context) (line string, met bool, err error) {
	const saves, target = 20, 200 * time.Millisecond
	if _, _, err := r.start("worker started", "serve", "--listen", r.address); err != nil {
		return "", false, err
	}
	reviewer, err := r.newPerson(ctx, 0, "--reviewer")
	if err != nil {
		return "", false, err
	}
	// A new portal's first grid waits for its summaries.
	for counted := false; !counted; time.Sleep(100 * time.Millisecond) {
		err := r.db.QueryRow(ctx, `SELECT count(scanned_at) >= 2 FROM pgpour_portal.summary`).Scan(&counted) // one for each dataset
		if err != nil {
			return "", false, err
		}
	}
	defer r.db.Exec(ctx, `DELETE FROM delivery WHERE org = $1 AND farmer BETWEEN 'grid' AND 'gridz'`, orgName(0)) //nolint:errcheck // the next run's total shows it
	var took []time.Duration
	for i := 1; i <= saves; i++ {
		row := fmt.Sprintf(`{"values": {"farmer": "grid%d", "cooperative": "SCOOP-00001", "area_ha": 1, "weight_kg": 1, "delivered_on": "2025-11-03"}}`, i)
		if _, err := r.call(ctx, 0, "POST", "/datasets/deliveries/rows?period="+lastSeason, strings.NewReader(row)); err != nil {
			return "", false, err
		}
		asked := time.Now()
		page, err := reviewer.visit(ctx, "/progress?period="+lastSeason, nil)
		if err != nil {
			return "", false, err
		}
		took = append(took, time.Since(asked))
		if total := ">" + humanize.Comma(int64(r.orgs*r.farmers()+i)) + " rows"; !strings.Contains(page, total) {
			return "", false, fmt.Errorf("the grid lacks the total %s:\n%s", total, page)
		}
	}
	slices.Sort(took)
	slowest := took[saves-1]
	return fmt.Sprintf("the grid of %d organisations on %d rows, just after each of %d saves: median %d ms, slowest %d ms (target %d)",
		r.orgs, r.seasons*r.orgs*r.farmers(), saves, took[saves/2].Milliseconds(), slowest.Milliseconds(), target.Milliseconds()), slowest <= target, nil
}
