package rejects

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"

	"github.com/zeebo/xxh3"

	format "github.com/pgpour/pgpour/internal/source/rejects"
)

// A State tells one content of a rejects file from another.
type State struct {
	Size int64
	Sum  uint32 // CRC-32
}

// StateOf returns that of the file at path, which is zero if it cannot be read.
func StateOf(path string) State {
	if !IsRejects(path) {
		return State{}
	}
	file, err := os.Open(path)
	if err != nil {
		return State{}
	}
	defer file.Close()
	hash := crc32.NewIEEE()
	size, err := io.Copy(hash, file)
	if err != nil {
		return State{}
	}
	return State{size, hash.Sum32()}
}

// Resume notes the rows that the file has, so that none is added again, and returns
// where new ones go. Its last outdated bytes make way for them.
func (f *File) Resume(outdated int64) (kept State, err error) {
	if f.style == Log {
		return kept, f.readLog()
	}
	info, err := os.Stat(f.path)
	if f.stream || err != nil {
		return kept, nil //nolint:nilerr // there is nothing to keep
	}
	file, err := os.Open(f.path)
	if err != nil {
		return kept, fmt.Errorf("read the rejects file: %w", err)
	}
	defer file.Close()
	f.items = make(map[uint64]bool)
	ended := true
	err = eachEntry(io.LimitReader(file, info.Size()-outdated), func(text []byte) {
		kept = State{kept.Size + int64(len(text)), crc32.Update(kept.Sum, crc32.IEEETable, text)}
		if ended = bytes.HasSuffix(text, []byte("\n")); format.IsHeader(text) {
			f.headers = []headerLine{{-1, bytes.Clone(text)}}
		} else {
			f.items[rowOf(text)] = true
		}
	})
	if err != nil || ended {
		return kept, err
	}
	return State{kept.Size + 1, crc32.Update(kept.Sum, crc32.IEEETable, []byte("\n"))}, f.write([]byte("\n"), kept.Size)
}

func rowOf(text []byte) uint64 { return xxh3.Hash(bytes.TrimRight(format.WithoutReason(text), "\r\n")) }

// had reports whether the file had a row, from the same place, when the load began.
func (f *File) had(text []byte) bool {
	return f.style != Log && len(f.items) > 0 && f.items[rowOf(text)]
}

// eachEntry calls each with every header and row, with its line end. A line goes on
// with a row whose quotes are open.
func eachEntry(file io.Reader, each func(text []byte)) error {
	var entry []byte
	open := false
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		entry = append(entry, line...)
		open = len(entry) > 0 && entry[0] != '{' && open != (bytes.Count(line, []byte(`"`))%2 == 1)
		if len(entry) > 0 && (!open || err != nil) {
			each(entry)
			entry = entry[:0]
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("read the rejects file: %w", err)
		}
	}
}
