package web

import (
	"cmp"
	"errors"
	"html/template"
	"net/http"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/portal/chart"
	"github.com/pgpour/pgpour/internal/portal/reporting"
	"github.com/pgpour/pgpour/internal/portal/summary"
)

type reportsView struct {
	Reviewer          bool
	Configured, Saved []*reporting.Report
}

func (h reports) index(r *request) (reportsView, error) {
	view := reportsView{Reviewer: r.user.Reviewer}
	if !r.user.SeesRows() {
		return view, errNotFound
	}
	all, err := h.For(r.Context(), r.user)
	for _, report := range all {
		if report.Saved == nil {
			view.Configured = append(view.Configured, report)
		} else {
			view.Saved = append(view.Saved, report)
		}
	}
	return view, err
}

// A reportView is a report's page, or Explore's.
type reportView struct {
	reporting.Figures // with no Result if there is a Problem
	Heading, Problem  string
	Computing         bool
	Reviewer          bool

	Explore *exploreMenus // nil for a report with a name
	Menus   []reportMenu  // its filters
	Chosen  reporting.Selection
	Basis   reportBasis

	Drawings []drawing
	Table    reporting.Table
	Rows     int // of the whole table
}

func (v reportView) title() string { return v.Heading }

// Address returns that of the page, or of what follows its path.
func (v reportView) Address(suffix string) string { return reportAddress(v.Report, v.Chosen, suffix) }

// Unfiltered returns the page's address with no filter.
func (v reportView) Unfiltered() string { return reportAddress(v.Report, reporting.Selection{}, "") }

// Whole returns the page's address with all its rows.
func (v reportView) Whole() string {
	if address := v.Address(""); strings.Contains(address, "?") {
		return address + "&" + allRowsKey + "=true"
	}
	return v.Address("") + "?" + allRowsKey + "=true"
}

// InExplore returns the address at which Explore has the same figures.
func (v reportView) InExplore() string { return "/explore?" + v.Report.Address(v.Selection).Encode() }

// A drawing is a chart for a wide page and for a phone, since scaling would shrink its letters.
type drawing struct {
	Title        string
	Wide, Narrow template.HTML
	Legend       []swatch
	Notes        []string
}

type swatch struct {
	Name, Colour string
	chart.Stroke // if it is a line's
}

// page shows a report. If it has no figures, the page still has its menus, and says why. Unsaved is why Explore's could not be saved, if so.
func (h reports) page(w *response, r *request, report *reporting.Report, sel reporting.Selection, unsaved error) error {
	const firstRows = 500
	f, err := h.Figures(r.Context(), r.user, report, sel, pagePatience)
	v, status := reportView{Figures: f, Heading: report.Title.In(r.lang), Reviewer: r.user.Reviewer, Chosen: sel}, http.StatusOK
	if v.Computing = errors.Is(err, summary.ErrComputing); v.Computing {
		w.Header().Set("Refresh", "2; url="+v.Address(""))
	}
	if cause := cmp.Or(unsaved, err); cause != nil {
		e, known := errors.AsType[httpError](explainReport(w, r, cause))
		if !known {
			return cause
		}
		v.Problem, status = r.lang.Say("error."+e.code, e.detail), e.status
	}
	if err != nil {
		v.Result = nil
	} else if err := v.show(r); err != nil {
		return err
	}
	if v.Rows = len(v.Table.Body); !r.URL.Query().Has(allRowsKey) {
		v.Table.Body = v.Table.Body[:min(v.Rows, firstRows)]
	}
	if report.Name == "" {
		v.Explore = h.exploreMenus(r, report)
	}
	if v.Menus, err = h.filterMenus(r, v); err != nil {
		return err
	}
	return w.render(status, "report", v)
}

