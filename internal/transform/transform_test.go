package transform

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/pgpour/pgpour/internal/record"
)

// counter yields a header, and then rows whose lines count to last.
type counter struct{ next, last int64 }

func (c *counter) Next() (*record.Record, error) {
	if c.next > c.last {
		return nil, io.EOF
	}
	c.next++
	return &record.Record{HeaderOnly: c.next == 1, Line: c.next - 1}, nil
}

func (*counter) Close() error { return nil }

func readAll(r record.Reader) (got []string, err error) {
	for {
		rec, err := r.Next()
		if err != nil {
			return got, err
		}
		got = append(got, fmt.Sprint(rec.Line, rec.More))
	}
}

func TestARecordBecomesNoneOneOrSeveralRowsOfItsLine(t *testing.T) {
	repeat := Func(func(rec *record.Record, out []*record.Record) ([]*record.Record, error) {
		return append(out, slices.Repeat([]*record.Record{rec}, int(rec.Line+1)%3)...), nil
	})
	got, err := readAll(repeat.Apply(&counter{last: 4}))
	if want := []string{"0 false", "1 true", "1 false", "3 false", "4 true", "4 false"}; !slices.Equal(got, want) || !errors.Is(err, io.EOF) {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}

func TestRowsKeepsHeadersAndStopsAtAnError(t *testing.T) {
	broken := errors.New("broken")
	got, err := readAll(Rows(func(rec *record.Record) (bool, error) {
		if rec.Line == 4 {
			return true, broken
		}
		return rec.Line%2 == 1, nil
	}).Apply(&counter{last: 9}))
	if want := []string{"0 false", "1 false", "3 false"}; !slices.Equal(got, want) || !errors.Is(err, broken) {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}
