// Package web is the portal's HTTP side: pages for people and an API for programs.
package web

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/pgpour/pgpour/internal/portal/account"
	"github.com/pgpour/pgpour/internal/portal/completeness"
	"github.com/pgpour/pgpour/internal/portal/config"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/form"
	"github.com/pgpour/pgpour/internal/portal/monitor"
	"github.com/pgpour/pgpour/internal/portal/period"
	"github.com/pgpour/pgpour/internal/portal/reporting"
	"github.com/pgpour/pgpour/internal/portal/rowstore"
	"github.com/pgpour/pgpour/internal/portal/submission"
)

// A Site is what the routes stand on.
type Site struct {
	Config      *config.Config
	Datasets    dataset.Set
	Accounts    *account.Store
	Submissions *submission.Store
	Rows        *rowstore.Store
	Saver       *submission.Saver
	Drafts      *form.Store
	Periods     *period.Store
	Progress    *completeness.Board
	Reports     *reporting.Set
	Monitor     *monitor.Monitor
	Log         *slog.Logger
	// BehindProxy says that a proxy ends HTTPS and appends to X-Forwarded-For.
	BehindProxy bool
}

// Handler serves the routes, the static files, /healthz and /metrics.
func (s *Site) Handler() http.Handler {
	mux := http.NewServeMux()
	for _, route := range s.Routes() {
		mux.HandleFunc(route.Pattern, func(plain http.ResponseWriter, _ *http.Request) {
			w := plain.(*response)
			if err := s.serve(route, w, w.to); err != nil {
				w.fail(err)
			}
		})
	}
	mux.HandleFunc("GET /static/{name}", serveStatic)
	mux.HandleFunc("GET /healthz", s.Monitor.Health)
	mux.HandleFunc("GET /metrics", s.localMetrics)
	return http.HandlerFunc(func(plain http.ResponseWriter, r *http.Request) {
		w := &response{ResponseWriter: plain, to: &request{Request: r, proxied: s.BehindProxy}, portal: s.Config.Title}
		defer s.observe(w, time.Now())
		w.harden()
		mux.ServeHTTP(w, r)
	})
}

var origins = http.NewCrossOriginProtection()

// serve calls a route's handler, if the user may use it and may see what its path names.
func (s *Site) serve(route Route, w *response, r *request) (err error) {
	r.api = route.Access == Program
	r.lang = r.language(w, s.Config.Language)
	if origins.Check(r.Request) != nil {
		return httpError{status: http.StatusForbidden, code: "cross_origin"}
	}
	if err := r.authenticate(s.Accounts); err != nil {
		return err
	}
	if route.Access != Anyone && r.user.Name == "" {
		return errUnauthorized
	}
	r.org = r.user.Org
	if err := s.findPeriod(r); err != nil {
		return err
	}
	switch {
	case route.Access == Supervisor && r.user.Delivers():
		return errNotFound
	case strings.Contains(route.Pattern, "/datasets/{name}"):
		if err := s.findDataset(route, r); err != nil {
			return err
		}
	case strings.Contains(route.Pattern, "/uploads/{id}") && r.user.Reviewer && r.Method == http.MethodPost:
		return errWrongRole
	case strings.Contains(route.Pattern, "/uploads/{id}"):
		if r.sub, err = s.Submissions.Get(r.Context(), r.user.Org, r.PathValue("id")); err != nil {
			return err
		}
		r.dataset = s.Datasets.Named(r.sub.Dataset)
	}
	return route.handle(w, r)
}

// observe logs and counts a request by its route, since a path may hold a secret.
func (s *Site) observe(w *response, started time.Time) {
	r, status, seconds := w.to, cmp.Or(w.status, http.StatusOK), time.Since(started).Seconds()
	s.Monitor.Requests.WithLabelValues(r.Pattern, strconv.Itoa(status)).Observe(seconds)

	level, attrs := slog.LevelInfo, []any{"route", r.Pattern, "status", status, "user", r.user.Name, "address", r.address(), "seconds", seconds}
	if w.err != nil && !errors.Is(w.err, context.Canceled) {
		level, attrs = slog.LevelError, append(attrs, "error", w.err)
	} else if r.Method == http.MethodGet && status < http.StatusBadRequest {
		level = slog.LevelDebug // most of these only ask for progress
	}
	s.Log.Log(r.Context(), level, "request", attrs...)
}

// localMetrics answers only on the machine itself: even totals would tell one
// organisation of the others' uploads.
func (s *Site) localMetrics(w http.ResponseWriter, r *http.Request) {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	if !peer.Addr().IsLoopback() || s.BehindProxy || r.Header.Get("X-Forwarded-For")+r.Header.Get("Forwarded") != "" {
		http.NotFound(w, r)
		return
	}
	s.Monitor.Metrics.ServeHTTP(w, r)
}
