package order

import (
	"slices"
	"strings"
	"testing"
)

// waitsBy returns the rule of pairs such as "ab", in which a waits for b.
func waitsBy(pairs string) Rule[rune] {
	return func(item rune, waiting []rune) bool {
		return slices.ContainsFunc(waiting, func(other rune) bool { return strings.Contains(pairs, string([]rune{item, other})) })
	}
}

func TestParentsGoFirstAndALaterRuleOnlyBreaksCycles(t *testing.T) {
	for _, c := range []struct{ strict, loose, ordered, stuck string }{
		{"", "", "abcd", ""},
		{"ac", "", "bcad", ""},
		{"ab ba cd", "ab", "dcba", ""},
		{"ab ba ca", "ab ba ca", "d", "abc"},
	} {
		ordered, stuck := ParentsFirst([]rune("abcd"), waitsBy(c.strict), waitsBy(c.loose))
		if string(ordered) != c.ordered || string(stuck) != c.stuck {
			t.Errorf("%+v: ordered %q, stuck %q", c, string(ordered), string(stuck))
		}
	}
}
