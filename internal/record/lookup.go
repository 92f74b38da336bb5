package record

import (
	"context"
	"slices"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// A Lookup is a column in which some of a batch's rows get their values only in
// its transaction, because their parents are yet to be made or are rows of the target.
type Lookup struct {
	At      int      // the column's place in the layout
	Codes   [][]byte // by row; nil where the tuple has its value
	Parents Parents
	Creates bool // the load may make missing ones
}

// Parents are the rows that a lookup searches. They serve one transaction at a time.
type Parents interface {
	// Find returns the parent of each of some distinct codes. With create, it first
	// makes those that are missing, if the load may.
	Find(ctx context.Context, tx *session.Tx, codes [][]byte, create bool) ([]Parent, error)
	// Missing returns what Find does, without create, for a code that no row has.
	Missing(code []byte) Parent
	// Keep says that the parents which Find made last are committed.
	Keep()
	// Reads returns the columns of the target that Find reads, if any: those of the
	// code, and then that of the value.
	Reads() []*catalog.Column
	// Code returns the OID of the parents' table, and its columns that hold a code.
	Code() (table uint32, columns []*catalog.Column)
	// Encode gives values the parts of a code as a batch would hold them in those columns,
	// whose types are each a PlainCode. A part that is not of its type is nil.
	Encode(code []byte, values [][]byte)
}

// A Parent is what a code stands for: a column's value, or why it has none.
type Parent struct {
	Value   []byte
	Err     *report.Error // without a place
	Missing bool          // that is why
	Created bool
}

// Filled returns a copy of b with the values of its lookups in place. A row for
// whose code no parent was sought is bad already.
func (b *Batch) Filled(parentOf func(lookup, row int) (_ Parent, sought bool)) *Batch {
	filled := b.Part(0, len(b.Rows))
	filled.Data, filled.Lookups = filled.Data[:0], nil
	var fields []Field
	for row := range b.Rows {
		if tuple := b.Tuple(row); len(tuple) > 0 {
			fields = tuple.Fields(fields)
			for i, l := range b.Lookups {
				parent, sought := parentOf(i, row)
				if sought && parent.Err != nil && b.Bad[row] == nil {
					placed := *parent.Err
					placed.Kind, placed.Column = report.BadRow, b.Layout.Columns[l.At].Name
					filled.SetBad(row, filled.Bad[row].And(placed.At(b.Header(row).File, b.Rows[row].Line)))
				} else if sought {
					fields[l.At] = AppendField(nil, parent.Value)
				}
			}
			filled.Data = append(filled.Data, tuple[:2]...)
			for _, field := range fields {
				filled.Data = append(filled.Data, field...)
			}
			if filled.Bad[row] != nil {
				filled.SetRemains(row, b.withoutLookups(row))
			}
		}
		filled.Rows[row].End = uint32(len(filled.Data))
	}
	return filled
}

// withoutLookups returns a copy of a row's fields, with nil for those that lookups fill.
func (b *Batch) withoutLookups(row int) []Field {
	fields := slices.Clone(b.Tuple(row)).Fields(nil)
	for _, l := range b.Lookups {
		if l.Codes[row] != nil {
			fields[l.At] = nil
		}
	}
	return fields
}
