package shape

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// errAbsent says that a row has no value for a column.
var errAbsent = errors.New("absent")

// add appends rec to the draft, as a tuple, as a bad row or as a skipped one.
func (s *Shaper) add(ctx context.Context, d *Draft, rec *record.Record) error {
	rec, err := s.choose(rec)
	start, bad := len(d.Data), rec.Bad
	if err == nil && bad == nil && !rec.Skipped {
		rec, err = s.convert(ctx, d, rec, s.converts)
		bad, s.converted = s.bad, true
	}
	if err != nil {
		return err
	}

	if s.digested != d.layout {
		s.digested, s.digest = d.layout, xxh3.HashStringSeed(d.layout.signature, s.digest)
	}
	switch {
	case rec.Skipped:
		s.scratch = rec.AppendContent(s.scratch[:0])
		s.digest = ^xxh3.HashSeed(s.scratch, s.digest) // unlike that of the same row as a bad one
	case bad != nil:
		d.setBad(len(d.Rows), bad)
		s.scratch = rec.AppendContent(s.scratch[:0])
		s.digest = xxh3.HashSeed(s.scratch, s.digest)
	default:
		s.accept(d, rec, d.Data[start:])
		if err := s.refuseRow(); err != nil {
			d.Data = d.Data[:start]
			d.dropPlaceholders()
			return err
		}
	}
	d.endRow(rec, s.digest, s.keepOriginals && !rec.Skipped)
	s.rows++
	return nil
}

// convert appends rec's tuple to the draft, and leaves its mistakes in s.bad. Unless wanted
// is nil, other columns are NULL. It returns rec, or a copy of it.
func (s *Shaper) convert(ctx context.Context, d *Draft, rec *record.Record, wanted func(*filler) bool) (*record.Record, error) {
	for {
		s.input.Line, s.bad = rec.Line, rec.Flaw
		c, err := s.encode(d, rec, wanted)
		if err == nil {
			s.markAbsent(d)
			return rec, nil
		}
		d.dropPlaceholders()
		if !errors.Is(err, convert.ErrUnsettled) {
			return rec, err
		}
		rec = detach(rec)
		if err := s.settle(ctx, rec, c); err != nil {
			return rec, err
		}
	}
}

// markAbsent tells the draft which columns the current row lacks.
func (s *Shaper) markAbsent(d *Draft) {
	for i := 0; i < len(s.absent); i += 2 {
		d.SetAbsent(len(d.Rows), int(binary.BigEndian.Uint16(s.absent[i:])))
	}
}

// accept accounts for a row that was converted.
func (s *Shaper) accept(d *Draft, rec *record.Record, tuple []byte) {
	s.digest = xxh3.HashSeed(tuple, s.digest)
	if len(s.absent) > 0 {
		s.digest = xxh3.HashSeed(s.absent, s.digest)
	}
	s.binding.countLeftOut(rec)
	if s.cleaner.stripped > 0 {
		s.warnings.Add(report.Warning{
			Code: "stripped_nul", Message: "NUL characters were removed",
			Count: s.cleaner.stripped, File: rec.Header.File, Line: rec.Line,
		})
	}
}

// encode appends rec's tuple to the draft, or returns the column that stops it. It
// goes past a value that makes the row bad, to find all of its mistakes.
func (s *Shaper) encode(d *Draft, rec *record.Record, wanted func(*filler) bool) (int, error) {
	s.absent, s.cleaner.stripped = s.absent[:0], 0
	mappings := s.binding.mappings
	data := binary.BigEndian.AppendUint16(d.Data, uint16(len(mappings)))
	for c := range mappings {
		m, at := &mappings[c], len(data)
		if wanted != nil && !wanted(m.filler) {
			data = append(data, record.NullField...)
			continue
		}
		var err error
		if m.direct != none && rec.Values[m.direct].Kind >= record.Cell {
			data, err = m.encoder.Append(append(data, 0, 0, 0, 0), rec.Values[m.direct])
		} else {
			data, err = s.fill(append(data, 0, 0, 0, 0), rec, m)
		}
		if err == nil {
			binary.BigEndian.PutUint32(data[at:], uint32(len(data)-at-4))
			continue
		}
		if err == convert.ErrPending && m.plain() { //nolint:errorlint // as in finishField
			d.keepWritten(c, rec.Values[m.inputs[0].field].Data, data[at+4:])
		}
		data, err = s.finishField(d, data, at, c, err)
		if err == nil {
			continue
		}
		if err := s.noteMistake(rec, m.filler, err); err != nil {
			return c, err
		}
		data = append(data[:at], record.NullField...)
	}
	d.Data = data
	return none, nil
}

