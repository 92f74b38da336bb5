package web

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/portal/config"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/portal/period"
	"github.com/pgpour/pgpour/internal/portal/submission"
)

// periods handles where one organisation stands with a dataset and period, and the changes to that.
type periods struct{ *Site }

func (s *Site) periodRoutes() []Route {
	p, recheck := periods{s}, actions{s.Submissions}.do(always(submission.Recheck))
	routes := []Route{
		{"GET /progress", Supervisor, page("grid", p.grid)},
		{"POST /progress", Supervisor, p.recount},
		{"GET /datasets/{name}/periods/{period}", Member, page("entry", p.entry)},
		{"GET /api/v1/progress", Program, p.listProgress},
		{"GET /api/v1/datasets/{name}/periods/{period}", Program, p.getEntry},
		{"POST /uploads/{id}/recheck", Member, recheck},
		{"POST /api/v1/uploads/{id}/recheck", Program, recheck},
	}
	for _, action := range []struct {
		name string
		deed period.Deed
	}{{"submit", period.Submit}, {"withdraw", period.Withdraw}, {"approve", period.Approve}, {"return", period.Return}} {
		path := "/datasets/{name}/periods/{period}/" + action.name
		routes = append(routes, Route{"POST " + path, Member, p.do(action.deed)}, Route{"POST /api/v1" + path, Program, p.do(action.deed)})
	}
	return routes
}

// An entryView is an entry as lists and its own page show it.
type entryView struct {
	period.Entry
	reviewing bool // so that links name the organisation

	// Earlier is the period before, and EarlierRows the organisation's rows there.
	Earlier     string
	EarlierRows int64
}

// query chooses the entry's period, if need be, and organisation.
func (v entryView) query(withPeriod bool) string {
	query := url.Values{}
	if withPeriod {
		query.Set("period", v.Period.Name)
	}
	if v.reviewing {
		query.Set("org", v.Org)
	}
	return (&url.URL{RawQuery: query.Encode()}).String()
}

// URL returns the address of the entry's page, with more of a path after it.
func (v entryView) URL(more string) string {
	return entryPath(v.Dataset.Name, v.Period.Name) + more + v.query(false)
}

// DatasetURL returns the address of one of the dataset's pages, for the entry's period.
func (v entryView) DatasetURL(more string) string {
	return "/datasets/" + v.Dataset.Name + more + v.query(true)
}

// Growth says by how much the rows differ from the earlier period's, or is "" if that says nothing.
func (v entryView) Growth(l locale.Language) string {
	if v.Rows == 0 || v.EarlierRows == 0 {
		return ""
	}
	percent := (200*v.Rows/v.EarlierRows+1)/2 - 100
	if percent < 0 {
		return l.Say("entry.fewer", -percent)
	}
	return phrase.When(percent > 0, l.Say("entry.more", percent))
}

// Deadline says when the entry's period is due.
func (v entryView) Deadline(l locale.Language) string { return deadline(v.Period, v.Owed(), l) }

// deadline says when a period is due, and if anything is owed how far off that is.
func deadline(p config.Period, owed bool, l locale.Language) string {
	switch days := p.DaysLeft(time.Now()); {
	case p.Closed:
		return l.Say("due.closed")
	case p.Due.IsZero():
		return l.Say("due.never")
	case !owed:
		return l.Say("due.on", l.Date(p.Due))
	case days < 0:
		return l.Say("due.past", -days, l.Date(p.Due))
	case days == 0:
		return l.Say("due.today")
	default:
		return l.Say("due.ahead", days, l.Date(p.Due))
	}
}

// An entryPage has all that is known of an entry, and what its reader may do.
type entryPage struct {
	entryView
	Title   string
	Events  []period.Event
	Uploads []submissionView // that are unfinished
	Drafts  []draftView
	May     map[period.Deed]bool
	Writes  bool // the reader may change its rows

	// Refusal says why the reader's form was not taken, and Comment is what she wrote there.
	Refusal, Comment string
}

func (v entryPage) title() string { return v.Title + " · " + v.Period.Name }

// Reviewing reports whether the reader is a reviewer.
func (v entryPage) Reviewing() bool { return v.reviewing }

// mayDo reports whether a deed belongs to the user's role.
func (r *request) mayDo(deed period.Deed) bool {
	if deed == period.Approve || deed == period.Return {
		return r.user.Reviewer
	}
	return r.user.Delivers()
}

// checkEntry fails unless the path names an entry that the user may see.
func (r *request) checkEntry() error {
	if named := r.URL.Query().Get("org"); r.dataset.PeriodField == nil || named != "" && named != r.org {
		return errNotFound
	}
	return nil
}

