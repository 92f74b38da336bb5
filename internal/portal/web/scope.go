package web

import (
	"net/http"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/portal/account"
	"github.com/pgpour/pgpour/internal/portal/config"
)

var errWrongRole = httpError{status: http.StatusForbidden, code: "wrong_role"}

// findPeriod sets the request's period, if its path or query names one.
func (s *Site) findPeriod(r *request) error {
	r.hasReports = r.user.SeesRows() && (s.Config.Reports != nil || s.Config.Periods != nil)
	r.hasPeriods = s.Config.Periods != nil && (!r.user.Delivers() || len(s.Datasets.For(r.org).ByPeriod()) > 0)
	name := r.PathValue("period")
	if name == "" {
		name = r.URL.Query().Get("period")
	}
	if name == "" {
		return nil
	}
	if !config.IsPeriodName(name) {
		return badRequest("period")
	}
	r.period, _ = s.Config.Periods.Named(name)
	return nil
}

// findDataset sets the request's dataset, and for a reviewer the organisation that she names.
func (s *Site) findDataset(route Route, r *request) error {
	r.dataset = s.Datasets.Named(r.PathValue("name"))
	if r.dataset == nil {
		return errNotFound
	}
	if !r.user.Reviewer {
		// Passing over another's name would show one's own rows as theirs.
		if named := r.URL.Query().Get("org"); !r.dataset.OpenTo(r.org) || named != "" && named != r.org && !strings.Contains(route.Pattern, "/periods/") {
			return errNotFound
		}
		return nil
	}
	reviews := strings.HasSuffix(route.Pattern, "/approve") || strings.HasSuffix(route.Pattern, "/return")
	if r.Method != http.MethodGet && r.Method != http.MethodHead && !reviews {
		return errWrongRole
	}
	switch r.org = r.URL.Query().Get("org"); {
	case r.org == "" && r.dataset.Shared:
		r.org = r.user.Org
		return nil
	case r.org == "":
		return httpError{status: http.StatusBadRequest, code: "no_org"}
	}
	return s.checkNamed(r)
}

// checkNamed fails unless the organisation that a reviewer names delivers the dataset, has done so, or has rows in it.
func (s *Site) checkNamed(r *request) error {
	if (account.Account{Name: r.org, Org: r.org}).Check() != nil {
		return errNotFound
	}
	followed, err := periods{s}.followed(r, "")
	if err != nil || slices.Contains(followed, r.org) && r.dataset.OpenTo(r.org) {
		return err
	}
	found, err := s.Rows.Of(r.dataset, r.org).Any(r.Context())
	if err == nil && !found {
		return errNotFound
	}
	return err
}
