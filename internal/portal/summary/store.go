package summary

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/session"
)

// Options are a store's.
type Options struct {
	// Every is how often summaries are made anew from the whole table.
	Every time.Duration
	// TimeLimit bounds a query that no summary answers, and its wait for its turn.
	TimeLimit time.Duration
	Log       *slog.Logger
}

// So many refreshes, and so many queries of large tables, run at once in a process. Each
// takes one connection and one of the server's cores, which leaves the rest to the forms.
const maxRefreshes, maxScans = 2, 2

// A Store answers queries. It is safe for concurrent use.
type Store struct {
	pool    session.Pool
	opts    Options
	sources []*Source
	layouts atomic.Pointer[[]*layout] // of the summaries that are kept

	life       context.Context // of the refreshes
	end        context.CancelFunc
	flights    singleflight.Group
	refreshing *semaphore.Weighted
	scanning   *semaphore.Weighted
	scanningBy sync.Map // by organisation, a semaphore for one
}

// NewStore returns the store for some datasets. The caller must call Run if it uses it.
func NewStore(ctx context.Context, pool *pgxpool.Pool, datasets dataset.Set, opts Options) (*Store, error) {
	s := &Store{pool: session.Pool{Pool: pool}, opts: opts, refreshing: semaphore.NewWeighted(maxRefreshes), scanning: semaphore.NewWeighted(maxScans)}
	s.life, s.end = context.WithCancel(context.WithoutCancel(ctx))
	err := session.OnPool(pool).Peek(ctx, func(tx *session.Tx) error {
		for _, d := range datasets {
			source, err := newSource(ctx, tx, d, datasets)
			if err != nil {
				return err
			}
			s.sources = append(s.sources, source)
		}
		return nil
	})
	s.Keep(nil)
	return s, err
}

// Sources returns one for each dataset, in their order.
func (s *Store) Sources() []*Source { return slices.Clone(s.sources) }

// Source returns that of a dataset, or nil.
func (s *Store) Source(name string) *Source {
	if i := slices.IndexFunc(s.sources, func(source *Source) bool { return source.Name == name }); i >= 0 {
		return s.sources[i]
	}
	return nil
}

// Keep says which queries are to have summaries, for any values of their filters. Those
// that count the rows of each organisation and period always do.
func (s *Store) Keep(queries []Query) {
	var layouts []*layout
	for _, source := range s.sources {
		if source.Period != nil {
			layouts = append(layouts, summaryLayout(Query{Source: source}))
		}
	}
	for _, q := range queries {
		l := summaryLayout(q)
		if !slices.ContainsFunc(layouts, func(kept *layout) bool { return kept.covers(l) && l.covers(kept) }) {
			layouts = append(layouts, l)
		}
	}
	s.layouts.Store(&layouts)
}

// covering returns the smallest summary that answers a query, or nil.
func (s *Store) covering(q Query) (best *layout) {
	needed := newLayout(q.Source, q.dimensions(), q.Measures)
	for _, l := range *s.layouts.Load() {
		if l.covers(needed) && (best == nil || len(l.dimensions) < len(best.dimensions)) {
			best = l
		}
	}
	return best
}

var (
	errStale     = errors.New("the summary must be refreshed")
	errOutdated  = errors.New("the summary must be made anew")
	errNoSummary = errors.New("no summary answers the query")
)

// Answer answers a query from a summary if one has what it needs, and else from the table.
func (s *Store) Answer(ctx context.Context, q Query) (*Result, error) {
	result, err := s.answerQuickly(ctx, q)
	if errors.Is(err, errNoSummary) {
		return s.scan(ctx, q)
	}
	return result, err
}

// answerQuickly returns errNoSummary rather than read a large table.
func (s *Store) answerQuickly(ctx context.Context, q Query) (result *Result, err error) {
	waiting, cancel := context.WithTimeoutCause(ctx, q.Patience, ErrComputing)
	defer cancel()
	l := s.covering(q)
	if l != nil {
		if err := s.notice(ctx, l); err != nil {
			return nil, err
		}
	}
	for try := 0; ; try++ {
		err = s.read(ctx, q.Source, func(tx *session.Tx) error {
			small, err := q.Source.isSmall(ctx, tx)
			switch {
			case err != nil:
			case small:
				result, err = q.readTable(ctx, tx)
			case l == nil:
				err = errNoSummary
			default:
				result, err = q.readSummary(ctx, tx, l, try)
			}
			return err
		})
		n := need{min(needKind(try), allDeltas), q.Org}
		if errors.Is(err, errOutdated) {
			n = need{kind: outdatedScan}
		} else if !errors.Is(err, errStale) {
			return result, q.blame(err)
		}
		if err := await(waiting, s.start(l, n)); err != nil {
			return nil, err
		}
	}
}

