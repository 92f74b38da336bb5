package poll

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/rejects"
	"github.com/pgpour/pgpour/internal/report"
	format "github.com/pgpour/pgpour/internal/source/rejects"
)

// A rejectsLog is a rejects file that runs only add to, because a later run may
// stop before it meets the same items. An item that it has is not added again.
type rejectsLog struct {
	*rejects.File
	size  int64 // of its whole lines
	items map[uint64]bool
}

func openRejects(path string) (*rejectsLog, error) {
	file, err := rejects.Open(path, 0, 0)
	if err != nil {
		return nil, err
	}
	log := &rejectsLog{File: file, items: make(map[uint64]bool)}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return log, nil //nolint:nilerr // there is nothing to read back
	}
	existing, err := os.Open(path)
	if err != nil {
		return nil, report.Failuref("read the rejects file: %v", err)
	}
	defer existing.Close()
	for lines := bufio.NewReader(existing); ; {
		line, err := lines.ReadBytes('\n')
		switch {
		case log.size == 0 && len(line) > 0 && (line[0] != '{' || !format.Starts(line)):
			return nil, report.Usagef("--rejects %s has something other than a poll's rejected items", path).Try("name another file")
		case errors.Is(err, io.EOF) && !json.Valid(line):
			return log, nil // a line that a crash cut short is overwritten
		case errors.Is(err, io.EOF):
			log.size += int64(len(line))
			log.items[itemOf(line)] = true
			return log, log.append([]byte("\n"))
		case err != nil:
			return nil, report.Failuref("read the rejects file: %v", err)
		}
		log.size += int64(len(line))
		log.items[itemOf(line)] = true
	}
}

// itemOf hashes a line's fields in any order, but not its reason, which names a
// place that shifts.
func itemOf(line []byte) (sum uint64) {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(line, &fields) // a line that was mended badly matches no item
	delete(fields, record.ErrorField)
	for name, value := range fields {
		sum += xxh3.HashSeed(value, xxh3.HashString(name))
	}
	return sum
}

// Store adds the lines that the file lacks.
func (l *rejectsLog) Store(data []byte, _ int64) error {
	var fresh []byte
	for line := range bytes.Lines(data) {
		if item := itemOf(line); !l.items[item] {
			l.items[item], fresh = true, append(fresh, line...)
		}
	}
	if len(fresh) == 0 {
		return nil
	}
	return l.append(fresh)
}

func (l *rejectsLog) append(data []byte) error {
	err := l.File.Store(data, l.size)
	l.size += int64(len(data))
	return err
}
