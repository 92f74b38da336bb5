package locale

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestBothLanguagesSayEverythingWithTheSameFactsAndNoFlag(t *testing.T) {
	english, french := catalogs()[English], catalogs()[French]
	if a, b := slices.Sorted(maps.Keys(english)), slices.Sorted(maps.Keys(french)); !slices.Equal(a, b) {
		t.Fatalf("the keys differ:\n%q\n%q", a, b)
	}
	facts := func(phrase string) []string {
		return slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`\{\d\}`).FindAllString(phrase, -1))))
	}
	for key, phrase := range english {
		if !slices.Equal(facts(phrase), facts(french[key])) || strings.Contains(phrase+french[key], "--") {
			t.Errorf("%s: %q and %q", key, phrase, french[key])
		}
	}
}

func TestPhraseAgreesWithItsNumberAndLeavesUsersTextAlone(t *testing.T) {
	for got, want := range map[string]string{
		English.Say("count.rows", 0):          "0 rows",
		English.Say("count.rows", int64(1)):   "1 row",
		English.Say("count.new", 1200):        "1,200\u00a0new",
		French.Say("count.rows", 0):           "0 ligne",
		French.Say("count.rows", 1200):        "1\u00a0200 lignes",
		English.Say("colon", "{1}|{0}", "~b"): "{1}|{0}: ~b",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
