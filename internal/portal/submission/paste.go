package submission

import (
	"strings"

	"github.com/pgpour/pgpour/internal/source/csv"
)

// Pasted returns a block of cells, as a spreadsheet puts it on the clipboard, as a file
// that reads the same. Text with no tab is left as it is, since it may be CSV.
//
// Spreadsheets quote a cell that has a line break, and leave other quotation marks as they
// are, so a reader of CSV would take 5" or a ditto mark for the start of a long cell.
func Pasted(block string) string {
	block = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(block)
	if !strings.Contains(block, "\t") {
		return block
	}
	file := make([]byte, 0, len(block))
	for block != "" {
		size, quoted := cellSize(block)
		if !quoted && strings.Contains(block[:size], `"`) {
			file = csv.AppendQuoted(file, []byte(block[:size]))
		} else {
			file = append(file, block[:size]...)
		}
		next := min(size+1, len(block))
		file, block = append(file, block[size:next]...), block[next:]
	}
	return string(file)
}

// cellSize returns the length of the cell that a block starts with.
func cellSize(block string) (size int, quoted bool) {
	if size = quotedSize(block); size > 0 {
		return size, true
	}
	if size = strings.IndexAny(block, "\t\n"); size < 0 {
		return len(block), false
	}
	return size, false
}

// quotedSize returns the length of the cell that a block starts with if a spreadsheet has quoted
// it, or 0. It then has a line break or a doubled quotation mark, and no tab.
func quotedSize(block string) int {
	if !strings.HasPrefix(block, `"`) {
		return 0
	}
	needed := false
	for i := 1; i < len(block) && block[i] != '\t'; i++ {
		switch rest := block[i+1:]; {
		case block[i] == '\n':
			needed = true
		case block[i] != '"':
		case strings.HasPrefix(rest, `"`):
			needed = true
			i++
		case needed && block[:i] != "\"\n" && (rest == "" || rest[0] == '\t' || rest[0] == '\n'):
			return i + 1
		default:
			return 0
		}
	}
	return 0
}
