package bench

import (
	"math"
	"slices"
	"strings"
	"testing"
)

func timed(method string, rows int64, rates ...float64) *Result {
	r := &Result{Method: method, Title: method, SameTable: true}
	for _, rate := range rates {
		r.Samples = append(r.Samples, Sample{Rows: rows, Seconds: float64(rows) / rate, WALBytes: 10 * rows})
	}
	return r
}

func TestOnlyDifferencesWithinTheNoiseAreMarked(t *testing.T) {
	r := Report{Rows: 1000, Methods: []*Result{
		timed("slow", 100, 50, 51, 52), timed("pgpour", 1000, 900, 1000, 1400), timed("close", 1000, 800, 950, 1100), timed("once", 1000, 51),
		timed("erratic", 1000, 17, 22, 42), timed("tenfold slower", 1000, 1, 2, 3),
	}}
	r.rank()
	want := []string{
		"pgpour|1,000|1,100|±24%|1.00|10 kB",
		"close|≈ 950|950|±16%|≈ 0.95|10 kB",
		"slow|51|51|±2%|0.051|10 kB",
		"once|51|51|?|0.051|10 kB",
		"erratic|22|27|±49%|0.022|10 kB",
		"tenfold slower|2|2|±50%|0.0020|10 kB",
	}
	var got []string
	for _, m := range r.Methods {
		got = append(got, strings.Join(m.Cells(), "|"))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestCriticalValuesAreThoseOfStudentsTable(t *testing.T) {
	for freedom, want := range map[float64]float64{1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776, 10: 2.228, 30: 2.042} {
		if got := criticalT(freedom); math.Abs(got/want-1) > 0.005 {
			t.Errorf("%v degrees of freedom: %v, want %v", freedom, got, want)
		}
	}
}

func TestNamesStayTextInThePage(t *testing.T) {
	const markup = `</title><img src=x>`
	r := Report{Table: markup, Inputs: []string{markup}, Notes: []string{markup}, Methods: []*Result{timed("pgpour", 1, 1), {Error: markup}}}
	r.rank()
	var page strings.Builder
	if err := r.WriteHTML(&page); err != nil {
		t.Fatal(err)
	}
	if text := page.String(); strings.Contains(text, "<img") || strings.Count(text, "&lt;img src=x&gt;") != 6 {
		t.Error(text)
	}
}
