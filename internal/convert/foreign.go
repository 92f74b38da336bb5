package convert

import (
	"bytes"
	"errors"
	"regexp"
	"sync"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

const moneyOID = 790

// These find what the server would read in another way than people mean it.
var (
	decimalComma = lazyPattern(`\d,\d`)
	orderedDate  = lazyPattern(`(?:^|[^\d:./-])(\d\d?[/.-]\d\d?[/.-]\d{2,4})`)
)

func lazyPattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// foreign is the encoder of the types that only the server knows.
func (e *Encoder) foreign(dst []byte, v record.Value) ([]byte, error) { return pending(dst, v.Data) }

// money reads the column's decimal mark itself. The server would go by its
// locale, and drop what it takes for a separator of thousands.
func (e *Encoder) money(dst []byte, v record.Value) ([]byte, error) {
	_, text, err := e.decimal(v)
	fault, bad := errors.AsType[*report.Error](err)
	accounting := err == nil && (bytes.HasSuffix(v.Data, []byte(")")) || bytes.HasSuffix(v.Data, []byte("-"))) &&
		len(bytes.Trim(v.Data, "($0123456789.-)")) == 0
	if (accounting || bad && fault.Code == report.InvalidValue) && !decimalComma().Match(v.Data) && !e.DecimalComma() {
		return pending(dst, v.Data) // the server's locale may know it
	}
	if err != nil {
		return notDecimal(dst, text, err)
	}
	return pending(dst, text)
}

func (e *Encoder) interval(dst []byte, v record.Value) ([]byte, error) {
	if decimalComma().Match(v.Data) {
		return dst, report.BadRowf("%s has a comma between digits, which an interval would take for two numbers", report.Quote(v.Data)).
			Try("write a fraction with a point")
	}
	return pending(dst, v.Data)
}

// withDates is the encoder of literals that hold dates. The server reads those
// in the order that --date-order gives it, and must not be left to guess.
func (e *Encoder) withDates(dst []byte, v record.Value) ([]byte, error) {
	if date := orderedDate().FindSubmatch(v.Data); date != nil && e.rules.orders == anyOrder {
		return dst, report.Failuref("nothing shows the order of day, month and year in %s", report.Quote(date[1])).Because(report.AmbiguousDate, string(date[1])).
			Try("give it, as with %s or %s", e.rules.flag("--date-order", dmy), e.rules.flag("--date-order", mdy))
	}
	return e.pendingMoment(dst, v.Data)
}

func (e *Encoder) timeWithZone(dst []byte, v record.Value) ([]byte, error) {
	return e.pendingMoment(dst, v.Data)
}

// pendingMoment is pending for text that may have a time zone, or no-break spaces.
func (e *Encoder) pendingMoment(dst, text []byte) ([]byte, error) {
	text = bytes.Map(func(r rune) rune {
		if r == '\u00a0' || r == '\u202f' {
			return ' '
		}
		return r
	}, text)
	if e.typ.OID == pgtype.DateOID || e.typ.OID == pgtype.TimeOID { // which drop the zone
		return pending(dst, text)
	}
	text, fault := e.rules.respellZones(text)
	if fault != nil {
		return dst, fault
	}
	return pending(dst, text)
}
