package web

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"math"
	"net/http"
	"path"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/sheet"
	"github.com/pgpour/pgpour/internal/portal/submission"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source/csv"
	"github.com/pgpour/pgpour/internal/source/temp"
	"github.com/pgpour/pgpour/internal/source/text"
)

// A rowsFile is a listing as a file that changes nothing if it is sent again.
type rowsFile struct {
	listing
	request *request
	columns []fileColumn
}

type fileColumn struct {
	*dataset.Field
	at     int // among the dataset's fields
	label  string
	number bool
	guard  submission.Guard // once a cell is found to need one
	scale  int              // the decimals that each value has, or -1 if they vary
}

func (s storedRows) download(w *response, r *request) error {
	rows, err := s.of(r)
	if err != nil {
		return err
	}
	l, err := listingOf(r, rows)
	if err != nil {
		return err
	}
	f := rowsFile{listing: l, request: r}
	for at, label := range r.dataset.Headings(r.lang) {
		if field := r.dataset.Fields[at]; field.Column != nil {
			f.columns = append(f.columns, fileColumn{Field: field, at: at, label: label, number: isNumber(field), scale: scaleOf(field)})
		}
	}
	name := strings.Join(strings.Fields(strings.NewReplacer("/", "-", `\`, "-").Replace(r.dataset.Name+" "+l.Org+" "+l.Period)), " ") + path.Ext(r.Pattern)
	if path.Ext(name) == ".csv" {
		return asBadRequest(f.sendCSV(w, name))
	}
	for err = errHeadings; errors.Is(err, errHeadings); {
		err = sendWorkbook(w, r, name, f.sheetColumns(), f.sheetRows)
	}
	if errors.Is(err, errNoWorkbook) {
		return httpError{status: http.StatusNotFound, code: "no_rows_workbook"}
	}
	return asBadRequest(err)
}

func scaleOf(f *dataset.Field) int {
	const modHeader, scaleBits = 4, 0x7ff
	switch {
	case f.Kind() == "integer":
		return 0
	case f.Type.OID == pgtype.NumericOID && f.Type.Mod >= 0:
		return int(f.Type.Mod-modHeader) & scaleBits
	}
	return -1
}

// heading declares the column's decimal mark where 2,125 could be misread, or the dataset expects another.
func (f rowsFile) heading(c fileColumn, mark string) string {
	o := f.dataset.Options
	if c.Kind() != "number" || c.scale != 3 && c.scale >= 0 && o.Decimal == "" && len(o.ColumnDecimal) == 0 {
		mark = ""
	}
	heading := submission.Heading(c.label, mark, c.guard)
	if c.Field == f.columns[0].Field {
		return submission.AsOwn(f.dataset, heading)
	}
	return heading
}

func (f rowsFile) sheetColumns() (columns []sheet.Column) {
	for _, c := range f.columns {
		column := sheet.Column{Heading: f.heading(c, "."), Format: sheet.Text}
		if c.number {
			column.Format = sheet.General
		} else if c.Kind() == "date" {
			column.Format = sheet.Date
		}
		columns = append(columns, column)
	}
	return columns
}

// errHeadings means that a workbook must be begun again, since its rows need guards that its headings lack.
var errHeadings = errors.New("the headings have changed")

func (f rowsFile) sheetRows(add func([]record.Value) error) error {
	var outdated error
	cells := make([]record.Value, len(f.columns))
	err := f.rows.Each(f.request.Context(), f.Query, func(values [][]byte) error {
		for i, c := range f.columns {
			value, kind := values[c.at], record.String
			switch {
			case value == nil:
				kind = record.Null
			case len(value) == 0 && c.guard == "":
				f.columns[i].guard, outdated = submission.Quotes, errHeadings
			case c.number && (c.scale >= 0 || !bytes.ContainsRune(value, '.') || !bytes.HasSuffix(value, []byte("0"))): // or 1.50 would come back as 1.5
				kind = record.Number
			case c.Type.OID == pgtype.DateOID:
				kind = record.Date
			}
			cells[i] = record.Value{Kind: kind, Data: value}
			if value != nil {
				cells[i].Data = c.guard.Apply(value)
			}
		}
		if outdated != nil { // read on, for the other columns
			return nil
		}
		return add(cells)
	})
	return cmp.Or(err, outdated)
}

// sendCSV writes the rows to a file first, so that a slow link holds no connection
// to the database, and the headings can say which columns have a guarded cell.
func (f rowsFile) sendCSV(w *response, name string) error {
	file, err := temp.New()
	if err != nil {
		return err
	}
	defer file.Close()
	delimiter, mark := f.dataset.Delimiter(f.lang), f.lang.Decimal(".")
	if err := f.writeCSV(file, delimiter, mark); err != nil {
		return err
	}
	var headings []record.Value
	for _, c := range f.columns {
		headings = append(headings, record.Value{Kind: record.Cell, Data: []byte(f.heading(c, mark))})
	}
	first := append(csv.AppendRow([]byte(text.BOM), delimiter, headings), "\r\n"...)
	w.attach(name)
	compressing(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) {
		_, err := io.Copy(out, io.MultiReader(bytes.NewReader(first), io.NewSectionReader(file, 0, math.MaxInt64)))
		w.abortOn(err)
	})).ServeHTTP(w, f.request.Request)
	return nil
}

func (f rowsFile) writeCSV(file io.Writer, delimiter, mark string) error {
	ctx := f.request.Context()
	if err := making.Acquire(ctx, 1); err != nil {
		return err
	}
	defer making.Release(1)
	out, cells := bufio.NewWriter(file), make([]record.Value, len(f.columns))
	err := f.rows.Each(ctx, f.Query, func(values [][]byte) error {
		for i, c := range f.columns {
			value := values[c.at]
			if value == nil {
				cells[i] = record.Value{Kind: record.Null}
				continue
			}
			if c.number && mark != "." {
				value = bytes.Replace(value, []byte("."), []byte(mark), 1)
			}
			cells[i] = record.Value{Kind: record.Cell, Data: submission.Apostrophe.Apply(value)}
			if len(cells[i].Data) > len(value) {
				f.columns[i].guard = submission.Apostrophe
			}
		}
		_, err := out.Write(append(csv.AppendRow(out.AvailableBuffer(), delimiter, cells), "\r\n"...))
		return err
	})
	return cmp.Or(err, out.Flush())
}
