package change

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/session"
)

// What foreign keys and create_parents do is in no statement's result. Where the server's counters
// show that they have been at a table with periods, its rows are summed up inside the load's transaction
// and outside it. Another writer's commit between the two can only add a period.

// addReached adds the periods in which foreign keys have deleted or changed rows, or create_parents has added some.
func (r *Recorder) addReached(ctx context.Context, s *Set) error {
	for _, reach := range r.dataset.Reaches {
		possible := reach.OnDelete && s.Counts[Delete] > 0 || reach.OnUpdate && s.Counts[Update] > 0 || reach.AsParent
		if !possible {
			continue
		}
		found, err := r.reached(ctx, reach)
		if err != nil {
			return err
		}
		for _, t := range found {
			if !slices.ContainsFunc(s.Touched, func(own *Touched) bool { return own.Dataset == t.Dataset && own.Org == t.Org && own.Period == t.Period }) {
				s.Touched = append(s.Touched, t)
			}
		}
	}
	return nil
}

type (
	place   struct{ org, period string }
	summary struct{ rows, hash int64 }
)

func (r *Recorder) reached(ctx context.Context, reach dataset.Reach) (touched []*Touched, err error) {
	var before, after map[place]summary
	query := r.dataset.ReachedSQL(reach, r.org)
	err = r.inside.PeekWith(ctx, session.Portable, func(tx *session.Tx) error {
		var spared bool
		err := tx.QueryRow(ctx, `
			SELECT current_setting('track_counts')::bool
				AND sum(pg_stat_get_xact_tuples_deleted(oid) + pg_stat_get_xact_tuples_updated(oid) + $2::bool::int * pg_stat_get_xact_tuples_inserted(oid)) = 0
			FROM unnest($1::oid[]) AS oid`, reach.StoredIn(), reach.AsParent).Scan(&spared)
		if err == nil && (!spared || reach.Renames) {
			after, err = sumUp(ctx, tx, query)
		}
		return err
	})
	if err != nil || after == nil {
		return nil, err
	}
	err = r.readOutside(ctx, func(tx *session.Tx) (err error) {
		before, err = sumUp(ctx, tx, query)
		return err
	})
	if err != nil {
		return nil, err
	}
	for p := range after {
		if _, ok := before[p]; !ok { // rows have moved into a period that had none
			before[p] = summary{}
		}
	}
	for p, was := range before {
		if was != after[p] {
			touched = append(touched, &Touched{Dataset: reach.Dataset, Org: p.org, Period: p.period, Lost: max(was.rows-after[p].rows, 0), Related: true})
		}
	}
	return touched, nil
}

func sumUp(ctx context.Context, tx *session.Tx, query string) (map[place]summary, error) {
	tx.Set(session.Setting{Name: "statement_timeout", Value: "0"}, session.Setting{Name: "enable_seqscan", Value: "on"})
	all := map[place]summary{}
	var p place
	var s summary
	_, err := pgx.ForEachRow(tx.Query(ctx, query), []any{&p.org, &p.period, &s.rows, &s.hash}, func() error {
		all[p] = s
		return nil
	})
	return all, err
}
