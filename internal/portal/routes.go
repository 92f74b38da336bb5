package portal

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"time"
)

// An access says who may use a route.
type access int

const (
	anyone     access = iota
	member            // has a session
	supervisor        // has a supervisor's session
	program           // has a token
)

type route struct {
	pattern string
	access  access
	handle  func(*visit) error
}

// routes lists all that depends on who asks.
func routes() []route {
	return []route{
		{"GET /signin", anyone, (*visit).signInPage},
		{"POST /signin", anyone, (*visit).signIn},
		{"GET /reset/{secret}", anyone, (*visit).resetPage},
		{"POST /reset/{secret}", anyone, (*visit).reset},
		{"POST /signout", member, (*visit).signOut},
		{"GET /password", member, (*visit).passwordPage},
		{"POST /password", member, (*visit).changePassword},

		{"GET /{$}", member, (*visit).datasetsPage},
		{"GET /datasets/{name}", member, (*visit).datasetPage},
		{"GET /datasets/{name}/template.csv", member, (*visit).csvTemplate},
		{"GET /datasets/{name}/template.xlsx", member, (*visit).excelTemplate},
		{"POST /datasets/{name}/uploads", member, (*visit).receive},
		{"GET /uploads", member, (*visit).historyPage},
		{"GET /uploads/{id}", member, (*visit).uploadPage},
		{"GET /uploads/{id}/progress", member, (*visit).progressPart},
		{"GET /uploads/{id}/rejects", member, (*visit).rejects},
		{"GET /uploads/{id}/rejects.xlsx", member, (*visit).rejects},
		{"POST /uploads/{id}/answers", member, (*visit).answer},
		{"POST /uploads/{id}/restart", member, (*visit).restart},
		{"POST /uploads/{id}/confirm", member, (*visit).confirm},
		{"POST /uploads/{id}/cancel", member, (*visit).cancel},
		{"GET /deliveries", supervisor, (*visit).deliveriesPage},

		{"GET /api/v1/datasets", program, (*visit).listDatasets},
		{"POST /api/v1/datasets/{name}/uploads", program, (*visit).receive},
		{"GET /api/v1/uploads", program, (*visit).listUploads},
		{"GET /api/v1/uploads/{id}", program, (*visit).getUpload},
		{"GET /api/v1/uploads/{id}/rejects", program, (*visit).rejects},
		{"GET /api/v1/uploads/{id}/rejects.xlsx", program, (*visit).rejects},
		{"POST /api/v1/uploads/{id}/answers", program, (*visit).answer},
		{"POST /api/v1/uploads/{id}/confirm", program, (*visit).confirm},
		{"POST /api/v1/uploads/{id}/cancel", program, (*visit).cancel},

		{"/api/", program, func(*visit) error { return errNotFound }},
		{"/", anyone, func(*visit) error { return errNotFound }},
	}
}

func (s *Service) handler() http.Handler {
	mux := http.NewServeMux()
	origins := http.NewCrossOriginProtection()
	for _, route := range routes() {
		mux.HandleFunc(route.pattern, func(w http.ResponseWriter, r *http.Request) {
			v := s.newVisit(w, r, route.access == program)
			var err error = errCrossOrigin
			if origins.Check(r) == nil {
				err = v.admit(route.access)
			}
			if err == nil {
				err = route.handle(v)
			}
			if err != nil {
				v.fail(err)
			}
		})
	}
	mux.HandleFunc("GET /static/{name}", serveStatic)
	mux.HandleFunc("GET /healthz", s.health)
	mux.HandleFunc("GET /metrics", s.localMetrics)
	return s.observe(s.harden(mux))
}

func (s *Service) harden(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "+
			"form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		if s.tls != nil || s.BehindProxy {
			h.Set("Strict-Transport-Security", "max-age=31536000")
		}
		next.ServeHTTP(w, r)
	})
}

// A recorder notes what the log says of a request.
type recorder struct {
	http.ResponseWriter
	status int
	user   string
	err    error
}

func (r *recorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

// observe logs and counts requests by their route, since a path may hold a secret.
func (s *Service) observe(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		started, seen := time.Now(), &recorder{ResponseWriter: w}
		next.ServeHTTP(seen, r)
		status, seconds := cmp.Or(seen.status, http.StatusOK), time.Since(started).Seconds()
		s.metrics.requests.WithLabelValues(r.Pattern, strconv.Itoa(status)).Observe(seconds)

		level, facts := slog.LevelInfo, []any{"route", r.Pattern, "status", status, "user", seen.user, "address", s.address(r), "seconds", seconds}
		if seen.err != nil && !errors.Is(seen.err, context.Canceled) {
			level, facts = slog.LevelError, append(facts, "error", seen.err)
		} else if r.Method == http.MethodGet && status < http.StatusBadRequest {
			level = slog.LevelDebug // most of these only ask for progress
		}
		s.Log.Log(r.Context(), level, "request", facts...)
	})
}
