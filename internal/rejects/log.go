package rejects

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	format "github.com/pgpour/pgpour/internal/source/rejects"
)

// readLog notes the items that a file in the style Log has.
func (f *File) readLog() error {
	f.items = make(map[uint64]bool)
	if info, err := os.Stat(f.path); err != nil || !info.Mode().IsRegular() {
		return nil //nolint:nilerr // there is nothing to read back
	}
	existing, err := os.Open(f.path)
	if err != nil {
		return report.Failuref("read the rejects file: %v", err)
	}
	defer existing.Close()
	for lines := bufio.NewReader(existing); ; {
		line, err := lines.ReadBytes('\n')
		switch {
		case f.logSize == 0 && len(line) > 0 && (line[0] != '{' || !format.Starts(line)):
			return report.Usagef("--rejects %s has something other than a poll's rejected items", f.path).Try("name another file")
		case errors.Is(err, io.EOF) && !json.Valid(line):
			return nil // a line that a crash cut short is overwritten
		case errors.Is(err, io.EOF):
			f.logSize += int64(len(line))
			f.items[itemOf(line)] = true
			return f.append([]byte("\n"))
		case err != nil:
			return report.Failuref("read the rejects file: %v", err)
		}
		f.logSize += int64(len(line))
		f.items[itemOf(line)] = true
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

// addToLog adds the lines that the file lacks.
func (f *File) addToLog(data []byte) error {
	var fresh []byte
	for line := range bytes.Lines(data) {
		if item := itemOf(line); !f.items[item] {
			f.items[item], fresh = true, append(fresh, line...)
		}
	}
	if len(fresh) == 0 {
		return nil
	}
	return f.append(fresh)
}

func (f *File) append(data []byte) error {
	err := f.write(data, f.logSize)
	f.logSize += int64(len(data))
	return err
}
