package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/pgpour/pgpour/internal/record"
)

// show renders a record on one line: "# fields" for a header, "line: values"
// for a row, with ∅ for null and - for absent, and "line! cause" for a bad row.
func show(rec *record.Record) string {
	var b strings.Builder
	for _, w := range rec.Warnings {
		fmt.Fprintf(&b, "(%s %d) ", w.Code, w.Line)
	}
	switch {
	case rec.HeaderOnly:
		return b.String() + "# " + strings.Join(rec.Header.Fields, "|")
	case rec.Bad != nil:
		return fmt.Sprintf("%s%d! %s", &b, rec.Bad.Line, rec.Bad.Message)
	case len(rec.Values) != len(rec.Header.Fields):
		return fmt.Sprintf("%d values for %d fields", len(rec.Values), len(rec.Header.Fields))
	}
	return fmt.Sprintf("%s%d: %s", &b, rec.Line, showValues(rec.Values))
}

func showValues(values []record.Value) string {
	cells := make([]string, len(values))
	for i, v := range values {
		switch v.Kind {
		case record.Absent:
			cells[i] = "-"
		case record.Null, record.Blank:
			cells[i] = "∅"
		default:
			cells[i] = string(v.Data)
		}
	}
	return strings.Join(cells, "|")
}

// take shows the next n records, or all and then any error if n is negative.
func take(s *Stream, n int) (shown []string) {
	for ; n != 0; n-- {
		rec, err := s.Next()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure
			break
		} else if err != nil {
			return append(shown, "error "+err.Error())
		}
		shown = append(shown, show(rec))
	}
	return shown
}

func stream(t testing.TB, opts Options, inputs ...Input) *Stream {
	t.Helper()
	if err := opts.Check(); err != nil {
		t.Fatal(err)
	}
	s := NewStream(t.Context(), inputs, opts)
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

func piped(name, content string) Input { return FromReader(name, strings.NewReader(content)) }

func save(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func expanded(t testing.TB, patterns ...string) []Input {
	t.Helper()
	inputs, err := Expand(t.Context(), patterns)
	if err != nil {
		t.Fatal(err)
	}
	return inputs
}

func saved(t testing.TB, name, content string) Input {
	t.Helper()
	return expanded(t, save(t, t.TempDir(), name, content))[0]
}

// into returns the options of a load into a table with these columns.
func into(columns ...string) Options {
	return Options{Columns: columns, Known: func(field string) bool {
		return slices.Contains(columns, strings.ToLower(strings.TrimSpace(field)))
	}}
}

// matches compares a line with a pattern in which … stands for any text.
func matches(got, pattern string) bool {
	parts := strings.Split(pattern, "…")
	got, ok := strings.CutPrefix(got, parts[0])
	for _, part := range parts[1:] {
		if !ok || part == "" {
			return ok
		}
		_, got, ok = strings.Cut(got, part)
	}
	return ok && got == ""
}

func wantLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.EqualFunc(got, want, matches) {
		t.Errorf("\n got %q\nwant %q", got, want)
	}
}

// An example is an input named "f" and what it reads as, with ¶ between records.
type example struct {
	name, input string
	opts        Options
	want        string
}

// check reads each example whole, and again a byte at a time.
func check(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			want := strings.Split(e.want, " ¶ ")
			wantLines(t, take(stream(t, e.opts, piped("f", e.input)), -1), want...)
			wantLines(t, take(stream(t, e.opts, trickled(e.input)), -1), want...)
		})
	}
}

func trickled(content string) Input {
	return &byteInput{name: "f", open: func(context.Context) (io.ReadCloser, error) {
		return io.NopCloser(iotest.OneByteReader(strings.NewReader(content))), nil
	}}
}

func corpus(t *testing.T, pattern string) []string {
	t.Helper()
	dir := os.Getenv("PGPOUR_CORPUS")
	if dir == "" {
		t.Skip("PGPOUR_CORPUS is not set")
	}
	paths, err := filepath.Glob(filepath.Join(dir, pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no %s in the corpus: %v", pattern, err)
	}
	return paths
}

func contents(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
