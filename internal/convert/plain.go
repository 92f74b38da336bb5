package convert

import (
	"errors"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// fullDate finds a year of four digits in text that has words, as only a date that
// the server reads can: one of numbers alone that is left to it has a digit too many or too few.
var fullDate = lazyPattern(`^[^\pL]*\pL.*\b[1-9]\d{3}\b|\b[1-9]\d{3}\b.*\pL`)

// OnlyPlain has the encoder refuse what the server takes for a number, a date or a
// time, and people do not: NaN, infinity, today, or a year that lacks four digits.
func (e *Encoder) OnlyPlain() {
	e = e.scalar()
	var isPlain func(out []byte, pending bool) bool
	switch {
	case e.hasMarks():
		isPlain = func(out []byte, pending bool) bool { return !pending || !isSpecialNumber(out) }
	case e.hasDates():
		isPlain = e.isPlainMoment
	case e.typ.OID == pgtype.TimeOID || e.typ.OID == pgtype.TimetzOID:
		isPlain = func(out []byte, pending bool) bool { return !pending || hasDigit(out) }
	default:
		return
	}
	encode := e.encode
	e.encode = func(e *Encoder, dst []byte, v record.Value) ([]byte, error) {
		out, err := encode(e, dst, v)
		if (err == nil || errors.Is(err, ErrPending)) && !isPlain(out[len(dst):], err != nil) {
			return dst, report.BadRowf("%s is not a plain value of type %s", report.Quote(v.Data), e.typ.SQL).
				Because(report.InvalidValue, string(v.Data)).Try(mendHint)
		}
		return out, err
	}
}

// isPlainMoment reports whether a date or timestamp, encoded or pending, has a day
// and a year of four digits.
func (e *Encoder) isPlainMoment(out []byte, pending bool) bool {
	const year1000 = -30610224000 - serverEpoch
	switch {
	case !pending && e.typ.OID == pgtype.DateOID:
		return signedInteger(out) >= year1000/secondsPerDay
	case !pending:
		return signedInteger(out) >= year1000*microsPerSecond
	}
	if t, ok := findDate(out); ok && t.fixed {
		return t.parts[0] >= 1000
	}
	return fullDate().Match(out)
}
