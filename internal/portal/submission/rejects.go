package submission

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/sheet"
	"github.com/pgpour/pgpour/internal/portal/storage"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/rejects"
	"github.com/pgpour/pgpour/internal/source/temp"
	"github.com/pgpour/pgpour/internal/source/text"
)

// A rejectsWriter gathers the rows to fix, and writes them out once it is known how their
// file was read: as a load's rejects file, and for a table also as a workbook, since Excel
// makes 42 of the code 0042 in a CSV file.
type rejectsWriter struct {
	input *input

	spool   *temp.File
	buffer  *bufio.Writer
	rows    *gob.Encoder // of spooledRow
	count   int
	size    int64 // that the text will have, roughly
	headers []*record.Header
	causes  []Problem

	mistakes gatherer
}

// A spooledRow refers to the writer's headers and causes by their places.
type spooledRow struct {
	Line    int64
	Header  int
	Causes  []int
	Content []byte
}

// add sets a bad row aside, and notes its problems in r.
func (w *rejectsWriter) add(rec *record.Record, r *Result) (err error) {
	const sentenceSize = 100
	if w.spool == nil {
		if w.spool, err = temp.New(); err != nil {
			return err
		}
		w.buffer = bufio.NewWriter(w.spool)
		w.rows = gob.NewEncoder(w.buffer)
	}
	b := w.input.bindingOf(rec.Header)
	b.restore(rec)
	if n := len(w.headers); n == 0 || w.headers[n-1] != rec.Header {
		w.headers = append(w.headers, rec.Header)
	}
	row := spooledRow{Line: rec.Line, Header: len(w.headers) - 1, Content: rec.AppendContent(nil)}
	problems := problemsOf(w.input.dataset, b, rec)
	for _, p := range problems {
		r.add(p)
		i := slices.IndexFunc(w.causes, p.sameCause)
		if i < 0 {
			i, w.causes = len(w.causes), append(w.causes, p)
		}
		row.Causes = append(row.Causes, i)
	}
	if rec.Header.Tabular {
		w.mistakes.add(b, rec, problems, row.Causes)
	}
	r.JSONRejects = !rec.Header.Tabular
	w.count, w.size = w.count+1, w.size+int64(len(row.Content)+sentenceSize*len(row.Causes))
	if w.size > w.input.limits.Bytes {
		return report.BadRowf("the rows to fix are more than can be sent back")
	}
	return w.rows.Encode(row)
}

// each calls write with every row and its reason.
func (w *rejectsWriter) each(write func(rec *record.Record, reason string)) error {
	in := w.input
	var sentences []string
	for _, p := range w.causes {
		sentences = append(sentences, p.readAs(in.reading).Sentence(in.dataset, in.sub.Language))
	}
	rows := gob.NewDecoder(bufio.NewReader(io.NewSectionReader(w.spool, 0, math.MaxInt64)))
	for range w.count {
		var row spooledRow
		if err := rows.Decode(&row); err != nil {
			return err
		}
		rec := &record.Record{Header: w.headers[row.Header]}
		rec.SetContent(row.Content)
		var own []string
		for _, i := range row.Causes {
			own = append(own, sentences[i])
		}
		write(rec, in.sub.Language.Say("rejects.reason", strconv.FormatInt(row.Line, 10), strings.Join(own, " ")))
	}
	return nil
}

