// Package monitor tells an operator of a process's health and metrics.
package monitor

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/pgpour/pgpour/internal/portal/submission"
)

const probeTimeout = 3 * time.Second

// A Monitor holds the metrics, which name no organisation and no user.
type Monitor struct {
	Metrics  http.Handler
	Requests *prometheus.HistogramVec // by route and status
	Received prometheus.Counter       // bytes

	pool *pgxpool.Pool
	jobs *prometheus.HistogramVec
	rows *prometheus.CounterVec
}

// New returns the monitor of a process. The store is nil if it has no portal.
func New(pool *pgxpool.Pool, store *submission.Store) *Monitor {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	auto := promauto.With(registry)
	if store != nil {
		waiting := func(name, help string, pick func(count int64, seconds float64) float64) {
			auto.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 {
				ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
				defer cancel()
				if count, seconds, err := store.Waiting(ctx); err == nil {
					return pick(count, seconds)
				}
				return math.NaN()
			})
		}
		waiting("pgpour_uploads_waiting", "Uploads that are queued or being worked on.", func(n int64, _ float64) float64 { return float64(n) })
		waiting("pgpour_upload_wait_seconds", "For how long the first of them has waited.", func(_ int64, s float64) float64 { return s })
	}
	return &Monitor{
		pool:    pool,
		Metrics: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		Requests: auto.NewHistogramVec(prometheus.HistogramOpts{Name: "pgpour_http_request_seconds", Help: "Time to answer a request."},
			[]string{"route", "status"}),
		jobs: auto.NewHistogramVec(prometheus.HistogramOpts{
			Name: "pgpour_upload_seconds", Help: "Time to check or load an upload, by the state that it ended in.", Buckets: prometheus.ExponentialBuckets(0.1, 3, 9),
		}, []string{"dataset", "state"}),
		rows:     auto.NewCounterVec(prometheus.CounterOpts{Name: "pgpour_upload_rows_total", Help: "Rows of applied uploads."}, []string{"dataset", "outcome"}),
		Received: auto.NewCounter(prometheus.CounterOpts{Name: "pgpour_upload_bytes_total", Help: "Size of the files received."}),
	}
}

// Ended counts a check or load that came to an end.
func (m *Monitor) Ended(s *submission.Submission) {
	m.jobs.WithLabelValues(s.Dataset, string(s.State)).Observe(s.Result.Seconds)
	c := s.Result.Counts
	if s.State == submission.Done {
		for outcome, n := range map[string]int64{
			"inserted": c.Inserted, "updated": c.Updated, "unchanged": c.Unchanged, "stale": c.Stale, "skipped": c.Skipped, "rejected": c.Rejected, "deleted": c.Deleted,
		} {
			m.rows.WithLabelValues(s.Dataset, outcome).Add(float64(n))
		}
	}
}

// Health answers 200 while the database does.
func (m *Monitor) Health(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), probeTimeout)
	defer cancel()
	if m.pool.Ping(ctx) != nil {
		http.Error(w, "the database does not answer", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}
