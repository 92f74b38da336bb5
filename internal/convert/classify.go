package convert

import (
	"bytes"
	"cmp"

	"github.com/pgpour/pgpour/internal/record"
)

// The ranks of the number types, each of which holds all that the last one does.
const (
	smallintRank = iota
	integerRank
	bigintRank
	numericRank
)

var rankNames = [...]string{"smallint", "integer", "bigint", "numeric"}

// A numberSize says what some numbers need.
type numberSize struct {
	rank   int  // to keep their values
	marked bool // some were written with decimals, if only zeros
}

func (s *numberSize) add(other numberSize) {
	s.rank, s.marked = max(s.rank, other.rank), s.marked || other.marked
}

func sizeOf(plain []byte) numberSize {
	d, ok := parseDecimal(plain)
	size := numberSize{rank: numericRank, marked: d.marked}
	if !ok {
		return size
	}
	switch n, exact, ok := d.scaled(plain, 0); {
	case !ok || !exact:
	case n == int64(int16(n)):
		size.rank = smallintRank
	case n == int64(int32(n)):
		size.rank = integerRank
	default:
		size.rank = bigintRank
	}
	return size
}

var kindClasses = [...]class{
	record.Bool: booleans, record.JSON: nested, record.Bytes: binaries, record.Date: dates,
	record.Time: times, record.Timestamp: timestamps, record.TimestampTZ: instants,
}

func (g *Guess) classify(v record.Value) class {
	text := trimSpace(v.Data)
	switch {
	case v.Kind == record.Number:
		size := sizeOf(text)
		g.whole, g.fractions = g.whole || !size.marked, g.fractions || size.marked
		g.addSize(size, v)
		return numbers
	case v.Kind != record.Cell && v.Kind != record.String:
		return kindClasses[v.Kind]
	case g.numbersOnly:
		return g.classifyNumber(text)
	case g.seen&texts != 0:
		return texts
	case len(text) == 0:
		return blanks
	case v.Kind == record.Cell && bareNumber(text), g.ordering && countDigits(text) == len(text):
		return g.classifyNumber(text)
	}
	if _, ok := parseUUID(v.Data); ok && len(v.Data) == 36 && !bytes.ContainsAny(text, "ABCDEF") {
		return uuids
	}
	if !hasDigit(text) || isStray(text) {
		if v.Kind == record.Cell {
			g.noteTruth(text)
		}
		return words
	}
	if c := g.classifyClock(text); c != 0 {
		return c
	}
	if c := g.classifyDate(text); c != 0 {
		return c
	}
	if v.Kind == record.String && !g.ordering || g.losesForm(text) {
		return texts
	}
	return g.classifyNumber(text)
}

// noteTruth counts a word that is a yes or a no.
func (g *Guess) noteTruth(word []byte) {
	if g.truths < g.words { // one that is neither has come before
		return
	}
	if _, ok := findTruthWord(word); ok {
		g.truths++
		g.longTruth = g.longTruth || len(word) > 2
	}
}

// bareNumber reports whether text is a few digits with at most one point, and no
// leading zero. That can be nothing but a number.
func bareNumber(text []byte) bool {
	whole := countDigits(text)
	if whole == 0 || whole > 1 && text[0] == '0' || len(text) > 30 {
		return false
	}
	return whole == len(text) || text[whole] == '.' && countDigits(text[whole+1:]) == len(text)-whole-1
}

// isStray reports whether text, though it has digits, is what spreadsheets and
// databases leave among numbers and dates: #DIV/0!, 0000-00-00 or Total 2024.
func isStray(text []byte) bool {
	return text[0] == '#' && text[len(text)-1] == '!' || bytes.HasPrefix(text, []byte("0000-00-00")) ||
		len(text) > len("total") && isWord(text[:len("total")], "total") && text[len("total")] == ' '
}

// losesForm reports whether text, if a number, says more than its value does,
// as 0042 and +33612345678 do, and €5 does beside $5.
func (g *Guess) losesForm(text []byte) bool {
	const mostDigits = 1000
	n := undress(text)
	bare, currency := n.bare, n.currency
	if g.currency == 0 {
		g.currency = currency
	}
	g.currencies = g.currencies || currency != 0 && currency != g.currency
	whole := countDigits(bare)
	if whole > 0 && whole < len(bare) && bare[whole]|0x20 == 'e' && countDigits(bare[whole+1:]) > 0 {
		g.codeLike++
	} else if inTriples(bare) {
		g.codeLike++
	}
	exponent := bytes.IndexAny(bare, "eE")
	return whole > 1 && bare[0] == '0' || text[0] == '+' && !bytes.ContainsAny(bare, ".,") && !n.percent && currency == 0 ||
		text[len(text)-1] == '+' ||
		g.currencies || len(bare) > mostDigits || exponent >= 0 && len(bare)-exponent > len("e+308")
}

