// Package locale holds all that the portal says. A language is one file here, in
// go-i18n's format and named by its code; plurals and numbers follow from the code.
package locale

import (
	"cmp"
	"embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/nicksnyder/go-i18n/v2/i18n"
	"go.yaml.in/yaml/v4"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// A Language is one that the portal speaks, by its code.
type Language string

// English stands in for a message, or a language, that is missing.
const English Language = "en"

//go:embed *.yaml
var files embed.FS

// Languages lists them all, by code. The caller must not change the list.
var Languages = sync.OnceValue(func() (all []Language) {
	entries, _ := files.ReadDir(".") // embedded
	for _, entry := range entries {
		all = append(all, Language(strings.TrimSuffix(entry.Name(), ".yaml")))
	}
	return all
})

// Parse returns the language of a tag such as fr or fr-BJ.
func Parse(tag string) (Language, bool) {
	base, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(tag)), "-")
	return Language(base), slices.Contains(Languages(), Language(base))
}

// A Text is something that the configuration says, in one language or several.
type Text map[Language]string

// In returns the text in l, or else in English, or else in any language.
func (t Text) In(l Language) string {
	text := cmp.Or(t[l], t[English])
	for _, other := range Languages() {
		text = cmp.Or(text, t[other])
	}
	return text
}

type translator struct {
	messages *i18n.Localizer
	numbers  *message.Printer
}

// translators are made on first use, so that other commands do not pay for them.
var translators = sync.OnceValue(func() map[Language]*translator {
	bundle, all := i18n.NewBundle(language.English), map[Language]*translator{}
	bundle.RegisterUnmarshalFunc("yaml", yaml.Unmarshal)
	for _, l := range Languages() {
		text, _ := files.ReadFile(string(l) + ".yaml") // embedded
		bundle.MustParseMessageFileBytes(text, string(l)+".yaml")
		all[l] = &translator{i18n.NewLocalizer(bundle, string(l)), message.NewPrinter(language.Make(string(l)))}
	}
	return all
})

func (l Language) translator() *translator { return cmp.Or(translators()[l], translators()[English]) }

// Say returns a message, with up to three args as its .A, .B and .C. If the
// first is an integer, it chooses the plural form.
func (l Language) Say(id string, args ...any) string {
	var texts [3]string
	config := i18n.LocalizeConfig{MessageID: id}
	for i, arg := range args {
		switch arg.(type) {
		case int, int64:
			texts[i] = l.translator().numbers.Sprint(arg)
			if i == 0 {
				config.PluralCount = arg
			}
		default:
			texts[i] = fmt.Sprint(arg)
		}
	}
	config.TemplateData = struct{ A, B, C string }{texts[0], texts[1], texts[2]}
	text, _ := l.translator().messages.Localize(&config) // after an error it has the nearest form, or English
	return cmp.Or(text, "⟦"+id+"⟧")
}

// Number writes n with its thousands set off.
func (l Language) Number(n int64) string { return l.translator().numbers.Sprint(n) }

// Decimal writes a number that has a point for its mark.
func (l Language) Decimal(number string) string {
	mark := []rune(l.translator().numbers.Sprintf("%.1f", 0.5))[1]
	return strings.Replace(number, ".", string(mark), 1)
}

// Delimiter returns the separator that Excel expects in the language's CSV files.
func (l Language) Delimiter() rune {
	if l.Decimal(".") == "," {
		return ';'
	}
	return ','
}

// Size writes a number of bytes.
func (l Language) Size(n int64) string {
	number, unit, _ := strings.Cut(humanize.Bytes(uint64(n)), " ")
	return l.Say("size", l.Decimal(number), strings.TrimSuffix(unit, "B"))
}

// Date writes a day with its month by name, so that it cannot be misread.
func (l Language) Date(t time.Time) string {
	return l.Say("date", t.Day(), strings.Fields(l.Say("months"))[t.Month()-1], strconv.Itoa(t.Year()))
}

// Moment writes a date and time, in UTC.
func (l Language) Moment(t time.Time) string { return l.Date(t.UTC()) + t.UTC().Format(", 15:04 UTC") }
