package convert

import (
	"errors"
	"regexp"
	"sync"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

const moneyOID = 790

// These find what the server would read in another way than people mean it.
var (
	decimalComma = lazyPattern(`\d,\d`)
	orderedDate  = lazyPattern(`(?:^|[^\d:./-])(\d\d?[/.-]\d\d?[/.-]\d{2,4})`)
	namedOffset  = lazyPattern(`(?i)(?:utc|gmt) ?[+-]0*[1-9]`)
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
	if _, bad := errors.AsType[*report.Error](err); bad && !decimalComma().Match(v.Data) && e.marks != comma {
		return pending(dst, v.Data) // such as ($1.50)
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
	if date := orderedDate().FindSubmatch(v.Data); date != nil && e.rules.orders == dmy|mdy|ymd {
		return dst, (&Ambiguity{value: string(date[1]), date: true}).Report()
	}
	return pendingMoment(dst, v.Data)
}

// pendingMoment is pending for text that may have a time zone.
func pendingMoment(dst, text []byte) ([]byte, error) {
	if namedOffset().Match(text) {
		return dst, report.BadRowf("PostgreSQL would read the offset in %s as west of Greenwich where people mean east, and the reverse", report.Quote(text)).
			Try("write the offset alone, as in +02:00")
	}
	return pending(dst, text)
}
