package web

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/pgpour/pgpour/internal/portal/change"
	"github.com/pgpour/pgpour/internal/portal/rowstore"
	"github.com/pgpour/pgpour/internal/portal/submission"
	"github.com/pgpour/pgpour/internal/portal/trail"
)

// find returns the row in the path.
func (s storedRows) find(r *request) (*rowstore.Rows, rowstore.Row, error) {
	rows, err := s.of(r)
	if err != nil {
		return nil, rowstore.Row{}, err
	}
	row, err := rows.Get(r.Context(), r.PathValue("row"))
	return rows, row, err
}

// trailPage returns the page of a row's trail that the query asks for. Its pager knows of no page beyond the next.
func trailPage(r *request, rows *rowstore.Rows, row rowstore.Row) ([]trail.Step, pager, error) {
	const size = 20
	number := r.pageNumber()
	steps, err := rows.Trail(r.Context(), row, int(number-1)*size, size+1)
	page := pager{number, number}
	if len(steps) > size {
		steps, page.Pages = steps[:size], number+1
	}
	for i, step := range steps {
		if step.Org != r.org && !r.user.Reviewer { // a file's name is its sender's own, also in a shared dataset
			steps[i].Upload, steps[i].File, steps[i].Row = "", "", 0
		}
	}
	return steps, page, err
}

// A oneRowView is a stored row, with a page of its trail.
type oneRowView struct {
	Title, Org   string
	Back         link
	Edit, Delete string // addresses, if the reader may
	Note         periodNote
	Cells        []cellView

	Steps        []stepView
	Newer, Older string
	ByValues     bool // the dataset shows no key, so the steps may be those of an equal row
	Predates     bool // the row was there before its first step
}

func (v oneRowView) title() string { return v.Title }

type stepView struct {
	Action  change.Action
	Way     trail.Way
	By      string
	At      time.Time
	File    link
	Row     int64
	Changes []changeCell
}

func (s storedRows) rowPage(r *request) (view oneRowView, err error) {
	rows, row, err := s.find(r)
	if err != nil {
		return view, err
	}
	names, errNames := rows.Names(r.Context(), row)
	steps, page, err := trailPage(r, rows, row)
	if err := cmp.Or(errNames, err); err != nil {
		return view, err
	}
	d, values := r.dataset, valueWriter{r.dataset, r.lang, names}
	list := listing{Org: r.namedOrg(), dataset: d}
	if list.Period, err = rows.PeriodOf(r.Context(), row); err != nil {
		return view, err
	}
	view = oneRowView{Org: list.Org, Back: link{d.Title.In(r.lang), list.URL("")}, ByValues: !d.ShowsKey()}
	if view.Note, err = r.noteOn(s.periods, list.Period); err != nil {
		return view, err
	}
	if view.Note.Locked == "" {
		view.Edit, view.Delete = r.editURL(row), r.deletionURL(row)
	}
	var key []string
	for _, f := range rows.Fields() {
		cell := values.cell(f, row.Values)
		if view.Cells = append(view.Cells, cell); f.Key && cell.Value != "" {
			key = append(key, cell.short().Value)
		}
	}
	view.Title = cmp.Or(strings.Join(key, " · "), r.lang.Say("rows.one"))
	for _, step := range steps {
		view.Steps = append(view.Steps, stepOf(r, values, step))
	}
	view.Predates = page.Next() == 0 && len(steps) > 0 && steps[len(steps)-1].Action != change.Insert
	if page.Previous() > 0 {
		view.Newer = r.rowURL(row.ID, "page", itoa(page.Previous()))
	}
	if page.Next() > 0 {
		view.Older = r.rowURL(row.ID, "page", itoa(page.Next()))
	}
	return view, nil
}

func stepOf(r *request, values valueWriter, step trail.Step) stepView {
	view := stepView{Action: step.Action, Way: step.Way, By: step.Account, At: step.At, File: link{Text: step.File}, Row: step.Row}
	if step.Org != r.org && step.Way != trail.Elsewhere {
		view.By += " (" + step.Org + ")"
	}
	if step.Org == r.user.Org && step.File != "" {
		view.File.URL = "/uploads/" + step.Upload
	}
	shown := submission.Shorten(step.Change)
	for i, f := range r.dataset.Fields {
		cell := changeCell{Label: f.Label.In(r.lang), Value: values.cell(f, shown.Latest()).Value, Changed: step.Action == change.Update}
		if cell.Changed {
			cell.Was = values.cell(f, shown.Before).Value
		}
		if cell.Changed && !change.Same(step.Before[i], step.After[i]) || !cell.Changed && !f.Key && cell.Value != "" {
			view.Changes = append(view.Changes, cell)
		}
	}
	return view
}

func itoa(n int64) string { return strconv.FormatInt(n, 10) }
