package convert

import (
	"cmp"
	"fmt"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// An Input is what the columns of one file share. Their reader keeps it current.
type Input struct {
	Header *record.Header
	Line   int64 // of the values that are being read
	// DecimalCommas is true if some column has them. It is set before any concludes.
	DecimalCommas bool
}

// semicolons reports whether the file is of the kind that spreadsheets save where
// decimals follow a comma. A rejects file has lost the rows that would show it.
func (in *Input) semicolons() bool { return in.Header.Delimiter == ';' || in.Header.Rejects }

// oddMark returns the decimal mark that a file with this separator seldom has, if any.
func (in *Input) oddMark() readingSet {
	switch in.Header.Delimiter {
	case ';':
		return point
	case ',':
		return comma
	}
	return 0
}

func (in *Input) continental() bool { return in.semicolons() || in.DecimalCommas }

// conventions holds what one column of one input shows of how it is written.
// Until it has concluded, only values that no other could cast doubt on are read.
type conventions struct {
	rules     Rules
	input     *Input
	concluded bool

	marks          evidence
	commas, points tally // the ambiguous numbers, by their mark
	whole          bool  // some number has no mark
	round          bool  // an ambiguous one ends in 0, as thousands often do
	commasGroup    bool  // some number has commas that can only set off thousands

	percentages, rounded tally
	firstRounded         string // what became of the first of those

	orders evidence
	dotted bool // some date has points, which no custom writes with the month first

	dateHours  tally // the numbers such as 2024013112
	unixTimes  int64 // the other numbers in a column of timestamps
	readsHours bool
}

func (r Rules) conventions(input *Input) conventions {
	return conventions{rules: r, input: input, marks: evidence{open: r.marks}, orders: evidence{open: r.orders}}
}

// alone is the input of a value that is in no file.
var alone = &Input{Header: &record.Header{}}

// unsettled returns the error for a value whose reading depends on others.
func (c *conventions) unsettled(text []byte) error {
	if !c.concluded {
		return ErrUnsettled
	}
	return report.Failuref("%s can be read in two ways, and was not there when the input was first read", report.Quote(text)).
		Try("give --decimal or --date-order")
}

// DecimalComma reports whether the options or most values give the column decimal commas.
func (c *conventions) DecimalComma() bool {
	return c.marks.open == comma || c.marks.favouring(comma, point).count > c.marks.favouring(point, comma).count
}

// Conclude settles the column's conventions, once all of its values have been
// observed. The error, which stops the load, lacks only the column.
func (c *conventions) Conclude() *report.Error {
	c.concluded = true
	return cmp.Or(c.concludeMark(), c.concludeOrder(), c.concludeHours())
}

func (c *conventions) concludeMark() *report.Error {
	e, left := &c.marks, c.marks.unopposed()
	e.ambiguous = c.commas.plus(c.points)
	switch {
	case e.open.single():
		return nil
	case left == 0 && e.ambiguous.count > 0:
		return c.markDoubt(e.ambiguous, e.conflict())
	case left == 0:
		left = e.likeliest(anyMark)
	case left == point && c.commas.count > 0 && !c.commasGroup && (c.input.semicolons() || c.input.continental()):
		p := e.favouring(point, comma)
		return c.markDoubt(c.commas, fmt.Sprintf("in a file like this, %s does not prove that commas set off thousands", p.cite()))
	case e.ambiguous.count > 0 && left == c.input.oddMark() && (left == comma || !c.commasGroup) && !e.favouring(left, anyMark&^left).several:
		return c.markDoubt(e.ambiguous, e.lone(left, anyMark&^left))
	case left.single() || e.ambiguous.count == 0:
	case c.commas.count > 0 || c.input.continental() || c.whole && c.round:
		return c.markDoubt(e.ambiguous, "no value in this column shows whether its mark sets off decimals or thousands")
	default:
		left = point
	}
	e.open = left
	return nil
}

func (c *conventions) concludeOrder() *report.Error {
	e, left := &c.orders, c.orders.unopposed()
	switch {
	case e.open.single():
		return nil
	case e.ambiguous.count > 0 && left == 0:
		return c.orderDoubt(e.ambiguous, e.conflict())
	case e.ambiguous.count > 0 && (!left.single() || c.input.Header.Rejects): // whose dates may be there for going against the others
		return c.orderDoubt(e.ambiguous, "no value in this column shows the order of day, month and year")
	case c.input.Header.Rejects:
		return nil
	case left == 0:
		left = e.likeliest(anyOrder)
	case e.ambiguous.count == 0:
	case left == ymd || left == mdy && (c.dotted || c.input.continental()):
		if rival := e.likeliest(dmy | mdy&^left); !e.favouring(left, rival).several {
			return c.orderDoubt(e.ambiguous, e.lone(left, rival))
		}
	}
	e.open = left
	return nil
}

func (c *conventions) concludeHours() *report.Error {
	if c.dateHours.count <= c.unixTimes {
		return nil
	}
	c.readsHours = c.rules.orders == ymd
	if c.readsHours {
		return nil
	}
	return c.doubt(report.AmbiguousEpoch, c.dateHours, "it is a date and an hour, or a Unix time").
		Try("%s reads it as a date and an hour, and --epoch s as a Unix time", c.rules.flag("--date-order", ymd))
}

// conflict describes the proofs of the likeliest reading, and of its strongest rival.
func (e *evidence) conflict() string {
	a := e.likeliest(e.open)
	b := a
	for rival := range e.open.each() {
		if e.favouring(rival, a).count > e.favouring(b, a).count {
			b = rival
		}
	}
	side := func(reading, rival readingSet) string {
		t := e.favouring(reading, rival)
		return fmt.Sprintf("%s with %s (%s)", phrase.Count(t.count, "value", "values"), reading.meaning(), t.cite())
	}
	return "the column has " + side(a, b) + " and " + side(b, a)
}

// lone describes the only value that speaks for a reading.
func (e *evidence) lone(reading, rival readingSet) string {
	return fmt.Sprintf("only %s shows %s, and it may be a slip", e.favouring(reading, rival).cite(), reading.meaning())
}

func (t tally) cite() string {
	return fmt.Sprintf("%s on line %d", report.Quote([]byte(t.first)), t.line)
}

func (c *conventions) doubt(code report.Code, ambiguous tally, why string) *report.Error {
	return report.Failuref("%s can be read in two ways: %s", report.Quote([]byte(ambiguous.first)), why).
		Because(code, ambiguous.first).At(c.input.Header.File, ambiguous.line)
}

func (c *conventions) markDoubt(ambiguous tally, why string) *report.Error {
	reading := func(mark readingSet) []byte {
		plain, _ := undress([]byte(ambiguous.first)).appendPlain(nil, mark)
		return plain
	}
	return c.doubt(report.AmbiguousDecimal, ambiguous, why).
		Try("%s reads it as %s, and %s as %s", c.rules.flag("--decimal", comma), reading(comma), c.rules.flag("--decimal", point), reading(point))
}

func (c *conventions) orderDoubt(ambiguous tally, why string) *report.Error {
	t, _ := findDate([]byte(ambiguous.first))
	_, fits, _ := t.within(anyOrder)
	err, verb := c.doubt(report.AmbiguousDate, ambiguous, why), " reads it as "
	for order := range fits.each() {
		err.Hint += phrase.When(err.Hint != "", ", ") + c.rules.flag("--date-order", order) + verb + string(t.in(order).appendISO(nil))
		verb = " as "
	}
	return err
}

// readings describes the reading that is left, if there is just one.
func (e *evidence) readings(code report.Code, given readingSet) []report.Reading {
	reading := e.open
	if !reading.single() {
		reading = e.unopposed()
	}
	if !reading.single() {
		return nil
	}
	r := report.Reading{Code: code, Value: reading.String(), Given: given.single(), Example: e.ambiguous.first}
	if !r.Given {
		r.Proofs = e.favouring(reading, e.likeliest(given&^reading)).count
	}
	if odd := e.favouring(given&^reading, reading); odd.count > 0 {
		r.Conflict = [2]string{e.favouring(reading, e.likeliest(given&^reading)).first, odd.first}
	}
	return []report.Reading{r}
}

// readings completes r, which says how the values that t has counted were treated, if there are any.
func (t tally) readings(r report.Reading) []report.Reading {
	if t.count == 0 {
		return nil
	}
	r.Given, r.Proofs, r.Example = true, t.count, t.first
	return []report.Reading{r}
}
