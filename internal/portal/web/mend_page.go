package web

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/mend"
	"github.com/pgpour/pgpour/internal/portal/submission"
	"github.com/pgpour/pgpour/internal/record"
)

// A place is a part of an upload's mistakes. It goes by a row's number, since the
// mistakes before it grow fewer as they are mended.
type place struct {
	Rows bool // one by one, and not by their wrong values
	From int64
}

func placeOf(text string) place {
	tab, from, _ := strings.Cut(text, ".")
	row, _ := strconv.ParseInt(from, 10, 64) // else the top
	return place{tab == "rows", row}
}

func (p place) String() string {
	if p.Rows {
		return "rows." + strconv.FormatInt(p.From, 10)
	}
	return "values." + strconv.FormatInt(p.From, 10)
}

// A mendView is one page of an upload's mistakes.
type mendView struct {
	submissionView
	Seen           string
	At             place
	Previous, Next *place
	ValueCount     int
	Partial        bool // more rows come once these are mended

	Values []wrongValueView
	Groups [][]badRowView
	Shared int // rows that share a key
	Keep   editControl
}

// A mendCellView is the input for one value.
type mendCellView struct {
	editControl
	Label, Value string
	Problems     []string
	Near         []dataset.Entry
	List         string // the address of its reference list
}

// Long reports whether the value needs a box of several lines.
func (c mendCellView) Long() bool { return strings.ContainsAny(c.Value, "\r\n") }

// Wide reports whether half of a phone's screen would cut the value off.
func (c mendCellView) Wide() bool { return utf8.RuneCountInString(c.Value) > 10 }

type wrongValueView struct {
	Cell     mendCellView
	Count    int
	Rows     string
	LeaveOut editControl
}

type badRowView struct {
	Row               int64
	Problems          []string // that are about no one cell
	Text              string
	Cells             []mendCellView
	LeaveOut, Realign editControl
}

// pageFrom returns the items of the page that starts at a row, or the first page if none is left there.
func pageFrom[T any](v *mendView, items []T, size int, first func(T) int64) []T {
	start := max(slices.IndexFunc(items, func(item T) bool { return first(item) >= v.At.From }), 0)
	end := min(start+size, len(items))
	if start > 0 {
		v.Previous = &place{v.At.Rows, first(items[max(start-size, 0)])}
	} else {
		v.At.From = 0
	}
	if end < len(items) {
		v.Next = &place{v.At.Rows, first(items[end])}
	}
	return items[start:end]
}

// show draws the mistakes, or the progress of their check. With none left it leads to the preview.
func (m mender) show(w *response, r *request) error {
	const valuesOnPage, rowsOnPage, cellsOnPage = 10, 20, 150
	v := mendView{submissionView: viewOf(r.sub, r.dataset), At: placeOf(r.URL.Query().Get("at"))}
	if r.sub.Busy() && r.sub.ConfirmedBy == "" {
		return w.render(http.StatusOK, "mend_busy", v)
	}
	if !v.Mendable() {
		return w.redirect("/uploads/" + r.sub.ID)
	}
	mistakes, err := m.store.Mistakes(r.Context(), r.sub)
	if err != nil {
		return err
	}
	v.Seen, v.ValueCount = mistakes.Seen(), len(mistakes.Values)
	if !v.At.Rows && v.ValueCount == 0 {
		v.At = place{Rows: true}
	}
	f := &mendForm{r: r, store: m.store, mistakes: mistakes, codes: map[*dataset.Field]mend.Codes{}}
	if !v.At.Rows {
		for _, value := range pageFrom(&v, mistakes.Values, valuesOnPage, func(v submission.WrongValue) int64 { return v.Rows[0] }) {
			v.Values = append(v.Values, f.value(value))
		}
		return f.render(w, v)
	}
	size := max(min(rowsOnPage, cellsOnPage/max(len(mistakes.Columns), 1)), 1)
	for _, group := range pageFrom(&v, mistakes.Groups, size, func(g []submission.BadRow) int64 { return g[0].Row }) {
		v.Groups = append(v.Groups, f.group(group))
	}
	v.Partial = v.Next == nil && int64(len(slices.Concat(mistakes.Groups...))) < r.sub.Result.Counts.Rejected
	if len(mistakes.Shared) > 2 {
		v.Shared, v.Keep = len(mistakes.Shared), f.of(submission.Edit{Kind: keepOne}, "")
	}
	return f.render(w, v)
}

