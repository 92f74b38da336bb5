package dataset

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/session"
)

// A Word is one of those that a person searches for. It is found in any case, and
// with or without accents.
type Word string

// Words returns the first few of a search, each cut to a length that no word has.
func Words(search string) (words []Word) {
	const most, longest = 8, 100
	apart := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	for word := range strings.FieldsFuncSeq(norm.NFC.String(strings.ToValidUTF8(search, "")), apart) {
		letters := []rune(word)
		if w := Word(letters[:min(len(letters), longest)]); len(words) < most && !slices.Contains(words, w) {
			words = append(words, w)
		}
	}
	return words
}

// joined returns the words as one, with a space between each two.
func joined(words []Word) (whole Word) {
	for _, w := range words {
		whole += " " + w
	}
	return whole[min(len(whole), 1):]
}

// In returns the SQL condition that a text has the word. Text is the SQL of a value of any type.
func (w Word) In(text string, server catalog.Server) string {
	text = "(" + text + `)::text COLLATE "C"` // others are slower, or refuse to be searched
	// What has one spelling, such as digits, is several times quicker to find than the rest.
	plain := strings.FieldsFunc(likeSigns.Replace(string(w)), func(r rune) bool { return len(spellings(r)) > 1 })
	like, matches := text+" LIKE "+session.Literal("%"+strings.Join(plain, "%")+"%"), text+" ~ "+session.Literal(w.pattern(server))
	switch {
	case len(plain) == 0:
		return matches
	case plain[0] == likeSigns.Replace(string(w)):
		return like
	}
	return "(" + like + " AND " + matches + ")"
}

// Starts is In for the start of the text.
func (w Word) Starts(text string, server catalog.Server) string {
	return "(" + text + `)::text COLLATE "C" ~ ` + session.Literal("^"+w.pattern(server))
}

var likeSigns = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

// pattern lists each letter's spellings, so that the database's locale has no say.
func (w Word) pattern(server catalog.Server) string {
	const accentsApart = "[\u0300-\u036f]*"
	var p strings.Builder
	for _, r := range w {
		all := spellings(r)
		if server.Recodes { // it would refuse a pattern with letters that it lacks
			all = inOtherCase(r)
		}
		switch {
		case len(all) == 1:
			p.WriteString(regexp.QuoteMeta(string(r)))
		case server.Recodes:
			p.WriteString("[" + string(all) + "]")
		default:
			p.WriteString("[" + string(all) + "]" + accentsApart)
		}
	}
	return p.String()
}

// inOtherCase returns r, and its other case if an encoding that has r is sure to have that too.
func inOtherCase(r rune) []rune {
	const block = 0x100
	for _, other := range []rune{unicode.ToLower(r), unicode.ToUpper(r)} {
		if other != r && other/block == r/block { // Latin-1 has ÿ, but not Ÿ
			return []rune{r, other}
		}
	}
	return []rune{r}
}

// spellings returns the characters that a search takes for r.
func spellings(r rune) []rune {
	if all := latinSpellings()[r]; all != nil {
		return all
	}
	all := []rune{r}
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		all = append(all, other)
	}
	return all
}

var latinSpellings = sync.OnceValue(func() map[rune][]rune {
	byLetter := map[rune][]rune{'\'': {'\'', '’', 'ʼ'}}
	for r := 'A'; r <= 'ỿ'; r++ {
		if letter := unicode.ToLower([]rune(norm.NFD.String(string(r)))[0]); 'a' <= letter && letter <= 'z' {
			byLetter[letter] = append(byLetter[letter], r)
		}
	}
	all := map[rune][]rune{}
	for _, same := range byLetter {
		for _, r := range same {
			all[r] = same
		}
	}
	return all
})
