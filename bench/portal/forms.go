package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// The farmers that these scenarios add sort after the survey's own: first those of files, and then the typed ones.
const (
	firstUploaded = 10_000_000
	typedFarmers  = "typed"
)

// serveForms starts the portal with so many people signed in, and returns what deletes the rows that are added.
func (r *rig) serveForms(ctx context.Context, count int) (people []*person, tidy func() error, err error) {
	tidy = func() error {
		for org := range r.orgs {
			if _, err := r.db.Exec(ctx, `DELETE FROM delivery WHERE org = $1 AND farmer >= $2`, orgName(org), fmt.Sprint(firstUploaded)); err != nil {
				return err
			}
		}
		return nil
	}
	if err := tidy(); err != nil { // after a run that was interrupted
		return nil, nil, err
	}
	if _, _, err := r.start("worker started", "serve", "--listen", r.address); err != nil {
		return nil, nil, err
	}
	for number := range count {
		p, err := r.newPerson(ctx, number)
		if err != nil {
			return nil, nil, err
		}
		people = append(people, p)
	}
	return people, tidy, r.awaitSummaries(ctx)
}

// saveAlone has one person save form after form, at first alone and then beside an upload.
func (r *rig) saveAlone(ctx context.Context) (string, bool, error) {
	people, tidy, err := r.serveForms(ctx, 1)
	for i := 0; i < r.saves && err == nil; i++ {
		err = people[0].fillIn(ctx)
	}
	if err != nil {
		return "", false, err
	}
	line, p95 := describeSaves(people[0].saves)
	beside, met, err := r.saveBeside(ctx, people[0])
	return line + " (target: p95 under 200); " + beside, met && p95 < 200*time.Millisecond, errors.Join(err, tidy())
}

func describeSaves(saves []span) (line string, p95 time.Duration) {
	var took []time.Duration
	for _, s := range saves {
		took = append(took, s.took())
	}
	if len(took) == 0 {
		return "no saves", 0
	}
	p95 = percentile(took, 95)
	return fmt.Sprintf("%d saves: median %d ms, p95 %d ms, slowest %d ms", len(took), percentile(took, 50).Milliseconds(), p95.Milliseconds(), slices.Max(took).Milliseconds()), p95
}

// saveInCrowd has people save forms for as long as each organisation's upload takes.
func (r *rig) saveInCrowd(ctx context.Context) (string, bool, error) {
	people, tidy, err := r.serveForms(ctx, r.people)
	if err != nil {
		return "", false, err
	}
	took, err := r.saveWhileUploading(ctx, people, r.orgs, r.rows, r.pause)
	if err != nil {
		return "", false, err
	}
	var all []span
	for _, p := range people {
		all = append(all, p.saves...)
	}
	line, p95 := describeSaves(all)
	line = fmt.Sprintf("%d people, while %d uploads of %d rows take %.1f s; %s (target: p95 under 500)", r.people, r.orgs, r.rows, took.Seconds(), line)
	return line, len(all) > 0 && p95 < 500*time.Millisecond, tidy()
}

// saveBeside has one person save form after form while her own organisation's upload
// writes other rows of the same period. A save that waited would last as long as that.
func (r *rig) saveBeside(ctx context.Context, p *person) (string, bool, error) {
	_, err := r.saveWhileUploading(ctx, []*person{p}, 1, r.singleRows, 0)
	if err != nil {
		return "", false, err
	}
	var upload span
	err = r.db.QueryRow(ctx, `SELECT changed_at - (findings->>'seconds')::float8 * interval '1 second', changed_at FROM pgpour_portal.upload`).Scan(&upload.from, &upload.to)
	if err != nil {
		return "", false, err
	}
	beside := slices.DeleteFunc(p.saves, func(s span) bool { return s.to.Before(upload.from) || s.from.After(upload.to) })
	line, _ := describeSaves(beside)
	line = fmt.Sprintf("while her organisation's upload of %d rows takes %.1f s, %s (target: slowest under 500)", r.singleRows, upload.took().Seconds(), line)
	waited := slices.ContainsFunc(beside, func(s span) bool { return s.took() >= 500*time.Millisecond })
	return line, len(beside) > 1 && !waited, nil
}

// saveWhileUploading has people fill in forms until the first organisations have each uploaded so
// many new rows, and returns how long that took. It checks that the table has what both saved.
func (r *rig) saveWhileUploading(ctx context.Context, people []*person, orgs, rows int, pause time.Duration) (time.Duration, error) {
	file, _ := harvest(firstUploaded, rows)
	started, uploaded := time.Now(), make(chan struct{})
	var uploads, typing errgroup.Group
	for org := range orgs {
		uploads.Go(func() error {
			s, err := r.send(ctx, org, file, true)
			if err == nil {
				_, err = r.await(ctx, org, s.ID, time.Second)
			}
			return err
		})
	}
	for _, p := range people {
		typing.Go(func() error { return p.typeUntil(ctx, uploaded, pause) })
	}
	err := uploads.Wait()
	took := time.Since(started)
	close(uploaded)
	if err := errors.Join(err, typing.Wait()); err != nil {
		return 0, err
	}
	var inserted int
	err = r.db.QueryRow(ctx, `SELECT sum((findings->'counts'->>'inserted')::int) FROM pgpour_portal.upload`).Scan(&inserted)
	if err == nil && inserted != orgs*rows {
		err = fmt.Errorf("the uploads inserted %d rows, want %d", inserted, orgs*rows)
	}
	for _, p := range people {
		err = errors.Join(err, p.check(ctx))
	}
	return took, err
}

// typeUntil fills in one form after another, after pauses of a mean length.
func (p *person) typeUntil(ctx context.Context, end <-chan struct{}, mean time.Duration) error {
	for pause := time.Duration(p.random.Float64() * float64(mean)); ; pause = time.Duration(p.random.Float64() * 2 * float64(mean)) {
		select {
		case <-end:
			return nil
		case <-time.After(pause):
		}
		if err := p.fillIn(ctx); err != nil {
			return err
		}
	}
}
