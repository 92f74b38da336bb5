package dataset

import (
	"cmp"
	"math"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/portal/locale"
)

var kindsByType = map[uint32]string{
	pgtype.Int2OID: "integer", pgtype.Int4OID: "integer", pgtype.Int8OID: "integer",
	pgtype.NumericOID: "number", pgtype.Float4OID: "number", pgtype.Float8OID: "number", pgtype.BoolOID: "boolean",
	pgtype.DateOID: "date", pgtype.TimestampOID: "datetime", pgtype.TimestamptzOID: "datetime", pgtype.TimeOID: "time",
}

var kindsByCategory = map[byte]string{'E': "choice", 'S': "text"}

// Kind names the field's type for programs.
func (f *Field) Kind() string {
	if f.Lookup {
		return "code"
	}
	return cmp.Or(kindsByType[f.Type.OID], kindsByCategory[f.Type.Category], "other")
}

// Expects says what the field takes, such as "a whole number".
func (f *Field) Expects(l locale.Language) string { return f.ExpectsIn(f.order, l) }

// DateExample returns a date that shows an order, or "" if that is none.
func DateExample(order string) string {
	return map[string]string{"dmy": "31/12/2025", "mdy": "12/31/2025", "ymd": "2025/12/31"}[order]
}

// ExpectsIn is Expects for a column whose dates are read in an order.
func (f *Field) ExpectsIn(order string, l locale.Language) string {
	const modHeader = 4 // what PostgreSQL adds to a length or precision
	kind, mod := f.Kind(), int(f.Type.Mod-modHeader)
	digits := mod>>16 - mod&0xffff // of a numeric: its precision less its scale
	switch {
	case kind == "choice":
		return l.Say("rule.choice", strings.Join(f.Type.Labels, ", "))
	case kind == "date" || kind == "datetime":
		return l.Say("kind."+kind, cmp.Or(DateExample(order), l.Say("date.example")))
	case kind == "text" && mod > 0:
		return l.Say("kind.short_text", mod)
	case kind == "integer" && f.Type.OID == pgtype.Int2OID:
		return l.Say("kind.small_integer")
	case kind == "number" && mod > 0 && digits >= 0 && digits < 10:
		return l.Say("kind.bounded_number", int64(math.Pow10(digits)))
	}
	return l.Say("kind." + kind)
}

// Format writes a value as the server prints it in the way of a language.
func (f *Field) Format(value string, l locale.Language) string {
	if f.Kind() == "number" {
		return l.Decimal(value)
	}
	var day pgtype.Date
	if f.Kind() == "date" && day.Scan(value) == nil && day.InfinityModifier == pgtype.Finite {
		return l.Date(day.Time)
	}
	return value
}
