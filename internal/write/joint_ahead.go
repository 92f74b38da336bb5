package write

import (
	"bytes"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/record"
)

// A batch writes all of its parents before any child, so a child could find a parent that only a
// later record brings. Whether it does must not depend on where batches end. Such a batch is
// rolled back, and cut before that record.

// An aheadError lists the records, in order, that must begin batches of their own.
type aheadError []int

func (aheadError) Error() string { return "a row refers to one of a later record" }

// A reference is how the rows of a step name those of an earlier table.
type reference struct {
	parent  int      // that table's place
	columns []string // of that table
	// of gives values what a row has for those columns, and reports whether it has them all.
	of     func(row int, values [][]byte) bool
	types  []*catalog.Type // of those values
	lookup bool
	kin    []kinship // or nil
}

// checkAhead returns an aheadError if a row may have met the work of a later record.
func (j *joint) checkAhead() error {
	cuts := make(map[int]bool)
	for _, s := range j.steps {
		for _, r := range j.references(s) {
			j.findAhead(s, r, cuts)
		}
	}
	if len(cuts) == 0 {
		return nil
	}
	return aheadError(slices.Sorted(maps.Keys(cuts)))
}

// references returns the lookups and foreign keys by which a step's rows refer to the load's earlier tables.
func (j *joint) references(s step) (all []reference) {
	b := s.batch
	for _, l := range b.Lookups {
		table, columns := l.Parents.Code()
		r := reference{parent: j.tableWith(table), lookup: true, of: func(row int, values [][]byte) bool {
			if l.Codes[row] != nil {
				l.Parents.Encode(l.Codes[row], values)
			}
			return l.Codes[row] != nil
		}}
		for _, c := range columns {
			r.columns, r.types = append(r.columns, c.Name), append(r.types, c.Type)
		}
		all = append(all, r)
	}
	for _, k := range s.plan.table.ForeignKeys {
		var places []int
		r := reference{parent: j.tableWith(k.ParentOID), columns: k.ParentColumns, kin: s.attempt.kin[k.Name]}
		for _, number := range k.Columns {
			c := s.plan.table.Numbered(number)
			places, r.types = append(places, s.plan.place(c)), append(r.types, c.Type)
		}
		r.of = func(row int, values [][]byte) bool { return valuesAt(b, row, places, values) }
		all = append(all, r)
	}
	return slices.DeleteFunc(all, func(r reference) bool { return r.parent < 0 || r.parent >= s.table })
}

// valuesAt gives values those of a row at some places, and reports whether it has them all.
func valuesAt(b *record.Batch, row int, places []int, values [][]byte) bool {
	for i, at := range places {
		if at < 0 {
			return false
		}
		if values[i] = b.Tuple(row).Field(at).Value(); values[i] == nil {
			return false
		}
	}
	return true
}

// findAhead adds to cuts the later records whose work a step's rows may have met by a reference.
func (j *joint) findAhead(s step, r reference, cuts map[int]bool) {
	var written map[string]int32
	var renames int32
	values := make([][]byte, len(r.columns))
	var name []byte
	for row, own := range s.records {
		if r.kin != nil && r.kin[row] != noParent || !s.batch.Good(row) || !r.of(row, values) {
			continue
		}
		if written == nil {
			written, renames = j.writtenParents(r)
		}
		name = appendLikeness(name[:0], values, r.types)
		if parent, found := written[string(name)]; found && parent > own {
			cuts[int(parent)] = true
		}
		if r.lookup && s.attempt.verdicts[row] == Rejected && renames > own { // its parent may have had that code until then
			cuts[int(own)+1] = true
		}
	}
}

// writtenParents returns, by the likeness of their values for a reference's columns, the first record
// to have each parent that the batch may have brought. Renames is the last that may have changed such values.
func (j *joint) writtenParents(r reference) (written map[string]int32, renames int32) {
	written = make(map[string]int32)
	values := make([][]byte, len(r.columns))
	var name []byte
	for _, s := range j.steps {
		if s.table != r.parent {
			continue
		}
		var places []int
		var types []*catalog.Type
		fixed := true // an update leaves the values as they are
		for _, column := range r.columns {
			c := s.plan.table.Column(column)
			if c == nil {
				return written, 0
			}
			places, types, fixed = append(places, s.plan.place(c)), append(types, c.Type), fixed && !s.plan.updates(c)
		}
		for row, v := range s.attempt.verdicts {
			if v == Updated && !fixed {
				renames = s.records[row]
			}
			if v != Inserted && (fixed || v > Unchanged) || !valuesAt(s.attempt.batch, row, places, values) {
				continue
			}
			name = appendLikeness(name[:0], values, types)
			if _, known := written[string(name)]; !known && v == Unchanged {
				written[string(name)] = -1
			} else if !known {
				written[string(name)] = s.records[row]
			}
		}
	}
	return written, renames
}

// appendLikeness appends bytes that are the same for values which the server is likely to call
// equal, whatever their integers' sizes and their letters' case.
func appendLikeness(dst []byte, values [][]byte, types []*catalog.Type) []byte {
	for i, value := range values {
		switch t := types[i]; {
		case t.Integer() && value != nil:
			dst = binary.BigEndian.AppendUint64(dst, uint64(integer(value)))
		case t.Category == 'S' && !t.EqualAsBytes():
			dst = record.AppendField(dst, bytes.ToLower(bytes.TrimRight(value, " ")))
		default:
			dst = record.AppendField(dst, value)
		}
	}
	return dst
}
