package convert

import (
	"math/big"
	"time"
)

// DateIn returns the day that the date within text is in an order, which is dmy,
// mdy or ymd. It reports false if the text has no valid date in that order.
func DateIn(text, order string) (time.Time, bool) {
	t, ok := findDate([]byte(text))
	if !ok {
		return time.Time{}, false
	}
	only := Rules{orders: ordersByName[order]}.conventions(alone)
	d, err := only.readDate(&t, []byte(text))
	return time.Unix(d.unix(), 0).UTC(), err == nil && d.valid()
}

// NumberIn returns the number that text is under a decimal mark, in digits with a point.
// A percentage goes by percent, which is fraction, number or "".
func NumberIn(text, mark, percent string) (string, bool) {
	only := Rules{marks: marksByName[mark], percent: percentUnit(percent)}.conventions(alone)
	plain, ok, _ := only.readNumber(nil, []byte(text))
	d, _ := parseDecimal(plain)
	if !ok || d.long {
		return "", false
	}
	exact, _ := new(big.Rat).SetString(string(plain))
	return exact.FloatString(max(d.scale, 0)), true
}
