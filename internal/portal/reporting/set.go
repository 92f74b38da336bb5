package reporting

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pgpour/pgpour/internal/portal/account"
	"github.com/pgpour/pgpour/internal/portal/config"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/summary"
	"github.com/pgpour/pgpour/internal/session"
)

// ErrNotFound is also the error for a report or dataset that is not the reader's.
var ErrNotFound = errors.New("no such report")

// A Set is a portal's reports. Each of its methods keeps to what its reader may see.
type Set struct {
	Summaries  *summary.Store
	pool       session.Pool
	accounts   *account.Store
	configured []*Report
}

// Open joins the configuration's reports to their datasets, and reads no table's rows.
// The caller must call Run if it asks for figures.
func Open(ctx context.Context, pool *pgxpool.Pool, c *config.Config, datasets dataset.Set, log *slog.Logger) (*Set, error) {
	summaries, err := summary.NewStore(ctx, pool, datasets, summary.Options{Every: c.RefreshReports, TimeLimit: c.ExploreTimeout, Log: log})
	if err != nil {
		return nil, err
	}
	s := &Set{Summaries: summaries, pool: session.Pool{Pool: pool}, accounts: account.NewStore(pool)}
	labelled := map[*summary.Dimension]string{}
	for i := range c.Reports {
		r, err := bind(&c.Reports[i], summaries, labelled)
		if err != nil {
			return nil, err
		}
		s.configured = append(s.configured, r)
	}
	return s, s.keep(ctx)
}

// Run keeps the summaries until ctx ends.
func (s *Set) Run(ctx context.Context) error { return s.Summaries.Run(ctx, s.keep) }

// keep asks for summaries of the configured reports, and of those that reviewers have
// saved. A member's saved report reads only her organisation's rows.
func (s *Set) keep(ctx context.Context) error {
	reports, err := s.For(ctx, account.Account{Reviewer: true})
	if err != nil {
		return err
	}
	var queries []summary.Query
	for _, r := range reports {
		if r.Source != nil {
			queries = append(queries, r.kept())
		}
	}
	s.Summaries.Keep(queries)
	return nil
}

// For returns the reports that a reader sees: the configuration's, and then the saved ones.
func (s *Set) For(ctx context.Context, reader account.Account) ([]*Report, error) {
	saved, err := s.saved(ctx, reader)
	return append(s.configuredFor(reader), saved...), err
}

func (s *Set) configuredFor(reader account.Account) []*Report {
	return slices.DeleteFunc(slices.Clone(s.configured), func(r *Report) bool { return !mayRead(reader, r.Source) })
}

// Named returns one of For's that has a Source.
func (s *Set) Named(ctx context.Context, reader account.Account, name string) (r *Report, err error) {
	reports, named := s.configuredFor(reader), func(r *Report) bool { return r.Name == name && r.Source != nil }
	if !slices.ContainsFunc(reports, named) {
		if reports, err = s.saved(ctx, reader); err != nil {
			return nil, err
		}
	}
	if at := slices.IndexFunc(reports, named); at >= 0 {
		return reports[at], nil
	}
	return nil, ErrNotFound
}

// Figures are a report's, for one reader and selection.
type Figures struct {
	*Report
	*summary.Result
	Selection Selection // with a saved report's own
	Coverage  Coverage

	periods timeline // if it groups by them
}

// Figures computes a report. It waits so long for a summary that is being made. Its errors include summary's.
func (s *Set) Figures(ctx context.Context, reader account.Account, r *Report, sel Selection, patience time.Duration) (f Figures, err error) {
	q := r.query()
	q.Org, q.Filters, q.Approved, q.Patience = scope(reader), append(q.Filters, sel.Filters...), q.Approved || sel.Approved, patience
	f = Figures{Report: r, Selection: Selection{q.Filters, q.Approved}}
	if f.Result, err = s.Summaries.Answer(ctx, q); err != nil {
		return f, err
	}
	if at := slices.Index(r.By, r.Source.Period); at >= 0 {
		stored, err := s.Summaries.Values(ctx, r.Source, q.Org, r.Source.Period, MaxRows)
		if err != nil {
			return f, err
		}
		for _, row := range f.Rows {
			stored = append(stored, row.By[at])
		}
		f.periods = newTimeline(r.Source, stored)
		f.periods.sort(f.Rows, at)
		if len(r.By) == 2 {
			f.periods.sort(f.Subtotals[at], 0)
		}
	}
	f.Coverage, err = s.coverage(ctx, reader, r.Source, f.Selection)
	return f, err
}

// Choices returns the values that a reader's rows have for a filter, unless they are very many.
// Where only a large table has them, it makes do with those of the catalog or of the figures.
func (s *Set) Choices(ctx context.Context, reader account.Account, f Figures, d *summary.Dimension) ([]*string, error) {
	values, err := s.Summaries.Values(ctx, f.Source, scope(reader), d, MaxChoices)
	if d == f.Source.Period {
		slices.SortStableFunc(values, newTimeline(f.Source, values).compare)
	}
	if values != nil || err != nil {
		return values, err
	}
	if values = listed(d); values != nil || f.Result == nil || len(f.By) > 2 || !slices.Contains(f.By, d) {
		return values, nil
	}
	if rows := f.totalsBy(slices.Index(f.By, d)); len(rows) <= MaxChoices {
		for _, row := range rows {
			values = append(values, row.By[0])
		}
	}
	return values, nil
}

// listed returns all the values of an enum or a boolean.
func listed(d *summary.Dimension) (values []*string) {
	if d.Type.OID == pgtype.BoolOID {
		return []*string{new("false"), new("true")}
	}
	for _, label := range d.Type.Labels {
		values = append(values, &label)
	}
	return values
}

// MaxChoices bounds a filter's menu.
const MaxChoices = 300

// Refresh reads again the rows that a reader's figures come from, for the sake of other writers.
func (s *Set) Refresh(ctx context.Context, reader account.Account, source *summary.Source, patience time.Duration) error {
	return s.Summaries.Refresh(ctx, source, scope(reader), patience)
}
