package source

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/temp"
)

// A spool lets a reader that cannot reopen be read again. While keep says so,
// it saves records in blocks: the last in memory, the others in a file.
type spool struct {
	live record.Reader
	keep func() bool
	err  error // what ended live

	headers []*record.Header
	file    *temp.File
	ends    []int64 // of the blocks in file
	tail    []byte  // the block after those

	replaying bool
	at        spoolOffset // of the next record to replay
	block     []byte      // the block that at is in, once it is loaded
	buffer    []byte
	rec       record.Record
}

type spoolOffset struct{ block, byte int }

const spoolBlockSize = 1 << 20

// An entryHead starts each saved record. Its content and remarks follow.
const entryHeadSize = 4 + 8 + 4 + 4 // header, line, sizes of content and remarks

// remarks are the parts of a record that most records lack.
type remarks struct {
	HeaderOnly bool
	Bad        *report.Error
	Warnings   []report.Warning
}

func (s *spool) offset() spoolOffset {
	if s.replaying {
		return s.at
	}
	return spoolOffset{len(s.ends), len(s.tail)}
}

func (s *spool) seek(to spoolOffset) { s.replaying, s.at, s.block = true, to, nil }

func (s *spool) Next() (*record.Record, error) {
	if s.replaying {
		if rec, err := s.replay(); rec != nil || err != nil {
			return rec, err
		}
		s.replaying = false
	}
	keep := s.keep()
	if !keep && s.headers != nil {
		s.err = cmp.Or(s.discard(), s.err)
	}
	if s.err != nil {
		return nil, s.err
	}
	rec, err := s.live.Next()
	if err == nil && keep {
		err = s.save(rec)
	}
	if s.err = err; err != nil {
		return nil, err
	}
	return rec, nil
}

func (s *spool) save(rec *record.Record) error {
	if len(s.tail) >= spoolBlockSize {
		if err := s.flush(); err != nil {
			return fmt.Errorf("keep a temporary copy of %s: %w", rec.Header.File, err)
		}
	}
	if len(s.headers) == 0 || s.headers[len(s.headers)-1] != rec.Header {
		s.headers = append(s.headers, rec.Header)
	}
	var notes []byte
	if rec.HeaderOnly || rec.Bad != nil || len(rec.Warnings) > 0 {
		var err error
		if notes, err = json.Marshal(remarks{rec.HeaderOnly, rec.Bad, rec.Warnings}); err != nil {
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
	s.tail = append(s.tail, notes...)
	return nil
}

func (s *spool) flush() (err error) {
	if s.file == nil {
		if s.file, err = temp.New(); err != nil {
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

func (s *spool) start(block int) int64 {
	if block == 0 {
		return 0
	}
	return s.ends[block-1]
}

// replay returns the next saved record, or nil after the last.
func (s *spool) replay() (*record.Record, error) {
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
			return nil, nil
		}
		s.seek(spoolOffset{block: s.at.block + 1})
	}
}

func (s *spool) load() error {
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

func (s *spool) decode(entry []byte) (*record.Record, error) {
	content := entryHeadSize + int(binary.LittleEndian.Uint32(entry[12:]))
	end := content + int(binary.LittleEndian.Uint32(entry[16:]))
	s.at.byte += end
	s.rec = record.Record{
		Header: s.headers[binary.LittleEndian.Uint32(entry)],
		Line:   int64(binary.LittleEndian.Uint64(entry[4:])),
		Values: s.rec.Values,
	}
	s.rec.SetContent(entry[entryHeadSize:content])
	if end > content {
		var notes remarks
		if err := json.Unmarshal(entry[content:end], &notes); err != nil {
			return nil, err
		}
		s.rec.HeaderOnly, s.rec.Bad, s.rec.Warnings = notes.HeaderOnly, notes.Bad, notes.Warnings
		if notes.Bad != nil {
			notes.Bad.Kind = report.BadRow
		}
	}
	return &s.rec, nil
}

// discard forgets what was saved, which no mark can reach any more.
func (s *spool) discard() error {
	file := s.file
	*s = spool{live: s.live, keep: s.keep, err: s.err}
	if file == nil {
		return nil
	}
	return file.Close()
}

func (s *spool) Close() error { return errors.Join(s.live.Close(), s.discard()) }
