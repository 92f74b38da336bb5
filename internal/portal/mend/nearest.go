package mend

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"

	"github.com/pgpour/pgpour/internal/portal/dataset"
)

// Codes are those of a reference list, ready to be compared with wrong ones.
type Codes []knownCode

type knownCode struct {
	dataset.Entry
	code, name string // folded
}

// NewCodes returns the codes of a list's entries.
func NewCodes(entries []dataset.Entry) Codes {
	codes := make(Codes, len(entries))
	for i, e := range entries {
		codes[i] = knownCode{e, fold(e.Code), fold(e.Name)}
	}
	return codes
}

// fold drops what people often leave out of a code: case, accents, punctuation and leading zeros.
func fold(code string) string {
	var b strings.Builder
	inNumber := false
	for _, r := range norm.NFD.String(code) {
		digit := unicode.IsDigit(r)
		if inNumber = digit && (inNumber || r != '0'); inNumber || unicode.IsLetter(r) {
			b.WriteRune(unicode.ToLower(r))
		}
	}
	return b.String()
}

// Nearest returns up to three entries that a wrong code may be meant for, the likeliest first:
// those whose code or name it is but for its spelling, or else those a slip or two away.
func (c Codes) Nearest(wrong string) []dataset.Entry {
	const most, longest = 3, 100
	type candidate struct {
		dataset.Entry
		slips int
	}
	folded := fold(wrong)
	if folded == "" || len(wrong) > longest {
		return nil
	}
	limit := min(len(folded)/3, 2)
	var near []candidate
	for _, known := range c {
		if slips := known.slips(wrong, folded, limit); slips <= limit {
			near, limit = append(near, candidate{known.Entry, slips}), slips
		}
	}
	near = slices.DeleteFunc(near, func(c candidate) bool { return c.slips > limit })
	// Of equals, that with the same characters, as when two were swapped.
	slices.SortStableFunc(near, func(a, b candidate) int { return cmp.Compare(unlike(a.Code, wrong), unlike(b.Code, wrong)) })
	var entries []dataset.Entry
	for _, c := range near[:min(len(near), most)] {
		entries = append(entries, c.Entry)
	}
	return entries
}

// slips returns how far a wrong code is from the entry, or more than limit.
func (k knownCode) slips(wrong, folded string, limit int) int {
	isNumber := strings.TrimFunc(folded, unicode.IsDigit) == ""
	if folded == k.code || folded == k.name || isNumber && folded == strings.TrimLeftFunc(k.code, unicode.IsLetter) {
		return 0
	}
	slips := limit + 1
	for _, pair := range [][2]string{{wrong, k.Code}, {folded, k.code}, {folded, k.name}} {
		a, b := pair[0], pair[1]
		if limit == 0 || b == "" || max(len(a)-len(b), len(b)-len(a)) > limit {
			continue
		}
		distance := levenshtein.ComputeDistance(a, b)
		if distance == 2 && len(a) == len(b) && unlike(a, b) == 0 { // two were swapped
			distance = 1
		}
		slips = min(slips, distance)
	}
	return slips
}

// unlike counts the bytes that one text has more often than the other.
func unlike(a, b string) (n int) {
	var counts [256]int
	for i := range len(a) {
		counts[a[i]]++
	}
	for i := range len(b) {
		counts[b[i]]--
	}
	for _, count := range counts {
		n += max(count, -count)
	}
	return n
}
