package shape

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zeebo/xxh3"
	"golang.org/x/text/unicode/norm"

	"github.com/pgpour/pgpour/internal/catalog"
)

// snakeCase returns name in lower case, with one underscore between its words
// and no accents on Latin letters.
func snakeCase(name string) string {
	var letters []rune
	for _, r := range norm.NFD.String(name) {
		if !unicode.Is(unicode.Mn, r) || len(letters) > 0 && !unicode.Is(unicode.Latin, letters[len(letters)-1]) {
			letters = append(letters, r)
		}
	}
	var b strings.Builder
	gap := false
	for i, r := range letters {
		if !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) {
			gap = true
			continue
		}
		if b.Len() > 0 && (gap || startsWord(letters, i)) {
			b.WriteByte('_')
		}
		b.WriteRune(unicode.ToLower(r))
		gap = false
	}
	return cut(norm.NFC.String(b.String()), catalog.LongestName)
}

// startsWord reports whether letters[i] is a hump, as in orderId or HTTPCode.
func startsWord(letters []rune, i int) bool {
	if !unicode.IsUpper(letters[i]) {
		return false
	}
	lowerAt := func(i int) bool { return i < len(letters) && unicode.IsLower(letters[i]) }
	plural := lowerAt(i+1) && letters[i+1] == 's' && !lowerAt(i+2) // as in userIDs
	return lowerAt(i-1) || lowerAt(i+1) && !plural
}

// cut shortens a snake_case name to at most size bytes.
func cut(name string, size int) string {
	if len(name) <= size {
		return name
	}
	for !utf8.RuneStart(name[size]) {
		size--
	}
	return strings.TrimRight(name[:size], "_")
}

// squash removes the underscores of a snake_case name, but for those that keep
// two numbers apart.
func squash(name string) string {
	var b strings.Builder
	for i := range len(name) {
		if name[i] != '_' || unicode.IsDigit(rune(name[i-1])) && unicode.IsDigit(rune(name[i+1])) {
			b.WriteByte(name[i])
		}
	}
	return b.String()
}

// symbolRepeat matches the label of a repeated heading that has no letter or digit, such as %_2.
var symbolRepeat = regexp.MustCompile(`^[^\pL\pN]+_\d+$`)

// usualName returns the name of the column that is made for a field.
func usualName(label string) string {
	name := snakeCase(label)
	switch {
	case name == "", symbolRepeat.MatchString(label):
		return ownName(label)
	case slices.Contains(catalog.SystemColumns(), name):
		return name + "_"
	}
	return name
}

// ownName returns a column name that only this field has, for when its usual
// name is also another's. It owes nothing to the order of the fields.
func ownName(label string) string {
	if len(label) <= catalog.LongestName && !slices.Contains(catalog.SystemColumns(), label) && !strings.ContainsRune(label, 0) {
		return label
	}
	tag := fmt.Sprintf("_%08x", uint32(xxh3.HashString(label)))
	return cut(snakeCase(label), catalog.LongestName-len(tag)) + tag
}

// labelsOf returns a distinct name for each field: its own, but column_3 for a
// third field that has none, and phone_2 for the second of two called phone.
func labelsOf(fields []string) []string {
	labels := slices.Clone(fields)
	taken, last := make(map[string]bool, len(fields)), map[string]int{}
	for _, field := range fields {
		taken[field] = true
	}
	for i, field := range fields {
		base, n := "column", i
		if !unnamed(field) {
			n = last[field]
			if n == 0 {
				last[field] = 1
				continue
			}
			base = cut(cmp.Or(snakeCase(field), field), catalog.LongestName-len("_9999"))
		}
		for taken[labels[i]] {
			n++
			labels[i] = base + "_" + strconv.Itoa(n)
		}
		taken[labels[i]], last[field] = true, n
	}
	return labels
}

func unnamed(field string) bool { return strings.TrimSpace(field) == "" }

// A nameIndex finds names by their other spellings.
type nameIndex struct {
	names                  []string
	letters                [][]rune // of each name, squashed
	exact, snake, squashed map[string][]int
	nearby                 map[string][]int
	found                  map[string]finding
}

// A finding lists the positions of the names that match best.
type finding struct {
	at    []int
	exact bool
}

func indexNames(names []string) *nameIndex {
	x := &nameIndex{
		names: names, exact: map[string][]int{}, snake: map[string][]int{}, squashed: map[string][]int{},
		nearby: map[string][]int{}, found: map[string]finding{},
	}
	for i, name := range names {
		snake := snakeCase(name)
		x.exact[name], x.letters = append(x.exact[name], i), append(x.letters, []rune(squash(snake)))
		if snake != "" {
			x.snake[snake] = append(x.snake[snake], i)
			x.squashed[squash(snake)] = append(x.squashed[squash(snake)], i)
		}
	}
	return x
}

func (x *nameIndex) find(name string) finding {
	f, known := x.found[name]
	if known {
		return f
	}
	snake := snakeCase(name)
	for rank, at := range [...][]int{x.exact[name], x.exact[ownName(name)], x.exact[snake], x.snake[snake], x.squashed[squash(snake)]} {
		if len(at) > 0 {
			f = finding{at: at, exact: rank < 2}
			break
		}
	}
	x.found[name] = f
	return f
}

func (x *nameIndex) has(name string) bool { return len(x.find(name).at) > 0 }

// near returns the positions of the names that name may be a misspelling of.
func (x *nameIndex) near(name string) []int {
	at, known := x.nearby[name]
	if known {
		return at
	}
	letters := []rune(squash(snakeCase(name)))
	for i, other := range x.letters {
		if nearMiss(letters, other) {
			at = append(at, i)
		}
	}
	x.nearby[name] = at
	return at
}

// nearMiss reports whether two names are one slip of the keyboard
// apart. Names that differ in a digit, as address1 and address2 do, are not.
func nearMiss(a, b []rune) bool {
	if max(len(a), len(b)) < 4 {
		return false
	}
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	if slices.ContainsFunc(a, unicode.IsDigit) || slices.ContainsFunc(b, unicode.IsDigit) {
		return false
	}
	swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	return swapped || max(len(a), len(b)) == 1
}

// suggest returns a hint for a name that is not in the index. What says what the
// index holds, as in "its columns".
func (x *nameIndex) suggest(name, what string) string {
	if at := x.near(name); len(at) > 0 {
		return fmt.Sprintf("did you mean %q?", x.names[at[0]])
	}
	return what + " are " + listNames(x.names)
}

// namesShown is how many names a message lists.
const namesShown = 20

func listNames(names []string) string {
	const most = namesShown
	quoted := make([]string, 0, most+1)
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, fmt.Sprintf("%.80q", name))
	}
	if len(names) > most {
		quoted = append(quoted, "…")
	}
	return strings.Join(quoted, ", ")
}
