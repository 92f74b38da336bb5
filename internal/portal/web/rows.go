package web

import (
	"cmp"
	"errors"
	"net/http"
	"slices"

	"github.com/pgpour/pgpour/internal/portal/config"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/period"
	"github.com/pgpour/pgpour/internal/portal/rowstore"
)

// storedRows shows what the table holds for an organisation.
type storedRows struct {
	store   *rowstore.Store
	periods *period.Store
}

func (s *Site) rowRoutes() []Route {
	rows := storedRows{s.Rows, s.Periods}
	return []Route{
		{"GET /datasets/{name}/rows", Member, rows.page},
		{"GET /datasets/{name}/rows.csv", Member, rows.download},
		{"GET /datasets/{name}/rows.xlsx", Member, rows.download},
		{"GET /datasets/{name}/rows/{row}", Member, page("rows.one", rows.rowPage)},

		{"GET /api/v1/datasets/{name}/rows", Program, rows.list},
		{"GET /api/v1/datasets/{name}/rows.csv", Program, rows.download},
		{"GET /api/v1/datasets/{name}/rows.xlsx", Program, rows.download},
		{"GET /api/v1/datasets/{name}/rows/{row}", Program, rows.get},
		{"GET /api/v1/datasets/{name}/rows/{row}/trail", Program, rows.listTrail},
	}
}

// of returns the rows that a request is about, if the user may see them.
func (s storedRows) of(r *request) (*rowstore.Rows, error) {
	rows := s.store.Of(r.dataset, r.org)
	if !r.maySee(rows) {
		return nil, errNotFound
	}
	return rows, nil
}

func (r *request) maySee(rows *rowstore.Rows) bool {
	return r.user.SeesRows() && rows.Readable()
}

// A rowsView is one page of a dataset's rows, with the controls that chose them.
type rowsView struct {
	listing
	Title   string
	Periods []option // nil if the dataset has none
	Note    periodNote
	Sorts   []option
	Filters []filterView
	Chips   []link // each takes a filter off
	Add     string // the address of the form for a new one, if any
	Refused bool   // a filter is, so there are no rows to show

	Columns        []columnView
	Rows           []rowView
	Count          string
	Previous, Next string
	Replaces       bool // a part of the rows, if sent again, would delete the others
	Spares         bool
}

func (v rowsView) title() string { return v.Title }

type (
	link   struct{ Text, URL string }
	option struct {
		Value, Text string
		Chosen      bool
	}
	columnView struct {
		Label, URL string
		Order      string // as aria-sort has it
		Number     bool
	}
	rowView struct {
		URL   string
		Cells []cellView
	}
)

func (s storedRows) page(w *response, r *request) error {
	const size, wideSize, wide = 50, 20, 16
	rows, err := s.of(r)
	if err != nil {
		return err
	}
	l, err := listingOf(r, rows)
	if err != nil {
		return err
	}
	var note periodNote
	if l.Period != "" {
		if note, err = r.noteOn(s.periods, l.Period); err != nil {
			return err
		}
	}
	limit := size
	if len(rows.Fields()) > wide {
		limit = wideSize
	}
	found, err := rows.Page(r.Context(), l.Query, r.cursor(), limit)
	if errors.Is(err, rowstore.ErrCursor) { // as from a link that a colleague elsewhere has passed on
		found, err = rows.Page(r.Context(), l.Query, rowstore.Cursor{}, limit)
	}
	refused, isRefused := errors.AsType[*rowstore.FilterError](err)
	view := l.view(refused)
	view.Note = note
	if note.Locked == "" {
		view.Add = r.additionURL(l.Period)
	}
	if isRefused {
		return w.render(http.StatusBadRequest, "rows", view)
	}
	if err == nil {
		err = view.fill(r, found)
	}
	if err != nil {
		return err
	}
	return w.render(http.StatusOK, "rows", view)
}

func (l listing) view(refused *rowstore.FilterError) rowsView {
	d, lang := l.dataset, l.lang
	v := rowsView{listing: l, Title: d.Title.In(lang), Refused: refused != nil, Replaces: d.Deletes() && l.Narrowed(), Spares: l.rows.SparesSome()}
	if d.PeriodField != nil {
		periods := d.Periods
		if p, listed := periods.Named(l.Period); !listed && p.Name != "" {
			periods = append(slices.Clone(periods), config.Period{Name: p.Name})
		}
		for _, p := range periods {
			v.Periods = append(v.Periods, option{p.Name, p.Name, p.Name == l.Period})
		}
		v.Periods = append(v.Periods, option{"", lang.Say("rows.all_periods"), l.Period == ""})
	}
	for _, f := range l.shown() {
		v.Filters = append(v.Filters, l.filterOf(f, refused))
		up, down := l.sortedBy(f, false), l.sortedBy(f, true)
		column := columnView{Label: f.Label.In(lang), URL: up.URL(""), Number: isNumber(f)}
		if l.Sort == f && l.Descending {
			column.Order = "descending"
		} else if l.Sort == f {
			column.Order, column.URL = "ascending", down.URL("")
		}
		v.Columns = append(v.Columns, column)
		v.Sorts = append(v.Sorts,
			option{up.sortName(), lang.Say("rows.ascending", column.Label), column.Order == "ascending"},
			option{down.sortName(), lang.Say("rows.descending", column.Label), column.Order == "descending"})
	}
	for i, f := range l.Query.Filters {
		without := l
		without.Query.Filters = slices.Delete(slices.Clone(l.Query.Filters), i, i+1)
		v.Chips = append(v.Chips, link{l.describe(f), without.URL("")})
	}
	return v
}

// shown returns the fields that a list has, with those of the key first. A chosen
// period is the same in every row, so it is left out unless it is all that names one.
func (l listing) shown() dataset.Fields {
	fields := l.rows.Fields()
	if l.Period != "" && !l.dataset.OneRowPerPeriod() && len(fields) > 1 {
		fields = fields.Where(func(f *dataset.Field) bool { return f != l.dataset.PeriodField })
	}
	return slices.Concat(fields.Where(func(f *dataset.Field) bool { return f.Key }), fields.Where(func(f *dataset.Field) bool { return !f.Key }))
}

func (v *rowsView) fill(r *request, found rowstore.Page) error {
	names, err := v.rows.Names(r.Context(), found.Rows...)
	if err != nil {
		return err
	}
	shown, values := v.shown(), valueWriter{r.dataset, r.lang, names}
	for _, row := range found.Rows {
		view := rowView{URL: r.rowURL(row.ID)}
		for _, f := range shown {
			view.Cells = append(view.Cells, values.cell(f, row.Values).short())
		}
		v.Rows = append(v.Rows, view)
	}
	if found.Previous != "" {
		v.Previous = v.URL("", "before", found.Previous)
	}
	if found.Next != "" {
		v.Next = v.URL("", "after", found.Next)
	}
	return v.count(r)
}

// count says how many rows there are, as far as that is quick to learn.
func (v *rowsView) count(r *request) (err error) {
	const most = 10_000
	n := int64(len(v.Rows))
	switch {
	case cmp.Or(v.Previous, v.Next) == "":
	case v.Narrowed() && v.Period == "" && v.dataset.PeriodField != nil:
		v.Count = r.lang.Say("rows.several_pages")
		return nil
	default:
		n, err = v.rows.Count(r.Context(), v.Query, most)
	}
	if v.Count = r.lang.Say("count.rows", n); n > most {
		v.Count = r.lang.Say("rows.more_than", most)
	}
	return err
}
