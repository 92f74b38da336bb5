package bench

import (
	"cmp"
	"slices"

	"github.com/pgpour/pgpour/internal/report"
)

// A Report is the outcome of a comparison.
type Report struct {
	Table      string        `json:"table"`
	Inputs     []string      `json:"inputs"`
	Server     string        `json:"server"`
	Rows       int64         `json:"rows"`        // the input's good rows
	StoredRows int64         `json:"stored_rows"` // that each run starts from
	Counts     report.Counts `json:"counts"`      // what the load does
	Runs       int           `json:"runs"`

	Methods     []*Result `json:"methods"`      // the fastest first
	SameTable   bool      `json:"same_table"`   // is true of every method
	NotCompared []string  `json:"not_compared"` // columns that are filled with drawn ids or the time
	Notes       []string  `json:"notes"`
}

// A Result is how one method did at one batch size.
type Result struct {
	Method    string   `json:"method"`
	Title     string   `json:"title"`
	BatchRows int      `json:"batch_rows,omitempty"`
	Rate      Spread   `json:"rows_per_second"`
	WALBytes  int64    `json:"wal_bytes"` // the median, for the whole input
	Samples   []Sample `json:"samples"`

	Capped    bool   `json:"capped"`     // a run stopped short, so the figures are from a part of the input
	SameTable bool   `json:"same_table"` // it left the table that pgpour's untimed load did
	Error     string `json:"error,omitempty"`

	// OfPgpour is its median rate over pgpour's. LikePgpour and LikeFaster say that
	// it differs from pgpour, and from the next faster result, by no more than noise.
	OfPgpour   float64 `json:"of_pgpour"`
	LikePgpour bool    `json:"within_noise_of_pgpour"`
	LikeFaster bool    `json:"within_noise_of_next_faster"`

	method method
}

// A Sample is one run.
type Sample struct {
	Rows     int64   `json:"rows"`
	Seconds  float64 `json:"seconds"`
	WALBytes int64   `json:"wal_bytes"`
}

// Rate returns the run's rows a second.
func (s Sample) Rate() float64 { return float64(s.Rows) / s.Seconds }

// rank works out the figures from the samples, and puts the fastest first.
func (r *Report) rank() {
	pgpour := new(Result)
	r.SameTable = true
	for _, m := range r.Methods {
		wal := m.spread(func(s Sample) float64 { return float64(s.WALBytes) / float64(max(s.Rows, 1)) * float64(r.Rows) })
		m.Rate, m.WALBytes = m.spread(Sample.Rate), int64(wal.Median)
		r.SameTable = r.SameTable && m.SameTable
		if m.IsPgpour() {
			pgpour = m
		}
	}
	slices.SortStableFunc(r.Methods, func(a, b *Result) int { return cmp.Compare(b.Rate.Median, a.Rate.Median) })
	for i, m := range r.Methods {
		if pgpour.Rate.Median > 0 {
			m.OfPgpour = m.Rate.Median / pgpour.Rate.Median
		}
		m.LikePgpour = !m.IsPgpour() && alike(m, pgpour)
		m.LikeFaster = i > 0 && alike(m, r.Methods[i-1])
	}
}

// IsPgpour reports whether this is pgpour with batches of its own choosing.
func (m *Result) IsPgpour() bool { return m.Method == pgpourName && m.BatchRows == 0 }
