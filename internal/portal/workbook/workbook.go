// Package workbook writes an Excel file of one sheet, row by row. The library
// for that, excelize, would add 3 ms to the start of every command.
package workbook

import (
	"bufio"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/zip"

	"github.com/pgpour/pgpour/internal/record"
)

// MaxRows is how many rows Excel shows below the headings.
const MaxRows = 1<<20 - 1

// A Format says what Excel makes of what is typed in a cell.
type Format int

// The formats. Text keeps the zeros of 0042, and never becomes a formula.
const (
	General Format = iota
	heading
	Text
	Date
	Moment
)

// A Column describes one of the sheet's.
type Column struct {
	Heading string
	Format  Format
	Width   int // in letters; by default the heading's
}

// A Writer writes one workbook, which is whole after Close.
type Writer struct {
	archive *zip.Writer
	sheet   *bufio.Writer // keeps its first error, for Close
}

// NewWriter starts a workbook with a row of headings.
func NewWriter(w io.Writer, columns []Column) (*Writer, error) {
	archive := zip.NewWriter(w)
	for _, part := range fixedParts {
		file, err := archive.Create(part[0])
		if err == nil {
			_, err = io.WriteString(file, xml.Header+part[1])
		}
		if err != nil {
			return nil, err
		}
	}
	file, err := archive.Create("xl/worksheets/sheet1.xml")
	if err != nil {
		return nil, err
	}
	b := &Writer{archive, bufio.NewWriter(file)}
	fmt.Fprint(b.sheet, xml.Header+`<worksheet `+mainSpace+`><sheetViews><sheetView workbookViewId="0">`+
		`<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews><cols>`)
	var headings []record.Value
	for i, c := range columns {
		width := cmp.Or(c.Width, min(max(len(c.Heading)+4, 16), 60))
		fmt.Fprintf(b.sheet, `<col min="%d" max="%[1]d" width="%d" style="%d" customWidth="1"/>`, i+1, width, c.Format)
		headings = append(headings, record.Value{Kind: record.String, Data: []byte(c.Heading)})
	}
	fmt.Fprint(b.sheet, `</cols><sheetData>`)
	b.row(headings, heading)
	return b, nil
}

// Row adds a row, in which all but typed numbers are text.
func (b *Writer) Row(cells []record.Value) { b.row(cells, Text) }

func (b *Writer) row(cells []record.Value, format Format) {
	fmt.Fprint(b.sheet, `<row>`)
	for _, v := range cells {
		switch text := string(v.Data); {
		case text == "":
			fmt.Fprintf(b.sheet, `<c s="%d"/>`, format)
		case v.Kind == record.Number && len(text) <= exactDigits && strings.Trim(text, "-.0123456789") == "":
			fmt.Fprintf(b.sheet, `<c><v>%s</v></c>`, text)
		default:
			fmt.Fprintf(b.sheet, `<c t="inlineStr" s="%d"><is><t xml:space="preserve">`, format)
			_ = xml.EscapeText(b.sheet, []byte(strings.ReplaceAll(text, "_x", "_x005F_x"))) // _x0041_ would be read as A
			fmt.Fprint(b.sheet, `</t></is></c>`)
		}
	}
	fmt.Fprint(b.sheet, `</row>`)
}

// exactDigits is how many digits of a number Excel keeps.
const exactDigits = 15

// Close ends the workbook, and returns the first error in writing it.
func (b *Writer) Close() error {
	fmt.Fprint(b.sheet, `</sheetData></worksheet>`)
	return cmp.Or(b.sheet.Flush(), b.archive.Close())
}
