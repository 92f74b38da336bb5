package migrate

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"io"
	"slices"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/temp"
)

// A backlog keeps rows for a later pass, in a temporary file. It is written,
// rewound, and read once.
type backlog struct {
	file    *temp.File
	writer  *bufio.Writer
	reader  *bufio.Reader
	rows    int64
	content []byte
	rec     record.Record
	// warnings, of all the rows, go out with the first.
	warnings report.Warnings
}

const backlogHead = 8 + 4 // a row's line, and the size of its content

func newBacklog(header *record.Header) (*backlog, error) {
	file, err := temp.New()
	if err != nil {
		return nil, spoolError(err)
	}
	return &backlog{file: file, writer: bufio.NewWriter(file), reader: bufio.NewReader(file), rec: record.Record{Header: header}}, nil
}

func (b *backlog) add(rec *record.Record) error {
	b.rows++
	for _, w := range rec.Warnings {
		b.warnings.Add(w)
	}
	b.content = rec.AppendContent(append(b.content[:0], make([]byte, backlogHead)...))
	binary.BigEndian.PutUint64(b.content, uint64(rec.Line))
	binary.BigEndian.PutUint32(b.content[8:], uint32(len(b.content)-backlogHead))
	_, err := b.writer.Write(b.content)
	return spoolError(err)
}

func (b *backlog) rewind() error {
	flushErr := b.writer.Flush()
	_, err := b.file.Seek(0, io.SeekStart)
	return spoolError(cmp.Or(flushErr, err))
}

func (b *backlog) Next() (*record.Record, error) {
	if b.rows == 0 {
		return nil, io.EOF
	}
	b.rows--
	if err := b.read(backlogHead); err != nil {
		return nil, err
	}
	b.rec.Line = int64(binary.BigEndian.Uint64(b.content))
	if err := b.read(int(binary.BigEndian.Uint32(b.content[8:]))); err != nil {
		return nil, err
	}
	b.rec.SetContent(b.content)
	b.rec.Bad, b.rec.Warnings, b.warnings = nil, b.warnings, nil
	return &b.rec, nil
}

func (b *backlog) read(n int) error {
	b.content = slices.Grow(b.content[:0], n)[:n]
	_, err := io.ReadFull(b.reader, b.content)
	return spoolError(err)
}

func (b *backlog) close() { _ = b.file.Close() } // a temporary file
