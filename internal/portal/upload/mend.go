package upload

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/pgpour/pgpour/internal/portal/workbook"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source/rejects"
	"github.com/pgpour/pgpour/internal/source/temp"
	"github.com/pgpour/pgpour/internal/source/text"
)

// A mending gathers the rows to mend: as a load's rejects file, and for a table
// also as a workbook, since Excel makes 42 of the code 0042 in a CSV file.
type mending struct {
	text, book *temp.File
	lines      *bufio.Writer // keeps its first error
	sheet      *workbook.Writer
	last       *record.Header
	size       int64 // of text
}

// start is called with the binding of the first row.
func (m *mending) start(r *run, b *binding) (err error) {
	if m.text, err = temp.New(); err != nil {
		return err
	}
	if m.lines = bufio.NewWriter(m.text); !b.original.Tabular {
		return nil
	}
	_, _ = m.lines.WriteString(text.BOM) // or Excel garbles the accents
	if m.book, err = temp.New(); err != nil {
		return err
	}
	// With the dataset's own headings, no question about a column comes up again.
	headings := slices.Clone(b.original.Fields)
	for i, heading := range r.dataset.Headings(r.Language) {
		if at, found := b.at[r.dataset.Fields[i]]; found {
			headings[at] = heading
		}
	}
	columns := []workbook.Column{{Heading: record.ErrorField, Format: workbook.Text, Width: 70}}
	for _, heading := range rejects.WithoutOldError(b.original, headings) {
		columns = append(columns, workbook.Column{Heading: heading, Format: workbook.Text})
	}
	m.sheet, err = workbook.NewWriter(m.book, columns)
	return err
}

func (m *mending) add(rec *record.Record, reason string) {
	n, _ := m.lines.Write(rejects.Append(nil, m.last, rec, reason))
	if m.size, m.last = m.size+int64(n), rec.Header; m.sheet == nil {
		return
	}
	m.sheet.Row(append([]record.Value{{Kind: record.String, Data: []byte(reason)}}, rejects.Cells(rec)...))
}

// store puts the files beside the upload's, and returns their size.
func (m *mending) store(ctx context.Context, r *run) (size int64, err error) {
	put := func(name string, file *temp.File, written error) {
		var n int64
		if err = cmp.Or(err, written); err == nil {
			if _, err = file.Seek(0, io.SeekStart); err == nil {
				n, err = r.Store.files.Put(ctx, name, file)
			}
		}
		size += n
	}
	if m.text != nil {
		put(r.rejectsFile(false), m.text, m.lines.Flush())
	}
	if m.sheet != nil {
		put(r.rejectsFile(true), m.book, m.sheet.Close())
	}
	return size, err
}

func (m *mending) close() {
	for _, file := range []*temp.File{m.text, m.book} {
		if file != nil {
			_ = file.Close() // a temporary file
		}
	}
}
