package web

import (
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/pgpour/pgpour/internal/portal/reporting"
	"github.com/pgpour/pgpour/internal/portal/summary"
)

// reports serves reports and Explore. Package reporting keeps each to what its reader may see.
type reports struct{ *reporting.Set }

func (s *Site) reportRoutes() []Route {
	h := reports{s.Reports}
	routes := []Route{
		{"GET /reports", Member, page("reports", h.index)},
		{"GET /reports/{report}", Member, h.show(h.named)},
		{"POST /reports/{report}/refresh", Member, h.refresh(h.named)},
		{"POST /reports/{report}/delete", Member, h.delete},
		{"GET /explore", Member, h.show(h.explored)},
		{"GET /explore.csv", Member, h.show(h.explored)},
		{"GET /explore.xlsx", Member, h.show(h.explored)},
		{"POST /explore", Member, h.save},
		{"POST /explore/refresh", Member, h.refresh(h.explored)},
		{"GET /api/v1/reports", Program, h.list},
		{"GET /api/v1/reports/{report}", Program, h.show(h.named)},
		{"POST /api/v1/reports/{report}/refresh", Program, h.refresh(h.named)},
	}
	for i, route := range routes {
		routes[i].handle = func(w *response, r *request) error { return explainReport(w, r, route.handle(w, r)) }
	}
	return routes
}

// A reportFinder returns the report that a request is about, and the filters in its address.
type reportFinder func(*request) (*reporting.Report, reporting.Selection, error)

// allRowsKey asks a page for its whole table.
const allRowsKey = "all_rows"

// tracking matches what mail and chat programs add to an address that is shared.
var tracking = regexp.MustCompile(`^(utm_(source|medium|campaign|term|content|id)|fbclid|gclid|msclkid|mc_[ce]id)$`)

// reportQuery returns the parameters that choose figures. Any that is left must mean something,
// or a mistyped filter would give the figures of all rows.
func reportQuery(r *request) url.Values {
	query := r.URL.Query()
	maps.DeleteFunc(query, func(key string, _ []string) bool {
		return key == "lang" || key == allRowsKey || !r.api && tracking.MatchString(key)
	})
	return query
}

func (h reports) named(r *request) (*reporting.Report, reporting.Selection, error) {
	name := strings.TrimSuffix(strings.TrimSuffix(r.PathValue("report"), ".csv"), ".xlsx")
	report, err := h.Named(r.Context(), r.user, name)
	if err != nil {
		return nil, reporting.Selection{}, err
	}
	sel, err := reporting.ParseSelection(report.Source, reportQuery(r), "")
	return report, sel, err
}

func (h reports) explored(r *request) (*reporting.Report, reporting.Selection, error) {
	return h.Explore(r.user, reportQuery(r))
}

// How long a request waits for a summary that is being made. A page then asks again by itself.
// A download or a program waits for less than the minute after which many proxies give up.
const pagePatience, programPatience = 3 * time.Second, 45 * time.Second

// show answers with a page, JSON or a download.
func (h reports) show(find reportFinder) handler {
	return func(w *response, r *request) error {
		report, sel, err := find(r)
		if err != nil {
			return err
		}
		extension := path.Ext(r.URL.Path)
		if !r.api && extension == "" {
			return h.page(w, r, report, sel, nil)
		}
		f, err := h.Figures(r.Context(), r.user, report, sel, programPatience)
		switch {
		case err != nil:
			return err
		case extension != "":
			return downloadFigures(w, r, f, extension)
		}
		return w.json(http.StatusOK, describeFigures(f, r))
	}
}

// explainReport puts what kept a report from its reader into her words.
func explainReport(w *response, r *request, err error) error {
	parameter, isParameter := errors.AsType[reporting.ParameterError](err)
	switch {
	case isParameter:
		return badRequest(parameter.Name)
	case errors.Is(err, reporting.ErrNotFound):
		return errNotFound
	case errors.Is(err, summary.ErrComputing):
		w.Header().Set("Retry-After", "2")
		return httpError{status: http.StatusServiceUnavailable, code: "computing"}
	case errors.Is(err, summary.ErrBusy):
		return httpError{status: http.StatusServiceUnavailable, code: "exploring"}
	case errors.Is(err, summary.ErrTooMany):
		return httpError{http.StatusUnprocessableEntity, "too_many_groups", r.lang.Number(reporting.MaxRows)}
	case errors.Is(err, summary.ErrTooSlow):
		return httpError{status: http.StatusUnprocessableEntity, code: "too_slow"}
	case errors.Is(err, summary.ErrBadFilter):
		return httpError{status: http.StatusBadRequest, code: "bad_filter"}
	case errors.Is(err, reporting.ErrTitle):
		return httpError{http.StatusUnprocessableEntity, "report_title", strconv.Itoa(reporting.MaxTitle)}
	case errors.Is(err, reporting.ErrTitleTaken):
		return httpError{status: http.StatusConflict, code: "report_title_taken"}
	case errors.Is(err, reporting.ErrFull):
		return httpError{http.StatusConflict, "reports_full", strconv.Itoa(reporting.MaxSaved)}
	}
	return err
}

