package convert

import (
	"math/bits"

	"github.com/pgpour/pgpour/internal/report"
)

// Rules are what the user has said about how values are written. The zero
// value is not usable.
type Rules struct {
	marks      markSet
	orders     orderSet
	epoch      int   // the unit's decimal places below a second; -1 when not given
	zone       *zone // nil when not given
	serverZone *zone
}

// NewRules checks the values of --decimal, --date-order, --epoch and
// --timezone, any of which may be empty.
func NewRules(decimal, dateOrder, epoch, timezone string) (Rules, error) {
	r := Rules{serverZone: &zone{}}
	var ok bool
	r.marks, ok = marksByName[decimal]
	if !ok {
		return r, report.Usagef("--decimal %q is not a decimal mark", decimal).Try("give . or ,")
	}
	r.orders, ok = ordersByName[dateOrder]
	if !ok {
		return r, report.Usagef("--date-order %q is not an order", dateOrder).Try("give dmy, mdy or ymd")
	}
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

// OnServer returns the rules for a server whose TimeZone setting is timezone.
func (r Rules) OnServer(timezone string) Rules {
	r.serverZone = settingZone(timezone)
	return r
}

var (
	marksByName  = map[string]markSet{"": point | comma, ".": point, "point": point, "dot": point, ",": comma, "comma": comma}
	ordersByName = map[string]orderSet{"": dmy | mdy | ymd, "dmy": dmy, "mdy": mdy, "ymd": ymd}
	epochsByName = map[string]int{
		"": -1, "s": 0, "ms": 3, "us": 6, "ns": 9,
		"seconds": 0, "milliseconds": 3, "microseconds": 6, "nanoseconds": 9,
	}
)

// conventions holds the ways of writing that one column of one input may still
// be using. Each value narrows them, and none widens them.
type conventions struct {
	marks  markSet
	orders orderSet

	sawComma       bool // a value such as 1,234 could be read both ways
	distrustsDates bool // no value narrows the orders
	assumesPoint   bool // 12.000 is twelve, for want of any sign to the contrary
}

func (r Rules) conventions() *conventions { return &conventions{marks: r.marks, orders: r.orders} }

// Settled reports whether the values so far leave no room for the ambiguity.
func (c *conventions) Settled(a *Ambiguity) bool {
	if a.date {
		return bits.OnesCount8(uint8(c.orders)) == 1
	}
	return c.marks != point|comma
}

// DecimalComma reports whether the decimal mark is known to be a comma.
func (c *conventions) DecimalComma() bool { return c.marks == comma }

// Conclude says that no more proof will come. From then on 12.000 is twelve,
// unless there are signs of decimal commas: in the column, or nearby.
func (c *conventions) Conclude(commasNearby bool) { c.assumesPoint = !commasNearby && !c.sawComma }

// An Ambiguity is the error for a value that can be read in two ways, until a
// later value of its column proves one of them.
type Ambiguity struct {
	value string
	date  bool
}

func (a *Ambiguity) Error() string { return a.Report().Error() }

// Report returns the error that stops the load when no proof comes.
func (a *Ambiguity) Report() *report.Error {
	value := report.Quote([]byte(a.value))
	if a.date {
		return report.Failuref("no value in this column shows the order of day, month and year in %s", value).
			Because(report.AmbiguousDate, a.value).Try("give it with --date-order dmy|mdy|ymd")
	}
	return report.Failuref("no value in this column shows whether the mark in %s sets off decimals or thousands", value).
		Because(report.AmbiguousDecimal, a.value).Try("give the decimal mark with --decimal . or --decimal ,")
}
