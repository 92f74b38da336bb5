// Package source turns files, pipes, URLs and Go values into records. It finds
// the inputs, recognises their compression and format, and reads them one
// after another as a Stream that can look ahead and return.
package source

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/csv"
	"github.com/pgpour/pgpour/internal/source/json"
	"github.com/pgpour/pgpour/internal/source/table"
	"github.com/pgpour/pgpour/internal/source/text"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/transform"
)

// Options say how inputs are read. The zero value recognises everything that
// can be recognised without a guess.
type Options struct {
	spec.Options

	// Transform, unless nil, returns what is done to an input's records, each
	// time that the input is opened.
	Transform func() transform.Func
	// Expand, unless nil, then returns the rows that a reader's records become.
	Expand func(record.Reader) record.Reader
	// Filter, unless nil, returns a reader of the rows of one input, with some of them
	// marked as skipped. It may look ahead in them, and must close them.
	Filter func(ctx context.Context, rows *Stream) record.Reader
	// MaxUnpacked, unless 0, bounds the bytes that a compressed file, or a member
	// of an archive, may unpack to.
	MaxUnpacked int64
	// MaxRecord, unless 0, lowers the limit on the bytes of one record.
	MaxRecord int
	// ErrorHeadings are what a rejects file may have in place of record.ErrorField.
	// Each must have a letter beyond ASCII, which shows the encoding it was saved in.
	ErrorHeadings []string
	// Outline, unless nil, is told where the table of the latest file was found.
	Outline *table.Outline

	// Columns are the table's writable columns in order, or nil when the table
	// is yet to be created.
	Columns []string
	// Known reports whether a field of that name would be used. It is nil when
	// the table is yet to be created.
	Known func(field string) bool
	// Places lists those of record.FileField and record.LineField that a file's
	// rows are to have.
	Places []string
}

// uses reports whether a field of that name might fill a column.
func (o Options) uses(field string) bool {
	return !slices.Contains(o.Ignore, field) && (o.Known == nil || o.Evolve || o.Known(field))
}

const mostHeaderRows = 20

var formats = []string{"csv", "tsv", "json", "jsonl", "ndjson", "xlsx", "parquet"}

// Check returns a usage error if the options cannot be right for any input.
func (o Options) Check() error {
	if o.Format != "" && !slices.Contains(formats, strings.ToLower(o.Format)) {
		return report.Usagef("unknown format %q", o.Format).Try("--format takes %s", strings.Join(formats, ", "))
	}
	negative := func(n *int) bool { return n != nil && *n < 0 }
	if negative(o.SkipRows) || negative(o.SkipBelowHeader) || negative(o.Footer) {
		return report.Usagef("--skip-rows, --skip-below-header and --footer cannot be negative")
	}
	if o.HeaderRows < 0 || o.HeaderRows > mostHeaderRows {
		return report.Usagef("--header-rows must be from 1 to %d", mostHeaderRows)
	}
	if (o.NoHeader || len(o.Names) > 0) && (o.HeaderRows > 0 || o.SkipBelowHeader != nil) {
		return report.Usagef("--header-rows and --skip-below-header need a header, and --no-header and --names say that there is none").
			Try("pass over the first lines with --skip-rows N")
	}
	if slices.Contains(o.Names, "") {
		return report.Usagef("--names has an empty name").Try("name every field, and leave out the unwanted ones with --ignore")
	}
	if _, err := o.dialect(); err != nil {
		return err
	}
	if _, err := text.Encoding(o.Encoding); err != nil {
		return err
	}
	return json.CheckPath(o.Records)
}

func (o Options) table() table.Options {
	return table.Options{Options: o.Options, Columns: o.Columns, Known: o.Known, MaxRecord: o.MaxRecord, ErrorHeadings: o.ErrorHeadings, Outline: o.Outline}
}

func (o Options) dialect() (d csv.Dialect, err error) {
	d.Delimiter, err = character("--delimiter", o.Delimiter)
	if err != nil {
		return d, err
	}
	if d.Delimiter == "" && strings.EqualFold(o.Format, "tsv") {
		d.Delimiter = "\t"
	}
	if !strings.EqualFold(o.Quote, "none") {
		d.Quote, err = symbol("--quote", cmp.Or(o.Quote, `"`), d.Delimiter)
		if err != nil {
			return d, err
		}
	}
	if o.Escape != "" && o.Escape != string(d.Quote) {
		d.Escape, err = symbol("--escape", o.Escape, d.Delimiter)
	}
	return d, err
}

func symbol(flag, value, delimiter string) (byte, error) {
	if len(value) != 1 || value[0] <= ' ' || value[0] >= utf8.RuneSelf || value == delimiter {
		return 0, report.Usagef("%s takes one ASCII character other than the delimiter, not %q", flag, value)
	}
	return value[0], nil
}

// character returns the one character that a flag's value stands for, if it has one.
func character(flag, value string) (string, error) {
	switch strings.ToLower(value) {
	case "":
		return "", nil
	case "tab", `\t`:
		return "\t", nil
	}
	r, size := utf8.DecodeRuneInString(value)
	if size != len(value) || r == utf8.RuneError || r == '\n' || r == '\r' || r == 0 {
		return "", report.Usagef("%s takes one character other than a line end, not %q", flag, value)
	}
	return value, nil
}
