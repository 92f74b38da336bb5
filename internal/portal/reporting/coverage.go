package reporting

import (
	"context"
	"slices"

	"github.com/pgpour/pgpour/internal/portal/account"
	"github.com/pgpour/pgpour/internal/portal/period"
	"github.com/pgpour/pgpour/internal/portal/summary"
)

// Coverage says how far the collection behind some figures has come in one period. For a
// member it is about her organisation alone.
type Coverage struct {
	// Period is the last that the figures are narrowed to, or else the current one. It is
	// "" for a dataset that has none, where an organisation with rows counts as Submitted.
	Period    string `json:"period,omitempty"`
	Expected  int    `json:"expected"`
	Submitted int    `json:"submitted"` // those that are approved too
	Approved  int    `json:"approved"`
}

func (s *Set) coverage(ctx context.Context, reader account.Account, source *summary.Source, sel Selection) (c Coverage, err error) {
	orgs, err := s.expected(ctx, reader, source, sel)
	if err != nil {
		return c, err
	}
	c.Expected = len(orgs)
	if source.Period == nil {
		counts, err := s.Summaries.Counts(ctx, source.Dataset, scope(reader), "")
		c.Submitted = len(slices.DeleteFunc(orgs, func(org string) bool { return counts.Of(org) == 0 }))
		return c, err
	}
	c.Period = source.Periods.Current().Name
	for _, name := range sel.Values(source.Period) {
		if name != nil {
			c.Period = *name
		}
	}
	err = s.pool.QueryRow(ctx, `
		SELECT count(*) FILTER (WHERE deed IN ($4, $5)), count(*) FILTER (WHERE deed = $5)
		FROM `+period.LatestSQL+` AS latest WHERE dataset = $1 AND period = $2 AND org = ANY ($3)`,
		source.Name, c.Period, orgs, string(period.Submit), string(period.Approve)).Scan(&c.Submitted, &c.Approved)
	return c, err
}

// expected returns those that owe the rows. A shared dataset has one, with no name.
func (s *Set) expected(ctx context.Context, reader account.Account, source *summary.Source, sel Selection) (orgs []string, err error) {
	if source.Shared {
		return []string{""}, nil
	}
	if orgs = []string{reader.Org}; reader.Reviewer {
		orgs, _, err = s.accounts.Organisations(ctx)
	}
	chosen := sel.Values(source.Org)
	return slices.DeleteFunc(orgs, func(org string) bool {
		return !source.OpenTo(org) || chosen != nil && !slices.ContainsFunc(chosen, func(name *string) bool { return Parameter(name) == org })
	}), err
}
