// Package source turns files, pipes, URLs and Go values into records. It finds
// the inputs, recognises their compression and format, and reads them one
// after another as a Stream that can look ahead and return.
package source

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pgpour/pgpour/internal/report"
)

// Options say how inputs are read. The zero value recognises everything that
// can be recognised without a guess.
type Options struct {
	Format    string   // csv, tsv, json, jsonl, xlsx or parquet; default: by content and name
	Delimiter string   // one character, or "tab"; default: recognised
	Quote     string   // one character, or "none"; default: "
	Escape    string   // the character that escapes a quote; default: quotes are doubled
	Encoding  string   // of text without a byte order mark; default: UTF-8
	SkipRows  *int     // lines above the header; default: the header is searched for
	NoHeader  bool     // the first row is data, in the order of Columns
	Names     []string // the first row is data, with these names
	Sheet     string   // a sheet's name, or its number from 1; default: the only filled one
	Records   string   // the JSON path of a document's records; default: the top level

	// Columns are the table's writable columns in order, or nil when the table
	// is yet to be created.
	Columns []string
	// Known reports whether a field of that name would be used. It is nil when
	// the table is yet to be created.
	Known func(field string) bool
}

var formats = []string{"csv", "tsv", "json", "jsonl", "ndjson", "xlsx", "parquet"}

// Check returns a usage error if the options cannot be right for any input.
func (o Options) Check() error {
	if o.Format != "" && !slices.Contains(formats, strings.ToLower(o.Format)) {
		return report.Usagef("unknown format %q", o.Format).Try("--format takes %s", strings.Join(formats, ", "))
	}
	if o.SkipRows != nil && *o.SkipRows < 0 {
		return report.Usagef("--skip-rows cannot be negative")
	}
	if slices.Contains(o.Names, "") {
		return report.Usagef("--names has an empty name").Try("name every field, and leave out the unwanted ones with --ignore")
	}
	return o.checkSyntax()
}

// character returns the one character that a flag's value stands for, or 0
// if the value is empty.
func character(flag, value string) (rune, error) {
	switch strings.ToLower(value) {
	case "":
		return 0, nil
	case "tab", `\t`:
		return '\t', nil
	}
	r, size := utf8.DecodeRuneInString(value)
	if size != len(value) || r == utf8.RuneError || r == '\n' || r == '\r' || r == 0 {
		return 0, report.Usagef("%s takes one character other than a line end, not %q", flag, value)
	}
	return r, nil
}
