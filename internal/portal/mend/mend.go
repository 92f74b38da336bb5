// Package mend holds the corrections that members make to an upload in the page. They
// lie over its file, which stays as it was sent, and are applied each time it is read.
package mend

import (
	"bytes"
	"slices"
	"time"

	"github.com/pgpour/pgpour/internal/record"
)

// A Kind is what a mend does to its rows.
type Kind string

// The kinds.
const (
	Change   Kind = "change"    // gives a cell another value
	LeaveOut Kind = "leave_out" // takes the rows out of the file
	Realign  Kind = "realign"   // takes a row with too few or too many cells, as they were shown
	// KeepFirst and KeepLast leave out all but one of the rows of each key that several have.
	KeepFirst Kind = "keep_first"
	KeepLast  Kind = "keep_last"
)

// Kinds are in the order in which one page's mends are taken. A change brings a row back,
// so changes go first. What is kept of a key depends on all the others.
var Kinds = []Kind{Change, Realign, LeaveOut, KeepFirst, KeepLast}

func (k Kind) leavesOut() bool { return k != Change && k != Realign }

// A Mend is one correction.
type Mend struct {
	Kind  Kind
	Sheet string
	Rows  []int64 // by their numbers in Excel, in order

	// A Change holds only while its Field is read from that Column of the file.
	Field  string
	Column int
	Value  record.Value
	// Wide is true when the Rows are all those to fix in which the Field Was one wrong value.
	Wide bool
	Was  string

	By     string
	At     time.Time
	Undone bool
}

func (m Mend) has(row int64) bool {
	_, found := slices.BinarySearch(m.Rows, row)
	return found
}

// About reports whether the mend is of a wrong value, for all its rows.
func (m Mend) About(field, was string) bool { return m.Wide && m.Field == field && m.Was == was }

func (m Mend) sameAs(other Mend) bool {
	return m.Kind == other.Kind && m.Field == other.Field && bytes.Equal(m.Value.Data, other.Value.Data) && slices.Equal(m.Rows, other.Rows)
}

// A Log is an upload's mends, oldest first. It only grows, so a mend is known by its
// place, and the log's length says what a page had seen.
type Log []Mend

// Since returns the mends in force among those after the first n.
func (l Log) Since(n int) Log {
	return slices.DeleteFunc(slices.Clone(l[min(n, len(l)):]), func(m Mend) bool { return m.Undone })
}

// Has reports whether one of the mends does just what m does.
func (l Log) Has(m Mend) bool { return slices.ContainsFunc(l, m.sameAs) }

// Without returns the mends that do something other than any of those given.
func (l Log) Without(others Log) Log { return slices.DeleteFunc(slices.Clone(l), others.Has) }

// Touches reports whether a mend leaves out a row, or changes its field. With no field, any counts.
func (l Log) Touches(row int64, field string) bool {
	return slices.ContainsFunc(l, func(m Mend) bool { return (m.Kind != Change || field == "" || m.Field == field) && m.has(row) })
}

// Clash returns the latest of the mends that m would defeat, had its author not seen
// them. Twins are the rows that have the key of m's row: if two people each leave out
// another of a pair, both are lost.
func (l Log) Clash(m Mend, twins []int64) (Mend, bool) {
	for _, other := range slices.Backward(l) {
		var clashes bool
		switch {
		case m.Wide:
			clashes = other.About(m.Field, m.Was)
		case m.Kind == KeepFirst, m.Kind == KeepLast: // they pass over rows that others have mended
		case m.Kind == LeaveOut && other.Kind.leavesOut():
			clashes = !other.has(m.Rows[0]) && slices.ContainsFunc(twins, other.has)
		case m.Kind == LeaveOut:
			clashes = !other.Wide && (other.has(m.Rows[0]) || slices.ContainsFunc(twins, other.has))
		default:
			clashes = other.has(m.Rows[0]) && (other.Kind.leavesOut() || other.Kind == Change && other.Field == m.Field)
		}
		if clashes {
			return other, true
		}
	}
	return Mend{}, false
}
