// Package report holds what a load tells its user: errors that carry their
// facts, warnings, and the count of what became of each row.
package report

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A Kind says whose fault an Error is, and so what may be done about it.
type Kind uint8

const (
	// Failure stops the load, whatever the options.
	Failure Kind = iota
	// Usage means that the options are wrong, and that nothing was written.
	Usage
	// BadRow concerns one row, which a load with a rejects file sets aside.
	BadRow
)

func (k Kind) String() string { return [...]string{"failure", "usage", "bad row"}[k] }

// An Error says where something went wrong, what, and what to try next.
// Every field but Message may be empty.
type Error struct {
	Kind    Kind   `json:"-"`
	Message string `json:"message"` // the cause, quoting the value at fault if there is one
	File    string `json:"file,omitempty"`
	Line    int64  `json:"line,omitempty"`
	Column  string `json:"column,omitempty"`
	Hint    string `json:"hint,omitempty"` // what to try, naming the flag or statement
	Err     error  `json:"-"`              // the underlying error

	// Reason is the cause as the ledger may keep it: with no value of the input, and no secret.
	Reason string `json:"-"`
	// Format is the constant that Message was made from, if any, and so has none either.
	Format string `json:"-"`

	// Others are the further mistakes of a bad row that is set aside. They have no place.
	Others []*Error `json:"others,omitempty"`

	// Code and Examples let a front end put the cause in its own words.
	Code     Code     `json:"-"`
	Examples []string `json:"-"` // text from the input, as Code says
}

// A Code names a cause that a front end may want to tell from the others.
type Code string

// The codes. An Error with another cause has none.
const (
	AmbiguousDate      Code = "date_order" // Examples has the value
	AmbiguousDecimal   Code = "decimal"    // Examples has the value
	AmbiguousEpoch     Code = "epoch"      // Examples has the value
	AmbiguousPercent   Code = "percent"    // Examples has the value
	AmbiguousZone      Code = "timezone"   // Examples has the value
	InvalidValue       Code = "value"      // it is not of its column's type; Examples has it
	AmbiguousDelimiter Code = "delimiter"  // Examples has the candidates
	AmbiguousSheet     Code = "sheet"      // Examples has the sheets' names
	InvalidEncoding    Code = "encoding"   // Examples has the bytes before the fault, and those from it on
	EmptyInput         Code = "empty"
	NoInput            Code = "no_input" // a pattern names no file
	UnpacksTooFar      Code = "unpacks_too_far"
	UnknownHeader      Code = "unknown_header" // no name in it matches a column
	OpenQuote          Code = "open_quote"
	SpoiledCell        Code = "spoiled_cell" // a workbook's cell has no usable value
	RepeatedKey        Code = "repeated_key"
	SeveralParents     Code = "several_parents"
	Rounding           Code = "rounding"    // a number has more decimals than its column keeps
	LostDigits         Code = "lost_digits" // a spreadsheet has put an exponent in place of a number's end
	LongRecord         Code = "long_row"
)

// The codes for a table whose bounds are in doubt. Examples has the start of the line.
const (
	UnclearHeader Code = "unclear_header" // a line above the header may be more than a title
	HeaderRows    Code = "header_rows"    // the header seems to have several rows
	LabelRows     Code = "label_rows"     // labels or units seem to follow it
	SecondTable   Code = "second_table"   // another header follows the rows
	Footer        Code = "footer"         // the last rows seem to be a total or notes
)

// The codes for input that is readable, but not loaded.
const (
	RefusedDeletion Code = "deletion"       // the rows that it lacks are too many, or are not known
	OnlyKey         Code = "only_key"       // Examples has the fields that fill no column
	StrictWarning   Code = "strict"         // Examples has the warning's code
	OversizedCell   Code = "oversized_cell" // a workbook repeats more text than a sheet can hold
	VariantField    Code = "variant_field"  // Examples has the name of a Parquet field
)

// Failuref returns an error of kind Failure.
func Failuref(format string, args ...any) *Error {
	return &Error{Kind: Failure, Message: fmt.Sprintf(format, args...), Format: format}
}

// Usagef returns an error of kind Usage.
func Usagef(format string, args ...any) *Error {
	return &Error{Kind: Usage, Message: fmt.Sprintf(format, args...), Format: format}
}

// BadRowf returns an error of kind BadRow.
func BadRowf(format string, args ...any) *Error {
	return &Error{Kind: BadRow, Message: fmt.Sprintf(format, args...), Format: format}
}

// IsUsage reports whether err is of kind Usage.
func IsUsage(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Kind == Usage
}

// At sets the error's place and returns it.
func (e *Error) At(file string, line int64) *Error {
	e.File, e.Line = file, line
	return e
}

// Try sets the error's hint and returns it.
func (e *Error) Try(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// Plainly makes the message, which must hold no value of the input, the error's reason too, and returns it.
func (e *Error) Plainly() *Error {
	e.Reason = e.Message
	return e
}

// Because sets the error's code and examples, and returns it.
func (e *Error) Because(code Code, examples ...string) *Error {
	e.Code, e.Examples = code, examples
	return e
}

// And returns a copy of a bad row's error with further mistakes of that row. On a
// nil error, it returns the first of them with the rest.
func (e *Error) And(others ...*Error) *Error {
	if e == nil {
		e, others = others[0], others[1:]
	}
	all := *e
	all.Others = slices.Clip(all.Others)
	for _, other := range others {
		placeless := *other
		all.Others = append(all.Others, placeless.At("", 0))
	}
	return &all
}

// Mistakes returns e and its Others.
func (e *Error) Mistakes() []*Error { return append([]*Error{e}, e.Others...) }

// Cause returns the place and the message, and those of the Others, without the hint.
func (e *Error) Cause() string {
	var b strings.Builder
	switch {
	case e.File != "" && e.Line > 0:
		fmt.Fprintf(&b, "%s:%d: ", e.File, e.Line)
	case e.File != "":
		b.WriteString(e.File + ": ")
	}
	if e.Column != "" {
		fmt.Fprintf(&b, "column %q: ", e.Column)
	}
	b.WriteString(e.Message)
	for _, other := range e.Others {
		b.WriteString("; " + other.Cause())
	}
	return b.String()
}

func (e *Error) Error() string {
	if e.Hint == "" {
		return e.Cause()
	}
	return e.Cause() + " (" + e.Hint + ")"
}

func (e *Error) Unwrap() error { return e.Err }

// Quote renders an input value for a message: in quotes, as the file has it but
// for what would not show, and cut short if it is long.
func Quote(value []byte) string {
	const most = 80
	if len(value) <= most {
		return quote(value)
	}
	end := most
	for end > most-utf8.UTFMax && !utf8.RuneStart(value[end]) {
		end--
	}
	return quote(value[:end]) + "…"
}

var unescape = strings.NewReplacer(`\\`, `\`, `\"`, `"`)

func quote(value []byte) string {
	escaped := strconv.QuoteToGraphic(string(value))
	return `"` + unescape.Replace(escaped[1:len(escaped)-1]) + `"`
}