// inTriples reports whether text is three or more groups of up to three digits,
// as an address, a telephone number or a list may be, and starts with a full one.
func inTriples(text []byte) bool {
	if len(text) < len("1.100.100") {
		return false
	}
	groups := bytes.FieldsFunc(text[:min(len(text), 32)], func(r rune) bool { return r < '0' || r > '9' })
	full := len(groups) >= 3 && len(groups[0]) == 3 || len(groups) == 4 && bytes.Count(text, []byte(".")) == 3
	return full && len(groups[len(groups)-1]) == 3
}

func (g *Guess) classifyNumber(text []byte) class {
	n, fits, ok := g.observeNumber(text)
	if !ok {
		return texts
	}
	g.notLists = g.notLists || !isList(text)
	if n.percent && g.rules.percent == "" && g.unsettled == nil {
		g.unsettled = percentDoubt(text).At(g.input.Header.File, g.input.Line)
	}
	for mark := range cmp.Or(fits, point).each() {
		g.scratch, _ = n.appendPlain(g.scratch[:0], mark)
		size := sizeOf(g.scratch)
		if n.percent && g.rules.percent == asFraction {
			size = numberSize{rank: numericRank, marked: true}
		}
		switch {
		case fits == anyMark:
			size.add(g.sizeWith[mark])
			g.sizeWith[mark] = size
		case fits == 0 || mark&g.rules.marks != 0: // else it goes against --decimal, and is a bad row
			g.addSize(size, record.Value{Kind: record.Cell, Data: text})
		}
	}
	return numbers
}

// addSize keeps a number that has lost digits from making a column of long whole
// ones numeric, in which it would pass.
func (g *Guess) addSize(size numberSize, v record.Value) {
	if size.rank < numericRank && !g.numbersOnly && lostDigits(v) {
		g.rounded = true
	} else {
		g.size.add(size)
	}
}

// isList reports whether text is one whole number, or several between commas.
func isList(text []byte) bool {
	for item := range bytes.SplitSeq(text, []byte(",")) {
		if len(item) == 0 || countDigits(item) < len(item) || len(item) > 1 && item[0] == '0' {
			return false
		}
	}
	return true
}

// classifyClock returns 0 if text is not a time of day.
func (g *Guess) classifyClock(text []byte) class {
	c, ok := parseClock(text)
	if !ok || c.zoned || c.rounded {
		return 0
	}
	if t, dotted := cutNumericDate(text); dotted {
		_, fits, _ := t.within(dmy | mdy)
		if fits != 0 && g.rules.orders != anyOrder {
			return 0
		}
		if fits != 0 || t.widths[0] == 1 { // a date, or a version
			g.codeLike++
		}
	} else if len(text) == len("1:10") { // a ratio, or a verse
		g.codeLike++
	}
	return times
}

// classifyDate returns 0 if text is not shaped like a date.
func (g *Guess) classifyDate(text []byte) class {
	t, ok := findDate(text)
	if !ok || !g.plainlyDate(&t) {
		return 0
	}
	after := bytes.TrimPrefix(t.after, []byte(","))
	for _, greenwich := range [...]string{" GMT", " GMT+0"} {
		if rest, ok := bytes.CutSuffix(after, []byte(greenwich)); ok {
			after = append(bytes.Clone(rest), 'Z')
		}
	}
	c, ok := parseClockAfterDate(after)
	if t.monthOnly && t.parts[1] == (t.parts[0]+1)%100 { // the season 2011-12
		g.codeLike++
	}
	switch {
	case !ok || c.rounded:
		return texts
	case !g.observeDate(&t, text):
		return words
	case c.zoned:
		return instants
	case len(t.after) > 0:
		return timestamps
	}
	return dates
}

// plainlyDate tells a date from a version such as 1.2.3 or a code such as 12-34-56.
func (g *Guess) plainlyDate(t *dateText) bool {
	switch {
	case len(t.before) > 0 || t.separator == ' ':
		return false
	case t.monthOnly:
		return t.parts[0] >= 1900 && t.parts[0] < 2100 && t.parts[1] >= 1 && t.parts[1] <= 12
	case t.fixed:
		return t.separator != '.' || t.ordinal || t.widths[1] == 2 && t.widths[2] == 2
	}
	return t.widths[2] == 4 || t.widths[2] == 2 && (t.separator == '/' || g.rules.orders != anyOrder)
}
