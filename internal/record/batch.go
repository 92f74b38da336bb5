package record

import (
	"maps"
	"sync"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/report"
)

// A Layout lists, in the table's order, the columns that a batch's tuples
// hold. It is never modified, and equal layouts of one load share a pointer.
type Layout struct {
	Columns []*catalog.Column
}

// A Batch is a stretch of consecutive input rows, converted for one table.
type Batch struct {
	Layout *Layout
	Start  int64 // how many rows of the input come before this batch
	Rows   []Row

	// Data holds the rows' tuples back to back, in COPY's binary format. Each
	// value is in the binary form of its column's Wire type, and, but for
	// jsonb, byte for byte as the server would send it back. An absent value
	// is NULL here, and a bad or skipped row has no tuple.
	Data []byte

	// Headers are those that Row.Header refers to.
	Headers []*Header
	// Bad holds, by row, the errors of rows that could not be converted.
	Bad map[int]*report.Error
	// Remains holds, for some of those rows, the fields that could be converted, with
	// nil for the others, so that the table's constraints can still be put to them.
	Remains map[int][]Field
	// Originals holds each row's Record.AppendContent, back to back, when the
	// load keeps rejects.
	Originals []byte

	// Lookups are those that are left for the batch's transaction. Until then their values may be NULL.
	Lookups []Lookup

	// Shares is for a load of several tables, whose batches are of records. Such a batch has
	// no layout and no tuples, and its Bad are the records that have a row which could not be converted.
	Shares []Share

	absent []byte // a bitmap for each row, as far as the last one with an absent value
}

// A Row says where one row of a batch came from and where its bytes end.
type Row struct {
	End         uint32 // in Batch.Data
	OriginalEnd uint32 // in Batch.Originals
	Header      int32
	Part        int32 // as in Record
	// More is true when the next row is of the same record, and must commit with this one.
	More bool
	// Skipped is true for a row that is counted, and not written.
	Skipped  bool
	StandsIn bool // as in Record
	Line     int64
	// Digest identifies the input up to and including this row, as converted.
	// It does not depend on where batches end, nor on the server's answers.
	Digest uint64
}

var batches = sync.Pool{New: func() any { return new(Batch) }}

// NewBatch returns an empty batch, with the buffers of a released one if
// there is any.
func NewBatch() *Batch {
	b, _ := batches.Get().(*Batch)
	*b = Batch{Rows: b.Rows[:0], Data: b.Data[:0], Originals: b.Originals[:0], absent: b.absent[:0]}
	return b
}

// Release gives up b's buffers for reuse.
func (b *Batch) Release() {
	for _, share := range b.Shares {
		if share.Batch != nil {
			share.Release()
		}
	}
	batches.Put(b)
}

// Part returns a copy of the rows from..to-1 as a batch of their own.
func (b *Batch) Part(from, to int) *Batch {
	part := NewBatch()
	part.Layout, part.Start, part.Headers = b.Layout, b.Start+int64(from), b.Headers
	for _, l := range b.Lookups {
		l.Codes = l.Codes[from:to]
		part.Lookups = append(part.Lookups, l)
	}
	for _, share := range b.Shares {
		part.Shares = append(part.Shares, share.Of(from, to))
	}
	var before Row
	if from > 0 {
		before = b.Rows[from-1]
	}
	part.Data = append(part.Data, b.Data[before.End:b.Rows[to-1].End]...)
	part.Originals = append(part.Originals, b.Originals[before.OriginalEnd:b.Rows[to-1].OriginalEnd]...)
	for i, row := range b.Rows[from:to] {
		row.End, row.OriginalEnd = row.End-before.End, row.OriginalEnd-before.OriginalEnd
		part.Rows = append(part.Rows, row)
		part.absent = append(part.absent, b.Absent(from+i)...)
		if err := b.Bad[from+i]; err != nil {
			part.SetBad(i, err)
		}
		if fields, ok := b.Remains[from+i]; ok {
			part.SetRemains(i, fields)
		}
	}
	return part
}

// Good reports whether row i is to be written: it is neither bad nor skipped.
func (b *Batch) Good(i int) bool { return !b.Rows[i].Skipped && (b.Bad == nil || b.Bad[i] == nil) }

// StartsRecord reports whether a batch could begin at row i, which may be the end.
func (b *Batch) StartsRecord(i int) bool { return i == 0 || i == len(b.Rows) || !b.Rows[i-1].More }

