package config

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/pgpour/pgpour/internal/flags"
	"github.com/pgpour/pgpour/internal/report"
)

// A Period is a season, a year or a month for which data is collected.
type Period struct {
	Name string // as a dataset's period column has it
	// Due is the last day on which to submit, at 00:00 UTC. It is zero if there is none.
	Due    time.Time
	Closed bool
	Entry  flags.Entry // where it is in the file, if it is listed
}

// Errorf returns a usage error at the period's line.
func (p Period) Errorf(format string, args ...any) *report.Error {
	return report.Usagef("period %s: "+format, append([]any{p.Name}, args...)...).At(p.Entry.Value.File, p.Entry.Line)
}

// DaysLeft returns how many days there are from a moment to the Due one, in the local time zone.
// That is 0 on the day itself, and very many if there is none.
func (p Period) DaysLeft(at time.Time) int64 {
	const day = 24 * 60 * 60
	if p.Due.IsZero() {
		return math.MaxInt64
	}
	year, month, today := at.Local().Date()
	return (p.Due.Unix() - time.Date(year, month, today, 0, 0, 0, 0, time.UTC).Unix()) / day
}

// Periods are those that a portal lists, from the newest to the oldest.
type Periods []Period

// Named returns the period of that name. One that is not listed is closed.
func (ps Periods) Named(name string) (p Period, listed bool) {
	if i := slices.IndexFunc(ps, func(p Period) bool { return p.Name == name }); i >= 0 {
		return ps[i], true
	}
	return Period{Name: name, Closed: true}, false
}

// Open returns those that take data.
func (ps Periods) Open() Periods {
	return slices.DeleteFunc(slices.Clone(ps), func(p Period) bool { return p.Closed })
}

// IsOpen reports whether the period of that name takes data.
func (ps Periods) IsOpen(name string) bool {
	p, _ := ps.Named(name)
	return !p.Closed
}

// Current returns the newest open period, or else the newest. With none it has no Name.
func (ps Periods) Current() Period { return slices.Concat(ps.Open(), ps, Periods{{}})[0] }

// Before returns the name of the period that comes before one of them, or "".
func (ps Periods) Before(name string) string {
	if i := slices.Index(ps.Names(), name); i >= 0 && i+1 < len(ps) {
		return ps[i+1].Name
	}
	return ""
}

// With returns the periods together with others, which are closed: in the order of
// their names if the list follows that, and else as older than all of it.
func (ps Periods) With(others []string) Periods {
	newestFirst := func(a, b Period) int { return ComparePeriods(b.Name, a.Name) }
	all := slices.Clone(ps)
	for _, name := range others {
		if p, listed := all.Named(name); !listed && IsPeriodName(name) {
			all = append(all, p)
		}
	}
	if slices.IsSortedFunc(ps, newestFirst) {
		slices.SortFunc(all, newestFirst)
	} else {
		slices.SortFunc(all[len(ps):], newestFirst)
	}
	return all
}

// Names returns the name of each period.
func (ps Periods) Names() (names []string) {
	for _, p := range ps {
		names = append(names, p.Name)
	}
	return names
}

// IsPeriodName reports whether a text could be that of a period.
func IsPeriodName(name string) bool {
	return strings.Trim(name, ".") != "" && len(name) <= 200 && utf8.ValidString(name) && name == strings.TrimSpace(name) &&
		!strings.ContainsFunc(name, unicode.IsControl)
}

func readPeriods(n flags.Node) (ps Periods, err error) {
	const example = "periods: {2025-2026: {due: 2026-06-30}, 2024-2025: {closed: true}}"
	if _, err := n.Entries(); err != nil && !n.IsMapping() {
		return nil, n.Errorf("periods must be names, each with its keys").Try("write them as in %s", example)
	}
	err = n.Each(func(e flags.Entry) error {
		p := Period{Name: e.Key, Entry: e}
		if !IsPeriodName(p.Name) {
			return p.Errorf("a name is 1 to 200 bytes of text, with no space around it").Try("write it as the period column has it")
		}
		if _, err := e.Value.Entries(); err != nil && !e.Value.IsMapping() {
			return p.Errorf("it takes the keys due and closed").Try("write it as in %s", example)
		}
		err := e.Value.Each(p.set)
		ps = append(ps, p)
		return err
	})
	if ps.oldestFirst() {
		slices.Reverse(ps)
	}
	return ps, err
}

func (p *Period) set(e flags.Entry) (err error) {
	switch e.Key {
	case "due":
		p.Due, err = parse(e, "a day, such as 2026-06-30", func(text string) (time.Time, bool) {
			day, err := time.Parse(time.DateOnly, text)
			return day, err == nil
		})
	case "closed":
		p.Closed, err = parse(e, "true or false", func(text string) (bool, bool) {
			closed, err := strconv.ParseBool(text)
			return closed, err == nil
		})
	default:
		err = e.Unknown("due", "closed")
	}
	return err
}

// oldestFirst reports which way a list runs: by its due dates, or else by its names.
func (ps Periods) oldestFirst() bool {
	dated := slices.DeleteFunc(slices.Clone(ps), func(p Period) bool { return p.Due.IsZero() })
	if len(dated) > 0 && !dated[0].Due.Equal(dated[len(dated)-1].Due) {
		return dated[0].Due.Before(dated[len(dated)-1].Due)
	}
	return slices.IsSortedFunc(ps.Names(), ComparePeriods)
}

// ComparePeriods orders two names: as numbers if both are, and else as text.
func ComparePeriods(a, b string) int {
	m, errA := strconv.Atoi(a)
	n, errB := strconv.Atoi(b)
	if errA == nil && errB == nil && m != n {
		return cmp.Compare(m, n)
	}
	return strings.Compare(a, b)
}

// sharePeriods gives the periods to the datasets that have a column for them.
func (c *Config) sharePeriods() error {
	used := false
	for i := range c.Datasets {
		d := &c.Datasets[i]
		if d.Period == "" {
			continue
		}
		if len(c.Periods) == 0 {
			return d.PeriodErrorf("no periods are listed, so it could take no row").Try("add periods: {NAME: {due: YYYY-MM-DD}} at the top of the file")
		}
		d.Periods, used = c.Periods, true
	}
	if len(c.Periods) > 0 && !used {
		return c.Periods[0].Errorf("no dataset has a period").Try("add period: COLUMN to each dataset that is collected by period")
	}
	return nil
}

// PeriodErrorf returns a usage error at the line of the dataset's period.
func (d *Dataset) PeriodErrorf(format string, args ...any) *report.Error {
	return d.Errorf(format, args...).At(d.Entry.Value.File, d.periodLine)
}
