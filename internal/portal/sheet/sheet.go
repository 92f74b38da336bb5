// Package sheet writes a sheet of rows as a workbook with excelize's StreamWriter, so
// that text stays text and memory stays flat.
package sheet

import (
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf16"

	"github.com/klauspost/compress/zip"
	"github.com/xuri/excelize/v2"

	"github.com/pgpour/pgpour/internal/record"
)

// MaxRows is how many rows Excel shows below the headings.
const MaxRows = excelize.TotalRows - 1

// Excel's own number formats. Text keeps the zeros of 0042, and never becomes a formula.
const General, Text, Date, DateTime = 0, 49, 14, 22

// dayZero is that from which Excel counts days.
var dayZero = time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)

// ErrUnfit means that a workbook cannot hold the rows exactly.
var ErrUnfit = errors.New("the rows do not fit in a workbook")

// A Column describes one of the sheet's.
type Column struct {
	Heading string
	Format  int // of what is typed in it; by default General
	Width   int // in letters; by default the heading's
}

// A Writer writes one workbook. It must be closed.
type Writer struct {
	book               *excelize.File
	stream             *excelize.StreamWriter
	text, number, date int          // styles
	dated              map[int]bool // the columns whose Format is Date
	rows               int
	err                error // the first, for Save
}

// NewWriter starts a workbook with a row of headings.
func NewWriter(columns []Column) *Writer {
	const name = "Data"
	const maxFormatted = 256 // excelize takes time by the cube of the columns that it formats
	w := &Writer{book: excelize.NewFile(), dated: map[int]bool{}}
	_ = w.book.SetSheetName("Sheet1", name)    // both names are valid
	w.stream, _ = w.book.NewStreamWriter(name) // the sheet exists
	w.err = w.stream.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"})
	w.text = w.style(excelize.Style{NumFmt: Text})
	w.number = w.style(excelize.Style{Alignment: &excelize.Alignment{Horizontal: "general"}}) // with none it would take its column's
	w.date = w.style(excelize.Style{NumFmt: Date})
	headings := make([]record.Value, len(columns))
	for i, c := range slices.Backward(columns) { // excelize lists the last one first, and Excel wants them in order
		headings[i] = record.Value{Kind: record.String, Data: []byte(c.Heading)}
		w.dated[i] = c.Format == Date
		if i < maxFormatted {
			width := float64(cmp.Or(c.Width, min(max(len(c.Heading)+4, 16), 60)))
			w.err = cmp.Or(w.err, w.stream.SetColStyle(i+1, i+1, w.style(excelize.Style{NumFmt: c.Format})), w.stream.SetColWidth(i+1, i+1, width))
		}
	}
	w.row(headings, w.style(excelize.Style{NumFmt: Text, Font: &excelize.Font{Bold: true, Family: "Calibri", Size: 11}}))
	return w
}

func (w *Writer) style(s excelize.Style) int {
	id, err := w.book.NewStyle(&s)
	w.err = cmp.Or(w.err, err)
	return id
}

// Row adds a row, in which all is text but typed numbers, and typed dates in a column of dates.
func (w *Writer) Row(values []record.Value) { w.row(values, w.text) }

func (w *Writer) row(values []record.Value, style int) {
	const exactDigits = 15 // that Excel keeps of a number
	w.rows++
	fits := w.rows <= excelize.TotalRows && len(values) <= excelize.MaxColumns
	cells := make([]any, len(values))
	for i, v := range values {
		text := string(v.Data)
		cell := excelize.Cell{StyleID: style}
		if v.Kind == record.Number && len(text) <= exactDigits && strings.Trim(text, "-.0123456789") == "" {
			if number, err := strconv.ParseFloat(text, 64); err == nil {
				cell = excelize.Cell{StyleID: w.number, Value: number}
			}
		}
		if v.Kind == record.Date && w.dated[i] {
			if day, err := time.Parse(time.DateOnly, text); err == nil && day.Year() > 1900 { // Excel has a day too many in that year
				cell = excelize.Cell{StyleID: w.date, Value: (day.Unix() - dayZero.Unix()) / (24 * 60 * 60)}
			}
		}
		if cell.Value == nil && text != "" {
			cell.Value, fits = text, fits && survives(text)
		}
		cells[i] = cell
	}
	if !fits {
		w.err = ErrUnfit
	} else if w.err == nil {
		w.err = w.stream.SetRow("A"+strconv.Itoa(w.rows), cells)
	}
}

// Notes adds a second sheet, with a line of text in each row.
func (w *Writer) Notes(lines []string) {
	const name, width = "Notes", 100
	_, err := w.book.NewSheet(name)
	w.err = cmp.Or(w.err, err, w.book.SetColWidth(name, "A", "A", width), w.book.SetSheetCol(name, "A1", &lines))
}

// survives reports whether text is read back as it is. Without a word, excelize cuts
// a long one, and of two escapes that share an underscore it protects only the first.
func survives(text string) bool {
	long := len(text) > excelize.TotalCellChars && len(utf16.Encode([]rune(text))) > excelize.TotalCellChars
	return !long && !(strings.Contains(text, "_x") && overlap().MatchString(text))
}

var overlap = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(_x[[:xdigit:]]{4}){2}_`) })

// Save writes the workbook to out, or returns the first error in making it.
func (w *Writer) Save(out io.Writer) error {
	if err := cmp.Or(w.err, w.stream.Flush()); err != nil {
		return err
	}
	// Left to itself, excelize would build the archive in memory.
	w.book.SetZipWriter(func(io.Writer) excelize.ZipWriter { return zip.NewWriter(out) })
	return w.book.Write(io.Discard)
}

// Close removes the writer's temporary file. It may be called again.
func (w *Writer) Close() error { return w.book.Close() }
