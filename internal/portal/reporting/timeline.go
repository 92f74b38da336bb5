package reporting

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pgpour/pgpour/internal/portal/config"
	"github.com/pgpour/pgpour/internal/portal/summary"
)

// A timeline is the periods that a reader knows of, from the oldest.
type timeline struct {
	names  []string
	places map[string]int // in names, from 1
	// textual is true if the column's own order is the alphabet's, which puts Q1 2026 before Q4 2025.
	textual bool
}

// newTimeline joins some stored periods to those that are listed.
func newTimeline(s *summary.Source, stored []*string) timeline {
	const text = 'S'
	t := timeline{names: s.Period.Type.Labels, places: map[string]int{}, textual: s.Period.Type.Category == text}
	if t.names == nil {
		var names []string
		for _, name := range stored {
			if name != nil {
				names = append(names, *name)
			}
		}
		names = s.Periods.With(names).Names()
		if slices.Reverse(names); !t.textual {
			slices.SortFunc(names, config.ComparePeriods)
		}
		t.names = withEveryYear(names)
	}
	for i, name := range t.names {
		t.places[name] = i + 1
	}
	return t
}

// between returns the periods that come after one and before another.
func (t timeline) between(first, last string) []string {
	from, to := t.places[first], t.places[last]
	if from == 0 || to <= from {
		return nil
	}
	return t.names[from : to-1]
}

// compare puts NULL last. It takes periods for equal if the column has them in order by itself.
func (t timeline) compare(a, b *string) int {
	place := func(name *string) int {
		if name == nil {
			return len(t.names) + 1
		}
		return t.places[*name]
	}
	if !t.textual {
		return 0
	}
	return cmp.Compare(place(a), place(b))
}

// sort orders rows by the period at some place of their By, among those that are the same up to there.
func (t timeline) sort(rows []summary.Row, at int) {
	same := func(a, b *string) bool { return keyOf(a) == keyOf(b) }
	for len(rows) > 0 {
		n := 1
		for n < len(rows) && slices.EqualFunc(rows[0].By[:at], rows[n].By[:at], same) {
			n++
		}
		slices.SortStableFunc(rows[:n], func(a, b summary.Row) int { return t.compare(a.By[at], b.By[at]) })
		rows = rows[n:]
	}
}

var yearly = regexp.MustCompile(`^(\d{4})(?:([-/])(\d{4}))?$`)

// yearAfter returns 2026 for 2025, 2026-2027 for 2025-2026, and "" for any other kind of name.
func yearAfter(period string) string {
	parts := yearly.FindStringSubmatch(period)
	if parts == nil {
		return ""
	}
	for _, i := range []int{1, 3} {
		if year, err := strconv.Atoi(parts[i]); err == nil {
			parts[i] = strconv.Itoa(year + 1)
		}
	}
	return strings.Join(parts[1:], "")
}

// withEveryYear adds the missing periods if they come yearly. A member cannot learn of those from other organisations' rows.
func withEveryYear(periods []string) (all []string) {
	consecutive := false
	for i := 1; i < len(periods); i++ {
		consecutive = consecutive || yearAfter(periods[i-1]) == periods[i]
	}
	for i, period := range periods {
		if i > 0 && consecutive && yearly.MatchString(period) {
			for name := yearAfter(periods[i-1]); len(name) >= 4 && name[:4] < period[:4] && len(all) < MaxRows; name = yearAfter(name) {
				all = append(all, name)
			}
		}
		all = append(all, period)
	}
	return all
}
