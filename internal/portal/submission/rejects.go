package submission

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/storage"
	"github.com/pgpour/pgpour/internal/portal/workbook"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/rejects"
	"github.com/pgpour/pgpour/internal/source/temp"
	"github.com/pgpour/pgpour/internal/source/text"
)

// A rejectsWriter gathers the rows to fix: as a load's rejects file, and for a
// table also as a workbook, since Excel makes 42 of the code 0042 in a CSV file.
type rejectsWriter struct {
	sub     *Submission
	dataset *dataset.Dataset
	maxSize int64

	text, book *temp.File
	lines      *bufio.Writer // keeps its first error
	sheet      *workbook.Writer
	last       *record.Header
	size       int64 // of text
}

func (w *rejectsWriter) start(b *binding) (err error) {
	if w.text, err = temp.New(); err != nil {
		return err
	}
	w.lines = bufio.NewWriter(w.text)
	if !b.original.Tabular {
		return nil
	}
	_, _ = w.lines.WriteString(text.BOM) // or Excel garbles the accents
	if w.book, err = temp.New(); err != nil {
		return err
	}
	// With the dataset's own headings, no question about a column comes up again.
	headings := slices.Clone(b.original.Fields)
	for i, heading := range w.dataset.Headings(w.sub.Language) {
		if at, ok := b.at[w.dataset.Fields[i]]; ok {
			headings[at] = heading
		}
	}
	columns := []workbook.Column{{Heading: record.ErrorField, Format: workbook.Text, Width: 70}}
	for _, heading := range rejects.WithoutOldError(b.original, headings) {
		columns = append(columns, workbook.Column{Heading: heading, Format: workbook.Text})
	}
	w.sheet, err = workbook.NewWriter(w.book, columns)
	return err
}

func (w *rejectsWriter) add(b *binding, rec *record.Record, p Problem) error {
	if w.text == nil {
		if err := w.start(b); err != nil {
			return err
		}
	}
	reason := w.sub.Language.Say("rejects.reason", strconv.FormatInt(rec.Line, 10), p.Sentence(w.dataset, w.sub.Language))
	n, _ := w.lines.Write(rejects.Append(nil, w.last, rec, reason))
	w.size, w.last = w.size+int64(n), rec.Header
	if w.size > w.maxSize {
		return report.BadRowf("the rows to fix are more than can be sent back")
	}
	if w.sheet != nil {
		w.sheet.Row(append([]record.Value{{Kind: record.String, Data: []byte(reason)}}, rejects.Cells(rec)...))
	}
	return nil
}

// store puts the files beside the submission's, and notes them in r.
func (w *rejectsWriter) store(ctx context.Context, files storage.Store, r *Result) (err error) {
	put := func(name string, file *temp.File) error {
		size, err := files.Put(ctx, name, io.NewSectionReader(file, 0, math.MaxInt64))
		r.RejectsSize += size
		return err
	}
	if w.text != nil {
		err = cmp.Or(w.lines.Flush(), put(w.sub.rejectsFile(false), w.text))
	}
	if err == nil && w.sheet != nil {
		err = cmp.Or(w.sheet.Close(), put(w.sub.rejectsFile(true), w.book))
	}
	return err
}

// discard removes the temporary files. It may be called again.
func (w *rejectsWriter) discard() {
	for _, file := range []*temp.File{w.text, w.book} {
		if file != nil {
			_ = file.Close() // nothing in it is needed
		}
	}
}
