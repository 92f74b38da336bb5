package submission

import (
	"bytes"
	"context"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/source/text"
)

// A load counts the lines of a CSV file, and people go by the rows that Excel
// shows. These functions count the lines that are not such rows.

// breaksWithin counts the line breaks in a row's cells.
func breaksWithin(rec *record.Record) (n int64) {
	if len(rec.Values) == 0 {
		return text.Lines(rec.Raw)
	}
	for _, v := range rec.Values {
		if bytes.IndexByte(v.Data, '\n') >= 0 || bytes.IndexByte(v.Data, '\r') >= 0 {
			n += text.Lines(v.Data)
		}
	}
	return n
}

// hiddenUpTo counts those in the header h and in the titles above it, and the
// line that only tells Excel the separator.
func hiddenUpTo(ctx context.Context, in source.Input, opts source.Options, h *record.Header) (n int64) {
	if h.SepLine {
		n++
	}
	for _, heading := range h.Fields {
		n += text.Lines([]byte(heading))
	}
	if h.Line <= 1 {
		return n
	}
	opts.Names, opts.Delimiter = []string{"title"}, string(h.Delimiter) // so that all is read as rows
	above := source.NewStream(ctx, []source.Input{in}, opts)
	defer above.Close()
	for {
		rec, err := above.Next()
		if err != nil || rec.Line >= h.Line {
			return n // a failure shows again on loading
		}
		n += breaksWithin(rec)
	}
}
