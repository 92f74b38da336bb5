package web

import (
	"slices"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/portal/reporting"
)

// A reportBasis says in words what some figures rest on.
type reportBasis struct {
	Whose    string
	Coverage string   // "" if there is nothing to say
	Filters  []string // each one
}

func basisOf(f reporting.Figures, r *request) reportBasis {
	l := r.lang
	b := reportBasis{Whose: l.Say("reports.own"), Coverage: sayCoverage(f.Coverage, !r.user.Reviewer || f.Source.Shared, l)}
	if r.user.Reviewer || f.Source.Shared {
		b.Whose = l.Say("reports.all")
	}
	if r.user.Reviewer && f.Selection.Values(f.Source.Org) != nil { // a filter says whose
		b.Whose = ""
	}
	for _, filter := range f.Selection.Filters {
		values := phrase.List(filter.Values, func(value *string) string { return reporting.Value(filter.Dimension, value, l) })
		b.Filters = append(b.Filters, l.Say("colon", filter.Dimension.Label.In(l), values))
	}
	if f.Selection.Approved {
		b.Filters = append(b.Filters, l.Say("report.approved"))
	}
	return b
}

// sayCoverage gives a state in place of counts if it is about one organisation alone.
func sayCoverage(c reporting.Coverage, alone bool, l locale.Language) string {
	state := "open"
	switch {
	case c.Period == "" && alone, c.Expected == 0:
		return ""
	case c.Period == "":
		return l.Say("report.coverage.rows", c.Submitted, c.Expected)
	case !alone:
		return l.Say("colon", c.Period, l.Say("report.coverage.submitted", c.Submitted, c.Expected)+", "+l.Say("report.coverage.approved", c.Approved))
	case c.Approved > 0:
		state = "approved"
	case c.Submitted > 0:
		state = "submitted"
	}
	return l.Say("colon", c.Period, l.Say("report.one."+state))
}

// lines returns what a page says around its figures, for a file that will be read without it.
func (b reportBasis) lines(f reporting.Figures, l locale.Language) []string {
	lines := slices.Concat([]string{f.Title.In(l), b.Coverage}, b.Filters, []string{b.Whose, l.Say("report.as_of") + " " + l.Moment(f.AsOf)})
	if f.AsOf.After(f.ScannedAt) {
		lines = append(lines, l.Say("report.scanned")+" "+l.Moment(f.ScannedAt))
	}
	if f.Outdated {
		lines = append(lines, l.Say("report.outdated"))
	}
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" })
}