// RecordStart returns the first row of the record that row i was made of.
func (b *Batch) RecordStart(i int) int {
	for !b.StartsRecord(i) {
		i--
	}
	return i
}

// RecordEnd returns the row after the last one of the record that row i was made of.
func (b *Batch) RecordEnd(i int) int {
	for i++; !b.StartsRecord(i); {
		i++
	}
	return i
}

// Truncate drops the rows from the given one on.
func (b *Batch) Truncate(rows int) {
	var last Row
	if rows > 0 {
		last = b.Rows[rows-1]
	}
	b.Rows, b.Data, b.Originals = b.Rows[:rows], b.Data[:last.End], b.Originals[:last.OriginalEnd]
	b.absent = b.absent[:min(len(b.absent), rows*b.absentStride())]
	maps.DeleteFunc(b.Bad, func(row int, _ *report.Error) bool { return row >= rows })
}

// Tuple returns row i's tuple, which is empty for a bad or skipped row.
func (b *Batch) Tuple(i int) Tuple {
	var start uint32
	if i > 0 {
		start = b.Rows[i-1].End
	}
	return b.Data[start:b.Rows[i].End]
}

// Header returns the header of the record that row i came from.
func (b *Batch) Header(i int) *Header { return b.Headers[b.Rows[i].Header] }

// Original returns row i as it was before it was converted. It needs b.Originals.
func (b *Batch) Original(i int) *Record {
	var start uint32
	if i > 0 {
		start = b.Rows[i-1].OriginalEnd
	}
	r := &Record{Header: b.Header(i), Line: b.Rows[i].Line, Part: b.Rows[i].Part}
	r.SetContent(b.Originals[start:b.Rows[i].OriginalEnd])
	return r
}

// Source returns row i as the input would have it, were it a record of its own. It needs b.Originals.
func (b *Batch) Source(i int) *Record {
	row := b.Original(i)
	if expansion := row.Header.Expansion; expansion != nil {
		return expansion.Restore(row)
	}
	return row
}

// Placed returns row i's error, saying which of its record's rows that is.
func (b *Batch) Placed(i int, err *report.Error) *report.Error {
	if b.Rows[i].Part == 0 {
		return err
	}
	placed := *err
	placed.Message += ", in " + b.Header(i).Expansion.Where(b.Rows[i].Part)
	return &placed
}

// SetBad records that row i could not be converted.
func (b *Batch) SetBad(i int, err *report.Error) {
	if b.Bad == nil {
		b.Bad = make(map[int]*report.Error)
	}
	b.Bad[i] = err
}

// SetRemains records what could be converted of row i, which is bad.
func (b *Batch) SetRemains(i int, fields []Field) {
	if b.Remains == nil {
		b.Remains = make(map[int][]Field)
	}
	b.Remains[i] = fields
}

// SetAbsent records that row i has no value for the layout's column c.
func (b *Batch) SetAbsent(i, c int) {
	stride := b.absentStride()
	if missing := (i+1)*stride - len(b.absent); missing > 0 {
		b.absent = append(b.absent, make([]byte, missing)...)
	}
	b.absent[i*stride+c/8] |= 1 << (c % 8)
}

// Absent returns the set of the layout's columns that row i has no value for.
func (b *Batch) Absent(i int) ColumnSet {
	if len(b.absent) == 0 {
		return nil
	}
	stride := b.absentStride()
	if (i+1)*stride > len(b.absent) {
		return nil
	}
	return b.absent[i*stride : (i+1)*stride]
}

// Sparse reports whether any row has an absent value.
func (b *Batch) Sparse() bool { return len(b.absent) > 0 }

func (b *Batch) absentStride() int { return (len(b.Layout.Columns) + 7) / 8 }

// A ColumnSet is a bitmap over a layout's columns, numbered as PostgreSQL's
// get_bit numbers a bytea. Nil is the empty set.
type ColumnSet []byte

// Has reports whether column c is in the set.
func (s ColumnSet) Has(c int) bool { return s != nil && s[c/8]&(1<<(c%8)) != 0 }

// Empty reports whether the set has no column.
func (s ColumnSet) Empty() bool {
	for _, bits := range s {
		if bits != 0 {
			return false
		}
	}
	return true
}