func (p periods) entry(r *request) (v entryPage, err error) {
	if err := r.checkEntry(); err != nil {
		return v, err
	}
	ctx, d := r.Context(), r.dataset
	v = entryPage{Title: d.Title.In(r.lang), May: map[period.Deed]bool{}}
	if v.Entry, v.Events, err = p.Periods.Get(ctx, d, r.org, r.period); err != nil {
		return v, err
	}
	v.reviewing, v.Writes = r.user.Reviewer, !r.user.Reviewer && v.Owed()
	for _, deed := range []period.Deed{period.Submit, period.Withdraw, period.Approve, period.Return} {
		v.May[deed] = r.mayDo(deed) && v.Allows(deed)
	}
	known, err := p.Progress.Periods(ctx, r.org)
	if err != nil {
		return v, err
	}
	if v.Earlier = known.Before(r.period.Name); v.Earlier != "" {
		counts, err := p.Progress.Count(ctx, d, []string{r.org}, v.Earlier)
		if err != nil {
			return v, err
		}
		v.EarlierRows = counts.Rows[0]
	}
	if !v.Writes {
		return v, nil
	}
	if v.Drafts, err = p.forms().draftsOf(r, r.period.Name); err != nil {
		return v, err
	}
	uploads, err := p.Submissions.Unfinished(ctx, r.org, d.Name, r.period.Name)
	v.Uploads = views{datasets: p.Datasets}.all(uploads)
	return v, err
}

// Can is May for a template.
func (v entryPage) Can(deed string) bool { return v.May[period.Deed(deed)] }

// An apiEntry is an entry as programs get it. Only its own route has Version and Events.
type apiEntry struct {
	Org     string       `json:"org"`
	Dataset string       `json:"dataset"`
	Period  string       `json:"period"`
	State   period.State `json:"state"`
	Rows    int64        `json:"rows"`
	Late    bool         `json:"late"`

	Version string         `json:"version,omitempty"`
	Events  []period.Event `json:"events,omitzero"`
}

func describeEntry(e period.Entry) apiEntry {
	return apiEntry{Org: e.Org, Dataset: e.Dataset.Name, Period: e.Period.Name, State: e.State(), Rows: e.Rows, Late: e.Late()}
}

func answerEntry(w *response, e period.Entry, events []period.Event) error {
	described := describeEntry(e)
	described.Version, described.Events = e.Version(), events
	return w.json(http.StatusOK, described)
}

func (p periods) getEntry(w *response, r *request) error {
	if err := r.checkEntry(); err != nil {
		return err
	}
	e, events, err := p.Periods.Get(r.Context(), r.dataset, r.org, r.period)
	if err != nil {
		return err
	}
	return answerEntry(w, e, events)
}

// do changes the state of the entry in the path. A person who is refused sees why, and how it stands.
func (p periods) do(deed period.Deed) handler {
	return func(w *response, r *request) error {
		if !r.mayDo(deed) {
			return errWrongRole
		}
		asked, err := readPeriodRequest(r)
		if err := cmp.Or(r.checkEntry(), err); err != nil {
			return err
		}
		asked.Deed, asked.By = deed, r.user.Name
		e, err := p.Periods.Do(r.Context(), r.dataset, r.org, r.period, asked)
		refusal, refused := errors.AsType[period.Refusal](err)
		twice := refusal == period.ErrWrongState && e.Last.Deed == deed && e.Last.By == asked.By
		switch {
		case err == nil && r.api:
			return answerEntry(w, e, nil)
		case err == nil, twice && !r.api:
			return w.redirect(entryView{Entry: e, reviewing: r.user.Reviewer}.URL(""))
		case !refused:
			return err
		}
		failure := httpError{status: http.StatusConflict, code: string(refusal)}
		if refusal == period.ErrNoComment || refusal == period.ErrLongComment {
			failure.status = http.StatusUnprocessableEntity
		}
		if r.api {
			return failure
		}
		v, err := p.entry(r)
		if err != nil {
			return err
		}
		v.Refusal, v.Comment = r.lang.Say("error."+failure.code), asked.Comment
		return w.render(failure.status, "entry", v)
	}
}

// readPeriodRequest reads a form, or a program's JSON whatever type it gives that.
func readPeriodRequest(r *request) (asked period.Request, err error) {
	body, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, 1<<20))
	if err != nil {
		return asked, badRequest("body")
	}
	if r.api && bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) {
		decoder := json.NewDecoder(bytes.NewReader(body))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&asked); err != nil {
			return asked, badRequest(strings.TrimPrefix(err.Error(), "json: "))
		}
	} else {
		form, err := url.ParseQuery(string(body) + "&" + r.URL.RawQuery)
		if err != nil || !utf8.ValidString(form.Get("comment")) {
			return asked, badRequest("form")
		}
		asked.Comment, asked.Version = form.Get("comment"), form.Get("version")
		if asked.NothingToReport, err = takeBool(form, "nothing_to_report"); err != nil {
			return asked, err
		}
	}
	asked.Comment = strings.TrimSpace(strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && unicode.IsControl(r) {
			return -1
		}
		return r
	}, asked.Comment))
	return asked, nil
}
