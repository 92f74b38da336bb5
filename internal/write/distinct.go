package write

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/spec"
)

// A Distinct finds, among all rows of an input, the one that is kept of each key. It
// merges rows whose keys have the same bytes in a table of bounded size, which overflows
// to a file. The server does the rest if a key may have several spellings.
type Distinct struct {
	target *Target
	keep   spec.Keep
	rows   int64    // added so far
	files  []string // that places refer to
	table  keyTable
	key    []byte

	overflow *overflow // nil until it is needed
	// The kept rows, in order: for each, how far it is from the one before, and its twin.
	kept     []byte
	keptFile *tupleFile // in place of kept
	last     int64
}

// A candidate is the row that is kept of one key, among some consecutive rows.
type candidate struct {
	row         int64
	place, twin place // twin is that of another row with the key, or 0
}

// A place is a file's number, from 1, above a line.
type place int64

const lineBits = 40

// NewDistinct returns one that has no rows, which the caller must close.
func (t *Target) NewDistinct(keep spec.Keep) *Distinct { return &Distinct{target: t, keep: keep} }

// Add takes in the next rows, of which it reads only the keys.
func (d *Distinct) Add(b *record.Batch) error {
	p, err := d.target.Plan(b.Layout)
	for row := 0; row < len(b.Rows) && err == nil; row++ {
		if d.rows++; b.Rows[row].Skipped {
			continue
		}
		if file := b.Header(row).File; len(d.files) == 0 || d.files[len(d.files)-1] != file {
			d.files = append(d.files, file)
		}
		seen := candidate{row: d.rows, place: place(len(d.files))<<lineBits | place(b.Rows[row].Line)}
		d.key = d.appendKey(d.key[:0], p, b, row)
		d.merge(d.key, seen)
		if d.table.full() {
			err = d.spill()
		}
	}
	return err
}

// merge takes in a candidate whose rows follow all that the table has of its key.
func (d *Distinct) merge(key []byte, later candidate) {
	switch c, isNew := d.table.find(key); {
	case isNew, d.keep == spec.Last:
		*c = later
	case c.twin == 0:
		c.twin = later.place
	}
}

// appendKey appends the fields of a row's key, and one more with what else tells it from
// others: the codes of parents that are yet to be found, or if it has no key, its position.
func (d *Distinct) appendKey(dst []byte, p *Plan, b *record.Batch, row int) []byte {
	var codes []byte
	keyed := b.Good(row)
	for i := 0; keyed && i < len(p.keyAt); i++ {
		field := b.Tuple(row).Field(p.keyAt[i])
		if l := slices.IndexFunc(b.Lookups, func(l record.Lookup) bool { return l.At == p.keyAt[i] && l.Codes[row] != nil }); l >= 0 {
			field, codes = record.NullField, record.AppendField(append(codes, byte(i+1)), b.Lookups[l].Codes[row])
		} else {
			keyed = field.Value() != nil || p.takesNull(p.Key[i])
		}
		dst = append(dst, field...)
	}
	if !keyed {
		dst, codes = append(dst[:0], bytes.Repeat(record.NullField, len(p.keyAt))...), binary.AppendVarint([]byte{0}, d.rows)
	}
	return record.AppendField(dst, codes)
}

// spill moves the table's candidates to the overflow.
func (d *Distinct) spill() error {
	if d.overflow == nil {
		file, err := newTupleFile()
		if err != nil {
			return err
		}
		d.overflow = &overflow{tupleFile: file, keyFields: len(d.target.Key) + 1}
	}
	defer d.table.clear()
	return d.overflow.take(&d.table)
}

// Settle chooses the rows, once all were added.
func (d *Distinct) Settle(ctx context.Context, sess *session.Session) error {
	defer func() { d.table = keyTable{} }()
	if d.overflow == nil && (d.target.bytewiseKey() || len(d.table.candidates) < 2) {
		for _, c := range d.table.inOrder() {
			d.kept = d.appendKept(d.kept, c.row, c.twin)
		}
		return nil
	}
	if err := d.spill(); err != nil {
		return err
	}
	if d.target.bytewiseKey() && d.overflow.partsFit() {
		return d.settleParts(ctx)
	}
	return sess.Retry(ctx, func() error {
		return sess.PeekWith(ctx, session.Indivisible, func(tx *session.Tx) error { return d.askServer(ctx, tx) })
	})
}

func (d *Distinct) appendKept(dst []byte, row int64, twin place) []byte {
	if d.keep != spec.NoneOfThem {
		twin = 0
	}
	dst, d.last = binary.AppendVarint(binary.AppendVarint(dst, row-d.last), int64(twin)), row
	return dst
}

