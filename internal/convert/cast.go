package convert

import (
	"bytes"
	"errors"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// CastType returns the type by which to read text that is cast to the type with
// this OID and name, or nil if the server reads it as a column would.
func CastType(oid uint32, name string) *catalog.Type {
	e := NewEncoder(&catalog.Type{OID: oid, Mod: -1, SQL: name, Bare: name, Binary: true}, Rules{})
	switch {
	case e.hasMarks():
		e.typ.Category = 'N'
	case e.hasDates() || oid == pgtype.TimeOID || oid == pgtype.TimetzOID:
		e.typ.Category = 'D'
	case oid == pgtype.BoolOID:
		e.typ.Category = 'B'
	default:
		return nil
	}
	return e.typ
}

// Refusal starts the text that AppendCast gives for a value that a column would
// refuse. The rest is the reason. A cast fails on it only if the expression comes
// to that cast, which a CASE may prevent.
const Refusal = "refused: "

// AppendCast appends text that the server casts to what Append would give. Where
// it can, that is v's own. The error is ErrEmpty or ErrUnsettled.
func (e *Encoder) AppendCast(dst []byte, v record.Value) ([]byte, error) {
	out, err := e.AppendText(dst, v)
	fault, refused := errors.AsType[*report.Error](err)
	switch {
	case refused && fault.Code != report.InvalidValue:
		return append(append(dst, Refusal...), fault.Error()...), nil
	case refused, err == nil && e.castsAlike(trimSpace(v.Data), out[len(dst):]):
		return append(dst, v.Data...), nil
	}
	return out, err
}

// castsAlike reports whether the server reads text as it does its respelling.
func (e *Encoder) castsAlike(text, respelled []byte) bool {
	if e.typ.Integer() {
		return countDigits(text) == len(text)
	}
	if !e.hasDates() {
		return bytes.Equal(text, respelled)
	}
	t, ok := cutNumericDate(text)
	c, understood := parseClockAfterDate(t.after)
	ordered := t.fixed && t.separator == '-' || t.separator == '/' && t.widths[2] == 4 && e.rules.orders == e.rules.sessionOrders && e.rules.orders&(dmy|mdy) == e.rules.orders
	return ok && understood && ordered && !c.unusual && !(c.zoned && e.typ.OID == pgtype.TimestampOID)
}
