package convert

import (
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/go-playground/locales"
	"github.com/go-playground/locales/cs"
	"github.com/go-playground/locales/da"
	"github.com/go-playground/locales/de"
	"github.com/go-playground/locales/en"
	"github.com/go-playground/locales/es"
	"github.com/go-playground/locales/fi"
	"github.com/go-playground/locales/fr"
	"github.com/go-playground/locales/hu"
	"github.com/go-playground/locales/it"
	"github.com/go-playground/locales/nb"
	"github.com/go-playground/locales/nl"
	"github.com/go-playground/locales/pl"
	"github.com/go-playground/locales/pt"
	"github.com/go-playground/locales/ro"
	"github.com/go-playground/locales/ru"
	"github.com/go-playground/locales/sv"
	"golang.org/x/text/unicode/norm"
)

// A dateWord is a word that a date may hold.
type dateWord struct {
	month   int // 0 for one that says nothing, such as a weekday
	english bool
}

// dateWords holds them by their folded spelling, and is made on first use.
var dateWords = sync.OnceValue(func() map[string]dateWord {
	words := map[string]dateWord{"sept": {9, true}, "mrz": {month: 3}, "janner": {month: 1}}
	add := func(name string, w dateWord) {
		key := string(appendFolded(nil, []byte(strings.TrimSuffix(name, "."))))
		if _, known := words[key]; !known {
			words[key] = w
		}
	}
	for _, filler := range strings.Fields("de del of er º st nd rd th") {
		add(filler, dateWord{})
	}
	for i, l := range []locales.Translator{
		en.New(), fr.New(), de.New(), es.New(), it.New(), pt.New(), nl.New(), pl.New(),
		sv.New(), da.New(), nb.New(), fi.New(), cs.New(), hu.New(), ro.New(), ru.New(),
	} {
		for month := time.January; month <= time.December; month++ {
			add(l.MonthWide(month), dateWord{int(month), i == 0})
			add(l.MonthAbbreviated(month), dateWord{int(month), i == 0})
		}
		for _, weekday := range l.WeekdaysWide() {
			add(weekday, dateWord{english: i == 0})
		}
	}
	for _, weekday := range en.New().WeekdaysAbbreviated() {
		add(weekday, dateWord{english: true})
	}
	return words
})

// findDateWord looks up a word in any case, with or without its accents.
func findDateWord(word []byte) (dateWord, bool) {
	var buf [32]byte
	w, ok := dateWords()[string(appendFolded(buf[:0], word))]
	w.english = w.english && utf8.RuneCount(word) == len(word)
	return w, ok
}

// truthWords holds yes and no, and a spreadsheet's TRUE and FALSE, in the same
// languages. The locale library has neither.
var truthWords = sync.OnceValue(func() map[string]bool {
	words := map[string]bool{}
	for truth, list := range map[bool]string{
		true:  "true yes vrai oui wahr ja verdadero sí vero verdadeiro sim waar prawda tak sant sand sann tosi kyllä pravda ano igaz igen adevărat da истина да",
		false: "false no faux non falsch nein falso não onwaar nee fałsz nie falskt nej falsk usann nei epätosi ei nepravda ne hamis nem fals nu ложь нет",
	} {
		for word := range strings.FieldsSeq(list) {
			words[string(appendFolded(nil, []byte(word)))] = truth
		}
	}
	return words
})

func findTruthWord(word []byte) (truth, ok bool) {
	var buf [32]byte
	if len(word) <= len(buf)/2 {
		truth, ok = truthWords()[string(appendFolded(buf[:0], word))]
	}
	return truth, ok
}

// appendFolded appends a word in lower case, without its accents.
func appendFolded(dst, word []byte) []byte {
	for _, r := range string(word) {
		if r >= utf8.RuneSelf {
			r, _ = utf8.DecodeRuneInString(norm.NFD.String(string(r)))
		}
		if !isAccent(r) {
			dst = utf8.AppendRune(dst, unicode.ToLower(r))
		}
	}
	return dst
}

func isAccent(r rune) bool { return r >= utf8.RuneSelf && unicode.Is(unicode.Mn, r) }
