// Package locale holds all that the portal says, in English and French.
package locale

import (
	"cmp"
	"embed"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
)

// A Language is one that the portal speaks, by its code.
type Language string

// The languages.
const (
	English Language = "en"
	French  Language = "fr"
)

// Languages lists them.
func Languages() []Language { return []Language{English, French} }

// Parse returns the language of a tag such as fr or fr-BJ.
func Parse(tag string) (Language, bool) {
	base, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(tag)), "-")
	l := Language(base)
	return l, l == English || l == French
}

// A Text is something that the configuration says, in one language or both.
type Text map[Language]string

// In returns the text in l, or else in the language that it has.
func (t Text) In(l Language) string { return cmp.Or(t[l], t[English], t[French]) }

//go:embed *.txt
var files embed.FS

// catalogs holds each language's lines, which are KEY = PHRASE.
var catalogs = sync.OnceValue(func() map[Language]map[string]string {
	all := map[Language]map[string]string{English: {}, French: {}}
	for l, phrases := range all {
		text, _ := files.ReadFile(string(l) + ".txt") // embedded
		for line := range strings.Lines(string(text)) {
			if key, phrase, ok := strings.Cut(strings.TrimSpace(line), " = "); ok {
				phrases[key] = strings.ReplaceAll(phrase, "~", "\u00a0")
			}
		}
	}
	return all
})

// Say returns the phrase of that key, with {0}, {1} and so on replaced by args.
// Of a phrase written ONE|MANY, the first argument chooses the form.
func (l Language) Say(key string, args ...any) string {
	phrase, known := catalogs()[l][key]
	if !known {
		return "⟦" + key + "⟧"
	}
	var pairs []string
	for i, arg := range args {
		text := fmt.Sprint(arg)
		switch arg.(type) {
		case int, int64:
			n, _ := strconv.ParseInt(text, 10, 64)
			text = l.Number(n)
		}
		pairs = append(pairs, "{"+strconv.Itoa(i)+"}", text)
	}
	if one, many, ok := strings.Cut(phrase, "|"); ok {
		if phrase = many; pairs[1] == "1" || pairs[1] == "0" && l == French {
			phrase = one
		}
	}
	return strings.NewReplacer(pairs...).Replace(phrase)
}

// Number writes n with its thousands set off.
func (l Language) Number(n int64) string {
	if l == French {
		return strings.ReplaceAll(humanize.Comma(n), ",", "\u00a0")
	}
	return humanize.Comma(n)
}

// Decimal writes a number that has a point for its mark.
func (l Language) Decimal(number string) string {
	if l == French {
		return strings.Replace(number, ".", ",", 1)
	}
	return number
}

// Size writes a number of bytes.
func (l Language) Size(n int64) string {
	text := strings.Replace(l.Decimal(humanize.Bytes(uint64(n))), " ", "\u00a0", 1)
	if l == French {
		return strings.Replace(text, "B", "o", 1)
	}
	return text
}

// Date writes a day with its month by name, so that it cannot be misread.
func (l Language) Date(t time.Time) string {
	return fmt.Sprintf("%d %s %d", t.Day(), strings.Fields(l.Say("months"))[t.Month()-1], t.Year())
}

// Moment writes a date and time, in UTC.
func (l Language) Moment(t time.Time) string { return l.Date(t.UTC()) + t.UTC().Format(", 15:04 UTC") }
