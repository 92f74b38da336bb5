package convert

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/catalog"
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
	words // text with no digit, which may be a stray
	texts

	moments = dates | timestamps | instants
)

// A Guess finds the type that holds each of a field's values exactly.
type Guess struct {
	rules       Rules
	numbersOnly bool

	seen      class
	jsonTypes class // of the values from JSON records, where all strings are texts
	cells     bool  // some value came from a tabular input
	typed     int64 // how many values were neither words nor texts
	size      numberSize
	currency  rune
	codeLike  int64 // how many numbers looked like 12E3 or 192.168.100.200

	words     int64
	someWords []string // a few distinct ones
	firstWord *report.Error

	unsettled *report.Error // an ambiguity that its input did not settle

	// The rest speaks of the current input.
	*conventions
	ambiguity *Ambiguity
	ambiguous *report.Error
	sizeWith  [comma + 1]numberSize // of the ambiguous numbers, by mark
	scratch   []byte
}

// NewGuess returns a guess that has seen no value.
func NewGuess(rules Rules) *Guess { return &Guess{rules: rules, conventions: rules.conventions()} }

// NewNumberGuess returns a guess for a column of integers, of which only Wider
// is to be asked. To such a column a string may be a number.
func NewNumberGuess(rules Rules) *Guess {
	g := NewGuess(rules)
	g.numbersOnly = true
	return g
}

// Observe takes in a value of rec.
func (g *Guess) Observe(v record.Value, rec *record.Record) {
	if v.Kind < record.Cell || v.Kind == record.Cell && len(trimSpace(v.Data)) == 0 {
		return
	}
	c := g.classify(v, rec)
	g.seen |= c
	switch {
	case rec.Header.Tabular:
		g.cells = true
	case v.Kind == record.Number, v.Kind == record.Bool, v.Kind == record.JSON:
		g.jsonTypes |= c
	default:
		g.jsonTypes |= texts
	}
	if c == words {
		g.addWord(v.Data, rec)
	} else if c != texts {
		g.typed++
	}
}

// fewWords is the most distinct words that can be taken for spellings of NULL.
const fewWords = 3

func (g *Guess) addWord(word []byte, rec *record.Record) {
	g.words++
	if g.firstWord == nil {
		g.firstWord = report.Failuref("%s", report.Quote(word)).At(rec.Header.File, rec.Line)
	}
	if len(g.someWords) <= fewWords && !slices.Contains(g.someWords, string(word)) {
		g.someWords = append(g.someWords, string(word))
	}
}

// Empty reports whether there has been no value.
func (g *Guess) Empty() bool { return g.seen == 0 }

// DecimalComma reports whether the current input is a column of numbers with
// decimal commas.
func (g *Guess) DecimalComma() bool {
	return g.conventions.DecimalComma() && (g.numbersOnly || g.seen&texts == 0)
}

// EndInput settles the conventions of the input whose values have been
// observed, as Encoder.Conclude does, and starts on the next.
func (g *Guess) EndInput(commasNearby bool) {
	g.Conclude(commasNearby)
	if a := g.ambiguity; a != nil {
		switch {
		case !a.date && g.Settled(a):
			g.size.add(g.sizeWith[g.marks])
		case !a.date && g.assumesPoint:
			g.size.add(g.sizeWith[point])
		case !g.Settled(a):
			g.unsettled = cmp.Or(g.unsettled, g.ambiguous)
		}
	}
	g.conventions, g.ambiguity, g.sizeWith = g.rules.conventions(), nil, [comma + 1]numberSize{}
}

// Merge takes in all that other has observed.
func (g *Guess) Merge(other *Guess) {
	g.seen |= other.seen
	g.jsonTypes |= other.jsonTypes
	g.cells = g.cells || other.cells
	g.typed += other.typed
	g.words += other.words
	g.codeLike += other.codeLike
	g.size.add(other.size)
	g.someWords = slices.Compact(slices.Sorted(slices.Values(slices.Concat(g.someWords, other.someWords))))
	g.firstWord, g.unsettled = cmp.Or(g.firstWord, other.firstWord), cmp.Or(g.unsettled, other.unsettled)
}

// Type returns the SQL of the type for the named column. A few stray words
// among numbers or dates are an error, unless dropStrays leaves them out.
func (g *Guess) Type(column string, dropStrays bool) (string, *report.Error) {
	if !g.cells && bits.OnesCount16(uint16(g.jsonTypes)) > 1 {
		return "jsonb", nil
	}
	core := g.seen &^ words
	name := g.typeOf(core)
	if core != numbers && core&^moments != 0 || name == "text" {
		if g.words > 0 {
			return "text", nil
		}
		return name, nil
	}
	stray := g.typed >= 2*g.words && (len(g.someWords) <= fewWords || g.typed >= 20*g.words)
	switch {
	case g.words > 0 && !stray:
		return "text", nil
	case g.words > 0 && !dropStrays:
		word := g.firstWord.Message
		err := report.Failuref("%s is a stray word in what would otherwise be a column of type %s", word, name).
			Try("--null %s reads it as no value, --type %s=text keeps it, and --rejects FILE sets its row aside", word, column)
		err.At(g.firstWord.File, g.firstWord.Line).Column = column
		return "", err
	}
	return name, g.unsettledIn(column)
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
	case core == numbers && g.codeLike == g.typed:
		return "text"
	case core == numbers && g.size.marked:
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
