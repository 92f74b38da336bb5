// Package json reads records from JSON Lines, from objects one after another,
// and from the arrays of a document, all as a stream.
//
// A record's own keys and scalars are split here, in place, which takes about
// half the time of jsontext's decoder (see BenchmarkComments) and lets a
// bad line spoil only itself. jsontext checks nested values and words the errors.
package json

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/text"
)

// Options say where the records are.
type Options struct {
	Records string // a JSON path, or "" for the top level
	Lines   bool   // the input is known to be JSON Lines
	Known   func(field string) bool
}

// A Reader yields the records of one input.
type Reader struct {
	buf    *text.Buffer
	parser objectParser
	header *record.Header
	doc    *document // nil when the records follow one another at the top level

	announced bool
	first     *record.Record // read before the header was announced
	err       error
	rec       record.Record
}

// NewLineReader returns a reader for Line and Parse, which does not touch buf until then.
func NewLineReader(buf *text.Buffer, header record.Header) *Reader {
	return &Reader{buf: buf, parser: newObjectParser(), header: &header}
}

// NewReader returns the records in buf. The first header has the first record's keys.
func NewReader(buf *text.Buffer, header record.Header, opts Options) (record.Reader, error) {
	r := NewLineReader(buf, header)
	c, err := r.peek()
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure
		return nil, report.Failuref("the input is empty").Because(report.EmptyInput)
	} else if err != nil {
		return nil, err
	}
	if opts.Records != "" || c == '[' {
		r.doc, err = newDocument(opts.Records)
		if err != nil {
			return nil, err
		}
	}
	r.first, r.err = r.read()
	if r.first != nil && r.doc == nil {
		if err := r.refuseEnvelope(opts); err != nil {
			return nil, err
		}
	}
	if r.first == nil && r.err != io.EOF { //nolint:errorlint // as above
		return nil, r.err
	}
	return r, nil
}

// Next returns the next record, or io.EOF.
func (r *Reader) Next() (rec *record.Record, err error) {
	switch {
	case !r.announced:
		r.announced = true
		return &record.Record{Header: r.header, HeaderOnly: true}, nil
	case r.first != nil:
		rec, r.first = r.first, nil
		return rec, nil
	case r.err != nil:
		return nil, r.err
	}
	rec, r.err = r.read()
	return rec, r.err
}

func (r *Reader) read() (*record.Record, error) {
	if r.doc != nil {
		return r.element()
	}
	return r.Line()
}

// Close does nothing: the buffer belongs to the caller.
func (r *Reader) Close() error { return nil }

// peek passes over white space and returns the next byte.
func (r *Reader) peek() (byte, error) {
	for {
		data := r.buf.Bytes()
		switch {
		case len(data) == 0:
			if err := r.buf.Fill(); err != nil {
				return 0, err
			}
		case data[0] == '\n' || data[0] == '\r':
			r.buf.Line++
			r.buf.Skip(text.LineEnd(data))
		case data[0] == ' ' || data[0] == '\t' || data[0] == recordSeparator:
			r.buf.Skip(1)
		case data[0] == text.BOM[0] && bytes.HasPrefix(data, []byte(text.BOM)): // files joined with cat
			r.buf.Skip(len(text.BOM))
		default:
			return data[0], nil
		}
	}
}

// recordSeparator starts each record of a JSON text sequence (RFC 7464).
const recordSeparator = 0x1e

// measure reads until the buffer holds the whole value that it starts with,
// and returns the value's size, or short or broken.
func (r *Reader) measure() (int, error) {
	for {
		size := extent(r.buf.Bytes(), 0, MaxDepth)
		if size == tooDeep {
			return 0, r.tooDeep()
		}
		if size != short || r.buf.Ended() {
			return size, nil
		}
		if err := r.buf.Fill(); err != nil {
			if limit, ok := errors.AsType[*report.Error](err); ok && errors.Is(err, text.ErrTooLong) {
				limit.Hint = "if this is a document with the records inside, give their path, as in --records '$.items'"
			}
			return 0, err
		}
	}
}

func (r *Reader) tooDeep() error {
	return report.Failuref("the JSON is nested deeper than the limit of %d", MaxDepth).At(r.header.File, r.buf.Line)
}

// Parse returns the record, good or bad, whose whole text is raw.
func (r *Reader) Parse(raw []byte, line int64) (*record.Record, error) {
	raw = bytes.Trim(raw, " \t\r\n")
	if len(raw) > 0 && raw[0] == '{' && r.parser.parse(raw) == len(raw) && len(r.parser.names) <= maxKeys {
		return r.accept(line), nil
	}
	if len(r.parser.names) > maxKeys {
		return nil, report.Failuref("the records have more distinct keys than the limit of %d", maxKeys).At(r.header.File, line).
			Try("if the keys are ids and their values the records, use --records '$.*'")
	}
	r.parser.forget(len(r.header.Fields))
	r.rec = record.Record{Header: r.header, Line: line, Raw: raw, Bad: diagnose(raw).At(r.header.File, line)}
	return &r.rec, nil
}

// take returns the record that the parser has just read from the buffer.
func (r *Reader) take(size int) *record.Record {
	rec := r.accept(r.buf.Line)
	if r.parser.multiline {
		r.buf.Advance(size)
	} else {
		r.buf.Skip(size)
	}
	return rec
}

func (r *Reader) accept(line int64) *record.Record {
	if len(r.parser.names) > len(r.header.Fields) {
		header := *r.header
		header.Fields = slices.Clip(r.parser.names)
		r.header = &header
	}
	r.rec = record.Record{Header: r.header, Line: line, Values: r.parser.values}
	return &r.rec
}

// diagnose says why raw is not a record.
func diagnose(raw []byte) *report.Error {
	dec := jsontext.NewDecoder(bytes.NewBuffer(raw))
	_, err := dec.ReadValue()
	syntax, _ := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case err == nil && int(dec.InputOffset()) < len(raw):
		return report.BadRowf("invalid JSON: %s follows the value", report.Quote(raw[dec.InputOffset():]))
	case syntax == nil:
		return report.BadRowf("the record %s is not a JSON object", report.Quote(raw)).
			Try("if the records lie deeper, give their path with --records")
	case errors.Is(err, jsontext.ErrDuplicateName):
		return report.BadRowf("the key %s appears twice in one object", report.Quote([]byte(syntax.JSONPointer.LastToken())))
	case errors.Is(err, io.ErrUnexpectedEOF):
		return report.BadRowf("invalid JSON: the record %s is cut short", report.Quote(raw))
	}
	return report.BadRowf("invalid JSON: %v, at %s", syntax.Err, report.Quote(raw[min(int(syntax.ByteOffset), len(raw)):]))
}
