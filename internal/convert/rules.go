package convert

import (
	"cmp"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/report"
)

// Rules are what the user has said about how values are written. The zero
// value is not usable.
type Rules struct {
	name          string // by which a flag can name the column, or ""
	marks, orders readingSet
	sessionOrders readingSet // for the whole load, as an expression sees them
	percent       percentUnit
	exact         bool  // a number is never rounded
	epoch         int   // the unit's decimal places below a second; -1 when not given
	zone          *zone // nil when not given
	serverZone    *zone
}

// A percentUnit is how a percentage is stored. "" is not given.
type percentUnit string

const (
	asFraction percentUnit = "fraction"
	asNumber   percentUnit = "number"
)

// NewRules checks the values of --decimal, --date-order, --epoch and
// --timezone, any of which may be empty.
func NewRules(decimal, dateOrder, epoch, timezone string) (Rules, error) {
	r, err := Rules{marks: anyMark, orders: anyOrder, serverZone: &zone{}}.For("", decimal, dateOrder)
	if err != nil {
		return r, err
	}
	r.sessionOrders = r.orders
	var ok bool
	r.epoch, ok = epochsByName[epoch]
	if !ok {
		return r, report.Usagef("--epoch %q is not a unit", epoch).Try("give s, ms, us or ns")
	}
	if timezone != "" {
		r.zone = namedZone(timezone)
		if r.zone == nil {
			return r, report.Usagef("--timezone %q is not a time zone", timezone).
				Try("give a name such as Europe/Paris or UTC, or an offset such as +02:00")
		}
	}
	return r, nil
}

// For returns the rules for one column or field, which may have a decimal mark and
// a date order of its own.
func (r Rules) For(name, decimal, dateOrder string) (Rules, error) {
	marks, ok := marksByName[decimal]
	if !ok {
		return r, report.Usagef("--decimal %q is not a decimal mark", decimal).Try("give . or ,")
	}
	orders, ok := ordersByName[dateOrder]
	if !ok {
		return r, report.Usagef("--date-order %q is not an order", dateOrder).Try("give dmy, mdy or ymd")
	}
	r.name, r.marks, r.orders = name, cmp.Or(marks, r.marks), cmp.Or(orders, r.orders)
	return r, nil
}

// WithPercent checks the value of --percent, which may be empty.
func (r Rules) WithPercent(unit string) (Rules, error) {
	if unit != "" && unit != string(asFraction) && unit != string(asNumber) {
		return r, report.Usagef("--percent is fraction or number, not %q", unit)
	}
	r.percent = cmp.Or(percentUnit(unit), r.percent)
	return r, nil
}

// Exact returns the rules for a column whose numbers are refused rather than rounded.
func (r Rules) Exact() Rules {
	r.exact = true
	return r
}

// flag returns the use of a flag that gives the column a reading.
func (r Rules) flag(name string, reading readingSet) string {
	return name + " " + phrase.ShellWord(phrase.When(r.name != "", r.name+"=")+reading.String())
}

// OnServer returns the rules for a server whose TimeZone setting is timezone.
func (r Rules) OnServer(timezone string) Rules {
	r.serverZone = settingZone(timezone)
	return r
}

var (
	marksByName  = map[string]readingSet{"": 0, ".": point, "point": point, "dot": point, ",": comma, "comma": comma}
	ordersByName = map[string]readingSet{"": 0, "dmy": dmy, "mdy": mdy, "ymd": ymd}
	epochsByName = map[string]int{
		"": -1, "s": 0, "ms": 3, "us": 6, "ns": 9,
		"seconds": 0, "milliseconds": 3, "microseconds": 6, "nanoseconds": 9,
	}
)
