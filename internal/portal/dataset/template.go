package dataset

import (
	"cmp"
	"io"
	"strings"

	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/portal/sheet"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source/csv"
	"github.com/pgpour/pgpour/internal/source/text"
)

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
	delimiter := cmp.Or(d.Options.Delimiter, string(l.Delimiter()))
	if strings.EqualFold(delimiter, "tab") || delimiter == `\t` {
		delimiter = "\t"
	}
	_, err := w.Write(append(csv.AppendRow([]byte(text.BOM), delimiter, cells), "\r\n"...))
	return err
}

// WriteWorkbook writes an Excel file with a heading for each field, and no rows.
func (d *Dataset) WriteWorkbook(w io.Writer, l locale.Language) error {
	formats := map[string]int{"text": sheet.Text, "code": sheet.Text, "choice": sheet.Text, "date": sheet.Date, "datetime": sheet.DateTime}
	var columns []sheet.Column
	for i, heading := range d.Headings(l) {
		columns = append(columns, sheet.Column{Heading: heading, Format: formats[d.Fields[i].Kind()]})
	}
	book := sheet.NewWriter(columns)
	defer book.Close()
	return book.Save(w)
}
