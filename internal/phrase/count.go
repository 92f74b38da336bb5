package phrase

import "strconv"

// Count returns n with the words that agree with it: "1 row was", "12 rows were".
func Count[T int | int64](n T, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return strconv.FormatInt(int64(n), 10) + " " + many
}
