package csv

import (
	"errors"
	"fmt"
	"io"

	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/table"
	"github.com/pgpour/pgpour/internal/source/text"
)

// A Scanner yields the rows of a text.
type Scanner struct {
	splitter
	buf *text.Buffer
}

// NewScanner returns a scanner over buf. Its Dialect may be changed between rows.
func NewScanner(buf *text.Buffer, dialect Dialect) *Scanner {
	return &Scanner{splitter{Dialect: dialect}, buf}
}

// Next returns the next row, valid until the following call, or io.EOF.
func (s *Scanner) Next() (*table.Row, error) {
	for {
		data := s.buf.Bytes()
		size := s.split(data, false)
		if size == 0 && len(data) > 0 && s.buf.Ended() {
			size = s.split(data, true)
		}
		if size > 0 {
			if len(s.row.Values) > table.MaxCells {
				return nil, report.Failuref("the row has more fields than the limit of %d", table.MaxCells).At("", s.buf.Line)
			}
			s.row.Line = s.buf.Line
			s.buf.Line += 1 + s.row.Breaks
			s.buf.Skip(size)
			return &s.row, nil
		}
		if err := s.buf.Fill(); err != nil {
			return nil, s.explain(err)
		}
	}
}

func (s *Scanner) explain(err error) error {
	var cause string
	switch {
	case s.opened < 0:
		return err
	case err == io.EOF: //nolint:errorlint // a wrapped EOF is a failure
		cause = "is never closed"
	case errors.Is(err, text.ErrTooLong):
		cause = fmt.Sprintf("is not closed within the limit of %d MiB for a record", s.buf.Limit>>20)
	default:
		return err
	}
	return report.Failuref("the quote that opens on this line %s", cause).Because(report.OpenQuote).
		At("", s.buf.Line+text.Lines(s.buf.Bytes()[:s.opened])).
		Try("close it, or if quotes are plain text in this file, use --quote none")
}
