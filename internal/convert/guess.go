package convert

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
	"unicode"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// A class is a set of sorts of value.
type class uint16

const (
	numbers class = 1 << iota
	booleans
	dates
	timestamps
	instants
	times
	uuids
	nested
	binaries
	words  // text with no digit, which may be a stray
	blanks // empty strings, which a column of numbers or dates takes for NULL
	texts

	moments = dates | timestamps | instants
)

// A Guess finds the type that holds each of a field's values exactly.
type Guess struct {
	numbersOnly bool // a string may be a number, and nothing else counts
	ordering    bool // its values will be compared, so that a string or 007 is a number

	seen       class
	jsonTypes  class // of the values from JSON records, where all strings are texts
	cells      bool  // some value came from a tabular input
	typed      int64 // how many values were neither words nor texts
	size       numberSize
	currency   rune
	currencies bool  // some amount had another
	codeLike   int64 // how many looked like 12E3, 192.168.100.200 or 1:10, as codes do
	rounded    bool  // some number looked like 4.00638E+12, and is not in size
	length     int   // of the first value
	uneven     bool  // some value had another length

	words     int64
	truths    int64    // how many of them were a yes or a no
	longTruth bool     // one was not like SI and NO, which are countries too
	someWords []string // a few distinct ones
	firstWord *report.Error

	unsettled *report.Error // a doubt that its input did not settle

	// The rest speaks of the current input.
	conventions
	sizeWith  map[readingSet]numberSize // of the ambiguous numbers, by mark
	notLists  bool                      // some number is not like 3 or 1,10
	fractions bool                      // its format says that some value is a number with decimals
	scratch   []byte
}

// NewGuess returns a guess that has seen no value.
func NewGuess(rules Rules) *Guess {
	return &Guess{conventions: rules.conventions(alone), sizeWith: map[readingSet]numberSize{}}
}

// ForOrdering says that the values will be compared to tell the newer of two rows.
func (g *Guess) ForOrdering() { g.ordering = true }

// NewNumberGuess returns a guess for a column of integers, of which only Wider
// is to be asked. To such a column a string may be a number.
func NewNumberGuess(rules Rules) *Guess {
	g := NewGuess(rules)
	g.numbersOnly = true
	return g
}

// Observe takes in the value at an input's current line.
func (g *Guess) Observe(v record.Value, input *Input) {
	if v.Kind < record.Cell || v.Kind == record.Cell && len(trimSpace(v.Data)) == 0 {
		return
	}
	g.input = input
	c := g.classify(v)
	g.seen |= c
	switch {
	case input.Header.Tabular:
		g.cells = true
	case v.Kind == record.Number, v.Kind == record.Bool, v.Kind == record.JSON, c == numbers:
		g.jsonTypes |= c
	default:
		g.jsonTypes |= texts
	}
	g.length = cmp.Or(g.length, len(v.Data))
	g.uneven = g.uneven || len(v.Data) != g.length
	if c == words {
		g.addWord(v.Data)
	} else if c != texts && c != blanks {
		g.typed++
	}
}

// fewWords is the most distinct words that can be taken for spellings of NULL.
const fewWords = 3

func (g *Guess) addWord(word []byte) {
	g.words++
	if g.firstWord == nil {
		g.firstWord = report.Failuref("%s", report.Quote(word)).Because(report.InvalidValue, string(word)).At(g.input.Header.File, g.input.Line)
	}
	if len(g.someWords) <= fewWords && !slices.Contains(g.someWords, string(word)) {
		g.someWords = append(g.someWords, string(word))
	}
}

// Empty reports whether there has been no value.
func (g *Guess) Empty() bool { return g.seen == 0 }

// MixesCurrencies reports whether the values are text for being amounts in several currencies.
func (g *Guess) MixesCurrencies() bool { return g.currencies }

// EndInput settles the conventions of an input whose values the guesses, one for
// each column, have observed, and readies them for the next.
func EndInput(input *Input, guesses ...*Guess) {
	points := slices.ContainsFunc(guesses, (*Guess).provesPoint)
	for _, g := range guesses {
		if points && !g.numbersOnly && !g.notLists && g.marks.open == anyMark && g.marks.unopposed() == comma {
			g.seen |= texts // 1,2 lists two choices
		}
		input.DecimalCommas = input.DecimalCommas || g.holdsNumbers() && g.DecimalComma()
	}
	for _, g := range guesses {
		g.input = input
		g.unsettled = cmp.Or(g.unsettled, g.Conclude())
		g.size.add(g.sizeWith[g.marks.open])
		g.conventions, g.notLists, g.fractions = g.rules.conventions(alone), false, false
		clear(g.sizeWith)
	}
}

