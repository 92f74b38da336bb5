package summary

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/session"
)

// MaxRows bounds a summary. A query that would need a larger one reads the table.
const MaxRows = 200_000

// A need says what a refresh must take in.
type need struct {
	kind needKind
	org  string // whose rows; "" for all
}

type needKind int

const (
	unusableDeltas needKind = iota // those that cannot be added to the summary
	allDeltas
	scheduledScan // the whole table, unless another server has just read it
	outdatedScan  // likewise
	askedScan
)

// scope returns what is to be made anew, given how the summary stands once it is the refresh's turn.
func (s *Store) scope(n need, st status) (part scope, needed bool) {
	switch {
	case !st.built:
		return scope{}, true
	case n.kind == scheduledScan:
		return scope{}, st.now.Sub(st.scannedAt) >= s.opts.Every
	case n.kind == outdatedScan:
		return scope{}, st.outdated && st.rested
	case n.kind == askedScan && n.org != "":
		return scope{orgs: []string{n.org}}, true
	case n.kind == askedScan:
		return scope{}, true
	}
	deltas := slices.DeleteFunc(st.pending, func(p pending) bool { return n.kind == unusableDeltas && !p.needsRefresh() })
	return scopeOf(deltas), len(deltas) > 0
}

// start starts a refresh, or joins one that is still waiting for its turn. So it takes in all
// that is committed by now. It goes on if nobody waits for it.
func (s *Store) start(l *layout, n need) <-chan singleflight.Result {
	if l.source.Org == nil {
		n.org = ""
	}
	key := fmt.Sprint(l.id, n)
	return s.flights.DoChan(key, func() (any, error) {
		for {
			if err := s.tryRefresh(s.life, l, n, func() { s.flights.Forget(key) }); !errors.Is(err, errTaken) {
				return nil, err
			}
			time.Sleep(50 * time.Millisecond)
		}
	})
}

