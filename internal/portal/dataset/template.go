package dataset

import (
	"archive/zip"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/pgpour/pgpour/internal/portal/words"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source/csv"
	"github.com/pgpour/pgpour/internal/source/text"
)

// Delimiter returns the separator that Excel expects in a language's CSV files.
func Delimiter(l words.Language) rune {
	if l == words.French {
		return ';'
	}
	return ','
}

// headings returns the label of each field, or its name where the label would
// not lead back to it or could run as a formula.
func (d *Dataset) headings(l words.Language) (headings []string) {
	m := d.Matcher()
	for _, f := range d.Fields {
		heading := f.Label.In(l)
		if m.Match(heading) != f {
			heading = f.Name
		}
		headings = append(headings, strings.TrimLeft(heading, "=+-@ \t"))
	}
	return headings
}

// WriteCSV writes a CSV file with a heading for each field, and no rows.
func (d *Dataset) WriteCSV(w io.Writer, l words.Language) error {
	var cells []record.Value
	for _, heading := range d.headings(l) {
		cells = append(cells, record.Value{Kind: record.Cell, Data: []byte(heading)})
	}
	_, err := w.Write(append(csv.AppendRow([]byte(text.BOM), d.delimiter(l), cells), "\r\n"...))
	return err
}

// The places of the cell formats in workbookParts.
const headingStyle, textStyle, dateStyle, momentStyle = 1, 2, 3, 4

const (
	mainSpace     = `xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
	relationSpace = `http://schemas.openxmlformats.org/officeDocument/2006/relationships`
	relations     = `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">`
	contentType   = `ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.`
)

var workbookParts = [...][2]string{
	{"[Content_Types].xml", `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Default Extension="xml" ContentType="application/xml"/>
<Override PartName="/xl/workbook.xml" ` + contentType + `sheet.main+xml"/>
<Override PartName="/xl/worksheets/sheet1.xml" ` + contentType + `worksheet+xml"/>
<Override PartName="/xl/styles.xml" ` + contentType + `styles+xml"/></Types>`},
	{"_rels/.rels", relations + `<Relationship Id="rId1" Type="` + relationSpace + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`},
	{"xl/_rels/workbook.xml.rels", relations + `
<Relationship Id="rId1" Type="` + relationSpace + `/worksheet" Target="worksheets/sheet1.xml"/>
<Relationship Id="rId2" Type="` + relationSpace + `/styles" Target="styles.xml"/></Relationships>`},
	{"xl/workbook.xml", `<workbook ` + mainSpace + ` xmlns:r="` + relationSpace + `">
<bookViews><workbookView/></bookViews><sheets><sheet name="Data" sheetId="1" r:id="rId1"/></sheets></workbook>`},
	{"xl/styles.xml", `<styleSheet ` + mainSpace + `>
<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font><font><b/><sz val="11"/><name val="Calibri"/></font></fonts>
<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>
<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>
<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>
<cellXfs count="5"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>
<xf numFmtId="49" fontId="1" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/>
<xf numFmtId="49" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>
<xf numFmtId="14" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>
<xf numFmtId="22" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/></cellXfs></styleSheet>`},
}

// WriteWorkbook writes an Excel file with a heading for each field. Its text
// columns are formatted as text, so that Excel keeps the zeros of 0042.
//
// The file is put together here because the library for it, excelize, adds
// 3 ms to the start of every command.
func (d *Dataset) WriteWorkbook(w io.Writer, l words.Language) error {
	styles := map[string]int{"text": textStyle, "code": textStyle, "choice": textStyle, "date": dateStyle, "datetime": momentStyle}
	var columns, cells strings.Builder
	for i, heading := range d.headings(l) {
		fmt.Fprintf(&columns, `<col min="%d" max="%[1]d" width="%d" style="%d" customWidth="1"/>`, i+1, min(max(len(heading)+4, 16), 60), styles[d.Fields[i].Kind()])
		fmt.Fprintf(&cells, `<c t="inlineStr" s="%d"><is><t>`, headingStyle)
		_ = xml.EscapeText(&cells, []byte(heading)) // a Builder does not fail
		cells.WriteString(`</t></is></c>`)
	}
	sheet := `<worksheet ` + mainSpace + `><sheetViews><sheetView workbookViewId="0">` +
		`<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>` +
		`<cols>` + columns.String() + `</cols><sheetData><row r="1">` + cells.String() + `</row></sheetData></worksheet>`

	archive := zip.NewWriter(w)
	for _, part := range append(workbookParts[:], [2]string{"xl/worksheets/sheet1.xml", sheet}) {
		file, err := archive.Create(part[0])
		if err == nil {
			_, err = io.WriteString(file, xml.Header+part[1])
		}
		if err != nil {
			return err
		}
	}
	return archive.Close()
}

func (d *Dataset) delimiter(l words.Language) string {
	switch set := d.Options.Delimiter; {
	case set == "":
		return string(Delimiter(l))
	case strings.EqualFold(set, "tab"), set == `\t`:
		return "\t"
	default:
		return set
	}
}
