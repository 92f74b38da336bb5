package convert

import (
	"cmp"
	"iter"
	"math/bits"
	"slices"
)

// A readingSet is a set of decimal marks, or of orders of day, month and year.
type readingSet uint8

const (
	dmy readingSet = 1 << iota
	mdy
	ymd
	point
	comma

	anyOrder = dmy | mdy | ymd
	anyMark  = point | comma
)

func (s readingSet) single() bool { return bits.OnesCount8(uint8(s)) == 1 }

func (s readingSet) each() iter.Seq[readingSet] {
	return func(yield func(readingSet) bool) {
		for rest := s; rest != 0 && yield(rest&-rest); {
			rest &= rest - 1
		}
	}
}

// String returns one reading as its flag takes it.
func (s readingSet) String() string {
	return map[readingSet]string{dmy: "dmy", mdy: "mdy", ymd: "ymd", point: ".", comma: ","}[s]
}

// meaning returns one reading in words.
func (s readingSet) meaning() string {
	return map[readingSet]string{
		dmy: "the day first", mdy: "the month first", ymd: "the year first", point: "a decimal point", comma: "a decimal comma",
	}[s]
}

// A tally counts values of one sort, and keeps the first.
type tally struct {
	count      int64
	line, last int64 // of the first, and of the latest that addLine counted
	first      string
	several    bool // they are not all the same
}

func (t *tally) add(text []byte, line int64) {
	if t.count == 0 {
		t.first, t.line = string(text), line
	}
	t.several = t.several || t.first != string(text)
	t.count++
}

// addLine is add for one value on each line, however often that is converted.
func (t *tally) addLine(text []byte, line int64) {
	if t.count == 0 || t.last != line {
		t.add(text, line)
	}
	t.last = line
}

func (t tally) plus(other tally) tally {
	if t.count == 0 || other.count > 0 && other.line < t.line {
		t, other = other, t
	}
	t.count, t.several = t.count+other.count, t.several || other.count > 0
	return t
}

// A proof is the values that fit just some of the readings.
type proof struct {
	fits readingSet
	tally
}

// An evidence is what a column's values show of one convention.
type evidence struct {
	open      readingSet // the readings that the options, or a conclusion, leave
	proofs    []proof    // in the order of their first values
	ambiguous tally      // the values that mean different things in two readings
}

func (e *evidence) prove(fits readingSet, text []byte, line int64) {
	for i := range e.proofs {
		if e.proofs[i].fits == fits {
			e.proofs[i].add(text, line)
			return
		}
	}
	e.proofs = append(e.proofs, proof{fits, tally{count: 1, line: line, first: string(text)}})
}

// unopposed returns the open readings that every value fits.
func (e *evidence) unopposed() readingSet {
	left := e.open
	for _, p := range e.proofs {
		left &= p.fits
	}
	return left
}

// favouring returns the values that fit a reading and not its rival.
func (e *evidence) favouring(reading, rival readingSet) (all tally) {
	for _, p := range e.proofs {
		if p.fits&reading != 0 && p.fits&rival == 0 {
			all = all.plus(p.tally)
		}
	}
	return all
}

// likeliest returns the one of some readings that most values fit, and of
// equals the one that was met first.
func (e *evidence) likeliest(among readingSet) readingSet {
	return slices.MaxFunc(slices.Collect(among.each()), func(a, b readingSet) int {
		forA, forB := e.favouring(a, b), e.favouring(b, a)
		return cmp.Or(cmp.Compare(forA.count, forB.count), cmp.Compare(forB.line, forA.line))
	})
}
