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
	return people, tidy, nil
}

// saveAlone has one person save form after form.
func (r *rig) saveAlone(ctx context.Context) (string, bool, error) {
	people, tidy, err := r.serveForms(ctx, 1)
	for i := 0; i < r.saves && err == nil; i++ {
		err = people[0].fillIn(ctx)
	}
	if err != nil {
		return "", false, err
	}
	line, p95 := describeSaves(people[0].saves)
	return line + " (target: p95 under 200)", p95 < 200*time.Millisecond, errors.Join(people[0].check(ctx), tidy())
}

func describeSaves(saves []span) (line string, p95 time.Duration) {
	var took []time.Duration
	for _, s := range saves {
		took = append(took, s.to.Sub(s.from))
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
	file, _ := harvest(firstUploaded, r.rows)
	started := time.Now()
	uploading, uploaded := context.WithCancel(ctx)
	defer uploaded()
	var uploads, typing errgroup.Group
	for org := range r.orgs {
		uploads.Go(func() error {
			s, err := r.send(ctx, org, file, true)
			if err == nil {
				_, err = r.await(ctx, org, s.ID, time.Second)
			}
			return err
		})
	}
	for _, p := range people {
		typing.Go(func() error { return p.typeUntil(ctx, uploading.Done()) })
	}
	err = uploads.Wait()
	took := time.Since(started)
	uploaded()
	if err := errors.Join(err, typing.Wait()); err != nil {
		return "", false, err
	}

	var all, beside []span
	for _, p := range people {
		var upload span
		var inserted int
		err := r.db.QueryRow(ctx, `
			SELECT changed_at - (findings->>'seconds')::float8 * interval '1 second', changed_at, (findings->'counts'->>'inserted')::int
			FROM pgpour_portal.upload WHERE org = $1`, orgName(p.org)).Scan(&upload.from, &upload.to, &inserted)
		if err := errors.Join(err, p.check(ctx)); err != nil || inserted != r.rows {
			return "", false, fmt.Errorf("the upload of %s inserted %d rows (%w)", orgName(p.org), inserted, err)
		}
		all = append(all, p.saves...)
		beside = append(beside, slices.DeleteFunc(p.saves, func(s span) bool { return s.from.Before(upload.from) || s.from.After(upload.to) })...)
	}
	line, p95 := describeSaves(all)
	besideLine, besideP95 := describeSaves(beside)
	line = fmt.Sprintf("%d people, while %d uploads of %d rows take %.1f s; %s (target: p95 under 500); begun during their own organisation's upload, %s",
		r.people, r.orgs, r.rows, took.Seconds(), line, besideLine)
	return line, max(p95, besideP95) < 500*time.Millisecond, tidy()
}

// typeUntil fills in one form after another, after pauses that are on average the rig's.
func (p *person) typeUntil(ctx context.Context, end <-chan struct{}) error {
	for pause := time.Duration(p.random.Float64() * float64(p.pause)); ; pause = time.Duration(p.random.Float64() * 2 * float64(p.pause)) {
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
