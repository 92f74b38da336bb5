package catalog

import (
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/session"
)

// A Type is a data type with its modifier. It is never a domain: a domain is
// described by the type beneath it.
type Type struct {
	OID      uint32
	Mod      int32  // the type modifier, as in pg_attribute; -1 for none
	Name     string // as in pg_type, such as int4 or citext
	SQL      string // with the modifier: character varying(3)
	Bare     string // without it, so that a cast to it never cuts a value short
	ArrayOID uint32 // the type of its arrays; 0 when it has none
	Category byte   // as in pg_type: 'S' for strings, 'A' for arrays, 'E' for enums

	// Binary is true when the type can be sent and received in binary.
	Binary bool

	Labels []string // of an enum, in order

	// Element is the type of an array's elements, and ElementOID the OID that
	// the array's binary form carries, which differs for an array of a domain.
	Element    *Type
	ElementOID uint32

	// A role cannot name a type in a schema that is closed to it, though it may
	// store its values. Such a type is reached through a column that has it.
	table, column string
}

// Named reports whether the role's SQL may use the type's name.
func (t *Type) Named() bool { return t.table == "" }

// Cast returns the SQL of a value as the Bare type. The value is a literal, or is of
// that type or a domain over it.
func (t *Type) Cast(value string) string {
	if t.Named() {
		return value + "::" + t.Bare
	}
	return fmt.Sprintf("coalesce(%s, (NULL::%s).%s, NULL)", value, t.table, session.Identifier(t.column))
}

// FromText returns the SQL of a text as the Bare type.
func (t *Type) FromText(text string) string {
	if t.Named() {
		return t.Cast(text)
	}
	return t.Cast(fmt.Sprintf("(json_populate_record(NULL::%s, json_build_object(%s, %s))).%s",
		t.table, session.Literal(t.column), text, session.Identifier(t.column)))
}

// FromWire returns the SQL of a value that a batch holds as the Bare type.
func (t *Type) FromWire(value string) string {
	if t.Binary {
		return value
	}
	return t.FromText(value)
}

// Same reports whether a value that was converted for t is right for other too.
func (t *Type) Same(other *Type) bool {
	return t.OID == other.OID && t.Mod == other.Mod && t.SQL == other.SQL && t.Binary == other.Binary
}

// SameLabels reports whether two types that are the Same take the same labels of an enum.
func (t *Type) SameLabels(other *Type) bool {
	return slices.Equal(t.Labels, other.Labels) && (t.Element == nil || t.Element.SameLabels(other.Element))
}

// Text is the built-in type text.
var Text = &Type{
	OID: pgtype.TextOID, Mod: -1, Name: "text", SQL: "text", Bare: "text",
	ArrayOID: pgtype.TextArrayOID, Category: 'S', Binary: true,
}

// Canonical reports whether two values of a batch are stored alike only if
// their bytes are the same. That is not so for jsonb, which travels as the
// text that the input had.
func (t *Type) Canonical() bool {
	if t.Element != nil {
		return t.Element.Canonical()
	}
	return t.Binary && t.OID != pgtype.JSONBOID
}

// EqualAsBytes reports whether the type's built-in equality, under a
// deterministic collation, is equality of the binary form.
func (t *Type) EqualAsBytes() bool {
	switch t.OID {
	case pgtype.BoolOID, pgtype.TextOID, pgtype.VarcharOID, pgtype.ByteaOID, pgtype.UUIDOID:
		return true
	case pgtype.NumericOID, pgtype.BPCharOID:
		return t.Mod >= 0 // a fixed scale or width leaves one way to write a value
	}
	return t.OrderedAsInteger() || t.Category == 'E'
}

// OrderedAsInteger reports whether the binary form is a signed big-endian
// integer that sorts as the values do.
func (t *Type) OrderedAsInteger() bool {
	switch t.OID {
	case pgtype.DateOID, pgtype.TimeOID, pgtype.TimestampOID, pgtype.TimestamptzOID:
		return true
	}
	return t.Integer()
}

// Integer reports whether the type is smallint, integer or bigint.
func (t *Type) Integer() bool {
	return t.OID == pgtype.Int2OID || t.OID == pgtype.Int4OID || t.OID == pgtype.Int8OID
}

// Textual reports whether the type is text or varchar.
func (t *Type) Textual() bool { return t.OID == pgtype.TextOID || t.OID == pgtype.VarcharOID }

// PlainCode reports whether a value's text gives its binary form, whatever the settings.
func (t *Type) PlainCode() bool {
	return t.Textual() || t.Name == "citext" || t.Integer() || t.OID == pgtype.UUIDOID
}
