package submission

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/pgpour/pgpour/internal/portal/sheet"
	"github.com/pgpour/pgpour/internal/portal/storage"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/rejects"
	"github.com/pgpour/pgpour/internal/source/temp"
	"github.com/pgpour/pgpour/internal/source/text"
)

// A rejectsWriter gathers the rows to fix: as a load's rejects file, and for a
// table also as a workbook, since Excel makes 42 of the code 0042 in a CSV file.
type rejectsWriter struct {
	*input

	file     *temp.File    // the text, and in the end the workbook after it
	lines    *bufio.Writer // keeps its first error
	book     *sheet.Writer
	last     *record.Header
	size     int64   // of the text
	problem  Problem // of the last row, which the next often shares
	sentence string  // for it
}

func (w *rejectsWriter) start(b *binding) (err error) {
	if w.file, err = temp.New(); err != nil {
		return err
	}
	w.lines = bufio.NewWriter(w.file)
	if !b.original.Tabular {
		return nil
	}
	_, _ = w.lines.WriteString(text.BOM) // or Excel garbles the accents
	// With the dataset's own headings, no question about a column comes up again.
	headings := slices.Clone(b.original.Fields)
	for i, heading := range w.dataset.Headings(w.sub.Language) {
		if at, ok := b.at[w.dataset.Fields[i]]; ok {
			headings[at] = heading
		}
	}
	columns := []sheet.Column{{Heading: record.ErrorField, Format: sheet.Text, Width: 70}}
	for _, heading := range rejects.WithoutOldError(b.original, headings) {
		columns = append(columns, sheet.Column{Heading: heading, Format: sheet.Text})
	}
	w.book = sheet.NewWriter(columns)
	return nil
}

// add sets a bad row aside, and notes its problem in r.
func (w *rejectsWriter) add(rec *record.Record, r *Result) error {
	b := w.bindingOf(rec.Header)
	b.restore(rec)
	p, value := classify(w.dataset, rec.Bad, b, rec)
	r.add(p, rec.Line, value)
	r.JSONRejects = !rec.Header.Tabular
	if w.file == nil {
		if err := w.start(b); err != nil {
			return err
		}
	}
	if !p.sameCause(w.problem) {
		w.problem, w.sentence = p, p.Sentence(w.dataset, w.sub.Language)
	}
	reason := w.sub.Language.Say("rejects.reason", strconv.FormatInt(rec.Line, 10), w.sentence)
	n, _ := w.lines.Write(rejects.Append(nil, w.last, rec, reason))
	w.size, w.last = w.size+int64(n), rec.Header
	if w.size > w.limits.Bytes {
		return report.BadRowf("the rows to fix are more than can be sent back")
	}
	if w.book != nil {
		w.book.Row(append([]record.Value{{Kind: record.String, Data: []byte(reason)}}, rejects.Cells(rec)...))
	}
	return nil
}

// store puts the files beside the submission's, and notes them in r.
func (w *rejectsWriter) store(ctx context.Context, files storage.Store, r *Result) error {
	if w.file == nil {
		return nil
	}
	put := func(asWorkbook bool) error { // what the file has beyond the part that is stored
		size, err := files.Put(ctx, w.sub.rejectsFile(asWorkbook), io.NewSectionReader(w.file, r.RejectsSize, math.MaxInt64))
		r.RejectsSize += size
		return err
	}
	if err := cmp.Or(w.lines.Flush(), put(false)); err != nil || w.book == nil {
		return err
	}
	err := w.book.Save(w.file)
	if errors.Is(err, sheet.ErrUnfit) {
		r.NoWorkbook = true
		return nil
	}
	return cmp.Or(err, put(true))
}

// discard removes the temporary files. It may be called again.
func (w *rejectsWriter) discard() {
	if w.file != nil {
		_ = w.file.Close() // nothing in it is needed
	}
	if w.book != nil {
		_ = w.book.Close() // nor in this
	}
}
