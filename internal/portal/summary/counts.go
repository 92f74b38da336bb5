package summary

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/pgpour/pgpour/internal/portal/dataset"
)

const countPatience = 3 * time.Second

// Counts are how many rows each organisation has in one dataset and period.
type Counts struct {
	// ScannedAt is up to when they include what other programs have written.
	ScannedAt time.Time

	byOrg  map[string]int64 // under "" if the dataset is shared
	source *Source
}

// Of returns an organisation's count. In a shared dataset that is everyone's.
func (c Counts) Of(org string) int64 { return c.byOrg[c.key(org)] }

func (c Counts) key(org string) string {
	switch {
	case c.source.Org == nil:
		return ""
	case c.source.Org.Type.Name == "citext":
		return strings.ToLower(org)
	}
	return org
}

// Counts counts the rows of an organisation, or of each (""), in a period, or in all ("").
// Those of a dataset with periods come from a summary, and are ErrComputing while that is first made.
func (s *Store) Counts(ctx context.Context, d *dataset.Dataset, org, period string) (Counts, error) {
	source := s.Source(d.Name)
	q := Query{Source: source, Org: org, Measures: []Measure{{Function: Count}}, Limit: MaxRows, Patience: countPatience}
	if source.Org != nil {
		q.By = []*Dimension{source.Org}
	}
	if source.Period != nil && period != "" {
		q.Filters = []Filter{{source.Period, []*string{&period}}}
	}
	counts := Counts{time.Now(), map[string]int64{}, source}
	result, err := s.Answer(ctx, q)
	if errors.Is(err, ErrBadFilter) { // no row can have such a period
		return counts, nil
	}
	if err != nil {
		return counts, err
	}
	counts.ScannedAt = result.ScannedAt
	counts.byOrg[""], _ = strconv.ParseInt(result.Total.Figures[0], 10, 64) // with no rows it is "", and so 0
	for _, row := range result.Rows {
		if row.By[0] != nil {
			counts.byOrg[counts.key(*row.By[0])], _ = strconv.ParseInt(row.Figures[0], 10, 64)
		}
	}
	return counts, nil
}
