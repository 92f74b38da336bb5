package submission

import (
	"bytes"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/rejects"
)

// A Guard is what the portal has done to some cells of a column that it writes, so that a
// spreadsheet leaves them alone. The heading declares it, and reading the file undoes it.
type Guard string

// The guards, as headings have them.
const (
	// Apostrophe is before each cell of a CSV file that would run as a formula.
	Apostrophe Guard = "'="
	// Quotes are around each empty text in a workbook, which has no other way to tell it from NULL.
	Quotes Guard = `""`
)

const guardTopic report.Code = "guard" // it is no setting, and nobody is asked about it

func (g Guard) sign() sign { return sign{string(g), guardTopic, string(g)} }

// Apply returns a text as it is written. That is longer if it needs the guard.
func (g Guard) Apply(text []byte) []byte {
	switch {
	case g == Apostrophe:
		return rejects.Guard(text)
	case g == Quotes && onlyQuotes(text):
		return append([]byte(Quotes), text...)
	}
	return text
}

func (g Guard) undo(cell []byte) []byte {
	switch {
	case g == Apostrophe:
		return rejects.Unguard(cell)
	case g == Quotes && onlyQuotes(cell):
		return bytes.TrimPrefix(cell, []byte(Quotes))
	}
	return cell
}

func onlyQuotes(text []byte) bool { return len(bytes.TrimLeft(text, `"`)) == 0 }

// Heading returns that of a column which the portal writes, so that it is read back
// with a decimal mark and without a guard. Either may be "".
func Heading(label, mark string, guard Guard) string {
	return notation{report.AmbiguousDecimal: mark, guardTopic: string(guard)}.after(label)
}

// guardsOf returns the guards that a header declares, by column.
func guardsOf(h *record.Header) map[int]Guard {
	guards := map[int]Guard{}
	for at, heading := range h.Fields {
		if _, n := cutNotation(heading); n[guardTopic] != "" {
			guards[at] = Guard(n[guardTopic])
		}
	}
	return guards
}

func (b *binding) unguard(cells []record.Value) {
	for at, guard := range b.guards {
		if at < len(cells) {
			cells[at].Data = guard.undo(cells[at].Data)
		}
	}
}