func await(ctx context.Context, refresh <-chan singleflight.Result) error {
	select {
	case result := <-refresh:
		return result.Err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

var errTaken = errors.New("another refresh has the summary")

func (s *Store) tryRefresh(ctx context.Context, l *layout, n need, begun func()) error {
	const lockClass = 0x73756d6d // "summ"
	if err := s.refreshing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.refreshing.Release(1)
	if err := s.want(ctx, l); err != nil {
		return err
	}
	before, err := tallies(ctx, s.pool, l)
	if err != nil {
		return err
	}
	prelude := session.Prelude{Lasting: true, Settings: slices.Concat(l.source.settings(), session.Indivisible.Settings)}
	return session.OnPool(s.pool.Pool).TransactWith(ctx, prelude, func(tx *session.Tx) error {
		var ours bool
		if err := tx.QueryRow(ctx, `SELECT pg_try_advisory_xact_lock($1::int, hashtext($2::text))`, lockClass, l.id).Scan(&ours); err != nil {
			return err
		}
		if !ours {
			return errTaken
		}
		begun()
		st, err := l.status(ctx, tx, n.org)
		part, needed := s.scope(n, st)
		if err != nil || !needed {
			return err
		}
		return s.recompute(ctx, tx, l, part, before[0], st.tooLarge && (!part.whole() || n.kind <= allDeltas))
	})
}

// want makes sure that deltas are kept for a summary. That must be committed before it is first made.
func (s *Store) want(ctx context.Context, l *layout) error {
	_, err := s.pool.Exec(ctx, `
		INSERT INTO pgpour_portal.summary (id, target, parent_columns)
		SELECT $1, $2, coalesce($3::text[], '{}') WHERE NOT EXISTS (SELECT FROM pgpour_portal.summary WHERE id = $1) ON CONFLICT DO NOTHING`,
		l.id, target(l.source.Table), l.parentColumns())
	return err
}

// recompute makes a part of the summary anew. If it stays empty, it only absorbs that part's deltas.
func (s *Store) recompute(ctx context.Context, tx *session.Tx, l *layout, part scope, before tally, staysEmpty bool) error {
	started := time.Now()
	var args arguments
	if _, err := tx.Exec(ctx, l.refreshSQL(part, before, staysEmpty, &args), args...); err != nil {
		return fmt.Errorf("summarise %s: %w", l.source.Name, err)
	}
	if staysEmpty {
		return nil
	}
	dropped, err := tx.Exec(ctx, `
		WITH judged AS (
			UPDATE pgpour_portal.summary SET too_large = (SELECT count(*) FROM pgpour_portal.summary_row WHERE summary = id) > $2::int
			WHERE id = $1::text RETURNING too_large)
		DELETE FROM pgpour_portal.summary_row WHERE summary = $1::text AND (SELECT too_large FROM judged)`, l.id, MaxRows)
	by := phrase.List(l.dimensions, func(d *Dimension) string { return d.Name })
	if dropped > 0 {
		s.opts.Log.Warn("too many groups to keep a summary, so these reports read the table", "dataset", l.source.Name, "by", by, "limit", MaxRows)
	}
	s.opts.Log.Debug("summary refreshed", "dataset", l.source.Name, "by", by, "whole", part.whole(), "seconds", time.Since(started).Seconds())
	return err
}

// refreshSQL is one statement, so that the deltas which it absorbs are those whose rows it reads.
func (l *layout) refreshSQL(part scope, before tally, staysEmpty bool, args *arguments) string {
	s, stored, inScope := l.source, "true", "true"
	var conditions []condition
	for _, by := range []struct {
		dimension *Dimension
		values    []string
	}{{s.Org, part.orgs}, {s.Period, part.periods}} {
		if by.values == nil {
			continue
		}
		f := Filter{Dimension: by.dimension}
		for _, value := range by.values {
			f.Values = append(f.Values, &value)
		}
		c := f.condition(args)
		conditions = append(conditions, c)
		stored += " AND " + c.sql(func(d *Dimension) string { return d.typedSQL(l.storedColumn(d)) })
		inScope += fmt.Sprintf(" AND %s = ANY (%s)", l.storedColumn(by.dimension), args.add(by.values, "text[]"))
	}
	column := func(d *Dimension) string {
		if d == nil {
			return "NULL"
		}
		return l.column(d)
	}
	return fmt.Sprintf(`
		WITH old AS (
			DELETE FROM pgpour_portal.summary_row WHERE summary = %[1]s AND %[2]s
		), new AS (
			INSERT INTO pgpour_portal.summary_row (summary, org, period, keys, row_count, aggregates, computed_at)
			SELECT %[1]s, %[3]s, %[4]s, ARRAY[%[5]s]::text[], n, ARRAY[%[6]s]::numeric[], statement_timestamp()
			FROM (%[7]s) AS partial WHERE NOT %[8]t LIMIT %[9]d
			RETURNING 1
		)
		UPDATE pgpour_portal.summary SET
			absorbed = ARRAY(SELECT id FROM (%[10]s) AS delta WHERE absorbed OR %[11]s),
			scanned_at = CASE WHEN %[12]t THEN statement_timestamp() ELSE scanned_at END,
			scan_took = CASE WHEN %[12]t THEN clock_timestamp() - statement_timestamp() ELSE scan_took END,
			outdated = outdated AND NOT %[12]t,
			tally_epoch = CASE WHEN %[12]t THEN %[14]s ELSE tally_epoch END,
			tally_rows = (
				SELECT CASE WHEN NOT %[12]t THEN expected WHEN tally_epoch = %[14]s THEN greatest(expected, %[15]s) ELSE %[15]s END
				FROM (SELECT tally_rows + coalesce(sum(written), 0) FROM (%[10]s) AS delta WHERE NOT absorbed AND %[11]s) AS own(expected)),
			watched = (SELECT CASE WHEN %[12]t OR digest = watched THEN digest ELSE '' END FROM (SELECT %[13]s OFFSET 0) AS now(digest))
		WHERE id = %[1]s AND (SELECT count(*) FROM new) >= 0 -- so that this row is locked last`,
		session.Literal(l.id), stored, column(s.Org), column(s.Period), phrase.List(l.keys(), l.column),
		phrase.List(l.aggregates, func(a aggregate) string { return fmt.Sprint("a", slices.Index(l.aggregates, a)) }),
		l.tableSQL(conditions), staysEmpty, MaxRows+1, l.deltasInSQL(), inScope, part.whole() && !staysEmpty, l.watchedSQL(),
		args.add(before.Epoch, "text"), args.add(before.Rows, "bigint"))
}

// Refresh reads an organisation's rows again, or all ("") rows, into each summary of a source.
// It returns ErrComputing if that takes longer than patience, and then goes on.
func (s *Store) Refresh(ctx context.Context, source *Source, org string, patience time.Duration) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, ErrComputing)
	defer cancel()
	var refreshes []<-chan singleflight.Result
	for _, l := range *s.layouts.Load() {
		if l.source == source {
			refreshes = append(refreshes, s.start(l, need{askedScan, org}))
		}
	}
	for _, refresh := range refreshes {
		if err := await(ctx, refresh); err != nil {
			return err
		}
	}
	return nil
}
