package web

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/portal/change"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/portal/submission"
	"github.com/pgpour/pgpour/internal/report"
)

// changes shows what a submission would do to each row, or did.
type changes struct{ store *submission.Store }

var errNoChanges = httpError{status: http.StatusNotFound, code: "no_changes"}

// changeSet returns the changes of the submission in the path.
func (r *request) changeSet() (*change.Set, error) {
	switch {
	case r.sub.Expired:
		return nil, errExpired
	case r.sub.Preview() == "":
		return nil, errNoChanges
	}
	return r.sub.Result.Changes, nil
}

// actions returns the one that the query asks for, or else all.
func (r *request) actions() ([]change.Action, error) {
	switch asked := change.Action(r.URL.Query().Get("action")); {
	case asked == "":
		return change.Actions, nil
	case slices.Contains(change.Actions, asked):
		return []change.Action{asked}, nil
	}
	return nil, badRequest("action")
}

// each calls visit with up to limit changes that have the actions, after the first skip.
func (c changes) each(r *request, actions []change.Action, skip, limit int64, visit func(change.Change) error) error {
	for _, action := range actions {
		for ch, err := range c.store.Changes(r.Context(), r.sub, action, skip) {
			if errors.Is(err, change.ErrGone) {
				return httpError{status: http.StatusConflict, code: "other_preview"}
			}
			if err != nil || limit == 0 {
				return err
			}
			if err := visit(ch); err != nil {
				return err
			}
			limit--
		}
		skip = max(skip-r.sub.Result.Changes.Counts[action], 0)
	}
	return nil
}

// besides says what a submission does that its changes do not show, or not for certain.
func besides(s *submission.Submission, d *dataset.Dataset, l locale.Language) (warnings []report.Warning) {
	if s.Preview() == "" {
		return nil
	}
	set := s.Result.Changes
	for _, p := range set.Parents {
		codes := strings.Join(p.Codes, ", ") + phrase.When(p.Count > int64(len(p.Codes)), "…")
		warnings = append(warnings, report.Warning{Code: "new_parents", Message: l.Say("changes.parents", p.Count, d.Label(p.Field, l), codes), Count: p.Count})
	}
	var labels []string
	for _, field := range set.Unsure {
		labels = append(labels, d.Label(field, l))
	}
	if len(labels) > 0 {
		warnings = append(warnings, report.Warning{Code: "filled_by_database", Message: l.Say("changes.unsure", strings.Join(labels, ", "))})
	}
	return warnings
}

// A changesTable is some of the changes that have one action, as a page shows them.
type changesTable struct {
	Action change.Action
	Count  int64 // of all that have it
	Labels []string
	Rows   []changeRow
}

// Whole reports whether the table has them all.
func (t changesTable) Whole() bool { return int64(len(t.Rows)) == t.Count }

type changeRow struct {
	Action change.Action
	Row    int64
	Cells  []changeCell
	Author *submission.Author // of a change that overtook a preview
}

type changeCell struct {
	Label, Value string
	Was          string
	Changed      bool // from Was
	Same         bool // it is of a changed row, and says nothing of the change or the row
}

// columns are the fields of a set of changes, in a reader's words.
type columns struct {
	fields  []change.Field
	dataset *dataset.Dataset // nil if it is no longer configured
	lang    locale.Language
}

func columnsOf(r *request) columns { return columns{r.sub.Result.Changes.Fields, r.dataset, r.lang} }

func (c columns) labels() (labels []string) {
	for _, f := range c.fields {
		labels = append(labels, c.dataset.Label(f.Name, c.lang))
	}
	return labels
}

func (c columns) format(i int, value *string) string {
	f := c.dataset.Field(c.fields[i].Name)
	switch {
	case value == nil:
		return ""
	case f == nil:
		return *value
	}
	return f.Format(*value, c.lang)
}

func (c columns) row(ch change.Change) changeRow {
	row := changeRow{Action: ch.Action, Row: ch.Row}
	for i, label := range c.labels() {
		cell := changeCell{Label: label, Value: c.format(i, ch.Latest()[i])}
		if ch.Action == change.Update && c.fields[i].Stored {
			cell.Was, cell.Changed = c.format(i, ch.Before[i]), !change.Same(ch.Before[i], ch.After[i])
			cell.Same = !cell.Changed && !c.fields[i].Key
		}
		row.Cells = append(row.Cells, cell)
	}
	return row
}

func (c changes) table(r *request, action change.Action, skip, limit int64) (changesTable, error) {
	columns := columnsOf(r)
	t := changesTable{Action: action, Count: r.sub.Result.Changes.Counts[action], Labels: columns.labels()}
	err := c.each(r, []change.Action{action}, skip, limit, func(ch change.Change) error {
		t.Rows = append(t.Rows, columns.row(submission.Shorten(ch)))
		return nil
	})
	return t, err
}

// A changesView is one page of the changes that have an action.
type changesView struct {
	submissionView
	Tabs  []changesTable // without rows
	Table changesTable
	Page  pager
}

func (c changes) page(r *request) (view changesView, err error) {
	const size = 100
	set, errSet := r.changeSet()
	actions, err := r.actions()
	if err := cmp.Or(errSet, err); err != nil {
		return view, err
	}
	view.submissionView = viewOf(r.sub, r.dataset)
	for _, action := range change.Actions {
		if set.Counts[action] > 0 {
			view.Tabs = append(view.Tabs, changesTable{Action: action, Count: set.Counts[action]})
		}
	}
	action := actions[max(slices.IndexFunc(actions, func(a change.Action) bool { return set.Counts[a] > 0 }), 0)]
	view.Page = r.pageOf(set.Counts[action], size)
	view.Table, err = c.table(r, action, (view.Page.Number-1)*size, size)
	return view, err
}

type apiChange struct {
	Action change.Action      `json:"action"`
	Row    int64              `json:"row,omitempty"`
	Before map[string]*string `json:"before,omitempty"`
	After  map[string]*string `json:"after,omitempty"`
}

func describeChange(set *change.Set, c change.Change) apiChange {
	described := apiChange{c.Action, c.Row, map[string]*string{}, map[string]*string{}}
	for i, f := range set.Fields {
		if c.Before != nil && f.Stored {
			described.Before[f.Name] = c.Before[i]
		}
		if c.After != nil {
			described.After[f.Name] = c.After[i]
		}
	}
	return described
}

// list sends a page as it reads it, since rows may be long.
func (c changes) list(w *response, r *request) error {
	const size = 1000
	set, errSet := r.changeSet()
	actions, err := r.actions()
	if err := cmp.Or(errSet, err); err != nil {
		return err
	}
	page, count := r.pageNumber(), int64(0)
	for _, action := range actions {
		count += set.Counts[action]
	}
	if page*size < count {
		w.linkNext(page)
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, `{"preview":"`+set.Digest+`","changes":[`) // fails only if the client has gone
	separator, encoder := "", json.NewEncoder(w)
	w.abortOn(c.each(r, actions, (page-1)*size, size, func(ch change.Change) error {
		_, _ = io.WriteString(w, separator)
		separator = ","
		return encoder.Encode(describeChange(set, ch))
	}))
	_, _ = io.WriteString(w, "]}\n")
	return nil
}

// abortOn breaks off a response that has begun, so that no part is taken for the whole.
func (w *response) abortOn(err error) {
	if err != nil {
		w.err = err
		panic(http.ErrAbortHandler)
	}
}
