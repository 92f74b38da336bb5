package bench

import (
	"math"
	"slices"
)

// A Spread sums up some measurements.
type Spread struct {
	Median    float64 `json:"median"`
	Mean      float64 `json:"mean"`
	Deviation float64 `json:"deviation"` // the sample standard deviation; 0 for one run
}

func spreadOf(values []float64) (s Spread) {
	n := len(values)
	if n == 0 {
		return s
	}
	sorted := slices.Sorted(slices.Values(values))
	s.Median = (sorted[(n-1)/2] + sorted[n/2]) / 2
	for _, v := range values {
		s.Mean += v / float64(n)
	}
	for _, v := range values {
		s.Deviation += (v - s.Mean) * (v - s.Mean) / float64(max(n-1, 1))
	}
	s.Deviation = math.Sqrt(s.Deviation)
	return s
}

// alike reports whether Welch's t-test, at 95%, fails to tell two results apart.
// It compares the logarithms of their rates, since noise multiplies a time: on
// the rates themselves, one lucky run would hide a tenfold lead. It is false
// where a single run leaves the noise unknown.
func alike(a, b *Result) bool {
	na, nb := float64(len(a.Samples)), float64(len(b.Samples))
	if na < 2 || nb < 2 {
		return false
	}
	logRate := func(s Sample) float64 { return math.Log(s.Rate()) }
	sa, sb := a.spread(logRate), b.spread(logRate)
	va, vb := sa.Deviation*sa.Deviation/na, sb.Deviation*sb.Deviation/nb
	if va+vb == 0 {
		return sa.Mean == sb.Mean
	}
	freedom := (va + vb) * (va + vb) / (va*va/(na-1) + vb*vb/(nb-1))
	return math.Abs(sa.Mean-sb.Mean) <= criticalT(freedom)*math.Sqrt(va+vb)
}

// criticalT returns the 97.5th percentile of Student's t, by its Cornish-Fisher
// series. The last term is fitted, so that it holds at one degree of freedom too.
func criticalT(freedom float64) (t float64) {
	for power, term := range []float64{1.960, 2.372, 2.823, 2.556, 1.590, 1.405} {
		t += term / math.Pow(freedom, float64(power))
	}
	return t
}

func (m *Result) spread(of func(Sample) float64) Spread {
	values := make([]float64, len(m.Samples))
	for i, s := range m.Samples {
		values[i] = of(s)
	}
	return spreadOf(values)
}
