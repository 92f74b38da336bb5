package convert

import "time"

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
