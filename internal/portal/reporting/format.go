package reporting

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/portal/summary"
)

// Value writes one of a dimension's values for people.
func Value(d *summary.Dimension, value *string, l locale.Language) string {
	if value == nil {
		return l.Say("report.none")
	}
	day, errDay := time.Parse(time.DateOnly, *value)
	month, errMonth := time.Parse("2006-01", *value)
	switch oid := d.Type.OID; {
	case *value == "":
		return l.Say("empty")
	case d.Unit == summary.Month && errMonth == nil:
		return l.Say("report.month", strings.Fields(l.Say("months"))[month.Month()-1], month.Format("2006"))
	case (d.Unit == summary.Day || oid == pgtype.DateOID) && errDay == nil:
		return l.Date(day)
	case oid == pgtype.BoolOID:
		return l.Say("report." + *value)
	case d.Type.Category == 'N':
		return l.Decimal(*value) // a year or a code has no thousands
	}
	return *value
}

// number writes a decimal number as a language does, rounded to some decimals.
func number(figure string, decimals int, l locale.Language) string {
	exact, ok := new(big.Rat).SetString(figure)
	if !ok {
		return figure
	}
	digits, negative := strings.CutPrefix(exact.FloatString(decimals), "-")
	whole, fraction, hasFraction := strings.Cut(digits, ".")
	if n, err := strconv.ParseInt(whole, 10, 64); err == nil {
		whole = l.Number(n)
	}
	if hasFraction {
		whole += l.Decimal(".") + fraction
	}
	if negative && strings.Trim(digits, "0.") != "" {
		return "−" + whole
	}
	return whole
}

// decimals returns how many a measure's figures are shown with: those that its column
// has, or for a quotient enough to tell the smallest from zero.
func (f Figures) decimals(measure int) (n int) {
	m := f.Measures[measure]
	if m.Decimals >= 0 {
		return m.Decimals
	}
	quotient := m.Function == summary.Avg || m.Function == summary.Ratio
	for _, row := range f.Rows {
		n = max(n, decimalsOf(row.Figures[measure], quotient))
	}
	return min(max(n, decimalsOf(f.Total.Figures[measure], quotient)), 6)
}

func decimalsOf(figure string, quotient bool) int {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(figure, "-"), ".")
	switch {
	case !quotient:
		return len(fraction)
	case whole == "0":
		return min(len(fraction), len(fraction)-len(strings.TrimLeft(fraction, "0"))+3)
	}
	return min(len(fraction), max(4-len(whole), 1), 2)
}

// axisNumber writes a round number briefly.
func axisNumber(value float64, l locale.Language) string {
	forms := strings.Split(l.Say("report.large", "#"), " ")
	form := "#"
	for i := 0; i < len(forms) && math.Abs(value) >= 1000 && (i > 0 || math.Abs(value) >= 100_000); i++ {
		value, form = value/1000, forms[i]
	}
	figure := strings.TrimRight(strconv.FormatFloat(value, 'f', 9, 64), "0")
	return strings.Replace(form, "#", number(figure+"0", decimalsOf(figure, false), l), 1)
}
