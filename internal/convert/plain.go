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

// clockWord finds, in a range or an array as the server reads it, a value that depends on
// when it is read. oddWord finds the others that are not plain, which a range may have for a bound.
var (
	clockWord = lazyPattern(`(?i)\b(now|today|tomorrow|yesterday)\b`)
	oddWord   = lazyPattern(`(?i)\b(nan|inf|infinity|epoch|allballs)\b`)
)

// OnlyPlain has the encoder refuse what the server takes for a number, a date or a
// time, and people do not: NaN, infinity, today, or a year that lacks four digits.
func (e *Encoder) OnlyPlain() {
	scalar := e.scalar()
	switch {
	case scalar.hasMarks():
		scalar.refuseUnless(func(out []byte, pending bool) bool { return !pending || !isSpecialNumber(out) })
	case scalar.hasDates():
		scalar.refuseUnless(scalar.isPlainMoment)
	case scalar.typ.OID == pgtype.TimeOID || scalar.typ.OID == pgtype.TimetzOID:
		scalar.refuseUnless(func(out []byte, pending bool) bool { return !pending || hasDigit(out) })
	case scalar.typ.Category == 'R':
		e.refuseUnless(func(out []byte, pending bool) bool { return !pending || !clockWord().Match(out) })
		return
	default:
		return
	}
	if e != scalar { // the elements of a literal pass no encoder
		e.refuseUnless(func(out []byte, pending bool) bool {
			return !pending || !clockWord().Match(out) && !oddWord().Match(out)
		})
	}
}

func (e *Encoder) refuseUnless(isPlain func(out []byte, pending bool) bool) {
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
