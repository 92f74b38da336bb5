package mend

import (
	"cmp"
	"slices"

	"github.com/pgpour/pgpour/internal/record"
)

// An Overlay applies a log to one reading of a file, and counts what each mend does.
type Overlay struct {
	log     Log
	entries []entry // by row, and then oldest first
	Applied Applied
}

type entry struct {
	row  int64
	mend int
}

// Applied says what became of each mend of a log, by its place.
type Applied []Effect

// An Effect is what a mend did to a file. One that is undone, or that later ones
// have replaced, has no Rows.
type Effect struct {
	Rows  int64
	First []int64  // of those
	Was   []string // the first few values of the file that it changed
}

func (e *Effect) add(row int64) {
	const shown = 5
	if e.Rows++; e.Rows <= shown {
		e.First = append(e.First, row)
	}
}

// Over returns the overlay of a sheet.
func (l Log) Over(sheet string) *Overlay {
	o := &Overlay{log: l, Applied: make(Applied, len(l))}
	for i, m := range l {
		if m.Undone || m.Sheet != sheet {
			continue
		}
		for _, row := range m.Rows {
			o.entries = append(o.entries, entry{row, i})
		}
	}
	slices.SortStableFunc(o.entries, func(a, b entry) int { return cmp.Compare(a.row, b.row) })
	return o
}

// Mends reports whether any mend is about a row. Rows must be asked for in order.
func (o *Overlay) Mends(row int64) bool {
	for len(o.entries) > 0 && o.entries[0].row < row {
		o.entries = o.entries[1:]
	}
	return len(o.entries) > 0 && o.entries[0].row == row
}

// An Outcome is what became of a row.
type Outcome int

// The outcomes.
const (
	Untouched Outcome = iota
	Mended
	LeftOut
)

// Apply changes the cells of the row that Mends has just found. Columns has the place of
// each field. The latest mend decides, so one that changes a row brings it back.
func (o *Overlay) Apply(cells []record.Value, columns map[string]int) Outcome {
	n := 1
	for n < len(o.entries) && o.entries[n].row == o.entries[0].row {
		n++
	}
	outcome := Untouched
	var changed []int
	for _, e := range slices.Backward(o.entries[:n]) {
		m, effect := o.log[e.mend], &o.Applied[e.mend]
		at, read := columns[m.Field]
		switch {
		case m.Kind.leavesOut() && outcome == Untouched:
			effect.add(e.row)
			return LeftOut
		case m.Kind == Realign && outcome == Untouched:
		case m.Kind == Change && read && at == m.Column && at < len(cells) && !slices.Contains(changed, at):
			if was := Clip(cells[at]); len(effect.Was) < 3 && !slices.Contains(effect.Was, string(was.Data)) {
				effect.Was = append(effect.Was, string(was.Data))
			}
			cells[at], changed = m.Value, append(changed, at)
		default:
			continue
		}
		effect.add(e.row)
		outcome = Mended
	}
	return outcome
}
