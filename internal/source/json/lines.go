package json

import (
	"bytes"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// Line returns the next of the records that follow one another at the top
// level, usually one to a line, or io.EOF.
func (r *Reader) Line() (*record.Record, error) {
	c, err := r.peek()
	if err != nil {
		return nil, err
	}
	if c != '{' {
		return r.spoilLine()
	}
	data := r.buf.Bytes()
	if size := r.parser.parse(data); size > 0 && size < len(data) && len(r.parser.names) <= maxKeys {
		if next := data[size]; next == '\n' || next == '\r' {
			return r.take(size), nil
		}
	}
	r.parser.forget(len(r.header.Fields))
	return r.unusualLine()
}

// unusualLine reads an object that is invalid, that shares its line, or that
// runs past the end of the buffer.
func (r *Reader) unusualLine() (*record.Record, error) {
	size, err := r.measure()
	if err != nil {
		return nil, err
	}
	if size < 0 {
		return r.unfinished()
	}
	end, clean := r.afterRecord(size)
	if !clean {
		return r.spoilLine()
	}
	rec, err := r.Parse(r.buf.Bytes()[:size], r.buf.Line)
	r.buf.Advance(end)
	return rec, err
}

// afterRecord passes over the spaces and the comma that may follow a record,
// and reports whether a line end or another record comes next.
func (r *Reader) afterRecord(size int) (end int, clean bool) {
	for end = size; ; end++ {
		data := r.buf.Peek(end + 1)
		if end == len(data) {
			return end, true
		}
		if c := data[end]; c != ' ' && c != '\t' && (c != ',' || end > size) {
			return end, c == '\n' || c == '\r' || c == '{'
		}
	}
}

// unfinished deals with an object that is never closed. In JSON Lines that
// costs a line, but in indented text nothing shows where the next record starts.
func (r *Reader) unfinished() (*record.Record, error) {
	line, size, err := r.buf.PeekLine()
	if err != nil {
		return nil, err
	}
	bare := len(bytes.TrimSpace(line)) == 1
	if next := bytes.TrimSpace(r.buf.Bytes()[size:]); bare && len(next) > 0 && next[0] == '"' {
		return nil, r.invalid()
	}
	return r.spoilLine()
}

// invalid returns the error for a value that leaves the rest of the input unreadable.
func (r *Reader) invalid() error {
	err := diagnose(r.buf.Bytes()).At(r.header.File, r.buf.Line)
	err.Kind = report.Failure
	return err
}

func (r *Reader) spoilLine() (*record.Record, error) {
	line, size, err := r.buf.PeekLine()
	if err != nil {
		return nil, err
	}
	rec, err := r.Parse(line, r.buf.Line)
	r.buf.Advance(size)
	return rec, err
}