func (g *Guess) holdsNumbers() bool { return g.numbersOnly || g.seen&numbers != 0 && g.seen&texts == 0 }

// provesPoint reports whether the column shows that its file has decimal points.
// Among semicolons, a single value does not.
func (g *Guess) provesPoint() bool {
	proof := g.marks.favouring(point, comma)
	return g.fractions || g.holdsNumbers() && !g.DecimalComma() && (proof.several || proof.count > 0 && !g.input.semicolons())
}

// Merge takes in all that other has observed.
func (g *Guess) Merge(other *Guess) {
	g.seen |= other.seen
	g.jsonTypes |= other.jsonTypes
	g.cells = g.cells || other.cells
	g.typed += other.typed
	g.words += other.words
	g.truths, g.longTruth = g.truths+other.truths, g.longTruth || other.longTruth
	g.codeLike += other.codeLike
	g.rounded, g.uneven = g.rounded || other.rounded, g.uneven || other.uneven || g.length != other.length
	g.size.add(other.size)
	g.someWords = slices.Compact(slices.Sorted(slices.Values(slices.Concat(g.someWords, other.someWords))))
	g.firstWord, g.unsettled = cmp.Or(g.firstWord, other.firstWord), cmp.Or(g.unsettled, other.unsettled)
}

// Type returns the SQL of the type for the named column. A few stray words
// among numbers or dates are an error, unless dropStrays leaves them out.
func (g *Guess) Type(column string, dropStrays bool) (string, *report.Error) {
	core := g.seen &^ (words | blanks)
	name := g.typeOf(core)
	scalar := name != "text" && (core == numbers || core&^(moments|times) == 0 || core == booleans && g.words == 0)
	stray := g.typed >= 2*g.words && (len(g.someWords) <= fewWords || g.typed >= 20*g.words)
	switch {
	case core&^booleans == 0 && g.truths == g.words && g.longTruth:
		return "boolean", nil
	case scalar && stray && g.words > 0 && !dropStrays:
		err := report.Failuref("%s is a stray word in what would otherwise be a column of type %s", g.firstWord.Message, name).
			Try("%s reads it as no value, %s keeps it, and --rejects FILE sets its row aside", NullFlag(column, g.firstWord.Examples[0]), typeFlag(column, "text"))
		err.At(g.firstWord.File, g.firstWord.Line).Column = column
		return "", err
	case scalar && stray:
		return name, g.unsettledIn(column)
	case !g.cells && bits.OnesCount16(uint16(g.jsonTypes)) > 1:
		name = "jsonb"
	case g.seen != core:
		name = "text"
	}
	if g.ordering && (name == "jsonb" || name == "text" && g.uneven) {
		err := report.Failuref("--newer would compare these values as %s, by which \"9\" comes after \"10\"", name).
			Try("give the column's type, as with %s, or %s if that order is right", typeFlag(column, "timestamptz"), typeFlag(column, "text"))
		err.Column = column
		return "", err
	}
	return name, nil
}

func typeFlag(column, name string) string { return "--type " + phrase.ShellWord(column+"="+name) }

// NullFlag returns the use of --null that has a column read a value as NULL.
// Outside text, --null takes any run of white space for one space.
func NullFlag(column, value string) string {
	const longest = 200
	value = strings.Join(strings.Fields(value), " ")
	if len(value) > longest || strings.ContainsFunc(value, unicode.IsControl) {
		value = "VALUE"
	}
	return "--null " + phrase.ShellWord(column+"="+value)
}

func (g *Guess) unsettledIn(column string) *report.Error {
	if g.unsettled != nil {
		g.unsettled.Column = column
	}
	return g.unsettled
}

var typeNames = map[class]string{
	booleans: "boolean", dates: "date", timestamps: "timestamp", dates | timestamps: "timestamp",
	times: "time", uuids: "uuid", nested: "jsonb", binaries: "bytea",
}

func (g *Guess) typeOf(core class) string {
	switch {
	case g.codeLike == g.typed && !(g.ordering && core == numbers):
		return "text"
	case core == numbers && (g.size.marked || g.rounded && g.size.rank < bigintRank):
		return "numeric"
	case core == numbers:
		return rankNames[max(g.size.rank, integerRank)]
	case core&instants != 0 && core&^moments == 0:
		return "timestamptz"
	}
	return cmp.Or(typeNames[core], "text")
}

// Wider returns the SQL of the type that the named column, of an integer type,
// needs for the numbers observed, or "" if it holds them all.
func (g *Guess) Wider(column string, t *catalog.Type) (string, *report.Error) {
	has := slices.Index([]uint32{pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID}, t.OID)
	if g.size.rank <= has {
		return "", g.unsettledIn(column)
	}
	return rankNames[g.size.rank], g.unsettledIn(column)
}
