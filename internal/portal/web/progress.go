package web

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/pgpour/pgpour/internal/portal/config"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/portal/period"
	"github.com/pgpour/pgpour/internal/portal/summary"
)

// A progressView is some organisations' entries in one period.
type progressView struct {
	Period  config.Period
	Earlier string // the period before, or ""
	Entries []entryView
	// CountedAt is up to when the counts include other programs' writes. It is zero if they have all.
	CountedAt time.Time
}

// Count counts the entries that are in any of the states.
func (v progressView) Count(states ...period.State) int64 {
	return v.countWhere(func(e entryView) bool { return slices.Contains(states, e.State()) })
}

// Late counts the entries that are.
func (v progressView) Late() int64 { return v.countWhere(entryView.Late) }

func (v progressView) countWhere(is func(entryView) bool) (n int64) {
	for _, e := range v.Entries {
		if is(e) {
			n++
		}
	}
	return n
}

// Deadline says when the period is due.
func (v progressView) Deadline(l locale.Language) string {
	return deadline(v.Period, v.countWhere(entryView.Owed) > 0, l)
}

func (p periods) progress(r *request, orgs []string, chosen config.Period, known config.Periods) (v progressView, err error) {
	v = progressView{Period: chosen, Earlier: known.Before(chosen.Name)}
	standing, err := p.Progress.Of(r.Context(), orgs, chosen, v.Earlier)
	for _, e := range standing.Entries {
		v.Entries = append(v.Entries, entryView{e.Entry, r.user.Reviewer, v.Earlier, e.EarlierRows})
	}
	v.CountedAt = standing.CountedAt
	return v, err
}

// A todoView is a member's first page.
type todoView struct {
	Org     string
	Periods []progressView // the open ones from the first that is due, or else the chosen one
	Picker  periodPicker
	Others  dataset.Set // that have no periods
}

// Left counts what is still owed.
func (v todoView) Left() (n int64) {
	for _, p := range v.Periods {
		n += p.countWhere(entryView.Owed)
	}
	return n
}

// A periodPicker leads to the same page for another period.
type periodPicker struct {
	Chosen string // "" for the open ones
	Names  []string
}

func (p periods) todo(r *request) (v todoView, err error) {
	known, err := p.Progress.Periods(r.Context(), r.org)
	if err != nil {
		return v, err
	}
	v = todoView{Org: r.org, Picker: periodPicker{r.period.Name, known.Names()}, Others: p.Datasets.For(r.org).WithoutPeriod()}
	shown := p.Config.Periods.Open()
	slices.Reverse(shown)
	slices.SortStableFunc(shown, func(a, b config.Period) int { return cmp.Compare(a.DaysLeft(time.Now()), b.DaysLeft(time.Now())) })
	if r.period.Name != "" {
		shown = config.Periods{r.period}
	}
	for _, chosen := range shown {
		progress, err := p.progress(r, []string{r.org}, chosen, known)
		if err != nil {
			return v, err
		}
		v.Periods = append(v.Periods, progress)
	}
	return v, nil
}

// home shows a member's first page, and sends a supervisor or a reviewer to hers.
func (p periods) home(datasets handler) handler {
	return func(w *response, r *request) error {
		switch {
		case r.user.Reviewer, r.user.Supervisor && r.hasPeriods:
			return w.redirect("/progress")
		case r.user.Supervisor:
			return w.redirect("/deliveries")
		case !r.hasPeriods:
			return datasets(w, r)
		}
		return page("todo", p.todo)(w, r)
	}
}

// A gridView is every organisation's entries in one period.
type gridView struct {
	progressView
	Picker     periodPicker
	Datasets   dataset.Set // that have periods
	Others     dataset.Set // that have none, for a reviewer
	Orgs       []string
	Reviewing  bool
	Backlogs   []period.Backlog // of other periods, for a reviewer
	Recounting bool             // the reader has asked for that, and the counts are still older
}

// Row returns an organisation's entry for each dataset, with nil where that is not open to it.
func (v gridView) Row(org string) []*entryView {
	row := make([]*entryView, len(v.Datasets))
	for i, e := range v.Entries {
		if e.Org == org {
			row[slices.Index(v.Datasets, e.Dataset)] = &v.Entries[i]
		}
	}
	return row
}

// Expected returns the organisations that have any entry.
func (v gridView) Expected() (orgs []string) {
	for _, e := range v.Entries {
		orgs = append(orgs, e.Org)
	}
	return slices.Compact(orgs)
}