// Mendable reports whether there are rows to fix that can be corrected in the page.
func (v submissionView) Mendable() bool { return v.CanMend() && v.HasRejects() && !v.Closed }

// A mendForm makes the controls of a page.
type mendForm struct {
	controls
	r        *request
	store    *submission.Store
	mistakes *submission.Mistakes
	codes    map[*dataset.Field]mend.Codes
	err      error // the first in reading them
}

func (f *mendForm) render(w *response, v mendView) error {
	if f.err != nil {
		return f.err
	}
	return w.render(http.StatusOK, "mend", v)
}

func (f *mendForm) value(v submission.WrongValue) wrongValueView {
	const shown = 5
	e := submission.Edit{Kind: mend.LeaveOut, Field: v.Field, Was: string(v.Value.Data)}
	view := wrongValueView{Cell: f.cell(0, v.Field, v.Value, []int{v.Cause}), Count: len(v.Rows), LeaveOut: f.of(e, "")}
	view.Rows = rowNumbers(v.Rows[:min(len(v.Rows), shown)], int64(len(v.Rows)))
	return view
}

// rowNumbers lists the first of some rows.
func rowNumbers(first []int64, of int64) string {
	var numbers []string
	for _, row := range first {
		numbers = append(numbers, strconv.FormatInt(row, 10))
	}
	if of > int64(len(first)) {
		numbers = append(numbers, "…")
	}
	return strings.Join(numbers, ", ")
}

func (f *mendForm) group(rows []submission.BadRow) (views []badRowView) {
	for _, row := range rows {
		e := submission.Edit{Kind: mend.LeaveOut, Row: row.Row}
		for _, twin := range rows {
			if twin.Row != row.Row {
				e.Twins = append(e.Twins, twin.Row)
			}
		}
		view := badRowView{Row: row.Row, Text: row.Text, LeaveOut: f.of(e, "")}
		if row.Text != "" {
			view.Realign = f.of(submission.Edit{Kind: mend.Realign, Row: row.Row}, "")
		}
		byField := map[string][]int{}
		for _, cause := range row.Causes {
			if p := f.mistakes.Causes[cause]; len(p.Fields) == 1 && row.Has(p.Fields[0]) {
				byField[p.Fields[0]] = append(byField[p.Fields[0]], cause)
			} else {
				view.Problems = append(view.Problems, p.Sentence(f.r.dataset, f.r.lang))
			}
		}
		for _, field := range f.r.dataset.Fields {
			if row.Has(field.Name) {
				view.Cells = append(view.Cells, f.cell(row.Row, field.Name, row.Cells[field.Name], byField[field.Name]))
			}
		}
		views = append(views, view)
	}
	return views
}

func (f *mendForm) cell(row int64, name string, value record.Value, causes []int) mendCellView {
	d, l := f.r.dataset, f.r.lang
	c := mendCellView{Label: d.Label(name, l), Value: string(value.Data)}
	field := d.Field(name)
	if field != nil {
		c.Value = f.r.sub.Result.Reading.Notation(field).Show(value, l)
	}
	c.editControl = f.of(submission.Edit{Kind: mend.Change, Row: row, Field: name, Was: string(value.Data)}, c.Value)
	for _, cause := range causes {
		p := f.mistakes.Causes[cause]
		c.Problems = append(c.Problems, p.Message(d, l))
		if p.Listed(d, f.r.org) != nil {
			c.List = "/datasets/" + d.Name + "/lists/" + name
		}
		if field != nil && (c.List != "" || field.Kind() == "choice") {
			c.Near = f.codesOf(field).Nearest(c.Value)
		}
	}
	return c
}

// codesOf returns a field's choices, or its reference list as the organisation may see it.
func (f *mendForm) codesOf(field *dataset.Field) mend.Codes {
	const most = 50_000 // each is compared with each wrong code of the page
	if _, known := f.codes[field]; known || f.err != nil {
		return f.codes[field]
	}
	var entries []dataset.Entry
	if field.ListedFor(f.r.org) {
		entries, f.err = f.store.Entries(f.r.Context(), field, f.r.org, "", 0, most+1)
	} else {
		for _, label := range field.Type.Labels {
			entries = append(entries, dataset.Entry{Code: label})
		}
	}
	if len(entries) > most { // the nearest of a part would mislead
		entries = nil
	}
	f.codes[field] = mend.NewCodes(entries)
	return f.codes[field]
}
