package rejects

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/pgpour/pgpour/internal/report"
	format "github.com/pgpour/pgpour/internal/source/rejects"
)

// Outdated says which of the rows that a file has already will be judged again by
// this load, and so make way. The zero value keeps them all.
type Outdated struct {
	Inputs []string
	// Rows is how many of the last rows from those inputs it is, or All.
	Rows int64
}

// All is more rows than a file has.
const All = math.MaxInt64

// earlier is what a file held when the load began.
type earlier struct {
	committed int64 // bytes at its start, which stay as they are
	inputs    map[string]bool
	spared    int64 // how many rows from those inputs stay, after those bytes
	size      int64 // of all that stays
	inPlace   bool  // what stays is the start of the file
}

// Resume prepares to add to a file whose first size bytes must have the given
// CRC-32. Of the rows after those, the outdated ones go at the first Tidy. Resume
// returns the size and CRC-32 of what stays.
func (f *File) Resume(size int64, sum uint32, outdated Outdated) (int64, uint32, error) {
	if f.style == Log {
		return 0, 0, f.readLog()
	}
	if info, err := os.Stat(f.path); f.stream || size == 0 && (err != nil || info.Size() == 0) {
		return size, sum, nil //nolint:nilerr // there is nothing to keep
	}
	e := &earlier{committed: size, inputs: make(map[string]bool), spared: All}
	for _, name := range outdated.Inputs {
		e.inputs[name] = true
	}
	all, err := f.sift(e, io.Discard)
	if err != nil {
		return 0, 0, err
	}
	if all.size < size || all.committedSum != sum {
		return 0, 0, report.Failuref("%s has changed since the run that this one resumes wrote it", f.path).
			Try("name a new file with --rejects for the rest of the load")
	}
	e.spared = max(all.rows-outdated.Rows, 0)
	hash := crc32.NewIEEE()
	kept, err := f.sift(e, hash)
	e.size, e.inPlace, f.earlier, f.headers = kept.size, kept.inPlace, e, []headerLine{{-1, kept.header}}
	return kept.size, hash.Sum32(), err
}

// sifted is what sift found.
type sifted struct {
	committedSum uint32
	rows         int64  // from the outdated inputs, after the committed bytes
	size         int64  // that was written
	header       []byte // the last that was written
	inPlace      bool   // what was written is the start of the file
}

// sift writes what stays of the file to w.
func (f *File) sift(e *earlier, w io.Writer) (s sifted, err error) {
	file, err := os.Open(f.path)
	if err != nil {
		return s, fmt.Errorf("read the rejects file: %w", err)
	}
	defer file.Close()
	var read int64
	var header []byte // that waits for a row which stays
	s.inPlace = true
	write := func(text []byte) {
		s.size += int64(len(text))
		_, writeErr := w.Write(text)
		err = cmp.Or(err, writeErr)
	}
	readErr := eachEntry(file, func(text []byte) {
		committed, isHeader := read < e.committed, format.IsHeader(text)
		read += int64(len(text))
		if committed {
			s.committedSum = crc32.Update(s.committedSum, crc32.IEEETable, text)
		} else if e.from(format.Input(text)) {
			s.rows++
			if s.rows > e.spared {
				return
			}
		}
		if isHeader {
			header = bytes.Clone(text)
		}
		if isHeader && !committed {
			return
		}
		if header != nil {
			write(header)
			s.header, header = header, nil
		}
		if !isHeader {
			write(append(bytes.TrimSuffix(text, []byte("\n")), '\n'))
		}
		s.inPlace = s.inPlace && s.size == read && bytes.HasSuffix(text, []byte("\n"))
	})
	return s, cmp.Or(readErr, err)
}

// from reports whether a row's file is one of the inputs, or a member of one.
func (e *earlier) from(file string) bool {
	for !e.inputs[file] {
		at := strings.LastIndexByte(file, '/')
		if at < 0 {
			return false
		}
		file = file[:at]
	}
	return true
}

// eachEntry calls each with every header and row, with its line end. A line goes on
// with a row whose quotes are open, unless it starts as our own rows do.
func eachEntry(file io.Reader, each func(text []byte)) error {
	var entry []byte
	open := false
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		if len(entry) > 0 && (!open || len(line) == 0 || format.Input(line) != "") {
			each(entry)
			entry, open = entry[:0], false
		}
		entry = append(entry, line...)
		open = len(entry) > 0 && entry[0] != '{' && open != (bytes.Count(line, []byte(`"`))%2 == 1)
		if errors.Is(err, io.EOF) && len(entry) == 0 {
			return nil
		} else if err != nil && !errors.Is(err, io.EOF) {
			return fmt.Errorf("read the rejects file: %w", err)
		}
	}
}

// Tidy removes the outdated rows, unless it has done so. A crash leaves the file as
// it was or as it is to be.
func (f *File) Tidy() error {
	e := f.earlier
	switch {
	case e == nil:
		return nil
	case e.inPlace:
		f.earlier = nil
		return os.Truncate(f.path, e.size)
	}
	info, err := os.Stat(f.path)
	if err != nil {
		return err
	}
	kept, err := os.CreateTemp(filepath.Dir(f.path), ".pgpour-")
	if err != nil {
		return err
	}
	defer os.Remove(kept.Name())
	buffer := bufio.NewWriter(kept)
	_, err = f.sift(e, buffer)
	if err := cmp.Or(err, buffer.Flush(), kept.Chmod(info.Mode()), kept.Sync(), kept.Close()); err != nil {
		return fmt.Errorf("rewrite the rejects file: %w", err)
	}
	f.earlier = nil
	return os.Rename(kept.Name(), f.path)
}
