package reporting

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/portal/account"
	"github.com/pgpour/pgpour/internal/portal/config"
	"github.com/pgpour/pgpour/internal/portal/period"
	"github.com/pgpour/pgpour/internal/portal/summary"
)

// Coverage says how far the collection behind some figures has come in one period. For a
// member it is about her organisation alone.
type Coverage struct {
	// Period is the newest that the figures are narrowed to, or else the current one. It is
	// "" for a dataset that has none, where an organisation with rows counts as Submitted.
	Period    string `json:"period,omitempty"`
	Expected  int    `json:"expected"`
	Submitted int    `json:"submitted"` // those that are approved too
	Approved  int    `json:"approved"`
}

// A standing is how far an organisation has come with some dataset in a period.
type standing struct {
	Org, Dataset string
	Deed         period.Deed
}

func (s *Set) coverage(ctx context.Context, reader account.Account, source *summary.Source, sel Selection) (c Coverage, err error) {
	if source.Period == nil {
		return s.coverageByRows(ctx, reader, source, sel)
	}
	if c.Period, err = s.coveredPeriod(ctx, source, sel); err != nil {
		return c, err
	}
	rows, _ := s.pool.Query(ctx, `SELECT org, dataset, deed FROM `+period.LatestSQL+` AS latest WHERE period = $1`, c.Period)
	standings, err := pgx.CollectRows(rows, pgx.RowToStructByPos[standing])
	if err != nil {
		return c, err
	}
	orgs, err := s.expected(ctx, reader, source, sel, standings)
	for _, st := range standings {
		if st.Dataset != source.Name || !slices.Contains(orgs, st.Org) {
			continue
		}
		switch st.Deed {
		case period.Approve:
			c.Submitted, c.Approved = c.Submitted+1, c.Approved+1
		case period.Submit:
			c.Submitted++
		}
	}
	c.Expected = len(orgs)
	return c, err
}

// coveredPeriod returns Coverage's Period. States are kept under a listed one's name, however its rows spell that.
func (s *Set) coveredPeriod(ctx context.Context, source *summary.Source, sel Selection) (string, error) {
	var chosen []string
	for _, name := range sel.Values(source.Period) {
		if name != nil {
			chosen = append(chosen, *name)
		}
	}
	if chosen == nil {
		return source.Periods.Current().Name, nil
	}
	listed, err := s.Summaries.Passing(ctx, source, summary.Filter{Dimension: source.Period, Values: sel.Values(source.Period)}, source.Periods.Names())
	return append(listed, slices.MaxFunc(chosen, config.ComparePeriods))[0], err
}

func (s *Set) coverageByRows(ctx context.Context, reader account.Account, source *summary.Source, sel Selection) (c Coverage, err error) {
	orgs, err := s.expected(ctx, reader, source, sel, nil)
	if err != nil {
		return c, err
	}
	counts, err := s.Summaries.Counts(ctx, source.Dataset, scope(reader), "")
	c.Expected = len(orgs)
	c.Submitted = len(slices.DeleteFunc(orgs, func(org string) bool { return counts.Of(org) == 0 }))
	return c, err
}

// expected returns those that owe the rows. As in the grid, one that has lost its members
// stays in a period in which it has a standing. A shared dataset has one, with no name.
func (s *Set) expected(ctx context.Context, reader account.Account, source *summary.Source, sel Selection, standings []standing) (orgs []string, err error) {
	if source.Shared {
		return []string{""}, nil
	}
	if orgs = []string{reader.Org}; reader.Reviewer {
		if orgs, _, err = s.accounts.Organisations(ctx); err != nil {
			return nil, err
		}
		for _, st := range standings {
			if st.Org != "" && !slices.Contains(orgs, st.Org) {
				orgs = append(orgs, st.Org)
			}
		}
	}
	orgs = slices.DeleteFunc(orgs, func(org string) bool { return !source.OpenTo(org) })
	if chosen := sel.Values(source.Org); chosen != nil {
		return s.Summaries.Passing(ctx, source, summary.Filter{Dimension: source.Org, Values: chosen}, orgs)
	}
	return orgs, nil
}