// Total adds up the entries of a dataset.
func (v gridView) Total(d *dataset.Dataset) entryView {
	total := entryView{Earlier: v.Earlier}
	for _, e := range v.Entries {
		if e.Dataset == d && d.Shared {
			return e
		} else if e.Dataset == d {
			total.Rows, total.EarlierRows = total.Rows+e.Rows, total.EarlierRows+e.EarlierRows
		}
	}
	return total
}

// chosen returns the request's period, or else the current one.
func (p periods) chosen(r *request) config.Period { return r.periodOr(p.Config.Periods.Current()) }

// followed returns the organisations whose progress the user sees: her own, or for a supervisor
// or reviewer all that have members, or had one who submitted for the period, or for any ("").
func (p periods) followed(r *request, period string) ([]string, error) {
	if r.user.Delivers() {
		return []string{r.org}, nil
	}
	senders, _, err := p.Accounts.Organisations(r.Context())
	if err != nil {
		return nil, err
	}
	former, err := p.Periods.Organisations(r.Context(), period)
	return append(senders, slices.DeleteFunc(former, func(org string) bool { return slices.Contains(senders, org) })...), err
}

func (p periods) grid(r *request) (v gridView, err error) {
	v = gridView{Datasets: p.Datasets.ByPeriod(), Reviewing: r.user.Reviewer}
	if r.user.Reviewer {
		v.Others = p.Datasets.WithoutPeriod()
	} else if len(v.Datasets) == 0 {
		return v, errNotFound
	}
	if v.Orgs, err = p.followed(r, p.chosen(r).Name); err != nil || len(v.Datasets) == 0 {
		return v, err
	}
	known, err := p.Progress.Periods(r.Context(), "")
	if err != nil {
		return v, err
	}
	if v.Reviewing {
		if v.Backlogs, err = p.Periods.Backlogs(r.Context(), v.Datasets, p.chosen(r).Name); err != nil {
			return v, err
		}
	}
	v.Picker = periodPicker{p.chosen(r).Name, known.Names()}
	v.progressView, err = p.progress(r, v.Orgs, p.chosen(r), known)
	asked, _ := time.Parse(time.RFC3339, r.URL.Query().Get("recount")) // else it is zero
	v.Recounting = !v.CountedAt.IsZero() && v.CountedAt.Before(asked)
	return v, err
}

// recount reads large tables again, for the sake of other programs' writes.
func (p periods) recount(w *response, r *request) error {
	query, asked := url.Values{"period": {p.chosen(r).Name}}, time.Now()
	switch err := p.Progress.Recount(r.Context()); {
	case errors.Is(err, summary.ErrComputing):
		query.Set("recount", asked.UTC().Format(time.RFC3339))
	case err != nil:
		return err
	}
	return w.redirect("/progress?" + query.Encode())
}

func (p periods) listProgress(w *response, r *request) error {
	orgs, err := p.followed(r, p.chosen(r).Name)
	if err != nil {
		return err
	}
	if named := r.URL.Query().Get("org"); named != "" && !slices.Contains(orgs, named) {
		return errNotFound
	} else if named != "" {
		orgs = []string{named}
	}
	chosen := p.chosen(r)
	standing, err := p.Progress.Of(r.Context(), orgs, chosen, "")
	if err != nil {
		return err
	}
	answer := struct {
		Period    string     `json:"period"`
		Due       string     `json:"due,omitempty"`
		Closed    bool       `json:"closed"`
		CountedAt time.Time  `json:"counted_at,omitzero"`
		Entries   []apiEntry `json:"entries"`
	}{CountedAt: standing.CountedAt.UTC(), Period: chosen.Name, Closed: chosen.Closed, Entries: []apiEntry{}}
	if !chosen.Due.IsZero() {
		answer.Due = chosen.Due.Format(time.DateOnly)
	}
	for _, e := range standing.Entries {
		answer.Entries = append(answer.Entries, describeEntry(e.Entry))
	}
	return w.json(http.StatusOK, answer)
}

// unlessReviewing sends a reviewer from a page for delivering to what she can read there.
func unlessReviewing(members handler) handler {
	return func(w *response, r *request) error {
		switch {
		case !r.user.Reviewer:
			return members(w, r)
		case r.dataset == nil:
			return w.redirect("/progress")
		}
		return w.redirect("/datasets/" + r.dataset.Name + "/rows?" + r.URL.Query().Encode())
	}
}
