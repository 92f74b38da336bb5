package summary

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

// Run keeps the summaries until ctx ends. It makes those that are missing, due or outdated, has them
// absorb their deltas, and deletes what no server needs. It calls before each round, to let it Keep others.
func (s *Store) Run(ctx context.Context, before func(context.Context) error) error {
	defer func() {
		s.end()
		_ = s.refreshing.Acquire(context.WithoutCancel(ctx), maxRefreshes) // it ends with the last refresh
	}()
	for ctx.Err() == nil {
		pause := min(time.Second, s.opts.Every)
		if err := errors.Join(before(ctx), s.tend(ctx), s.sweep(ctx)); err != nil && ctx.Err() == nil {
			s.opts.Log.Warn("could not refresh the summaries", "error", err)
			pause = 30 * time.Second
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// tend refreshes the summaries that need it, one at a time. Readers add up a few deltas much
// faster than their periods are read again, so those are left to gather for some minutes.
func (s *Store) tend(ctx context.Context) error {
	layouts, ids := *s.layouts.Load(), []string{}
	for _, l := range layouts {
		ids = append(ids, l.id)
	}
	if len(ids) == 0 {
		return nil
	}
	if err := s.notice(ctx, layouts...); err != nil {
		return err
	}
	rows, _ := s.pool.Query(ctx, `
		WITH touched AS (
			UPDATE pgpour_portal.summary SET wanted_at = now()
			WHERE id IN (SELECT id FROM pgpour_portal.summary WHERE id = ANY ($1) AND wanted_at < now() - interval '1 minute' FOR NO KEY UPDATE SKIP LOCKED))
		SELECT coalesce(scanned_at < now() - make_interval(secs => $2), true),
			coalesce(outdated AND `+restedSQL+`, false), unusable, gathered
		FROM unnest($1::text[]) WITH ORDINALITY AS kept(id, place) LEFT JOIN pgpour_portal.summary USING (id), LATERAL (
			SELECT coalesce(bool_or(signs IS NULL), false),
				coalesce(count(*) > 500 OR sum(cardinality(signs)) > 5000 OR min(written_at) < now() - interval '5 minutes', false)
			FROM pgpour_portal.summary_delta AS delta WHERE `+concernsSQL+` AND delta.id <> ALL (absorbed)) AS pending(unusable, gathered)
		ORDER BY place`, ids, s.opts.Every.Seconds()) // CollectRows has the error
	states, err := pgx.CollectRows(rows, pgx.RowToStructByPos[struct{ Due, Outdated, Unusable, Gathered bool }])
	for i, state := range states {
		var n need
		switch {
		case state.Due:
			n.kind = scheduledScan
		case state.Outdated:
			n.kind = outdatedScan
		case state.Gathered:
			n.kind = allDeltas
		case !state.Unusable:
			continue
		}
		err = errors.Join(err, await(ctx, s.start(layouts[i], n)))
	}
	return err
}

// sweep deletes the summaries that no server has wanted for an hour, and the deltas that no summary lacks.
func (s *Store) sweep(ctx context.Context) error {
	_, err := s.pool.Exec(ctx, `
		WITH unwanted AS (
			DELETE FROM pgpour_portal.summary
			WHERE id IN (SELECT id FROM pgpour_portal.summary WHERE wanted_at < now() - interval '1 hour' FOR UPDATE SKIP LOCKED))
		DELETE FROM pgpour_portal.summary_delta WHERE id IN (
			SELECT id FROM pgpour_portal.summary_delta AS delta
			WHERE NOT EXISTS (SELECT FROM pgpour_portal.summary WHERE `+concernsSQL+` AND delta.id <> ALL (absorbed))
			FOR UPDATE SKIP LOCKED)`)
	return err
}
