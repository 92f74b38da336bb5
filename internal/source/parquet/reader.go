// Package parquet reads Apache Parquet files. The library decodes the pages;
// this package gives the values their logical types, and nests them as JSON.
package parquet

import (
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/text"
)

type reader struct {
	root   *node
	groups []parquet.RowGroup
	rows   parquet.Rows // of the current group
	left   int64        // rows that it has yet to give
	buffer [128]parquet.Row
	ready  []parquet.Row

	assembler
	header *record.Header
	line   int64 // -1 before the header
	values []record.Value
	rec    record.Record
}

// NewReader returns a record for each row, whose line is its number. Uses
// reports whether the load may have a use for a field.
func NewReader(r *io.SectionReader, header record.Header, uses func(field string) bool) (_ record.Reader, err error) {
	defer explain(&err)
	f, err := open(r, r.Size())
	if err != nil {
		return nil, err
	}
	for _, group := range f.Metadata().RowGroups {
		for _, column := range group.Columns {
			if codec := column.MetaData.Codec; codec == format.Lz4 || codec == format.LZO {
				return nil, report.Failuref("the Parquet file uses the obsolete %s compression, which cannot be read", codec).
					Try("write it with snappy, zstd, gzip, brotli or LZ4_RAW")
			}
		}
	}
	s := schema{elements: f.Metadata().Schema}
	root, err := s.read(new(node), 0)
	if err != nil {
		return nil, err
	}
	for _, field := range root.children {
		if field.variant && uses(field.name) {
			return nil, report.Failuref("field %q is a Parquet VARIANT, which cannot be read", field.name).Because(report.VariantField, field.name).
				Try("write it as JSON, or leave it out with --ignore %q", field.name)
		}
		header.Fields = append(header.Fields, field.name)
	}
	groups, err := rowGroups(f, r)
	if err != nil {
		return nil, err
	}
	return &reader{
		root: root, groups: groups, header: &header, line: -1,
		assembler: assembler{columns: make([][]parquet.Value, s.leaves)}, values: make([]record.Value, len(root.children)),
	}, nil
}

func open(r io.ReaderAt, size int64) (*parquet.File, error) {
	return parquet.OpenFile(r, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(32<<10))
}

// explain words the library's errors, and the panics that damaged files cause in it.
func explain(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
	if _, known := errors.AsType[*report.Error](*err); *err != nil && *err != io.EOF && !known { //nolint:errorlint // a wrapped EOF is a failure
		*err = &report.Error{
			Message: fmt.Sprintf("the Parquet file is cut short, damaged or of a kind that cannot be read: %v", *err),
			Hint:    "fetch or write it again", Err: *err,
		}
	}
}

func (r *reader) Next() (_ *record.Record, err error) {
	r.line++
	if r.line == 0 {
		return &record.Record{Header: r.header, HeaderOnly: true}, nil
	}
	defer explain(&err)
	for len(r.ready) == 0 {
		if err := r.fill(); err != nil {
			return nil, err
		}
	}
	r.start(r.ready[0])
	r.ready = r.ready[1:]
	for i, field := range r.root.children {
		r.values[i] = r.value(field)
		if r.invalid != "" {
			return nil, &report.Error{Message: r.invalid, Line: r.line, Column: field.name}
		}
	}
	if len(r.out) > text.MaxRecord {
		return nil, text.TooLong(text.MaxRecord).At("", r.line)
	}
	r.rec = record.Record{Header: r.header, Line: r.line, Values: r.values}
	return &r.rec, nil
}

func (r *reader) fill() error {
	if r.left <= 0 {
		if err := r.Close(); err != nil {
			return err
		}
		if len(r.groups) == 0 {
			return io.EOF
		}
		r.rows, r.left, r.groups = r.groups[0].Rows(), r.groups[0].NumRows(), r.groups[1:]
		return nil
	}
	n, err := r.rows.ReadRows(r.buffer[:min(r.left, int64(len(r.buffer)))])
	r.ready, r.left = r.buffer[:n], r.left-int64(n)
	if err != nil && err != io.EOF { //nolint:errorlint // as above
		return err
	}
	if n == 0 {
		return fmt.Errorf("a row group lacks %d of its rows", r.left)
	}
	return nil
}

func (r *reader) Close() (err error) {
	if r.rows != nil {
		err, r.rows = r.rows.Close(), nil
	}
	return err
}
