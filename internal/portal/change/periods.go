package change

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/pgpour/pgpour/internal/portal/config"
	"github.com/pgpour/pgpour/internal/portal/dataset"
)

// A Touched is what a load does to the rows of one dataset, organisation and period.
type Touched struct {
	Dataset *dataset.Dataset
	Org     string // "" if the dataset is shared
	// Period is "" for rows that have none, and for very many periods that are not open.
	Period string

	// Found and Left are the input's rows whose stored rows were in the period, and are now.
	Found, Left Indexes
	// Lost counts the rows that are deleted, directly or along with others.
	Lost int64
	// Related is true when only a foreign key or create_parents has been at the rows here.
	Related bool
}

// Indexes are some of an input's rows, from 0, as runs from a first to a last.
type Indexes [][2]int32

func (x *Indexes) add(index int64) {
	if n := len(*x); n > 0 && int64((*x)[n-1][1]) == index-1 {
		(*x)[n-1][1]++
		return
	}
	*x = append(*x, [2]int32{int32(index), int32(index)})
}

// All yields each index.
func (x Indexes) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, run := range x {
			for i := int(run[0]); i <= int(run[1]); i++ {
				if !yield(i) {
					return
				}
			}
		}
	}
}

// Count returns how many there are.
func (x Indexes) Count() (n int64) {
	for _, run := range x {
		n += int64(run[1]-run[0]) + 1
	}
	return n
}

// byPeriod holds the entries of one part by the name of their period.
type byPeriod map[string]*Indexes

// add notes an entry. A file may have another mistaken period in each row, so only the first of those keep their names.
func (b byPeriod) add(periods config.Periods, name []byte, index int64) {
	const mostNames = 1000
	if b[string(name)] == nil && len(b) >= mostNames && !periods.IsOpen(string(name)) {
		name = nil
	}
	if b[string(name)] == nil {
		b[string(name)] = new(Indexes)
	}
	b[string(name)].add(index)
}

// notePeriod takes the period off the end of an entry's values, if the dataset has one.
func (r *Recorder) notePeriod(p part, index int64, values [][]byte) [][]byte {
	if r.dataset.PeriodField == nil {
		return values
	}
	last := len(values) - 1
	r.periods[p].add(r.dataset.Periods, values[last], index)
	return values[:last]
}

// touched sums up the periods of all parts, by name.
func (r *Recorder) touched() []*Touched {
	all := map[string]*Touched{}
	for p, periods := range r.periods {
		for name, indexes := range periods {
			t := cmp.Or(all[name], &Touched{Dataset: r.dataset, Org: r.dataset.Holder(r.org), Period: name})
			switch all[name] = t; part(p) {
			case overwritten:
				t.Found = *indexes
			case deleted:
				t.Lost = indexes.Count()
			default:
				t.Left = append(t.Left, *indexes...)
			}
		}
	}
	return slices.SortedFunc(maps.Values(all), func(a, b *Touched) int { return config.ComparePeriods(a.Period, b.Period) })
}
