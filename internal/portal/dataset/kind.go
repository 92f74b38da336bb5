package dataset

import (
	"math"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/portal/locale"
)

// Kind names the field's type for programs.
func (f *Field) Kind() string {
	switch t := f.Type; {
	case f.Lookup:
		return "code"
	case t.Integer():
		return "integer"
	case t.OID == pgtype.NumericOID, t.OID == pgtype.Float4OID, t.OID == pgtype.Float8OID:
		return "number"
	case t.OID == pgtype.DateOID:
		return "date"
	case t.OID == pgtype.TimestampOID, t.OID == pgtype.TimestamptzOID:
		return "datetime"
	case t.OID == pgtype.TimeOID:
		return "time"
	case t.OID == pgtype.BoolOID:
		return "boolean"
	case t.Category == 'E':
		return "choice"
	case t.Category == 'S':
		return "text"
	}
	return "other"
}

// Expects says what the field takes, such as "a whole number".
func (f *Field) Expects(l locale.Language) string {
	const modHeader = 4 // what PostgreSQL adds to a length or precision
	kind, mod := f.Kind(), int(f.Type.Mod-modHeader)
	switch {
	case kind == "choice":
		return l.Say("rule.choice", strings.Join(f.Type.Labels, ", "))
	case kind == "text" && mod > 0:
		return l.Say("kind.short_text", mod)
	case kind == "integer" && f.Type.OID == pgtype.Int2OID:
		return l.Say("kind.small_integer")
	case kind == "number" && mod > 0:
		if digits := mod>>16 - mod&0xffff; digits >= 0 && digits < 10 { // precision less scale
			return l.Say("kind.bounded_number", int64(math.Pow10(digits)))
		}
	}
	return l.Say("kind." + kind)
}

// Format writes a value as the server prints it in the way of a language.
func (f *Field) Format(value string, l locale.Language) string {
	if f.Kind() == "number" {
		return l.Decimal(value)
	}
	if day := new(pgtype.Date); f.Kind() == "date" && day.Scan(value) == nil && day.InfinityModifier == pgtype.Finite {
		return l.Date(day.Time)
	}
	return value
}
