package table

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// isNote reports whether a row's only cell could be a note, as a number or a code cannot.
func isNote(row *Row) bool {
	text := bytes.TrimSpace(row.cell(row.first()).Data)
	code := bytes.ContainsAny(text, "0123456789") && !bytes.ContainsAny(text, " :")
	return row.class(row.first()) == word && !code
}

// isLabelledNote reports whether row is nothing but a cell such as "Source:" and the next.
func isLabelledNote(row *Row) bool {
	label := row.Values[0].Data
	return len(label) > 0 && label[len(label)-1] == ':' && row.endsAt(1)
}

// totals are the labels that spreadsheets and people give to a row of sums.
var totals = []string{
	"total", "totals", "totale", "totales", "totali", "totais", "totaux", "totaal", "totalt", "grand total", "subtotal", "sub-total",
	"sous-total", "sum", "summe", "summa", "suma", "soma", "somme", "somma", "gesamt", "gesamtsumme", "gesamtergebnis", "insgesamt",
	"eindtotaal", "i alt", "yhteensä", "razem", "ogółem", "celkem", "spolu", "összesen", "ukupno", "toplam", "genel toplam", "jumlah",
	"σύνολο", "итого", "всего", "общий итог", "разом", "всього", "合计", "合計", "总计", "總計", "総計", "합계", "총계", "المجموع", "الإجمالي",
}

// totalStarts has the first two bytes of each label, so that most rows cost one look.
var totalStarts = func() (starts [256][256]bool) {
	for _, label := range totals {
		letters := []rune(label)
		letters[0] = unicode.ToUpper(letters[0])
		for _, form := range []string{label, string(letters), strings.ToUpper(label)} {
			starts[form[0]][form[1]] = true
		}
	}
	return starts
}()

// isTotal reports whether row starts with a label such as Total. A longer one,
// such as "Total sales", counts if the rest of the row has no words.
func isTotal(row *Row) bool {
	const longest = 80
	first := row.first()
	text := row.cell(first).Data
	for len(text) > 0 && (text[0] == ' ' || text[0] == '*') {
		text = text[1:]
	}
	if len(text) < 2 || len(text) > longest || !totalStarts[text[0]][text[1]] {
		return false
	}
	var buffer [2 * longest]byte
	lower := buffer[:0]
	for _, r := range string(text) {
		lower = utf8.AppendRune(lower, unicode.ToLower(r))
	}
	return slices.ContainsFunc(totals, func(label string) bool {
		if len(lower) < len(label) || string(lower[:len(label)]) != label {
			return false
		}
		rest := lower[len(label):]
		if next, _ := utf8.DecodeRune(rest); len(rest) > 0 && !strings.ContainsRune(" \u00a0:：.*(", next) {
			return false
		}
		for c := first + 1; c < len(row.Values); c++ {
			if row.class(c) == word && bytes.ContainsFunc(rest, unicode.IsLetter) {
				return false
			}
		}
		return true
	})
}
