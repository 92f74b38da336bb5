package submission

import (
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/rejects"
)

// guardSign says in a heading that an apostrophe was put before each of the column's
// cells that a spreadsheet would run. It is no setting, and nobody is asked about it.
var guardSign = sign{"'=", "guard", "apostrophe"}

// Heading returns that of a column which the portal writes, so that it is read back with
// a decimal mark, unless that is "", and without what rejects.Guard has added.
func Heading(label, mark string, guarded bool) string {
	n := notation{report.AmbiguousDecimal: mark}
	if guarded {
		n[guardSign.topic] = guardSign.value
	}
	return n.after(label)
}

// guardedIn returns the columns whose headings have the guardSign.
func guardedIn(h *record.Header) (columns []int) {
	for at, heading := range h.Fields {
		if _, n := cutNotation(heading); n[guardSign.topic] != "" {
			columns = append(columns, at)
		}
	}
	return columns
}

func (b *binding) unguard(cells []record.Value) {
	for _, at := range b.guarded {
		if at < len(cells) {
			cells[at].Data = rejects.Unguard(cells[at].Data)
		}
	}
}