var (
	reportRefreshed  = notice{"report.refreshed", "good"}
	reportRefreshing = notice{"report.refreshing", "warn"}
	reportSaved      = notice{"report.saved", "good"}
	reportDeleted    = notice{"report.deleted", "good"}
)

func (h reports) refresh(find reportFinder) handler {
	return func(w *response, r *request) error {
		report, sel, err := find(r)
		if err != nil {
			return err
		}
		outcome, status := reportRefreshed, http.StatusOK
		switch err := h.Refresh(r.Context(), r.user, report.Source, programPatience); {
		case errors.Is(err, summary.ErrComputing):
			outcome, status = reportRefreshing, http.StatusAccepted
		case err != nil:
			return err
		}
		if r.api {
			return w.json(status, map[string]bool{"done": status == http.StatusOK})
		}
		w.leave(outcome)
		return w.redirect(reportAddress(report, sel, ""))
	}
}

func (h reports) save(w *response, r *request) error {
	report, sel, err := h.explored(r)
	if err != nil {
		return err
	}
	if err := r.readForm(); err != nil {
		return err
	}
	name, err := h.Save(r.Context(), r.user, r.PostForm.Get("title"), report, sel)
	if err != nil {
		return h.page(w, r, report, sel, err)
	}
	w.leave(reportSaved)
	return w.redirect("/reports/" + name)
}

func (h reports) delete(w *response, r *request) error {
	if err := h.Delete(r.Context(), r.user, r.PathValue("report")); err != nil {
		return err
	}
	w.leave(reportDeleted)
	return w.redirect("/reports")
}

// reportAddress returns that of a report's page, or of what follows its path.
func reportAddress(report *reporting.Report, sel reporting.Selection, suffix string) string {
	address := url.URL{Path: "/reports/" + report.Name + suffix, RawQuery: sel.Query("").Encode()}
	if report.Name == "" {
		address = url.URL{Path: "/explore" + suffix, RawQuery: report.Address(sel).Encode()}
	}
	return address.String()
}

type apiReport struct {
	Name    string   `json:"name"`
	Title   string   `json:"title"`
	Dataset string   `json:"dataset"`
	Columns []string `json:"columns"`
}

func describeReport(report *reporting.Report, r *request) apiReport {
	return apiReport{report.Name, report.Title.In(r.lang), report.Source.Name, report.Columns()}
}

func (h reports) list(w *response, r *request) error {
	all, err := h.For(r.Context(), r.user)
	if err != nil {
		return err
	}
	described := []apiReport{}
	for _, report := range all {
		if report.Source != nil {
			described = append(described, describeReport(report, r))
		}
	}
	return w.json(http.StatusOK, described)
}

type apiFigures struct {
	apiReport
	Rows      [][]any            `json:"rows"` // texts, and then numbers; either may be null
	Totals    []any              `json:"totals"`
	Coverage  reporting.Coverage `json:"coverage"`
	AsOf      time.Time          `json:"as_of"`
	ScannedAt time.Time          `json:"scanned_at"`
	Outdated  bool               `json:"outdated"`
}

func describeFigures(f reporting.Figures, r *request) apiFigures {
	values := func(row summary.Row) (all []any) {
		for _, value := range row.By {
			all = append(all, value)
		}
		for _, figure := range row.Figures {
			if all = append(all, nil); figure != "" {
				all[len(all)-1] = json.Number(figure)
			}
		}
		return all
	}
	a := apiFigures{describeReport(f.Report, r), [][]any{}, values(f.Total), f.Coverage, f.AsOf.UTC(), f.ScannedAt.UTC(), f.Outdated}
	for _, row := range f.Rows {
		a.Rows = append(a.Rows, values(row))
	}
	if len(f.By) == 0 && f.Total.Figures != nil {
		a.Rows = append(a.Rows, a.Totals)
	}
	return a
}
