package summary

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/session"
)

// A status is how a summary stands.
type status struct {
	// built is false until it is first made, and when what it watches has changed.
	built     bool
	tooLarge  bool
	scannedAt time.Time
	now       time.Time
	pending   []pending
	// outdated is true if a tally has shown another writer, and rested if it is time to act on that.
	outdated, rested bool
	scanTook         time.Duration
}

// A pending delta is one that a summary has not absorbed.
type pending struct {
	ID          int64
	Org, Period *string // nil for any
	Rows        int     // that can be added to the summary; 0 if it must be refreshed instead
	Subtracts   bool    // some of those rows went
	WrittenAt   time.Time
}

func (p pending) needsRefresh() bool { return p.Rows == 0 }

// concernsSQL is true if a delta bears on a summary.
const concernsSQL = `coalesce(delta.parent_columns && summary.parent_columns, delta.target = summary.target)`

// deltasInSQL lists the deltas that concern the summary, each with the organisation and
// period that it is about as the summary sees them, and whether it is absorbed.
func (l *layout) deltasInSQL() string {
	s := l.source
	_, usable := l.deltaFields()
	return fmt.Sprintf(`
		SELECT delta.id, CASE WHEN %t THEN org END AS org, CASE WHEN %t AND period_column = %s THEN period END AS period,
			coalesce(CASE WHEN %t AND writer = %s THEN cardinality(signs) END, 0) AS rows,
			coalesce(-1 = ANY (signs), false) AS subtracts, written, written_at, delta.id = ANY (absorbed) AS absorbed
		FROM pgpour_portal.summary JOIN pgpour_portal.summary_delta AS delta ON %s WHERE summary.id = %s`,
		s.Org != nil, s.Period != nil, session.Literal(periodColumn(s.Dataset)), usable, session.Literal(writer(s.Dataset)), concernsSQL, session.Literal(l.id))
}

// status reads the summary's, with the pending deltas that may bear on an organisation, or on any ("").
func (l *layout) status(ctx context.Context, tx *session.Tx, org string) (st status, err error) {
	err = tx.QueryRow(ctx, fmt.Sprintf(`
		SELECT scanned_at IS NOT NULL AND (too_large OR watched = %s), too_large, coalesce(scanned_at, 'epoch'), now(),
			outdated, coalesce(%s, true), scan_took
		FROM pgpour_portal.summary WHERE id = $1::text`, l.watchedSQL(), restedSQL), l.id).
		Scan(&st.built, &st.tooLarge, &st.scannedAt, &st.now, &st.outdated, &st.rested, &st.scanTook)
	if errors.Is(err, pgx.ErrNoRows) {
		return st, nil
	}
	if err != nil {
		return st, err
	}
	st.pending, err = l.pending(ctx, tx, org)
	return st, err
}

func (l *layout) pending(ctx context.Context, tx *session.Tx, org string) ([]pending, error) {
	return pgx.CollectRows(tx.Query(ctx, fmt.Sprintf(`
		SELECT id, org, period, rows, subtracts, written_at FROM (%s) AS delta
		WHERE NOT absorbed AND (org IS NULL OR $1::text IN ('', org))`, l.deltasInSQL()), org), pgx.RowToStructByPos[pending])
}

// smallBytes is the size up to which a table is as quick to read as a summary.
const smallBytes = 1 << 20

func (s *Source) isSmall(ctx context.Context, tx *session.Tx) (small bool, err error) {
	if t := s.Table; t.Kind == catalog.Ordinary && !t.HasChildren || t.Kind == catalog.Partitioned && !t.Remote {
		err = tx.QueryRow(ctx, fmt.Sprintf(`SELECT sum(pg_relation_size(relid)) <= %d FROM %s`, smallBytes, membersSQL(t))).Scan(&small)
	}
	return small, err
}

// A scope is the part of a summary that a refresh makes anew. Nil stands for all.
type scope struct{ orgs, periods []string }

func (s scope) whole() bool { return s.orgs == nil && s.periods == nil }

// scopeOf returns one that takes in some deltas, of which there must be one at least.
func scopeOf(deltas []pending) scope {
	values := func(of func(pending) *string) (all []string) {
		for _, p := range deltas {
			if of(p) == nil {
				return nil
			}
			all = append(all, *of(p))
		}
		return slices.Compact(slices.Sorted(slices.Values(all)))
	}
	return scope{values(func(p pending) *string { return p.Org }), values(func(p pending) *string { return p.Period })}
}
