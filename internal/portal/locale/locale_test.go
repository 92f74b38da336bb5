package locale

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nicksnyder/go-i18n/v2/i18n"
	"go.yaml.in/yaml/v4"
)

const french Language = "fr"

// arguments returns those that each of a language's messages uses.
func arguments(t *testing.T, l Language) map[string][]string {
	text, err := files.ReadFile(string(l) + ".yaml")
	if err != nil {
		t.Fatal(err)
	}
	messages, err := i18n.ParseMessageBytes(text, yaml.Unmarshal)
	if err != nil {
		t.Fatal(err)
	}
	used := map[string][]string{}
	for _, m := range messages {
		used[m.ID] = slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`\{\{.*?\}\}`).FindAllString(m.Other, -1))))
	}
	return used
}

func TestEveryLanguageSaysEverythingWithTheSameFactsAndNoFlag(t *testing.T) {
	english := arguments(t, English)
	for _, l := range Languages() {
		own := arguments(t, l)
		a, b := slices.Sorted(maps.Keys(english)), slices.Sorted(maps.Keys(own))
		if !slices.Equal(a, b) {
			t.Fatalf("the ids of %s differ:\n%q\n%q", l, a, b)
		}
		for id := range english {
			said := l.Say(id, 1, "b", "c") + l.Say(id, 2, "b", "c")
			if !slices.Equal(english[id], own[id]) || strings.Contains(said, "--") || strings.Contains(said, "⟦") {
				t.Errorf("%s in %s: %q", id, l, said)
			}
		}
		if heading := l.Say("rejects.heading"); len([]rune(heading)) == len(heading) {
			t.Errorf("%q is all ASCII, so rows to fix in %s would not show their encoding", heading, l)
		}
		months := strings.Fields(l.Say("months"))
		if len(months) != 12 {
			t.Errorf("%s has the months %q", l, months)
		}
	}
}

func TestMessageAgreesWithItsNumberAndLeavesUsersTextAlone(t *testing.T) {
	day := time.Date(2025, 8, 3, 9, 5, 0, 0, time.UTC)
	for _, c := range [][2]string{
		{English.Say("count.rows", 0), "0 rows"},
		{English.Say("count.rows", int64(1)), "1 row"},
		{English.Say("count.new", 1200), "1,200\u00a0new"},
		{french.Say("count.rows", 0), "0 ligne"},
		{french.Say("count.rows", 1200), "1\u00a0200 lignes"},
		{french.Say("count.rows", 1_000_000), "1\u00a0000\u00a0000 lignes"},
		{English.Say("colon", "{{.B}}<", `\_b`), `{{.B}}<: \_b`},
		{Language("xx").Say("count.rows", 1200), "1,200 rows"},
		{English.Size(1_500_000) + french.Size(1_500_000) + french.Size(12), "1.5\u00a0MB1,5\u00a0Mo12\u00a0o"},
		{English.Date(day) + french.Moment(day), "3 August 2025" + "3 août 2025, 09:05 UTC"},
		{string(English.Delimiter()) + string(french.Delimiter()), ",;"},
		{Text{french: "Poids"}.In(English), "Poids"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