// readKept reads what appendKept wrote. The distance is 0 at the end.
func readKept(entries io.ByteReader) (distance int64, twin place, err error) {
	var n int64
	if distance, err = binary.ReadVarint(entries); err == nil {
		n, err = binary.ReadVarint(entries)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return distance, place(n), err
}

var (
	bigint           = &catalog.Type{OID: pgtype.Int8OID, SQL: "bigint", Bare: "bigint", Binary: true}
	candidateColumns = []*catalog.Column{
		{Name: "pgpour_codes", Type: &catalog.Type{OID: pgtype.ByteaOID, SQL: "bytea", Bare: "bytea", Binary: true}},
		{Name: "pgpour_row", Type: bigint}, {Name: "pgpour_place", Type: bigint}, {Name: "pgpour_twin", Type: bigint},
	}
)

func (d *Distinct) askServer(ctx context.Context, tx *session.Tx) (err error) {
	if d.keptFile != nil {
		_ = d.keptFile.file.Close() // of an earlier try
	}
	d.last = 0
	if d.keptFile, err = newTupleFile(); err != nil {
		return err
	}
	const stage = "pg_temp.pgpour_distinct"
	if err := d.overflow.stage(ctx, tx, stage, slices.Concat(d.target.Key, candidateColumns), 0); err != nil {
		return fmt.Errorf("compare the input's keys: %w", err)
	}
	var entry []byte
	var written error
	_, err = tx.Binary(ctx, distinctSQL(d.target, d.keep, stage), nil, func(values [][]byte) {
		entry = d.appendKept(entry[:0], integer(values[0]), place(integer(values[1])))
		written = cmp.Or(written, d.keptFile.add(entry))
	})
	if err = cmp.Or(err, written, d.keptFile.buffer.Flush()); err != nil {
		return fmt.Errorf("compare the input's keys: %w", err)
	}
	return nil
}

// distinctSQL returns the query for the kept row of each of the staged keys, and its twin.
func distinctSQL(t *Target, keep spec.Keep, stage string) string {
	var keys, order []string
	for _, k := range t.index.Keys {
		key := t.incomingTerm(k)
		if !t.bytewiseTerm(k) && k.Less != "" { // a key that is sorted by an operator is grouped by the equality that goes with it
			key = collated(k, key)
			order = append(order, key+" USING "+k.Less)
		} else if t.bytewiseTerm(k) && k.Collation != "" {
			key += ` COLLATE "C"`
		}
		keys = append(keys, key)
	}
	return fmt.Sprintf(`
		SELECT * FROM (
			SELECT %s(pgpour_row), CASE count(*) WHEN 1 THEN max(pgpour_twin) ELSE max(pgpour_place) END
			FROM %s GROUP BY %s, pgpour_codes%s
		) AS kept ORDER BY 1`,
		cmp.Or(phrase.When(keep == spec.Last, "max"), "min"), staged(slices.Concat(t.Key, candidateColumns), stage), strings.Join(keys, ", "),
		phrase.When(len(order) > 0, " ORDER BY "+strings.Join(order, ", ")))
}

// Rows returns a function that says of each row in turn whether it is kept. One that is
// kept only to be a bad row has an error, which has no place.
func (d *Distinct) Rows() func() (kept bool, flaw *report.Error, err error) {
	var entries io.ByteReader = bytes.NewReader(d.kept)
	if d.keptFile != nil {
		entries = bufio.NewReader(io.NewSectionReader(d.keptFile.file, 0, d.keptFile.size))
	}
	var left int64 // rows up to the next that is kept, which never comes if this is negative
	var twin place
	return func() (kept bool, flaw *report.Error, err error) {
		if left == 0 {
			if left, twin, err = readKept(entries); err != nil {
				return false, nil, fmt.Errorf("read the input's keys: %w", err)
			}
		}
		left--
		switch {
		case left == 0 && twin != 0:
			return true, repeated(fmt.Sprintf("the row at %s:%d", d.files[twin>>lineBits-1], twin&(1<<lineBits-1))), nil
		case left != 0 && d.keep == spec.NoneOfThem:
			return true, repeated("an earlier row"), nil
		}
		return left == 0, nil, nil
	}
}

func repeated(other string) *report.Error {
	return report.BadRowf("%s has the same key", other).Because(report.RepeatedKey).Try("remove all but one of them, or keep one with --distinct first or last")
}

// Close frees the files.
func (d *Distinct) Close() (err error) {
	if d.overflow != nil {
		err = d.overflow.file.Close()
	}
	if d.keptFile != nil {
		err = errors.Join(err, d.keptFile.file.Close())
	}
	return err
}
