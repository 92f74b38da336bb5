// Package change records what a load does to a dataset's rows, in the dataset's
// fields, so that it can be shown, and compared with what another load does.
//
// A set of changes is stored in the load's own transaction, in compressed blocks
// that are read one at a time.
package change

import (
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/portal/dataset"
)

// An Action is what happens to a row.
type Action string

// The actions.
const (
	Insert Action = "insert"
	Update Action = "update"
	Delete Action = "delete"
	reject Action = "reject" // the row is one to fix
)

// Actions lists them with those first that lose stored values.
var Actions = []Action{Delete, Update, Insert}

// A Change is what happens to one row.
type Change struct {
	Action Action
	Row    int64 // in the file, by Excel's numbers; 0 for a deleted row
	// Before is nil for a new row, and After for a deleted one.
	Before, After Values

	unseen string // a hash of what the load overwrites in other columns than the fields'
}

// Values are a row's, one for each of its set's fields, as the server writes
// them. Nil is NULL, and a parent is its code.
type Values []*string

// Equal reports whether two rows have the same values.
func (v Values) Equal(other Values) bool { return slices.EqualFunc(v, other, Same) }

// Same reports whether two values are.
func Same(a, b *string) bool { return a == b || a != nil && b != nil && *a == *b }

// Latest returns the row as the change leaves it, or as it was if it is deleted.
func (c Change) Latest() Values {
	if c.After == nil {
		return c.Before
	}
	return c.After
}

// A Field is one of a dataset's, as it was when a set was recorded.
type Field struct {
	Name string
	Key  bool
	// Stored is false for a field that only an expression reads. Its value
	// after is the file's, and it has none before.
	Stored bool
}

func fieldsOf(d *dataset.Dataset) (fields []Field) {
	for _, f := range d.Fields {
		fields = append(fields, Field{f.Name, f.Key && d.KeyFields() != nil, f.Column != nil})
	}
	return fields
}

// A Set describes all the changes of one load.
type Set struct {
	ID     string // of its blocks
	Fields []Field
	Counts map[Action]int64
	// Expanded is true when one row of the file may make several changes.
	Expanded bool `json:",omitempty"`
	// Related counts the other rows that foreign keys delete or change with the deleted ones.
	Related int64
	Parents []NewParents `json:",omitempty"`
	// Unsure names the fields that the server fills, in some rows, with values that
	// may come from a clock or a sequence, or that cannot be read back.
	Unsure []string `json:",omitempty"`
	// Digest is the same for two loads that have the same Basis, and leave the same values in all but the Unsure fields.
	Digest string
	// Basis is the same for two loads that bring the same values over the same stored
	// ones, make the same parents, delete the same rows, and have the same rows to fix.
	Basis string
	// Shown sums up, for each field, the values that the written rows are left with.
	Shown []uint64
	Size  int64 // of its blocks

	// Periods counts the rows that are written to each, by name.
	Periods map[string]int64 `json:",omitempty"`
	// Touched has each period in which any row is written or deleted. It is not stored.
	Touched []*Touched `json:"-"`
}

// Total counts the rows that are inserted, updated or deleted.
func (s *Set) Total() int64 { return s.Counts[Insert] + s.Counts[Update] + s.Counts[Delete] }

// Follow makes a set comparable with the preview of its load. If the server has made other values of the same
// ones, as a trigger may, their digests differ and those fields become Unsure. So the next preview says
// so, and can be confirmed.
func (s *Set) Follow(preview *Set) {
	if preview == nil || preview.Basis != s.Basis {
		return
	}
	s.Unsure = nil
	for i, f := range s.Fields {
		if slices.Contains(preview.Unsure, f.Name) || preview.Shown[i] != s.Shown[i] {
			s.Unsure = append(s.Unsure, f.Name)
		}
	}
	s.seal()
}

func (s *Set) seal() {
	sure := map[string]uint64{}
	for i, f := range s.Fields {
		if !slices.Contains(s.Unsure, f.Name) {
			sure[f.Name] = s.Shown[i]
		}
	}
	s.Digest = digestOf(s.Basis, sure)
}

func digestOf(parts ...any) string {
	return fmt.Sprintf("%x", xxh3.HashString128(fmt.Sprintln(parts...)).Bytes())
}

func (s *Set) keyed() bool { return slices.ContainsFunc(s.Fields, func(f Field) bool { return f.Key }) }

// identity tells a row from all others: by its key, or where the fields do not
// show one by all its values.
func (s *Set) identity(row Values) string {
	keyed := s.keyed()
	var id []byte
	for i, f := range s.Fields {
		if f.Key || !keyed && f.Stored {
			id = appendText(id, row[i])
		}
	}
	return string(id)
}
