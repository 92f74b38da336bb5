package convert

import (
	"bytes"
	"errors"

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

func (g *Guess) classify(v record.Value, rec *record.Record) class {
	text := trimSpace(v.Data)
	switch {
	case v.Kind == record.Number:
		g.size.add(sizeOf(text))
		return numbers
	case v.Kind != record.Cell && v.Kind != record.String:
		return kindClasses[v.Kind]
	case g.numbersOnly:
		return g.classifyNumber(text, rec)
	case g.seen&texts != 0 || len(text) == 0:
		return texts
	case v.Kind == record.Cell && bareNumber(text):
		return g.classifyNumber(text, rec)
	case v.Kind == record.Cell && (isWord(text, "true") || isWord(text, "false")):
		return booleans
	}
	if _, ok := parseUUID(v.Data); ok && len(v.Data) == 36 && !bytes.ContainsAny(text, "ABCDEF") {
		return uuids
	}
	if !hasDigit(text) || isStray(text) {
		return words
	}
	if c := g.classifyMoment(text, rec); c != 0 {
		return c
	}
	if v.Kind == record.String || g.losesForm(text) {
		return texts
	}
	return g.classifyNumber(text, rec)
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
	bare, _, currency := undress(text)
	if g.currency == 0 {
		g.currency = currency
	}
	whole := countDigits(bare)
	if whole > 0 && whole < len(bare) && bare[whole]|0x20 == 'e' && countDigits(bare[whole+1:]) > 0 {
		g.codeLike++
	} else if inTriples(bare) {
		g.codeLike++
	}
	exponent := bytes.IndexAny(bare, "eE")
	return whole > 1 && bare[0] == '0' || text[0] == '+' && !bytes.ContainsAny(bare, ".,") ||
		currency != 0 && currency != g.currency || len(bare) > mostDigits || exponent >= 0 && len(bare)-exponent > len("e+308")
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

func (g *Guess) classifyNumber(text []byte, rec *record.Record) class {
	plain, ok, err := g.readNumber(g.scratch[:0], text)
	g.scratch = plain
	switch {
	case ok:
		g.size.add(sizeOf(plain))
	case g.noteAmbiguity(err, rec):
		for _, mark := range [...]markSet{point, comma} {
			plain, _ = appendPlain(g.scratch[:0], text, mark)
			g.sizeWith[mark].add(sizeOf(plain))
		}
	case err != nil && g.rules.marks != point|comma: // it goes against --decimal, so it is a bad row
	default:
		return texts
	}
	return numbers
}

// classifyMoment returns 0 if text is not shaped like a date or time.
func (g *Guess) classifyMoment(text []byte, rec *record.Record) class {
	if c, ok := parseClock(text); ok && !c.zoned && !c.rounded && bytes.Count(text, []byte(":")) == 2 {
		return times
	}
	t, ok := findDate(text)
	if !ok || !g.plainlyDate(&t) {
		return 0
	}
	c, ok := parseClockAfterDate(t.after)
	if !ok || c.rounded {
		return texts
	}
	switch d, err := g.readDate(&t, text); {
	case !d.valid() && !g.noteAmbiguity(err, rec) && (err == nil || g.rules.orders == dmy|mdy|ymd):
		return texts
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
	case t.fixed:
		return t.separator != '.' || t.widths[1] == 2 && t.widths[2] == 2
	}
	return t.widths[2] == 4 || t.widths[2] == 2 && (t.separator == '/' || g.rules.orders != dmy|mdy|ymd)
}

// noteAmbiguity reports whether err is one, and keeps the input's first.
func (g *Guess) noteAmbiguity(err error, rec *record.Record) bool {
	a, ok := errors.AsType[*Ambiguity](err)
	if ok && g.ambiguity == nil {
		g.ambiguity, g.ambiguous = a, a.Report().At(rec.Header.File, rec.Line)
	}
	return ok
}
