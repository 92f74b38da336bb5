package dataset

import (
	"io"
	"strings"

	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/portal/workbook"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source/csv"
	"github.com/pgpour/pgpour/internal/source/text"
)

// Delimiter returns the separator that Excel expects in a language's CSV files.
func Delimiter(l locale.Language) rune {
	if l == locale.French {
		return ';'
	}
	return ','
}

// Headings returns the label of each field, or its name where the label would
// not lead back to it or could run as a formula.
func (d *Dataset) Headings(l locale.Language) (headings []string) {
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
func (d *Dataset) WriteCSV(w io.Writer, l locale.Language) error {
	var cells []record.Value
	for _, heading := range d.Headings(l) {
		cells = append(cells, record.Value{Kind: record.Cell, Data: []byte(heading)})
	}
	_, err := w.Write(append(csv.AppendRow([]byte(text.BOM), d.delimiter(l), cells), "\r\n"...))
	return err
}

// WriteWorkbook writes an Excel file with a heading for each field, and no rows.
func (d *Dataset) WriteWorkbook(w io.Writer, l locale.Language) error {
	formats := map[string]workbook.Format{
		"text": workbook.Text, "code": workbook.Text, "choice": workbook.Text, "date": workbook.Date, "datetime": workbook.Moment,
	}
	var columns []workbook.Column
	for i, heading := range d.Headings(l) {
		columns = append(columns, workbook.Column{Heading: heading, Format: formats[d.Fields[i].Kind()]})
	}
	sheet, err := workbook.NewWriter(w, columns)
	if err != nil {
		return err
	}
	return sheet.Close()
}

func (d *Dataset) delimiter(l locale.Language) string {
	switch set := d.Options.Delimiter; {
	case set == "":
		return string(Delimiter(l))
	case strings.EqualFold(set, "tab"), set == `\t`:
		return "\t"
	default:
		return set
	}
}
