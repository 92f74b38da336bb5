package schedule

import (
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/report"
)

// Metrics serves the counts of some jobs' runs to Prometheus. They are known by
// their names alone. The nil value serves nothing.
type Metrics struct {
	URL string

	runs, rows  *prometheus.CounterVec
	lastSuccess *prometheus.GaugeVec
	server      *http.Server
	serving     sync.WaitGroup
}

// Serve starts serving the jobs' metrics at address, or returns nil for "". The caller closes them.
func Serve(address string, jobs ...*Job) (*Metrics, error) {
	if address == "" {
		return nil, nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, report.Failuref("--metrics-listen: %v", err).Try("name a free port, as in 127.0.0.1:9187")
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	auto, mux := promauto.With(registry), http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	// Prometheus keeps the label "job" for itself.
	m := &Metrics{
		URL:  "http://" + listener.Addr().String() + "/metrics",
		runs: auto.NewCounterVec(prometheus.CounterOpts{Name: "pgpour_runs_total", Help: "Runs, by how they ended."}, []string{"name", "outcome"}),
		rows: auto.NewCounterVec(prometheus.CounterOpts{Name: "pgpour_rows_total", Help: "Rows, by what became of them."}, []string{"name", "outcome"}),
		lastSuccess: auto.NewGaugeVec(prometheus.GaugeOpts{
			Name: "pgpour_last_success_timestamp_seconds", Help: "When a run was last done, or 0 if none of this process was.",
		}, []string{"name"}),
		server: &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 5 * time.Minute},
	}
	for _, j := range jobs {
		j.metrics = m
		m.add(label(j.Name))
	}
	m.serving.Go(func() { _ = m.server.Serve(listener) }) // until Close
	return m, nil
}

func label(name string) string { return strings.ToValidUTF8(name, "?") }

// add starts a job's series at zero, or its first failure would show as no increase.
func (m *Metrics) add(name string) {
	for _, e := range []event{succeeded, rejected, failed, busy} {
		m.runs.WithLabelValues(name, string(e))
	}
	for outcome := range (report.Counts{}).ByOutcome() {
		m.rows.WithLabelValues(name, outcome)
	}
	m.lastSuccess.WithLabelValues(name)
}

func (m *Metrics) count(name string, e event, tables []engine.Result) {
	if m == nil {
		return
	}
	name = label(name)
	for _, table := range tables {
		for outcome, n := range table.ByOutcome() {
			m.rows.WithLabelValues(name, outcome).Add(float64(n))
		}
	}
	if e == succeeded || e == rejected {
		m.lastSuccess.WithLabelValues(name).SetToCurrentTime()
	}
	m.runs.WithLabelValues(name, string(e)).Inc()
}

// Close stops serving.
func (m *Metrics) Close() {
	if m != nil {
		_ = m.server.Close() // a scrape that is cut off is tried again
		m.serving.Wait()
	}
}
