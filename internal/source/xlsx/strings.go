package xlsx

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/pgpour/pgpour/internal/source/temp"
)

// A stringTable holds the texts that cells refer to by number.
type stringTable struct {
	texts, ends store // ends has a uint32 for each text, after a first of 0
	count       int
}

func (w *workbook) readStrings(name string) error {
	p, err := w.open(name)
	if err != nil {
		return err
	}
	defer p.Close()
	t := &w.strings
	var buf []byte
	err = t.ends.write(make([]byte, 4))
	for err == nil && !p.ends("sst") {
		err = p.next()
		if err == nil && p.opens("si") {
			buf, err = p.appendRichText(buf[:0], "si")
			if err == nil {
				err = t.add(buf)
			}
		}
	}
	if err != nil {
		return err
	}
	return errors.Join(p.finish(), t.texts.flush(), t.ends.flush())
}

func (t *stringTable) add(text []byte) error {
	t.count++
	if err := t.texts.write(text); err != nil {
		return err
	}
	return t.ends.write(binary.LittleEndian.AppendUint32(text[:0], uint32(t.texts.size)))
}

func (t *stringTable) appendText(dst []byte, n int) ([]byte, error) {
	if n < 0 || n >= t.count {
		return nil, fmt.Errorf("a cell refers to text %d of %d", n, t.count)
	}
	mark := len(dst)
	dst, err := t.ends.appendRange(dst, 4*n, 4*n+8)
	if err != nil {
		return nil, err
	}
	start, end := binary.LittleEndian.Uint32(dst[mark:]), binary.LittleEndian.Uint32(dst[mark+4:])
	return t.texts.appendRange(dst[:mark], int(start), int(end))
}

func (t *stringTable) close() error { return errors.Join(t.texts.close(), t.ends.close()) }

// A store keeps its first bytes in memory and the others in a temporary file.
// Texts are numbered as they first appear, so the frequent ones come first and
// the rare ones are asked for in order.
type store struct {
	size   int
	memory []byte
	file   *temp.File
	writer *bufio.Writer
	pages  [256]page
}

type page struct {
	start int
	data  []byte
}

const (
	inMemory = 16 << 20
	pageSize = 4 << 10
)

func (s *store) write(p []byte) (err error) {
	s.size += len(p)
	n := min(len(p), inMemory-len(s.memory))
	s.memory = append(s.memory, p[:n]...)
	if n == len(p) {
		return nil
	}
	if s.file == nil {
		s.file, err = temp.New()
		if err != nil {
			return err
		}
		s.writer = bufio.NewWriterSize(s.file, 64<<10)
	}
	_, err = s.writer.Write(p[n:])
	return err
}

func (s *store) flush() error {
	if s.file == nil {
		return nil
	}
	return s.writer.Flush()
}

func (s *store) appendRange(dst []byte, start, end int) ([]byte, error) {
	if start < len(s.memory) {
		dst = append(dst, s.memory[start:min(end, len(s.memory))]...)
	}
	end -= len(s.memory)
	for at := max(0, start-len(s.memory)); at < end; {
		p := &s.pages[at/pageSize%len(s.pages)]
		if first := at - at%pageSize; p.data == nil || p.start != first {
			p.start = first
			p.data = append(p.data[:0], make([]byte, min(pageSize, s.size-len(s.memory)-first))...)
			if _, err := s.file.ReadAt(p.data, int64(first)); err != nil {
				return nil, err
			}
		}
		piece := p.data[at-p.start : min(len(p.data), end-p.start)]
		dst, at = append(dst, piece...), at+len(piece)
	}
	return dst, nil
}

func (s *store) close() error {
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}
