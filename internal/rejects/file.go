// Package rejects keeps a load's bad rows in a file that neither loses nor
// repeats one, however often the load is stopped and resumed.
//
// A batch's rows are stored before it commits, and the commit records the
// file's new size. What lies past that size belongs to no commit, and the next
// batch overwrites it.
package rejects

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"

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

	// These are of the style Log.
	logSize int64 // of its whole lines
	items   map[uint64]bool
}

type headerLine struct {
	offset int64
	text   []byte
}

// Open returns the file at path, whose first size bytes must have the given
// CRC-32.
func Open(path string, style Style, size int64, sum uint32) (*File, error) {
	f, err := open(path, size, sum)
	if err != nil {
		return nil, err
	}
	f.style = style
	if style == Log {
		err = f.readLog()
	}
	return f, err
}

func open(path string, size int64, sum uint32) (*File, error) {
	f := &File{path: path}
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return nil, report.Usagef("--rejects %s is a directory", path).Try("name a file")
	case err == nil && !info.Mode().IsRegular():
		f.stream = true
		return f, nil
	case size > 0:
		return f, f.verify(size, sum)
	}
	if err == nil && info.Size() > 0 && !IsRejects(path) {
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
	return f, probe.Close()
}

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

// Measure returns the size and CRC-32 with which Open adds to the rejects file
// at path, which are zero if there is none.
func Measure(path string) (size int64, sum uint32, err error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || !IsRejects(path) {
		return 0, 0, nil //nolint:nilerr // Open says what is wrong with the path
	}
	file, err := os.Open(path)
	if err != nil {
		return 0, 0, err
	}
	defer file.Close()
	hash := crc32.NewIEEE()
	size, err = io.Copy(hash, file)
	return size, hash.Sum32(), err
}

func (f *File) verify(size int64, sum uint32) error {
	file, err := os.Open(f.path)
	if err != nil {
		return fmt.Errorf("read the rejects file: %w", err)
	}
	defer file.Close()
	hash := crc32.NewIEEE()
	lines := bufio.NewReader(io.TeeReader(io.LimitReader(file, size), hash))
	var offset int64
	for err == nil {
		var line []byte
		if line, err = lines.ReadBytes('\n'); format.Starts(line) && line[0] != '{' {
			f.headers = []headerLine{{offset, line}}
		}
		offset += int64(len(line))
	}
	if !errors.Is(err, io.EOF) {
		return fmt.Errorf("read the rejects file: %w", err)
	}
	if offset != size || hash.Sum32() != sum {
		return report.Failuref("%s has changed since the run that this one resumes wrote it", f.path).
			Try("name a new file with --rejects for the rest of the load")
	}
	return nil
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
			text = format.Append(text, nil, &record.Record{Header: &record.Header{Fields: row.Header.Fields}, Values: row.Values, Raw: row.Raw}, reason)
			continue
		}
		line := format.Append(nil, row.Header, row, reason)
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
