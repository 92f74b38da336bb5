package portal

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"net/netip"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/pgpour/pgpour/internal/portal/submission"
)

const probeTimeout = 3 * time.Second

// metrics name no organisation and no user.
type metrics struct {
	handler        http.Handler
	requests, jobs *prometheus.HistogramVec
	rows           *prometheus.CounterVec
	bytes          prometheus.Counter
}

func newMetrics(uploads *submission.Store) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	auto := promauto.With(registry)
	if uploads != nil {
		waiting := func(name, help string, pick func(count int64, seconds float64) float64) {
			auto.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 {
				ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
				defer cancel()
				if count, seconds, err := uploads.Waiting(ctx); err == nil {
					return pick(count, seconds)
				}
				return math.NaN()
			})
		}
		waiting("pgpour_uploads_waiting", "Uploads that are queued or being worked on.", func(n int64, _ float64) float64 { return float64(n) })
		waiting("pgpour_upload_wait_seconds", "For how long the first of them has waited.", func(_ int64, s float64) float64 { return s })
	}
	return &metrics{
		handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		requests: auto.NewHistogramVec(prometheus.HistogramOpts{Name: "pgpour_http_request_seconds", Help: "Time to answer a request."},
			[]string{"route", "status"}),
		jobs: auto.NewHistogramVec(prometheus.HistogramOpts{
			Name: "pgpour_upload_seconds", Help: "Time to check or load an upload, by the state that it ended in.", Buckets: prometheus.ExponentialBuckets(0.1, 3, 9),
		}, []string{"dataset", "state"}),
		rows:  auto.NewCounterVec(prometheus.CounterOpts{Name: "pgpour_upload_rows_total", Help: "Rows of applied uploads."}, []string{"dataset", "outcome"}),
		bytes: auto.NewCounter(prometheus.CounterOpts{Name: "pgpour_upload_bytes_total", Help: "Size of the files received."}),
	}
}

func (m *metrics) ended(u *submission.Submission) {
	m.jobs.WithLabelValues(u.Dataset, string(u.State)).Observe(u.Result.Seconds)
	if c := u.Result.Counts; u.State == submission.Done {
		for outcome, n := range map[string]int64{
			"inserted": c.Inserted, "updated": c.Updated, "unchanged": c.Unchanged, "stale": c.Stale, "skipped": c.Skipped, "rejected": c.Rejected, "deleted": c.Deleted,
		} {
			m.rows.WithLabelValues(u.Dataset, outcome).Add(float64(n))
		}
	}
}

// localMetrics answers only on the machine itself: even totals would tell one
// organisation of the others' uploads.
func (s *Service) localMetrics(w http.ResponseWriter, r *http.Request) {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	if !peer.Addr().IsLoopback() || s.BehindProxy || r.Header.Get("X-Forwarded-For")+r.Header.Get("Forwarded") != "" {
		http.NotFound(w, r)
		return
	}
	s.metrics.handler.ServeHTTP(w, r)
}

func (s *Service) health(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), probeTimeout)
	defer cancel()
	if s.pool.Ping(ctx) != nil {
		http.Error(w, "the database does not answer", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}
