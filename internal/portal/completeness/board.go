// Package completeness says how far a collection has come: it joins the states of a
// period to the number of rows that the tables have.
package completeness

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pgpour/pgpour/internal/portal/config"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/period"
	"github.com/pgpour/pgpour/internal/portal/rowstore"
	"github.com/pgpour/pgpour/internal/portal/summary"
	"github.com/pgpour/pgpour/internal/session"
)

// A Board shows the progress of a portal's datasets.
type Board struct {
	Datasets  dataset.Set
	States    *period.Store
	Rows      *rowstore.Store
	Summaries *summary.Store
	Session   *session.Session
}

// An Entry has the rows of an earlier period beside its own.
type Entry struct {
	period.Entry
	EarlierRows int64
}

// A Standing is the entries of one period.
type Standing struct {
	Entries []Entry
	// CountedAt is the earliest of the Counts' that is not zero.
	CountedAt time.Time
}

// Of returns the entries of some organisations, by organisation and then in the order of the
// datasets. Each has one for every dataset with periods that is open to it. Earlier may be "".
func (b *Board) Of(ctx context.Context, orgs []string, p config.Period, earlier string) (s Standing, err error) {
	// States are read first, so that the rows which are counted include those that were submitted.
	latest, err := b.States.Latest(ctx, p.Name)
	if err != nil {
		return s, err
	}
	byOrg := map[string][]Entry{}
	for _, d := range b.Datasets.ByPeriod() {
		open := slices.DeleteFunc(slices.Clone(orgs), func(org string) bool { return !d.OpenTo(org) })
		now, err := b.Count(ctx, d, open, p.Name)
		if err != nil {
			return s, err
		}
		before, err := b.Count(ctx, d, open, earlier)
		if err != nil {
			return s, err
		}
		if !now.At.IsZero() && (s.CountedAt.IsZero() || now.At.Before(s.CountedAt)) {
			s.CountedAt = now.At
		}
		for i, org := range open {
			e := period.Entry{Dataset: d, Org: org, Period: p, Last: latest.Of(d, org), Rows: now.Rows[i]}
			if e.State().Locked() && !now.At.IsZero() && e.Last.At.After(now.At) { // its own count is the later one
				e.Rows = e.Last.Rows
			}
			byOrg[org] = append(byOrg[org], Entry{e, before.Rows[i]})
		}
	}
	for _, org := range orgs {
		s.Entries = append(s.Entries, byOrg[org]...)
	}
	return s, nil
}

// Counts are the rows of some organisations in one dataset and period.
type Counts struct {
	Rows []int64
	// At is zero if the table was asked. Otherwise they have all writes through the portal, and other programs' up to then.
	At time.Time
}

// Count asks the table if that is quick, or its summary cannot answer yet, and else the summary. Period "" has no rows.
func (b *Board) Count(ctx context.Context, d *dataset.Dataset, orgs []string, period string) (c Counts, err error) {
	if period == "" || len(orgs) == 0 {
		return Counts{Rows: make([]int64, len(orgs))}, nil
	}
	if c.Rows, err = b.Rows.CountQuickly(ctx, d, orgs, period); err != nil || c.Rows != nil {
		return c, err
	}
	only := ""
	if len(orgs) == 1 {
		only = orgs[0]
	}
	summed, err := b.Summaries.Counts(ctx, d, only, period)
	if errors.Is(err, summary.ErrComputing) || errors.Is(err, summary.ErrBusy) || errors.Is(err, summary.ErrTooSlow) {
		return b.countSlowly(ctx, d, orgs, period)
	}
	if err != nil {
		return c, err
	}
	for _, org := range orgs {
		c.Rows = append(c.Rows, summed.Of(org))
	}
	c.At = summed.ScannedAt
	return c, nil
}

func (b *Board) countSlowly(ctx context.Context, d *dataset.Dataset, orgs []string, period string) (c Counts, err error) {
	c.Rows = make([]int64, len(orgs))
	for i := 0; i < len(orgs) && err == nil; i++ {
		c.Rows[i], err = b.Rows.Of(d, orgs[i]).CountIn(ctx, period)
	}
	return c, err
}

// Recount makes the summaries anew. If that takes long it returns summary.ErrComputing, and goes on.
func (b *Board) Recount(ctx context.Context) (err error) {
	const patience = 3 * time.Second
	for _, d := range b.Datasets.ByPeriod() {
		err = errors.Join(err, b.Summaries.Refresh(ctx, b.Summaries.Source(d.Name), "", patience))
	}
	return err
}

// Periods returns the listed periods, and the others in which an organisation, or any (""), has rows.
// It leaves out those of a table that has very many, or whose summary is yet to be made.
func (b *Board) Periods(ctx context.Context, org string) (all config.Periods, err error) {
	const most = 2000
	var names []string
	for _, d := range b.Datasets.ByPeriod() {
		if all = d.Periods; org != "" && !d.OpenTo(org) {
			continue
		}
		source := b.Summaries.Source(d.Name)
		values, err := b.Summaries.Values(ctx, source, org, source.Period, most)
		if err != nil {
			return nil, err
		}
		var stored []string
		for _, value := range values {
			if value != nil {
				stored = append(stored, *value)
			}
		}
		own, err := d.PeriodNames(ctx, b.Session, stored)
		if err != nil {
			return nil, err
		}
		names = append(names, own...)
	}
	return all.With(names), nil
}
