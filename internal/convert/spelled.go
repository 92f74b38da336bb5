package convert

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// cutSpelledDate reads a day, a year and a month's name in any order and
// language, as in 4 févr. 2024, 03-déc-25 and 5 de enero de 2024.
func cutSpelledDate(text []byte) (t dateText, ok bool) {
	var numbers, widths [2]int
	count, month := 0, 0
	t = dateText{fixed: true, servers: true}
	for month == 0 || count < len(numbers) {
		switch r, size := utf8.DecodeRune(text); {
		case r >= '0' && r <= '9' && count < len(numbers):
			numbers[count], widths[count], text = cutNumber(text)
			count++
			if bytes.HasPrefix(text, []byte(":")) {
				return t, false
			}
		case unicode.IsLetter(r):
			rest := bytes.TrimLeftFunc(text, func(r rune) bool { return unicode.IsLetter(r) || isAccent(r) })
			word, known := findDateWord(text[:len(text)-len(rest)])
			if !known || word.month > 0 && month > 0 {
				return t, false
			}
			if word.month > 0 {
				month, t.swaps = word.month, count == 1
			}
			t.servers, text = t.servers && word.english, rest
		case r == '-', r == '/', r == ',', r == '.', unicode.IsSpace(r):
			t.servers = t.servers && size == 1 && !bytes.HasPrefix(text, []byte(". "))
			text = text[size:]
		default:
			return t, false
		}
	}
	if widths[0] == 4 {
		numbers[0], numbers[1], widths[0], widths[1] = numbers[1], numbers[0], widths[1], widths[0]
	}
	t.parts, t.after = [3]int{numbers[1], month, numbers[0]}, text
	t.swaps = t.swaps && widths[1] == 2
	if widths[1] == 2 {
		t.parts[0] = fullYear(numbers[1])
	}
	for _, ending := range [...]string{".", " r.", " г."} {
		if rest, found := bytes.CutPrefix(text, []byte(ending)); found {
			t.after, t.servers = rest, false
		}
	}
	return t, widths[0] <= 2 && (widths[1] == 2 || widths[1] == 4)
}

// cutYearMonth reads 2021-01 as the first day of that month.
func cutYearMonth(text []byte) (t dateText, ok bool) {
	if len(text) != len("2006-01") || text[4] != '-' && text[4] != '/' || countDigits(text) != 4 || countDigits(text[5:]) != 2 {
		return t, false
	}
	year, _, _ := cutNumber(text)
	month, _, _ := cutNumber(text[5:])
	return dateText{parts: [3]int{year, month, 1}, fixed: true, monthOnly: true}, true
}
