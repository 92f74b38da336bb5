package bench

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/pgpour/pgpour/internal/phrase"
)

// Label names the method and its batch size.
func (m *Result) Label() string {
	return m.Title + phrase.When(m.BatchRows > 0, " × "+humanize.Comma(int64(m.BatchRows)))
}

// Headings returns the titles of a Result's Cells.
func (*Report) Headings() []string {
	return []string{"method", "rows/s", "mean", "dev.", "ratio", "WAL"}
}

// Cells returns the result as people read it.
func (m *Result) Cells() []string {
	if m.Error != "" {
		return []string{m.Label(), "failed", "", "", "", ""}
	}
	whole := func(f float64) string { return humanize.Comma(int64(math.Round(f))) }
	deviation := fmt.Sprintf("±%.0f%%", 100*m.Rate.Deviation/m.Rate.Mean)
	if len(m.Samples) < 2 {
		deviation = "?"
	}
	ratio := fmt.Sprintf("%.2f", m.OfPgpour)
	if m.OfPgpour > 0 && m.OfPgpour < 0.1 {
		ratio = fmt.Sprintf("%#.2g", m.OfPgpour)
	}
	return []string{
		m.Label() + phrase.When(m.Capped, " *"), phrase.When(m.LikeFaster, "≈ ") + whole(m.Rate.Median), whole(m.Rate.Mean), deviation,
		phrase.When(m.LikePgpour, "≈ ") + ratio, humanize.Bytes(uint64(m.WALBytes)),
	}
}

// Job says in two lines what was timed.
func (r *Report) Job() string {
	rows := func(n int64) string { return humanize.Comma(n) + " row" + phrase.When(n != 1, "s") }
	into := "an empty copy of " + r.Table
	if r.StoredRows > 0 {
		into = fmt.Sprintf("a copy of %s that has %s", r.Table, rows(r.StoredRows))
	}
	c := r.Counts
	return fmt.Sprintf("%s into %s:\n%s inserted, %s updated, %s not written", rows(r.Rows), into,
		humanize.Comma(c.Inserted), humanize.Comma(c.Updated), humanize.Comma(c.Unchanged+c.Stale+c.Skipped))
}

// Conditions names the server and the number of runs.
func (r *Report) Conditions() string {
	if r.Runs == 1 {
		return r.Server + ", one run, so the noise is unknown"
	}
	return fmt.Sprintf("%s, median of %d runs", r.Server, r.Runs)
}

// Legend explains the columns, and the marks that the cells have.
func (r *Report) Legend() []string {
	lines := []string{"ratio is to pgpour; only its time includes reading and converting the input"}
	if slices.ContainsFunc(r.Methods, func(m *Result) bool { return m.LikeFaster || m.LikePgpour }) {
		lines = append(lines, "≈ within the noise of the line above (under rows/s), or of pgpour (under ratio)")
	}
	if slices.ContainsFunc(r.Methods, func(m *Result) bool { return m.Capped }) {
		lines = append(lines, "* stopped at --max-time: the rate is for the rows reached, the WAL scaled to all")
	}
	return lines
}

// Remarks returns the verdict on the tables, and the notes.
func (r *Report) Remarks() (lines []string) {
	if r.SameTable {
		lines = append(lines, "all methods left the same table"+phrase.When(len(r.NotCompared) > 0, " (not compared: "+strings.Join(r.NotCompared, ", ")+")"))
	}
	for _, m := range r.Methods {
		if m.Error != "" {
			lines = append(lines, m.Label()+" failed: "+m.Error)
		} else if !m.SameTable {
			lines = append(lines, m.Label()+" left a different table than pgpour's untimed first load")
		}
	}
	return append(lines, r.Notes...)
}

//go:embed page.html
var pageText string

// WriteHTML writes the report as a page that needs no other file, and no script.
func (r *Report) WriteHTML(w io.Writer) error {
	fastest, mostWAL := 1.0, int64(1)
	for _, m := range r.Methods {
		mostWAL = max(mostWAL, m.WALBytes)
		for _, s := range m.Samples {
			fastest = max(fastest, s.Rate())
		}
	}
	page, err := template.New("page").Funcs(template.FuncMap{
		"ofFastest": func(rate float64) string { return fmt.Sprintf("%.2f%%", 100*rate/fastest) },
		"ofMostWAL": func(size int64) string { return fmt.Sprintf("%.2f%%", 100*float64(size)/float64(mostWAL)) },
	}).Parse(pageText)
	if err != nil {
		return err
	}
	return page.Execute(w, r)
}
