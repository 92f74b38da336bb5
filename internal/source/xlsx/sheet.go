package xlsx

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/csv"
	"github.com/pgpour/pgpour/internal/source/table"
)

// A sheet yields the rows of a worksheet.
type sheet struct {
	*part
	book    *workbook
	row     table.Row
	scratch []byte // the row's values
	stored  []byte // the current cell's text

	areas      []area       // the merged ranges still to come
	merges     []merge      // those that reach into the row
	mergedSize int          // of their values
	longTexts  map[int]bool // the shared texts above longestCell that a cell has had
}

// A few bytes of a workbook can stand for a text any number of times, so these
// bound what they come to.
const (
	longestCell = 128 << 10 // four bytes for each of the characters that Excel allows
	maxRow      = 32 << 20
)

// A cell is what the XML says of one cell. Its text is in sheet.stored.
type cell struct {
	column, style int
	kind          cellKind
	formula       bool
	saved         bool // it has a value, if only an empty one
}

type cellKind uint8

const (
	numberCell cellKind = iota
	sharedCell
	textCell
	boolCell
	errorCell
	isoCell
)

func (w *workbook) openSheet(info sheetInfo) (*sheet, error) {
	p, err := w.open(info.part)
	if err != nil {
		return nil, damaged(err)
	}
	return &sheet{part: p, book: w, row: table.Row{Open: true}, longTexts: map[int]bool{}}, nil
}

// openMerged opens a sheet whose rows have the values of its merged cells.
func (w *workbook) openMerged(info sheetInfo) (*sheet, error) {
	areas, err := w.readMerges(info.part)
	if err != nil {
		return nil, damaged(err)
	}
	s, err := w.openSheet(info)
	if err == nil {
		s.areas = areas
	}
	return s, err
}

func (s *sheet) Text(row *table.Row) []byte { return csv.AppendRow(nil, ",", row.Values) }

func (s *sheet) Next() (*table.Row, error) {
	for !s.ends("sheetData") && !s.ends("worksheet") {
		if err := s.next(); err != nil {
			return nil, damaged(err)
		}
		if s.opens("row") {
			return &s.row, damaged(s.readRow())
		}
	}
	for !s.ends("worksheet") {
		if err := s.next(); err != nil {
			return nil, damaged(err)
		}
	}
	if err := s.finish(); err != nil {
		return nil, damaged(err)
	}
	return nil, io.EOF
}

func (s *sheet) readRow() error {
	s.row.Line++
	s.row.Values, s.row.Bad, s.scratch = s.row.Values[:0], nil, s.scratch[:0]
	for name, value := s.nextAttribute(); name != nil; name, value = s.nextAttribute() {
		if n := index(value); string(name) == "r" && n > 0 {
			s.row.Line = int64(n)
			break
		}
	}
	for column := 0; !s.ends("row"); {
		if err := s.next(); err != nil {
			return err
		}
		if !s.opens("c") {
			continue
		}
		c := s.readAttributes(column)
		if c.column < 0 || c.column >= table.MaxCells {
			return errors.New("a cell lies outside the sheet")
		}
		if err := s.readContent(&c); err != nil {
			return err
		}
		if err := s.add(c); err != nil {
			return err
		}
		column = c.column + 1
	}
	return s.fillMerged()
}

func (s *sheet) readAttributes(column int) cell {
	c := cell{column: column}
	for name, value := s.nextAttribute(); name != nil; name, value = s.nextAttribute() {
		switch string(name) {
		case "r":
			c.column = columnOf(value)
		case "s":
			c.style = index(value)
		case "t":
			c.kind = kindOf(value)
		}
	}
	return c
}

func kindOf(attribute []byte) cellKind {
	switch string(attribute) {
	case "n", "":
		return numberCell
	case "s":
		return sharedCell
	case "b":
		return boolCell
	case "e":
		return errorCell
	case "d":
		return isoCell
	}
	return textCell
}

// columnOf returns the column of a reference such as AB12, from 0.
func columnOf(reference []byte) int {
	n := 0
	for _, c := range reference {
		c |= 0x20
		if c < 'a' || c > 'z' || n > table.MaxCells {
			break
		}
		n = 26*n + int(c-'a') + 1
	}
	return n - 1
}

