// Package rejects keeps a load's bad rows in a file that neither loses nor
// repeats one, however often the load is stopped and resumed.
//
// A batch's rows are stored before it commits, and another try at the batch
// overwrites them. What the file had when the load began stays, unless it is known
// to be outdated, and is not added again.
package rejects

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	format "github.com/pgpour/pgpour/internal/source/rejects"
)

// A Style is a way to keep a rejects file.
type Style uint8

// The styles.
const (
	// AsInput writes the rows of a table as CSV, and others as JSON Lines.
	AsInput Style = iota
	// JSONLines writes all rows so, for a file that several tables share.
	JSONLines
	// Log only adds to the file, and leaves out the items that it has.
	Log
)

// A File is a rejects file. It exists only while it has rows.
type File struct {
	path   string
	style  Style
	stream bool // a pipe or a terminal, which can only be appended to
	// headers are the header lines in the file, with the offset of each, so
	// that rows which follow the same header do not repeat it.
	headers []headerLine
	items   map[uint64]bool // the rows that it had, or with the style Log has
	unlock  func()

	logSize int64 // of its whole lines, with the style Log
}

type headerLine struct {
	offset int64
	text   []byte
}

// Open returns the file at path, and keeps other loads from it until Close. It
// changes nothing in it.
func Open(path string, style Style) (*File, error) {
	f := &File{path: path, style: style, unlock: func() {}}
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return nil, report.Usagef("--rejects %s is a directory", path).Try("name a file")
	case err == nil && !info.Mode().IsRegular():
		f.stream = true
		return f, nil
	case err == nil && info.Size() > 0 && !IsRejects(path):
		return nil, report.Usagef("--rejects %s would overwrite a file that is not a rejects file", path).Try("name another file")
	}
	var probe *os.File
	if err == nil {
		probe, err = os.OpenFile(path, os.O_WRONLY, 0)
	} else if probe, err = os.CreateTemp(filepath.Dir(path), ".pgpour-"); err == nil {
		defer os.Remove(probe.Name())
	}
	if err != nil {
		return nil, report.Failuref("cannot write %s: %v", path, errors.Unwrap(err)).Try("name another file with --rejects")
	}
	_ = probe.Close() // nothing was written
	f.unlock, err = lock(path)
	return f, err
}

// Close lets other loads have the file.
func (f *File) Close() { f.unlock() }

// IsRejects reports whether the file at path starts as a rejects file does.
func IsRejects(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, format.HeadSize)) // what cannot be read is not one
	return format.Starts(head)
}

// Render returns the text of bad rows that are to follow the file's first
// offset bytes. Each row's Bad is its reason.
func (f *File) Render(rows []*record.Record, offset int64) []byte {
	f.headers = slices.DeleteFunc(f.headers, func(h headerLine) bool { return h.offset >= offset })
	f.headers = f.headers[max(len(f.headers)-1, 0):]
	var text []byte
	var previous *record.Header
	for _, row := range rows {
		reason := row.Bad.Cause()
		if f.style == JSONLines {
			row = &record.Record{Header: &record.Header{Fields: row.Header.Fields}, Values: row.Values, Raw: row.Raw}
		}
		line := format.Append(nil, row.Header, row, reason)
		if f.had(line) {
			continue
		}
		if row.Header != previous {
			header := bytes.TrimSuffix(format.Append(nil, nil, row, reason), line)
			if last := len(f.headers) - 1; last < 0 || !bytes.Equal(f.headers[last].text, header) {
				f.headers = append(f.headers, headerLine{offset + int64(len(text)), header})
				text = append(text, header...)
			}
		}
		text, previous = append(text, line...), row.Header
	}
	return text
}

// Store durably makes data the end of the file, from offset on.
func (f *File) Store(data []byte, offset int64) error {
	if f.style == Log {
		return f.addToLog(data)
	}
	return f.write(data, offset)
}

func (f *File) write(data []byte, offset int64) error {
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err == nil {
		err = cmp.Or(f.store(file, data, offset), file.Close())
	}
	if err != nil {
		return report.Failuref("write the rejects file: %v", err)
	}
	return nil
}

func (f *File) store(file *os.File, data []byte, offset int64) error {
	if f.stream {
		_, err := file.Write(data)
		return err
	}
	if info, err := file.Stat(); err != nil || info.Size() < offset {
		return cmp.Or(err, errors.New(f.path+" was cut short or removed during the load"))
	}
	if err := os.Truncate(f.path, offset); err != nil {
		return err
	}
	if _, err := file.Write(data); err != nil {
		return err
	}
	return file.Sync()
}

// Trim cuts the file to the size that the last commit recorded.
func (f *File) Trim(size int64) (err error) {
	switch {
	case f.stream, f.style == Log:
	case size > 0:
		err = os.Truncate(f.path, size)
	default:
		// A link, such as /dev/stdout, is not ours to remove.
		if info, statErr := os.Lstat(f.path); statErr == nil && info.Mode().IsRegular() {
			err = os.Remove(f.path)
		}
	}
	if err != nil {
		return fmt.Errorf("close the rejects file: %w", err)
	}
	return nil
}

// Name fills in a path's {date}, with today's, and its {file}, with the name of an
// input less its directory and extensions.
func Name(path, input string) string {
	base := filepath.Base(input)
	for extension.MatchString(base) {
		base = strings.TrimSuffix(base, filepath.Ext(base))
	}
	return strings.NewReplacer("{date}", time.Now().Format(time.DateOnly), "{file}", base).Replace(path)
}

var extension = regexp.MustCompile(`(?i).\.([ct]sv|txt|(nd)?jsonl?|xlsx|parquet|zip|gz|zstd?|bz2)$`)
