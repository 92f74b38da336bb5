// Package spool keeps records in a temporary file, to be read again.
package spool

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/temp"
)

// A File holds records in blocks: the last in memory, the others on disk. The
// zero value is empty. Records are only added while none is left to read.
type File struct {
	headers []*record.Header
	file    *temp.File
	ends    []int64 // of the blocks in file
	tail    []byte  // the block after those

	at     Offset // of the next record to read
	block  []byte // the block that at is in, once it is loaded
	buffer []byte
	rec    record.Record

	window      []byte // what At read last
	windowStart int64  // in file
}

// An Offset is a place in a File. The zero value is its start.
type Offset struct{ block, byte int }

const (
	blockSize = 1 << 20
	// windowSize takes hardly longer to read than one record, and may bring those that are wanted next.
	windowSize = 4 << 10
)

// Offset returns the place of the record that Next would return.
func (s *File) Offset() Offset { return s.at }

// End returns the place of the record that is added next.
func (s *File) End() Offset { return Offset{len(s.ends), len(s.tail)} }

// Seek has Next go on from a place.
func (s *File) Seek(to Offset) { s.at, s.block = to, nil }

// An entryHead starts each saved record. Its content and extras follow.
const entryHeadSize = 4 + 8 + 4 + 4 + 4 + 1 // header, line, sizes of content and extras, part, flags

// flagsOf lists the flags of a record, by their bits.
func flagsOf(rec *record.Record) [4]*bool {
	return [...]*bool{&rec.HeaderOnly, &rec.More, &rec.Skipped, &rec.Childless}
}

// extras are the parts of a record that most records lack.
type extras struct {
	Bad, Flaw *mistake
	Warnings  []report.Warning
}

// A mistake is a bad row's error, with the facts that its own JSON leaves out.
type mistake struct {
	Err      *report.Error
	Code     report.Code
	Examples []string
}

func mistakeOf(err *report.Error) *mistake {
	if err == nil {
		return nil
	}
	return &mistake{err, err.Code, err.Examples}
}

func (m *mistake) restored() *report.Error {
	if m == nil {
		return nil
	}
	m.Err.Kind = report.BadRow
	return m.Err.Because(m.Code, m.Examples...)
}

// Add appends a record, and leaves the file at its end.
func (s *File) Add(rec *record.Record) error {
	if len(s.tail) >= blockSize {
		if err := s.flush(); err != nil {
			return fmt.Errorf("keep a temporary copy of %s: %w", rec.Header.File, err)
		}
	}
	if len(s.headers) == 0 || s.headers[len(s.headers)-1] != rec.Header {
		s.headers = append(s.headers, rec.Header)
	}
	var notes []byte
	if rec.Bad != nil || rec.Flaw != nil || len(rec.Warnings) > 0 {
		var err error
		notes, err = json.Marshal(extras{mistakeOf(rec.Bad), mistakeOf(rec.Flaw), rec.Warnings})
		if err != nil {
			return err
		}
	}
	start := len(s.tail)
	s.tail = rec.AppendContent(append(s.tail, make([]byte, entryHeadSize)...))
	head := s.tail[start:]
	binary.LittleEndian.PutUint32(head, uint32(len(s.headers)-1))
	binary.LittleEndian.PutUint64(head[4:], uint64(rec.Line))
	binary.LittleEndian.PutUint32(head[12:], uint32(len(head)-entryHeadSize))
	binary.LittleEndian.PutUint32(head[16:], uint32(len(notes)))
	binary.LittleEndian.PutUint32(head[20:], uint32(rec.Part))
	for bit, flag := range flagsOf(rec) {
		if *flag {
			head[24] |= 1 << bit
		}
	}
	s.tail = append(s.tail, notes...)
	s.Seek(s.End())
	return nil
}

