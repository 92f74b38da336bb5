package shape

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// --distinct takes two readings of a stream: one for the keys, and one for the rows.

// A Chooser says of each row of a stream in turn whether it is kept. If it is kept
// only to be a bad row, flaw says why.
type Chooser func() (kept bool, flaw *report.Error, err error)

// distinct is a shaper's part in one reading.
type distinct struct {
	chooser Chooser
	keys    uint64 // a digest of the fields that fill the key, as they are written
	want    uint64 // that of the first reading
	row     record.Record
}

// ReadKeys calls each with all rows that are left in the stream, in batches where only the
// key has its values, and goes back. It returns a digest for Choose.
func (s *Shaper) ReadKeys(ctx context.Context, limit Limit, each func(*record.Batch) error) (digest uint64, err error) {
	opts := s.opts
	opts.Strict, opts.Rejects, opts.OnReject = false, "", nil
	var keys *Shaper
	err = s.parser.Session.Retry(ctx, func() error {
		keys, err = New(ctx, s.parser.Session, s.table, s.stream, opts, s.relatives...)
		return err
	})
	if err != nil {
		return 0, err
	}
	keys.converts = func(f *filler) bool { return f.key }
	mark := s.stream.Mark()
	for err == nil {
		var d *Draft
		if d, err = keys.Next(ctx, limit); err == nil {
			err = d.completeFor(ctx, each)
		}
	}
	if errors.Is(keys.err, io.EOF) && errors.Is(err, io.EOF) {
		err = nil
	}
	return keys.distinct.keys, cmp.Or(err, s.stream.Rewind(mark))
}

// ConvertOnlyScopes has Next give values only to the columns of --delete-within.
func (s *Shaper) ConvertOnlyScopes() { s.converts = func(f *filler) bool { return f.scopes } }

// completeFor completes the draft, shows each its batch, and releases that.
func (d *Draft) completeFor(ctx context.Context, each func(*record.Batch) error) error {
	defer d.Release()
	err := d.shaper.parser.Session.Retry(ctx, func() error {
		_, err := d.Complete(ctx)
		return err
	})
	if err != nil {
		return err
	}
	return each(d.Batch)
}

// Choose has the shaper ask about each row that ReadKeys has read. It fails at their end
// if they do not have that digest any more.
func (s *Shaper) Choose(chooser Chooser, digest uint64) {
	s.distinct = distinct{chooser: chooser, want: digest}
}

// Chooses reports whether Choose was called for the current stream.
func (s *Shaper) Chooses() bool { return s.distinct.chooser != nil }

// choose returns the next row as --distinct leaves it.
func (s *Shaper) choose(rec *record.Record) (*record.Record, error) {
	if s.opts.Distinct == "" {
		return rec, nil
	}
	d := &s.distinct
	d.keys++
	if rec.Bad == nil && !rec.Skipped {
		d.sum(rec, s.binding.mappings)
	}
	if d.chooser == nil {
		return rec, nil
	}
	kept, flaw, err := d.chooser()
	if err != nil || rec.Bad != nil || rec.Skipped || kept && flaw == nil {
		return rec, err
	}
	d.row = *rec
	if kept {
		d.row.Flaw = flaw.At(rec.Header.File, rec.Line)
		return &d.row, nil
	}
	if s.hasChild() {
		d.row.StandsIn = true
		return &d.row, nil
	}
	// It is not converted, but is written by the same conventions as the rows that are.
	if b := s.binding; !s.settled {
		if b.unsettled == nil {
			b.unsettled = append([]*input{}, openInputs(b.mappings)...)
		}
		s.observe(rec, b.unsettled)
	}
	d.row.Skipped = true
	return &d.row, nil
}

func (d *distinct) sum(rec *record.Record, mappings []mapping) {
	for i := range mappings {
		for k := 0; mappings[i].key && k < len(mappings[i].inputs); k++ {
			if field := mappings[i].inputs[k].field; field != none {
				d.keys = xxh3.HashSeed(rec.Values[field].Data, d.keys)
			}
		}
	}
}

// finish is called after the last row.
func (d *distinct) finish() error {
	if d.chooser != nil && d.keys != d.want {
		return report.Failuref("the input changed after --distinct had read its keys").Try("run the same command again")
	}
	return nil
}