// scan reads a large table. An organisation has one turn at a time, so that it keeps no other waiting.
func (s *Store) scan(ctx context.Context, q Query) (result *Result, err error) {
	waiting, cancel := context.WithTimeoutCause(ctx, s.opts.TimeLimit, ErrBusy)
	defer cancel()
	own, _ := s.scanningBy.LoadOrStore(q.Org, semaphore.NewWeighted(1))
	for _, turn := range []*semaphore.Weighted{own.(*semaphore.Weighted), s.scanning} {
		if turn.Acquire(waiting, 1) != nil {
			return nil, context.Cause(waiting)
		}
		defer turn.Release(1)
	}
	err = s.read(ctx, q.Source, func(tx *session.Tx) (err error) {
		result, err = q.readTable(ctx, tx)
		return err
	})
	return result, q.blame(err)
}

// blame tells the errors that the query's author can mend from others.
func (q Query) blame(err error) error {
	const canceled, dataException = "57014", "22"
	switch state := session.State(err); {
	case state == canceled:
		return ErrTooSlow
	case strings.HasPrefix(state, dataException) && len(q.Filters) > 0:
		return ErrBadFilter
	}
	return err
}

// settings are those under which the source's rows are grouped.
func (s *Source) settings() []session.Setting {
	return append([]session.Setting{
		{Name: "TimeZone", Value: s.zone}, {Name: "max_parallel_workers_per_gather", Value: "0"}, {Name: "work_mem", Value: "32MB"},
	}, session.Portable.Settings...)
}

// read calls fn in a transaction that sees one snapshot, cannot write, and has the time limit.
func (s *Store) read(ctx context.Context, source *Source, fn func(*session.Tx) error) error {
	limit := session.Setting{Name: "statement_timeout", Value: fmt.Sprint(max(s.opts.TimeLimit.Milliseconds(), 1))}
	return pgx.BeginTxFunc(ctx, s.pool.Pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		return session.OnConn(tx.Conn()).PeekWith(ctx, session.Prelude{Settings: append(source.settings(), limit), Queued: true}, fn)
	})
}

func (q Query) readTable(ctx context.Context, tx *session.Tx) (*Result, error) {
	var now time.Time
	var args arguments
	tx.Queue(`SELECT now()`).Scan(&now)
	l, partials := q.fromTable(&args)
	result, err := q.answer(ctx, tx, l, partials, args)
	if err == nil {
		result.AsOf, result.ScannedAt = now, now
	}
	return result, err
}

// readSummary returns errStale or errOutdated if the reader must wait for a refresh, as it has for so many already.
func (q Query) readSummary(ctx context.Context, tx *session.Tx, l *layout, refreshes int) (*Result, error) {
	st, err := l.status(ctx, tx, q.Org)
	if refreshes >= 2 { // the summary alone has all that came before the query
		st.pending = nil
	}
	switch {
	case err != nil:
		return nil, err
	case st.tooLarge:
		return nil, errNoSummary
	case st.outdated && st.rested && st.scanTook < quickScan && refreshes == 0:
		return nil, errOutdated
	case !st.built || slices.ContainsFunc(st.pending, pending.needsRefresh):
		return nil, errStale
	case st.outdated && slices.ContainsFunc(st.pending, func(p pending) bool { return p.Subtracts }): // rows that the summary may never have had
		return nil, errStale
	}
	var deltas []int64
	var args arguments
	asOf := st.scannedAt
	for _, p := range st.pending {
		if deltas = append(deltas, p.ID); p.WrittenAt.After(asOf) {
			asOf = p.WrittenAt
		}
	}
	q.queueComputedAt(tx, l, &asOf)
	result, err := q.answer(ctx, tx, l, q.fromSummary(l, deltas, &args), args)
	if err == nil {
		result.AsOf, result.ScannedAt, result.Outdated = asOf, st.scannedAt, st.outdated
	}
	return result, err
}

// queueComputedAt moves asOf on to when the last of the reader's rows of a summary was computed.
func (q Query) queueComputedAt(tx *session.Tx, l *layout, asOf *time.Time) {
	args, where := arguments{l.id, *asOf}, "true"
	if q.Org != "" && q.Source.Org != nil {
		where = Filter{q.Source.Org, []*string{&q.Org}}.condition(&args).sql(func(d *Dimension) string { return d.typedSQL("org") })
	}
	tx.Queue(`SELECT greatest(max(computed_at), $2::timestamptz) FROM pgpour_portal.summary_row WHERE summary = $1::text AND `+where, args...).Scan(asOf)
}

// Values returns those that a dimension has in an organisation's rows, or in all (""), in order.
// It returns none if there are more than limit, or only a large table has them.
func (s *Store) Values(ctx context.Context, source *Source, org string, d *Dimension, limit int) (values []*string, err error) {
	result, err := s.answerQuickly(ctx, Query{Source: source, Org: org, By: []*Dimension{d}, Limit: limit, Patience: countPatience})
	if errors.Is(err, errNoSummary) || errors.Is(err, ErrTooMany) || errors.Is(err, ErrComputing) {
		return nil, nil
	}
	for i := 0; err == nil && i < len(result.Rows); i++ {
		values = append(values, result.Rows[i].By[0])
	}
	return values, err
}