func (s *File) flush() (err error) {
	if s.file == nil {
		s.file, err = temp.New()
		if err != nil {
			return err
		}
	}
	if _, err := s.file.Write(s.tail); err != nil {
		return err
	}
	s.ends = append(s.ends, s.start(len(s.ends))+int64(len(s.tail)))
	s.tail = s.tail[:0]
	return nil
}

func (s *File) start(block int) int64 {
	if block == 0 {
		return 0
	}
	return s.ends[block-1]
}

// Next returns the next record, valid until the following call, or io.EOF.
func (s *File) Next() (*record.Record, error) {
	for {
		if s.block == nil {
			if err := s.load(); err != nil {
				return nil, fmt.Errorf("read the temporary copy of the input: %w", err)
			}
		}
		if s.at.byte < len(s.block) {
			return s.decode(s.block[s.at.byte:])
		}
		if s.at.block == len(s.ends) {
			return nil, io.EOF
		}
		s.Seek(Offset{block: s.at.block + 1})
	}
}

// At returns the record that Next returns at a place, reading little more than that
// one. It is followed by Seek or At, and not by Next.
func (s *File) At(at Offset) (*record.Record, error) {
	if at.block < len(s.ends) && s.start(at.block)+int64(at.byte) == s.ends[at.block] {
		at = Offset{block: at.block + 1}
	}
	s.Seek(at)
	if at.block == len(s.ends) {
		return s.decode(s.tail[at.byte:])
	}
	start := s.start(at.block) + int64(at.byte)
	entry, err := s.view(start, entryHeadSize)
	if err == nil {
		entry, err = s.view(start, entryHeadSize+int(binary.LittleEndian.Uint32(entry[12:]))+int(binary.LittleEndian.Uint32(entry[16:])))
	}
	if err != nil {
		return nil, fmt.Errorf("read the temporary copy of the input: %w", err)
	}
	return s.decode(entry)
}

// view returns at least size bytes of the file from start on.
func (s *File) view(start int64, size int) ([]byte, error) {
	skip := start - s.windowStart
	if skip >= 0 && skip+int64(size) <= int64(len(s.window)) {
		return s.window[skip:], nil
	}
	size = max(size, int(min(windowSize, s.start(len(s.ends))-start)))
	s.window, s.windowStart = slices.Grow(s.window[:0], size)[:size], start
	n, err := s.file.ReadAt(s.window, start)
	s.window = s.window[:n]
	return s.window, err
}

func (s *File) load() error {
	if s.at.block == len(s.ends) {
		s.block = s.tail
		return nil
	}
	start := s.start(s.at.block)
	size := int(s.ends[s.at.block] - start)
	s.buffer = slices.Grow(s.buffer[:0], size)[:size]
	s.block = s.buffer
	_, err := s.file.ReadAt(s.block, start)
	return err
}

func (s *File) decode(entry []byte) (*record.Record, error) {
	content := entryHeadSize + int(binary.LittleEndian.Uint32(entry[12:]))
	end := content + int(binary.LittleEndian.Uint32(entry[16:]))
	s.at.byte += end
	s.rec = record.Record{
		Header: s.headers[binary.LittleEndian.Uint32(entry)],
		Line:   int64(binary.LittleEndian.Uint64(entry[4:])),
		Part:   int32(binary.LittleEndian.Uint32(entry[20:])),
		Values: s.rec.Values,
	}
	for bit, flag := range flagsOf(&s.rec) {
		*flag = entry[24]&(1<<bit) != 0
	}
	s.rec.SetContent(entry[entryHeadSize:content])
	if end > content {
		var notes extras
		if err := json.Unmarshal(entry[content:end], &notes); err != nil {
			return nil, err
		}
		s.rec.Bad, s.rec.Flaw, s.rec.Warnings = notes.Bad.restored(), notes.Flaw.restored(), notes.Warnings
	}
	return &s.rec, nil
}

// Close forgets the records, and leaves the file empty.
func (s *File) Close() error {
	file := s.file
	*s = File{}
	if file == nil {
		return nil
	}
	return file.Close()
}
