package dataset

import (
	"cmp"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/portal/sheet"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/source/csv"
	"github.com/pgpour/pgpour/internal/source/text"
	"github.com/pgpour/pgpour/internal/spec"
)

// A Matcher tells which field a heading in a file stands for, by a load's rules
// for spellings. It is not safe for concurrent use.
type Matcher struct {
	// Guarded reports whether a heading names a column that no file may fill,
	// and Ignored whether the configuration leaves it out.
	Guarded, Ignored func(heading string) bool

	dataset *Dataset
	spells  map[*Field]func(string) bool
}

// Matcher returns a new matcher.
func (d *Dataset) Matcher() *Matcher {
	m := &Matcher{namesAny(d.guarded...), shape.Ignores(d.Options), d, map[*Field]func(string) bool{}}
	for _, f := range d.Fields {
		m.spells[f] = namesAny(f.Spellings()...)
	}
	return m
}

// Match returns the field that a heading spells by its name, a label or an
// alias, or nil if there is none or there are several.
func (m *Matcher) Match(heading string) *Field {
	found := m.dataset.Fields.Where(func(f *Field) bool {
		return heading == f.Name || slices.ContainsFunc(locale.Languages(), func(l locale.Language) bool { return heading == f.Label.In(l) })
	})
	if len(found) == 0 {
		found = m.spelled(heading)
	}
	if len(found) != 1 {
		return nil
	}
	return found[0]
}

func (m *Matcher) spelled(heading string) Fields {
	return m.dataset.Fields.Where(func(f *Field) bool { return m.spells[f](heading) })
}

// MayPass reports whether a heading that matches no field may reach the load
// under its own name, for an expression or a path to read.
func (m *Matcher) MayPass(heading string) bool {
	return m.dataset.readsOtherFields() && !m.Guarded(heading) && len(m.spelled(heading)) == 0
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

// OwnFile, in the brackets of a first heading, tells the portal's own files from those that a dataset's layout describes.
const OwnFile = "pgpour"

// WithoutLayout returns o less what says how a file is laid out, which is then found as usual.
func WithoutLayout(o spec.Options) spec.Options {
	o.Format, o.Quote, o.Escape, o.Sheet, o.Records = "", "", "", "", ""
	o.SkipRows, o.NoHeader, o.Names, o.HeaderRows, o.SkipBelowHeader, o.Footer = nil, false, nil, 0, nil, nil
	return o
}

// HasLayout reports whether the options say how a file is laid out.
func (d *Dataset) HasLayout() bool { return !reflect.DeepEqual(d.Options, WithoutLayout(d.Options)) }

func (d *Dataset) templateHeadings(l locale.Language) []string {
	headings := d.Headings(l)
	if d.HasLayout() && len(headings) > 0 {
		headings[0] += " [" + OwnFile + "]"
	}
	return headings
}

// Delimiter returns that of the CSV files which the portal offers for the dataset.
func (d *Dataset) Delimiter(l locale.Language) string {
	delimiter := cmp.Or(d.Options.Delimiter, string(l.Delimiter()))
	if strings.EqualFold(delimiter, "tab") || delimiter == `\t` {
		return "\t"
	}
	return delimiter
}

// WriteCSV writes a CSV file with a heading for each field, and no rows.
func (d *Dataset) WriteCSV(w io.Writer, l locale.Language) error {
	var cells []record.Value
	for _, heading := range d.templateHeadings(l) {
		cells = append(cells, record.Value{Kind: record.Cell, Data: []byte(heading)})
	}
	_, err := w.Write(append(csv.AppendRow([]byte(text.BOM), d.Delimiter(l), cells), "\r\n"...))
	return err
}

// WriteWorkbook writes an Excel file with a heading for each field, and no rows.
func (d *Dataset) WriteWorkbook(w io.Writer, l locale.Language) error {
	formats := map[string]int{"text": sheet.Text, "code": sheet.Text, "choice": sheet.Text, "date": sheet.Date, "datetime": sheet.DateTime}
	var columns []sheet.Column
	for i, heading := range d.templateHeadings(l) {
		columns = append(columns, sheet.Column{Heading: heading, Format: formats[d.Fields[i].Kind()]})
	}
	book := sheet.NewWriter(columns)
	defer book.Close()
	return book.Save(w)
}
