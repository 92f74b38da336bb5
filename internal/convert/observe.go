package convert

import (
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// Start forgets what the values so far have shown, for another input.
func (e *Encoder) Start(input *Input) { *e.conventions = e.rules.conventions(input) }

// scalar returns the encoder of an array's elements, or else e.
func (e *Encoder) scalar() *Encoder {
	if e.element != nil {
		return e.element
	}
	return e
}

// Open reports whether the column's values may have a convention to settle.
func (e *Encoder) Open() bool {
	switch {
	case e.concluded:
		return false
	case e.hasMarks():
		return e.rules.marks == anyMark
	}
	return e.hasDates() && (e.rules.orders == anyOrder || e.scalar().typ.OID != pgtype.DateOID && e.rules.epoch < 0)
}

func (e *Encoder) hasMarks() bool {
	switch t := e.scalar().typ; t.OID {
	case pgtype.Float4OID, pgtype.Float8OID, pgtype.NumericOID, moneyOID:
		return true
	default:
		return t.Integer()
	}
}

func (e *Encoder) hasDates() bool {
	oid := e.scalar().typ.OID
	return oid == pgtype.DateOID || oid == pgtype.TimestampOID || oid == pgtype.TimestamptzOID
}

// DecimalComma reports whether the column holds numbers with decimal commas.
func (e *Encoder) DecimalComma() bool { return e.hasMarks() && e.conventions.DecimalComma() }

// Readings returns how the column's numbers or dates were read in the current
// input, if that was a matter of convention. They lack the column.
func (e *Encoder) Readings() []report.Reading {
	switch {
	case e.hasMarks():
		return slices.Concat(e.marks.readings(report.AmbiguousDecimal, e.rules.marks),
			e.percentages.readings(report.Reading{Code: report.AmbiguousPercent, Value: string(e.rules.percent)}),
			e.rounded.readings(report.Reading{Code: report.Rounding, Rounded: e.firstRounded}))
	case e.hasDates():
		return e.orders.readings(report.AmbiguousDate, e.rules.orders)
	}
	return nil
}

// Observe takes in what a value shows of the column's conventions, and does not
// convert it. The encoder must be Open.
func (e *Encoder) Observe(v record.Value) {
	switch {
	case v.Kind < record.Cell:
	case e.element != nil:
		e.observeElements(v.Data)
	case e.hasDates():
		e.observeMoment(trimSpace(v.Data))
	case countDigits(v.Data) == len(v.Data):
		e.whole = e.whole || len(v.Data) > 0
	case v.Kind != record.Number:
		e.observeNumber(v.Data)
	}
}

func (e *Encoder) observeElements(text []byte) {
	for decoder := e.array.open(text); ; {
		token, err := decoder.ReadToken()
		switch {
		case err != nil:
			return
		case token.Kind() == '"':
			e.element.Observe(record.Value{Kind: record.String, Data: []byte(token.String())})
		case token.Kind() == '0':
			e.element.Observe(record.Value{Kind: record.Number, Data: []byte(token.String())})
		}
	}
}

func (e *Encoder) observeMoment(text []byte) {
	switch digits := countDigits(text); {
	case digits == 4 && leadingISODate(text).valid():
	case digits < len(text):
		if t, ok := findDate(text); ok {
			e.observeDate(&t, text)
		}
	case e.typ.OID == pgtype.DateOID || e.rules.epoch >= 0 || digits == 0:
	default:
		if _, both := dateAndHour(text); both {
			e.dateHours.add(text, e.input.Line)
		} else if !compactDate(text).valid() {
			e.unixTimes++
		}
	}
}
