package bench

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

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
	NotCompared []string  `json:"not_compared"` // columns that defaults fill with ids or times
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

// A Spread sums up some measurements.
type Spread struct {
	Median    float64 `json:"median"`
	Mean      float64 `json:"mean"`
	Deviation float64 `json:"deviation"` // the sample standard deviation; 0 for one run

	count float64
}

func spreadOf(values []float64) Spread {
	s := Spread{count: float64(len(values))}
	if len(values) == 0 {
		return s
	}
	slices.Sort(values)
	s.Median = (values[(len(values)-1)/2] + values[len(values)/2]) / 2
	for _, v := range values {
		s.Mean += v / s.count
	}
	for _, v := range values {
		s.Deviation += (v - s.Mean) * (v - s.Mean) / max(s.count-1, 1)
	}
	s.Deviation = math.Sqrt(s.Deviation)
	return s
}

// alike reports whether Welch's t-test, at 95%, fails to tell two means apart.
// It is false where a single run leaves the noise unknown.
func alike(a, b Spread) bool {
	if a.count < 2 || b.count < 2 {
		return false
	}
	va, vb := a.Deviation*a.Deviation/a.count, b.Deviation*b.Deviation/b.count
	if va+vb == 0 {
		return a.Mean == b.Mean
	}
	freedom := (va + vb) * (va + vb) / (va*va/(a.count-1) + vb*vb/(b.count-1))
	// Student's t for 1 to 5 degrees of freedom, and beyond them the start of its series.
	critical := 1.96 + 2.4/freedom + 3/(freedom*freedom)
	if table := [...]float64{12.71, 4.30, 3.18, 2.78, 2.57}; math.Round(freedom) <= float64(len(table)) {
		critical = table[int(math.Round(freedom))-1]
	}
	return math.Abs(a.Mean-b.Mean) <= critical*math.Sqrt(va+vb)
}

// rank works out the figures from the samples, and puts the fastest first.
func (r *Report) rank() {
	var pgpour Spread
	r.SameTable = true
	for _, m := range r.Methods {
		var rates, wal []float64
		for _, s := range m.Samples {
			rates, wal = append(rates, s.Rate()), append(wal, float64(s.WALBytes)/float64(max(s.Rows, 1))*float64(r.Rows))
		}
		m.Rate, m.WALBytes = spreadOf(rates), int64(spreadOf(wal).Median)
		if r.SameTable = r.SameTable && m.SameTable; m.IsPgpour() {
			pgpour = m.Rate
		}
	}
	slices.SortStableFunc(r.Methods, func(a, b *Result) int { return cmp.Compare(b.Rate.Median, a.Rate.Median) })
	for i, m := range r.Methods {
		if pgpour.Median > 0 {
			m.OfPgpour = m.Rate.Median / pgpour.Median
		}
		m.LikePgpour = !m.IsPgpour() && alike(m.Rate, pgpour)
		m.LikeFaster = i > 0 && alike(m.Rate, r.Methods[i-1].Rate)
	}
}

// IsPgpour reports whether this is pgpour with batches of its own choosing.
func (m *Result) IsPgpour() bool { return m.Method == pgpourName && m.BatchRows == 0 }

// Label names the method and its batch size.
func (m *Result) Label() string {
	return m.Title + when(m.BatchRows > 0, " × "+humanize.Comma(int64(m.BatchRows)))
}

// Headings returns the titles of a Result's Cells.
func (*Report) Headings() []string {
	return []string{"method", "rows/s", "mean", "deviation", "of pgpour", "WAL"}
}

// Cells returns the result as people read it.
func (m *Result) Cells() []string {
	if m.Error != "" {
		return []string{m.Label(), "failed", "", "", "", ""}
	}
	whole := func(f float64) string { return humanize.Comma(int64(math.Round(f))) }
	deviation, ratio := "±"+whole(m.Rate.Deviation), fmt.Sprintf("%.2f×", m.OfPgpour)
	if len(m.Samples) < 2 {
		deviation = "?"
	}
	if m.OfPgpour < 0.095 {
		ratio = fmt.Sprintf("%.3f×", m.OfPgpour)
	}
	return []string{
		m.Label() + when(m.Capped, " *"), when(m.LikeFaster, "≈ ") + whole(m.Rate.Median), whole(m.Rate.Mean), deviation,
		when(m.LikePgpour, "≈ ") + ratio, humanize.Bytes(uint64(m.WALBytes)),
	}
}

// Job says in a line what was timed.
func (r *Report) Job() string {
	c := r.Counts
	return fmt.Sprintf("%s rows into a copy of %s with %s rows: %s inserted, %s updated, %s left as they were",
		humanize.Comma(r.Rows), r.Table, humanize.Comma(r.StoredRows),
		humanize.Comma(c.Inserted), humanize.Comma(c.Updated), humanize.Comma(c.Unchanged+c.Stale+c.Skipped))
}

// Conditions names the server and the number of runs.
func (r *Report) Conditions() string {
	if r.Runs == 1 {
		return r.Server + ", one run, so the noise is unknown"
	}
	return fmt.Sprintf("%s, median of %d runs", r.Server, r.Runs)
}

// Remarks returns the key to the marks that the cells have, the verdict on the tables, and the notes.
func (r *Report) Remarks() (lines []string) {
	if slices.ContainsFunc(r.Methods, func(m *Result) bool { return m.LikeFaster || m.LikePgpour }) {
		lines = append(lines, "≈ within the noise: under rows/s, of the line above; under \"of pgpour\", of pgpour")
	}
	if slices.ContainsFunc(r.Methods, func(m *Result) bool { return m.Capped }) {
		lines = append(lines, "* stopped at --max-time: the rate is for the rows reached, and the WAL is scaled up to all")
	}
	if r.SameTable {
		lines = append(lines, "all methods left the same table"+when(len(r.NotCompared) > 0, " (not compared: "+strings.Join(r.NotCompared, ", ")+")"))
	}
	for _, m := range r.Methods {
		if m.Error != "" {
			lines = append(lines, m.Label()+" failed: "+m.Error)
		} else if !m.SameTable {
			lines = append(lines, m.Label()+" left another table than pgpour's first, untimed load did")
		}
	}
	return append(lines, r.Notes...)
}
