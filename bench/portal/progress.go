package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// A glance is a page that someone asks for after each save.
type glance struct {
	name, path string
	by         *person
	form       url.Values // to send, if any
	rows       int        // that it must show, before any save
	took       []time.Duration
}

// progress times the reviewer's grid and a member's pages, each time just after a save, and checks their counts.
func (r *rig) progress(ctx context.Context) (line string, met bool, err error) {
	const saves, target = 20, 200 * time.Millisecond
	if _, _, err := r.start("worker started", "serve", "--listen", r.address); err != nil {
		return "", false, err
	}
	member, errMember := r.newPerson(ctx, 0)
	reviewer, errReviewer := r.newPerson(ctx, 1, "--reviewer")
	if err := errors.Join(errMember, errReviewer, r.awaitSummaries(ctx)); err != nil {
		return "", false, err
	}
	defer func() {
		_, cleaning := r.db.Exec(ctx, `DELETE FROM delivery WHERE org = $1 AND farmer BETWEEN 'grid' AND 'gridz'`, orgName(member.org))
		err = errors.Join(err, cleaning)
	}()
	const entry = "/datasets/deliveries/periods/" + lastSeason
	glances := []*glance{
		{name: "the grid", path: "/progress?period=" + lastSeason, by: reviewer, rows: r.orgs * r.farmers()},
		{name: "a member's first page", path: "/", by: member, rows: r.farmers()},
		{name: "a period's page", path: entry, by: member, rows: r.farmers()},
		{name: "submitting", path: entry + "/submit", by: member, form: url.Values{}, rows: r.farmers()},
		{name: "withdrawing", path: entry + "/withdraw", by: member, form: url.Values{}, rows: r.farmers()},
	}
	for saved := 1; saved <= saves; saved++ {
		row := fmt.Sprintf(`{"values": {"farmer": "grid%d", "cooperative": "SCOOP-00001", "area_ha": 1, "weight_kg": 1, "delivered_on": "2025-11-03"}}`, saved)
		if _, err := r.call(ctx, member.org, "POST", "/datasets/deliveries/rows?period="+lastSeason, strings.NewReader(row)); err != nil {
			return "", false, err
		}
		for _, g := range glances {
			if err := g.take(ctx, saved); err != nil {
				return "", false, err
			}
		}
	}
	line = fmt.Sprintf("%d organisations and %d rows, just after each of %d saves (the grid's target is %d ms)",
		r.orgs, r.seasons*r.orgs*r.farmers(), saves, target.Milliseconds())
	for _, g := range glances {
		slices.Sort(g.took)
		line += fmt.Sprintf("\n             %s: median %d ms, slowest %d ms", g.name, g.took[saves/2].Milliseconds(), g.took[saves-1].Milliseconds())
	}
	return line, glances[0].took[saves-1] <= target, nil
}

func (g *glance) take(ctx context.Context, saved int) error {
	asked := time.Now()
	page, err := g.by.visit(ctx, g.path, g.form)
	if err != nil {
		return err
	}
	g.took = append(g.took, time.Since(asked))
	if count := humanize.Comma(int64(g.rows+saved)) + " rows"; !strings.Contains(page, count) {
		return fmt.Errorf("%s lacks %q:\n%s", g.name, count, page)
	}
	return nil
}

// awaitSummaries returns once a new portal has read its tables for the first time.
func (r *rig) awaitSummaries(ctx context.Context) error {
	for {
		var made bool
		err := r.db.QueryRow(ctx, `SELECT count(*) > 0 AND count(*) = count(scanned_at) FROM pgpour_portal.summary`).Scan(&made)
		if made || err != nil {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
}