func (s *sheet) readContent(c *cell) (err error) {
	s.stored = s.stored[:0]
	for err == nil && !s.ends("c") {
		err = s.next()
		switch {
		case err != nil:
		case s.closing && string(s.name) == "v":
			s.stored = appendText(s.stored[:0], s.before)
		case s.opens("v"):
			c.saved = true
		case s.opens("f"):
			c.formula = true
		case s.opens("is"):
			c.kind, c.saved = textCell, true
			s.stored, err = s.appendRichText(s.stored[:0], "is")
		}
	}
	return err
}

func (s *sheet) add(c cell) (err error) {
	start, kind := len(s.scratch), record.Cell
	switch {
	case c.formula && !s.calculated(c):
		s.scratch, kind = append(s.scratch, record.Uncalculated...), record.Fault
	case len(s.stored) == 0:
	case c.kind == sharedCell:
		err = s.addShared(index(bytes.TrimSpace(s.stored)))
	case c.kind == boolCell:
		s.scratch, kind = strconv.AppendBool(s.scratch, s.stored[0] == '1' || s.stored[0] == 't'), record.Bool
	case c.kind == numberCell:
		kind = s.addNumber(c)
	case c.kind == isoCell:
		s.scratch = append(s.scratch, bytes.TrimSuffix(bytes.TrimSuffix(s.stored, []byte("Z")), []byte("T00:00:00"))...)
	case c.kind == errorCell:
		kind = record.Fault
		fallthrough
	default:
		s.scratch = append(s.scratch, s.stored...)
	}
	if len(s.scratch) > maxRow {
		return tooLarge("the row is larger than the limit of 32 MiB for a workbook").At("", s.row.Line)
	}
	if len(s.scratch) > start {
		s.set(c.column, record.Value{Kind: kind, Data: s.scratch[start:]})
	}
	return err
}

func (s *sheet) set(column int, v record.Value) {
	for len(s.row.Values) <= column {
		s.row.Values = append(s.row.Values, record.Value{Kind: record.Blank})
	}
	s.row.Values[column] = v
}

// calculated reports whether a formula's result was saved. Libraries that cannot
// calculate save none, or save 0 and ask for all to be calculated on opening.
func (s *sheet) calculated(c cell) bool {
	if len(s.stored) == 0 {
		return c.kind == textCell && c.saved && !s.book.uncalculated
	}
	return !s.book.uncalculated || string(s.stored) != "0" || c.kind != numberCell
}

func (s *sheet) addShared(n int) error {
	start := len(s.scratch)
	scratch, err := s.book.strings.appendText(s.scratch, n)
	if err != nil {
		return err
	}
	s.scratch = scratch
	if len(scratch)-start <= longestCell {
		return nil
	}
	if s.longTexts[n] {
		return errRepeatedText().At("", s.row.Line)
	}
	s.longTexts[n] = true
	return nil
}

func (s *sheet) addNumber(c cell) record.Kind {
	var f format
	if c.style >= 0 && c.style < len(s.book.styles) {
		f = s.book.styles[c.style]
	}
	data, kind, ok := s.book.appendNumber(s.scratch, s.stored, f.display)
	if digits := data[len(s.scratch):]; ok && len(digits) < f.digits && !bytes.ContainsAny(digits, "-.e") {
		data, kind = slices.Insert(data, len(s.scratch), bytes.Repeat([]byte("0"), f.digits-len(digits))...), record.Cell
	}
	if !ok {
		what := "number"
		if f.display != 0 {
			what = "date"
		}
		s.spoil(c, report.BadRowf("the cell holds %s, which is not a valid %s", report.Quote(s.stored), what).Try("mend the cell or its format"))
		data, kind = append(data, s.stored...), record.Cell
	}
	s.scratch = data
	return kind
}

func (s *sheet) spoil(c cell, err *report.Error) {
	if s.row.Bad == nil {
		s.row.Bad, s.row.BadCell = err.Because(report.SpoiledCell), c.column
	}
}
