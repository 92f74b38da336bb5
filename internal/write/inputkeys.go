package write

import (
	"bufio"
	"encoding/binary"
	"fmt"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source/temp"
)

// InputKeys collects the keys of a whole input in a temporary file. They
// cannot wait on the server, where nothing of ours outlives a transaction.
type InputKeys struct {
	file   *temp.File
	buffer *bufio.Writer
	size   int64
}

// NewInputKeys returns an empty collection, which the caller must close.
func NewInputKeys() (*InputKeys, error) {
	file, err := temp.New()
	if err != nil {
		return nil, fmt.Errorf("keep the input's keys: %w", err)
	}
	return &InputKeys{file: file, buffer: bufio.NewWriterSize(file, 1<<16)}, nil
}

// Add adds the keys of a batch's first n rows.
func (k *InputKeys) Add(p *Plan, b *record.Batch, n int) error {
	for row := range n {
		if b.Bad[row] != nil {
			continue
		}
		tuple := binary.BigEndian.AppendUint16(k.buffer.AvailableBuffer(), uint16(len(p.keyAt)))
		for _, at := range p.keyAt {
			tuple = append(tuple, b.Tuple(row).Field(at)...)
		}
		if _, err := k.buffer.Write(tuple); err != nil {
			return fmt.Errorf("keep the input's keys: %w", err)
		}
		k.size += int64(len(tuple))
	}
	return nil
}

// Close frees the file.
func (k *InputKeys) Close() error { return k.file.Close() }