// store puts the files beside the submission's, and notes them in r.
func (w *rejectsWriter) store(ctx context.Context, files storage.Store, r *Result) error {
	if w.spool == nil {
		return nil
	}
	out, err := temp.New() // the text, and then the workbook after it
	if err != nil {
		return err
	}
	defer out.Close()
	put := func(asWorkbook bool) error { // what out has beyond the part that is stored
		size, err := files.Put(ctx, w.input.sub.rejectsFile(asWorkbook), io.NewSectionReader(out, r.RejectsSize, math.MaxInt64))
		r.RejectsSize += size
		return err
	}
	if err := w.buffer.Flush(); err != nil {
		return err
	}
	lines := bufio.NewWriter(out) // keeps its first error
	if r.JSONRejects {
		err := w.each(func(rec *record.Record, reason string) { _, _ = lines.Write(rejects.Append(nil, nil, rec, reason)) })
		return cmp.Or(err, lines.Flush(), put(false))
	}
	table := w.input.rejectsTable(false)
	book := sheet.NewWriter(table.columns())
	defer book.Close()
	if err := cmp.Or(w.writeTables(lines, book, table), lines.Flush(), put(false)); err != nil {
		return err
	}
	err = book.Save(out)
	if errors.Is(err, sheet.ErrUnfit) {
		r.NoWorkbook = true
		return nil
	}
	return cmp.Or(err, put(true))
}

// writeTables writes the rows as CSV, and to a workbook.
func (w *rejectsWriter) writeTables(lines *bufio.Writer, book *sheet.Writer, inBook rejectsTable) error {
	inText := w.input.rejectsTable(true)
	_, _ = lines.WriteString(text.BOM + w.input.sub.Language.Say("rejects.heading")) // without the mark, Excel garbles the accents
	header := &record.Header{Tabular: true, Delimiter: w.input.binding.original.Delimiter, Fields: inText.headings}
	var previous *record.Header
	return w.each(func(rec *record.Record, reason string) {
		line := rejects.Append(nil, previous, &record.Record{Header: header, Values: inText.cells(rec)}, reason)
		_, _ = lines.Write(bytes.TrimPrefix(line, []byte(record.ErrorField))) // a row starts with a quote
		previous = header
		book.Row(append([]record.Value{{Kind: record.String, Data: []byte(reason)}}, inBook.cells(rec)...))
	})
}

// discard removes the temporary file. It may be called again.
func (w *rejectsWriter) discard() {
	if w.spool != nil {
		_ = w.spool.Close() // nothing in it is needed
	}
}

// A rejectsTable has the file's columns, in a form about which no question comes up again.
type rejectsTable struct {
	input     *input
	headings  []string
	fields    []*dataset.Field // nil for a column that holds none
	notations []notation
}

// rejectsTable returns the table for a workbook, or for text, in which a workbook's numbers need a mark.
func (in *input) rejectsTable(asText bool) rejectsTable {
	b, l := in.binding, in.sub.Language
	t := rejectsTable{input: in}
	labels := in.dataset.Headings(l)
	for at, heading := range b.original.Fields {
		f := in.dataset.Field(b.claims[at])
		var n notation
		switch {
		case heading == record.ErrorField:
			continue
		case f != nil:
			n = in.reading.notationOf(f.Name)
			if asText && f.Kind() == "number" && b.typed {
				n[report.AmbiguousDecimal] = cmp.Or(n[report.AmbiguousDecimal], l.Decimal("."))
			}
			heading = n.after(labels[slices.Index(in.dataset.Fields, f)])
		case slices.Contains(b.shown, at):
			heading = unused(heading, l)
		}
		t.headings, t.fields, t.notations = append(t.headings, heading), append(t.fields, f), append(t.notations, n)
	}
	return t
}

func (t rejectsTable) columns() []sheet.Column {
	columns := []sheet.Column{{Heading: t.input.sub.Language.Say("rejects.heading"), Format: sheet.Text, Width: 70}}
	for _, heading := range t.headings {
		columns = append(columns, sheet.Column{Heading: heading, Format: sheet.Text})
	}
	return columns
}

func (t rejectsTable) cells(rec *record.Record) []record.Value {
	cells := rejects.Cells(rec)
	if len(rec.Values) == 0 { // they do not line up
		return cells
	}
	for i, f := range t.fields {
		if i == len(cells) { // a column that began further down
			cells = append(cells, record.Value{Kind: record.Blank})
		} else if f != nil {
			cells[i] = t.notations[i].respell(f, cells[i], t.input.sub.Language)
		}
	}
	return cells
}