func (v *reportView) show(r *request) error {
	const wide, narrow = 900, 330
	l := r.lang
	v.Table, v.Basis = v.Figures.Table(l), basisOf(v.Figures, r)
	for _, c := range v.Charts(l) {
		large, errLarge := c.SVG(wide)
		small, errSmall := c.SVG(narrow)
		if err := cmp.Or(errLarge, errSmall); err != nil {
			return err
		}
		d := drawing{Title: c.Title, Wide: template.HTML(large), Narrow: template.HTML(small), Notes: c.Notes}
		for i := 0; i < len(c.Series) && (len(c.Series) > 1 || len(v.By) > 1); i++ {
			s := swatch{Name: c.Series[i].Name, Colour: chart.Colours[i]}
			if c.Kind == chart.Line {
				s.Stroke = chart.StrokeOf(i)
			}
			d.Legend = append(d.Legend, s)
		}
		v.Drawings = append(v.Drawings, d)
	}
	return nil
}

// A reportMenu is a choice of one among some options.
type reportMenu struct {
	Name, Label string
	Options     []reportOption
}

type reportOption struct {
	Value, Label string
	Chosen       bool
}

func (m *reportMenu) add(value, label, chosen string) {
	m.Options = append(m.Options, reportOption{value, label, value == chosen})
}

// filterMenus offers only values that the reader's own rows have, or that the catalog lists.
func (h reports) filterMenus(r *request, v reportView) (menus []reportMenu, err error) {
	for _, d := range v.Filterable(v.Chosen) {
		chosen := v.Chosen.Values(d)
		if chosen == nil && (d == v.Source.Org && !r.user.Reviewer || v.Selection.Values(d) != nil) {
			continue
		}
		values := chosen
		if !v.Computing {
			if values, err = h.Choices(r.Context(), r.user, v.Figures, d); err != nil {
				return nil, err
			}
		}
		if d == v.Source.Period {
			values = slices.Clone(values)
			slices.Reverse(values)
		}
		menu, first := reportMenu{Name: phrase.When(v.Explore != nil, reporting.FilterPrefix) + d.Name, Label: d.Label.In(r.lang)}, ""
		if chosen != nil {
			first = reporting.Parameter(chosen[0])
		}
		menu.add("", r.lang.Say("report.any"), first)
		for _, value := range slices.Concat(values, chosen) {
			if !slices.ContainsFunc(menu.Options, func(o reportOption) bool { return o.Value == reporting.Parameter(value) }) {
				menu.add(reporting.Parameter(value), reporting.Value(d, value, r.lang), first)
			}
		}
		if len(menu.Options) > 1 {
			menus = append(menus, menu)
		}
	}
	return menus, nil
}

// exploreMenus are those from which a report is put together.
type exploreMenus struct {
	Sources      []*summary.Source
	By, Measures []reportMenu
	Chart        reportMenu
	Ratio        bool
	Title        string // as it was typed
}

func (h reports) exploreMenus(r *request, report *reporting.Report) *exploreMenus {
	l, address := r.lang, report.Address(reporting.Selection{})
	e := &exploreMenus{Sources: h.Sources(r.user), Ratio: address.Has("ratio"), Title: r.PostForm.Get("title")}
	for i, chosen := range append(address["by"], "", "")[:max(len(report.By), 2)] {
		menu := reportMenu{Name: "by", Label: l.Say([]string{"explore.by", "explore.then"}[min(i, 1)])}
		menu.add("", l.Say("explore.nothing"), chosen)
		for _, d := range reporting.Dimensions(report.Source) {
			menu.add(d.Name, d.Label.In(l), chosen)
		}
		e.By = append(e.By, menu)
	}
	for i, chosen := range append(address["measure"], "", "")[:max(len(address["measure"]), 3)] {
		menu := reportMenu{Name: "measure", Label: l.Say([]string{"explore.measure", "explore.also"}[min(i, 1)])}
		if i > 0 {
			menu.add("", l.Say("explore.nothing"), chosen)
		}
		for _, m := range reporting.Measures(report.Source) {
			menu.add(m.Name, m.Label.In(l), chosen)
		}
		e.Measures = append(e.Measures, menu)
	}
	e.Chart = reportMenu{Name: "chart", Label: l.Say("explore.chart")}
	chosen := cmp.Or(string(report.Chart), r.URL.Query().Get("chart"), string(chart.Bar))
	for _, kind := range append(slices.Clone(chart.Kinds), reporting.NoChart) {
		e.Chart.add(string(kind), l.Say("explore.chart."+string(kind)), chosen)
	}
	return e
}
