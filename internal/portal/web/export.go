package web

import (
	"bufio"
	"cmp"
	"errors"
	"math"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/pgpour/pgpour/internal/portal/change"
	"github.com/pgpour/pgpour/internal/portal/sheet"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source/csv"
	"github.com/pgpour/pgpour/internal/source/rejects"
	"github.com/pgpour/pgpour/internal/source/temp"
	"github.com/pgpour/pgpour/internal/source/text"
)

// download sends the changes as a table: what happens to a row, its number, its
// fields as they become, and then as they were.
func (c changes) download(w *response, r *request) error {
	_, errSet := r.changeSet()
	actions, err := r.actions()
	if err := cmp.Or(errSet, err); err != nil {
		return err
	}
	columns, extension := columnsOf(r), path.Ext(r.Pattern)
	name := r.lang.Say("changes.file", strings.TrimSuffix(r.sub.FileName, path.Ext(r.sub.FileName))) + extension
	rows := func(add func([]record.Value) error) error {
		cells := columns.cells()
		return c.each(r, actions, 0, math.MaxInt64, func(ch change.Change) error { return add(cells(ch)) })
	}
	if extension == ".xlsx" {
		var texts []sheet.Column
		for _, heading := range columns.headings() {
			texts = append(texts, sheet.Column{Heading: heading, Format: sheet.Text})
		}
		return sendWorkbook(w, r, name, texts, rows)
	}
	sendCSV(w, r, name, columns.headings(), rows)
	return nil
}

func (c columns) headings() []string {
	labels := c.labels()
	headings := append([]string{c.lang.Say("changes.action"), c.lang.Say("changes.row")}, labels...)
	for i, f := range c.fields {
		if f.Stored && !f.Key {
			headings = append(headings, c.lang.Say("changes.before", labels[i]))
		}
	}
	return headings
}

// cells returns a function that gives a change's, which are valid until its next call.
func (c columns) cells() func(change.Change) []record.Value {
	actions, kinds := map[change.Action][]byte{}, make([]record.Kind, len(c.fields))
	for _, action := range change.Actions {
		actions[action] = []byte(c.lang.Say("change." + string(action)))
	}
	for i, field := range c.fields {
		kinds[i] = record.String
		if f := c.dataset.Field(field.Name); f != nil && (f.Kind() == "number" || f.Kind() == "integer") {
			kinds[i] = record.Number
		}
	}
	var cells []record.Value
	add := func(row change.Values, i int) {
		cells = append(cells, record.Value{Kind: record.Null})
		if row != nil && row[i] != nil {
			cells[len(cells)-1] = record.Value{Kind: kinds[i], Data: []byte(*row[i])}
		}
	}
	return func(ch change.Change) []record.Value {
		cells = append(cells[:0], record.Value{Kind: record.String, Data: actions[ch.Action]}, record.Value{Kind: record.Null})
		if ch.Row > 0 {
			cells[1] = record.Value{Kind: record.Number, Data: strconv.AppendInt(nil, ch.Row, 10)}
		}
		for i, f := range c.fields {
			if f.Key {
				add(ch.Latest(), i)
			} else {
				add(ch.After, i)
			}
		}
		for i, f := range c.fields {
			if f.Stored && !f.Key {
				add(ch.Before, i)
			}
		}
		return cells
	}
}

// A rowSource calls add with each row of a table, whose cells add may change.
type rowSource func(add func([]record.Value) error) error

// sendCSV writes numbers as the reader's spreadsheet does, and no cell that it would run.
func sendCSV(w *response, r *request, name string, headings []string, rows rowSource) {
	w.attach(name)
	out, delimiter, mark := bufio.NewWriter(w), string(r.lang.Delimiter()), r.lang.Decimal(".")
	_, _ = out.WriteString(text.BOM) // out keeps its first error
	add := func(cells []record.Value) error {
		for i, cell := range cells {
			if cell.Kind == record.Number {
				cell.Data = []byte(strings.Replace(string(cell.Data), ".", mark, 1))
			}
			cells[i].Data = rejects.Guard(cell.Data)
		}
		_, err := out.Write(append(csv.AppendRow(out.AvailableBuffer(), delimiter, cells), "\r\n"...))
		return err
	}
	var first []record.Value
	for _, heading := range headings {
		first = append(first, record.Value{Kind: record.String, Data: []byte(heading)})
	}
	w.abortOn(cmp.Or(add(first), rows(add), out.Flush()))
}

// making bounds the downloads that are being made, since a workbook takes tens of
// megabytes, and stored rows take one of the few connections.
var making = semaphore.NewWeighted(2)

var errNoWorkbook = httpError{status: http.StatusNotFound, code: "no_workbook"}

// sendWorkbook makes the workbook in a file first, so that a slow link holds no memory.
func sendWorkbook(w *response, r *request, name string, columns []sheet.Column, rows rowSource, notes ...string) error {
	file, err := temp.New()
	if err != nil {
		return err
	}
	defer file.Close()
	err = writeWorkbook(r, file, columns, rows, notes)
	if errors.Is(err, sheet.ErrUnfit) {
		return errNoWorkbook
	}
	if err != nil {
		return err
	}
	w.attach(name)
	r.Header.Del("Range") // another request's workbook is another file
	http.ServeContent(w, r.Request, "", time.Time{}, file)
	return nil
}

func writeWorkbook(r *request, file *temp.File, columns []sheet.Column, rows rowSource, notes []string) error {
	if err := making.Acquire(r.Context(), 1); err != nil {
		return err
	}
	defer making.Release(1)
	book := sheet.NewWriter(columns)
	defer book.Close()
	if len(notes) > 0 {
		book.Notes(notes)
	}
	err := rows(func(cells []record.Value) error {
		book.Row(cells)
		return nil
	})
	if err != nil {
		return err
	}
	return book.Save(file)
}