// noteMistake adds a value's error to the current row's, or returns it if it is more
// than that row's concern. A row that is bad already stops no load by what else it holds.
func (s *Shaper) noteMistake(rec *record.Record, f *filler, err error) error {
	fault, ok := errors.AsType[*report.Error](err)
	if !ok {
		return err
	}
	fault.At(rec.Header.File, rec.Line).Column = f.column.Name
	f.suggestNull(fault)
	if fault.Kind != report.BadRow && s.bad == nil {
		return fault
	}
	s.bad = s.bad.And(fault)
	return nil
}

// plain reports whether the mapping takes one field as it is.
func (m *mapping) plain() bool {
	return (m.flag == "" || m.flag == MapFlag) && m.inputs[0].path == nil && m.inputs[0].field != none
}

// errNull says that a row's value for a column is NULL.
var errNull = errors.New("null")

// finishField ends the field at data[at:], which is not an ordinary value.
//
//nolint:errorlint // the outcomes are never wrapped, and this is on the hot path
func (s *Shaper) finishField(d *Draft, data []byte, at, c int, outcome error) ([]byte, error) {
	switch column := d.layout.Columns[c]; {
	case outcome == convert.ErrPending:
		binary.BigEndian.PutUint32(data[at:], uint32(len(data)-at-4))
		d.addPlaceholder(c, at)
		return data, nil
	case outcome == errAbsent, outcome == convert.ErrEmpty && column.NotNull && column.Default != "":
		s.absent = binary.BigEndian.AppendUint16(s.absent, uint16(c))
	case outcome != errNull && outcome != convert.ErrEmpty:
		return data, outcome
	}
	return append(data[:at], record.NullField...), nil
}

// fill appends a mapping's value by whatever means the options ask for.
func (s *Shaper) fill(dst []byte, rec *record.Record, m *mapping) ([]byte, error) {
	switch {
	case m.deferred:
		return append(dst, m.constant.Value()...), convert.ErrPending
	case m.constant != nil && m.constant.Value() == nil:
		return dst, convert.ErrEmpty
	case m.constant != nil:
		return append(dst, m.constant.Value()...), nil
	case m.compute != nil || m.lookup != nil:
		return s.appendArguments(dst, rec, m)
	}
	v, err := s.cleaner.value(rec, &m.inputs[0])
	switch {
	case err != nil:
		return dst, err
	case v.Kind == record.Absent:
		return dst, errAbsent
	case v.Kind == record.Null:
		return dst, errNull
	case v.Kind == record.Blank && m.keepEmpty:
		v.Kind = record.Cell
	case v.Kind == record.Blank:
		return dst, convert.ErrEmpty
	}
	return m.inputs[0].encoder.Append(dst, v)
}

// appendArguments appends what a compute or lookup needs from rec, as a tuple of
// texts.
func (s *Shaper) appendArguments(dst []byte, rec *record.Record, m *mapping) ([]byte, error) {
	start := len(dst)
	dst = binary.BigEndian.AppendUint16(dst, uint16(len(m.inputs)))
	missing, outcome := 0, errAbsent
	for i := range m.inputs {
		v, err := s.cleaner.value(rec, &m.inputs[i])
		at := len(dst)
		dst = append(dst, record.NullField...)
		if err == nil && v.Kind >= record.Cell && (len(v.Data) > 0 || m.compute != nil) {
			if m.compute != nil && i >= len(m.compute.names) {
				dst, err = m.inputs[i].encoder.AppendCast(dst, v)
			} else {
				dst, err = m.inputs[i].encoder.AppendText(dst, v)
			}
			if err == nil {
				binary.BigEndian.PutUint32(dst[at:], uint32(len(dst)-at-4))
				continue
			}
		}
		if err != nil && !errors.Is(err, convert.ErrEmpty) {
			return dst, err
		}
		missing++
		if v.Kind == record.Null {
			outcome = errNull
		} else if v.Kind != record.Absent {
			outcome = convert.ErrEmpty
		}
	}
	switch {
	case m.compute != nil:
		return m.compute.dropAlike(dst, start), convert.ErrPending
	case missing == 0:
		return dst, convert.ErrPending
	case missing < len(m.inputs):
		return dst, report.BadRowf("only a part of the key of %s is given", m.lookup.parent).
			Try("fill all of the fields of %s, or none", m.directive)
	}
	return dst, outcome
}
