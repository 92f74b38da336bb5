package source

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/zip"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/xlsx"
)

// openZip reads a workbook, or else the archive's members in name order.
func (f *file) openZip(whole *io.SectionReader) (record.Reader, error) {
	archive, err := zip.NewReader(whole, whole.Size())
	if archive == nil {
		return nil, &report.Error{Message: "the workbook or zip archive is cut short or damaged", Hint: "fetch or save it again", Err: err}
	}
	has := func(name string) bool {
		return slices.ContainsFunc(archive.File, func(m *zip.File) bool { return strings.EqualFold(m.Name, name) })
	}
	switch {
	case has("xl/workbook.bin"), has("mimetype") && has("content.xml"):
		return nil, report.Failuref("this is an .ods or .xlsb workbook, which cannot be read").Try("save it as .xlsx or as CSV")
	case has("[Content_Types].xml") && f.opts.Format != "" && f.opts.Format != "xlsx":
		return nil, f.notFormat("a workbook")
	case has("[Content_Types].xml"), has("xl/workbook.xml"):
		return xlsx.NewReader(f.ctx, archive, f.header, f.opts.Sheet, f.opts.table())
	}
	members := slices.DeleteFunc(slices.Clone(archive.File), func(m *zip.File) bool { return m.FileInfo().IsDir() || hasClutter(m.Name) })
	if len(members) == 0 {
		return nil, report.Failuref("the archive holds no files to load")
	}
	slices.SortStableFunc(members, func(a, b *zip.File) int { return strings.Compare(a.Name, b.Name) })
	return &archiveReader{outer: f, members: members}, f.descend()
}

// An archiveReader yields the records of one member after another. Each
// starts with a HeaderOnly record, and all count as the same input.
type archiveReader struct {
	outer   *file
	members []*zip.File
	current record.Reader
}

func (a *archiveReader) Next() (*record.Record, error) {
	for len(a.members) > 0 {
		if a.current == nil {
			if err := a.open(a.members[0]); err != nil {
				return nil, err
			}
		}
		rec, err := a.current.Next()
		if err != io.EOF { //nolint:errorlint // a wrapped EOF is a failure
			return rec, err
		}
		if err := a.Close(); err != nil {
			return nil, err
		}
		a.members = a.members[1:]
	}
	return nil, io.EOF
}

func (a *archiveReader) open(member *zip.File) (err error) {
	header := a.outer.header
	header.File += "/" + strings.ToValidUTF8(member.Name, "?")
	a.current, err = openFile(a.outer.ctx, a.outer.opts, header, a.outer.layers, func(context.Context) (io.ReadCloser, error) {
		if member.Flags&1 != 0 {
			return nil, report.Failuref("the archive has a password").Try("unpack it first")
		}
		r, err := member.Open()
		if errors.Is(err, zip.ErrAlgorithm) { // such as Deflate64, which Windows takes for large files
			return nil, report.Failuref("the archive is compressed by a method that cannot be read").Try("unpack it first")
		}
		return &explained{ReadCloser: r, what: "archive", most: a.outer.opts.MaxUnpacked}, err
	})
	return err
}

func (a *archiveReader) Close() (err error) {
	if a.current != nil {
		err, a.current = a.current.Close(), nil
	}
	return err
}
