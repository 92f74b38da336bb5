// Package xlsx reads one sheet of an Excel workbook as a stream.
//
// It scans the XML itself. Libraries either hide the cells' types or hold the
// sheet in memory, and encoding/xml alone needs several times as long for a
// sheet as the whole load of the same rows from CSV.
package xlsx

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zip"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/table"
	"github.com/pgpour/pgpour/internal/source/text"
)

// Limits on unpacked sizes, which the zip reader holds each part to.
const (
	MaxUnpacked = 2 << 30  // the whole workbook
	maxIndex    = 64 << 20 // each of the parts that list sheets and styles
)

type workbook struct {
	ctx       context.Context
	parts     map[string]*zip.File // by name in lower case
	sheets    []sheetInfo
	chosen    string // the name of the one that is read
	maxRecord int    // or 0
	date1904  bool
	// uncalculated is true if it asks to have its formulas calculated when it is opened.
	uncalculated bool
	styles       []format
	strings      stringTable
}

type sheetInfo struct {
	name, part string
	hidden     bool
}

type reader struct {
	*table.Reader
	book  *workbook
	sheet *sheet
}

// NewReader returns the records of the named or numbered sheet, or if that is
// "", of the only one that is filled.
func NewReader(ctx context.Context, archive *zip.Reader, header record.Header, sheet string, opts table.Options) (record.Reader, error) {
	r := &reader{book: &workbook{ctx: ctx, maxRecord: opts.MaxRecord, parts: make(map[string]*zip.File)}}
	err := r.book.load(archive)
	if err == nil {
		r.sheet, err = r.book.choose(sheet)
		r.book.outline(opts.Outline)
	}
	if err == nil {
		r.Reader, err = table.NewReader(r.sheet, header, opts)
	}
	if err != nil {
		_ = r.Close() // the first error is the one to tell
		return nil, err
	}
	return r, nil
}

func (r *reader) Close() error {
	if r.sheet == nil {
		return r.book.strings.close()
	}
	return errors.Join(r.sheet.Close(), r.book.strings.close())
}

// damaged explains an error of the zip or XML layer, whose line would mean nothing.
func damaged(err error) error {
	switch known, _ := errors.AsType[*report.Error](err); {
	case err == nil, errors.Is(err, context.Canceled), known != nil && known.Code == report.OversizedCell:
		return err
	case errors.Is(err, text.ErrTooLong):
		return known.At("", 0)
	case known != nil:
		err = errors.New(known.Message)
	}
	return &report.Error{Message: fmt.Sprintf("the workbook is cut short or damaged: %v", err), Hint: "fetch or save it again", Err: err}
}

func (w *workbook) load(archive *zip.Reader) error {
	var total uint64
	for _, part := range archive.File {
		total += min(part.UncompressedSize64, MaxUnpacked+1)
		if total > MaxUnpacked {
			return report.Failuref("the workbook unpacks to more than the limit of 2 GiB").Try("save the sheet as CSV")
		}
		w.parts[strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))] = part
	}
	return damaged(w.readIndex())
}

func (w *workbook) readIndex() error {
	root, err := w.relations("")
	if err != nil {
		return err
	}
	main := root.ofType("officeDocument")
	related, err := w.relations(main)
	if err != nil {
		return err
	}
	listed := make(map[string]bool) // or one huge part could be searched a million times
	err = w.visit(main, "workbook", func(t *tags) {
		if t.opens("workbookPr") {
			w.date1904 = w.date1904 || t.isSet("date1904")
		} else if t.opens("calcPr") {
			w.uncalculated = t.isSet("fullCalcOnLoad")
		} else if to := related[t.attribute("id")]; t.opens("sheet") && to.kind == "worksheet" && !listed[strings.ToLower(to.part)] {
			listed[strings.ToLower(to.part)] = true
			state := t.attribute("state")
			w.sheets = append(w.sheets, sheetInfo{t.attribute("name"), to.part, state != "" && state != "visible"})
		}
	})
	if part := related.ofType("styles"); err == nil && part != "" {
		err = w.readStyles(part)
	}
	if part := related.ofType("sharedStrings"); err == nil && part != "" {
		err = w.readStrings(part)
	}
	return err
}

func (w *workbook) choose(want string) (*sheet, error) {
	if want != "" {
		return w.named(want)
	}
	var filled []sheetInfo
	for _, hidden := range []bool{false, true} {
		for _, info := range w.sheets {
			if info.hidden == hidden && (len(w.sheets) == 1 || w.isFilled(info)) {
				filled = append(filled, info)
			}
		}
		if len(filled) == 1 {
			return w.take(filled[0])
		} else if len(filled) > 1 {
			err := report.Failuref("the workbook has %d filled sheets: %s", len(filled), names(filled)).Because(report.AmbiguousSheet)
			for _, info := range filled {
				err.Examples = append(err.Examples, info.name)
			}
			return nil, err.Try("choose one with --sheet NAME")
		}
	}
	return nil, report.Failuref("the workbook is empty").Because(report.EmptyInput)
}

func (w *workbook) named(want string) (*sheet, error) {
	for _, info := range w.sheets {
		if strings.EqualFold(strings.TrimSpace(info.name), strings.TrimSpace(want)) {
			return w.take(info)
		}
	}
	if n, err := strconv.Atoi(want); err == nil && n >= 1 && n <= len(w.sheets) {
		return w.take(w.sheets[n-1])
	}
	return nil, report.Failuref("the workbook has no sheet %q", want).Try("--sheet takes one of %s", names(w.sheets))
}

func (w *workbook) take(info sheetInfo) (*sheet, error) {
	w.chosen = info.name
	return w.openMerged(info)
}

// outline tells o, unless nil, of the sheets that show and of the one that is read.
func (w *workbook) outline(o *table.Outline) {
	if o == nil {
		return
	}
	o.Sheet, o.Sheets = w.chosen, nil
	for _, info := range w.sheets {
		if !info.hidden || info.name == w.chosen {
			o.Sheets = append(o.Sheets, info.name)
		}
	}
}

// isFilled counts a sheet that cannot be read as filled, so it is not passed over.
func (w *workbook) isFilled(info sheetInfo) bool {
	s, err := w.openSheet(info)
	if err != nil {
		return true
	}
	defer s.Close()
	for {
		if row, err := s.Next(); err != nil || !row.Blank() {
			return err != io.EOF //nolint:errorlint // a wrapped EOF is a failure
		}
	}
}

func names(sheets []sheetInfo) string {
	return phrase.List(sheets, func(s sheetInfo) string { return report.Quote([]byte(s.name)) })
}
