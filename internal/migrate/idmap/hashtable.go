package idmap

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/source/temp"
)

// A hashTable holds the slots of ids that are far apart or are not integers.
// Unless it is small it lives in a temporary file. An id is known by its 128-bit
// hash, and a free cell is all zeros.
type hashTable struct {
	cells, used int64
	memory      []byte
	file        *temp.File
	buffer      [cellsPerRead * cellSize]byte
}

const (
	hashSize, cellSize = 16, 16 + 8
	cellsPerRead       = 8
	largestInMemory    = 1 << 20
)

func newHashTable(rows int64) (t *hashTable, err error) {
	t = &hashTable{cells: (rows/cellsPerRead + 1) * cellsPerRead * 2}
	if size := t.cells * cellSize; size <= largestInMemory {
		t.memory = make([]byte, size)
		return t, nil
	}
	t.file, err = temp.New()
	if err == nil {
		err = t.file.Truncate(t.cells * cellSize)
	}
	return t, fileError(err)
}

func fileError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("use a temporary file: %w", err)
}

// seek returns the cell that has the hash, with its slot, or else the free cell
// where it belongs, and None.
func (t *hashTable) seek(hash xxh3.Uint128) (cell, slot int64, err error) {
	key := hash.Bytes()
	for first := int64(hash.Lo%uint64(t.cells)) / cellsPerRead * cellsPerRead; ; first = (first + cellsPerRead) % t.cells {
		cells := t.buffer[:]
		if t.file == nil {
			cells = t.memory[first*cellSize:]
		} else if _, err := t.file.ReadAt(cells, first*cellSize); err != nil {
			return 0, None, fileError(err)
		}
		for i := range int64(cellsPerRead) {
			content := cells[i*cellSize:]
			if slot := int64(binary.BigEndian.Uint64(content[hashSize:])) - 1; slot == None || bytes.Equal(content[:hashSize], key[:]) {
				return first + i, slot, nil
			}
		}
	}
}

func (t *hashTable) find(id []byte) (int64, error) {
	_, slot, err := t.seek(xxh3.Hash128(id))
	return slot, err
}

func (t *hashTable) add(id []byte, slot int64) error {
	hash := xxh3.Hash128(id)
	cell, known, err := t.seek(hash)
	t.used++
	switch {
	case err != nil:
		return err
	case known != None:
		return ErrRepeated
	case t.used >= t.cells:
		return ErrUncounted
	}
	key := hash.Bytes()
	content := binary.BigEndian.AppendUint64(append(t.buffer[:0], key[:]...), uint64(slot+1))
	if t.file == nil {
		copy(t.memory[cell*cellSize:], content)
		return nil
	}
	_, err = t.file.WriteAt(content, cell*cellSize)
	return fileError(err)
}

// ErrUncounted says that a stream has more rows than slots.
var ErrUncounted = errors.New("the query returns more rows than when they were counted, so it reads something outside the snapshot")

func (t *hashTable) close() {
	if t.file != nil {
		_ = t.file.Close() // a temporary file
	}
}
