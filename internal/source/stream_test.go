package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestRewindGivesTheSameRecordsAgain(t *testing.T) {
	long := strings.Repeat("x", 300<<10) // a few of these fill a block of the spool
	files := []string{"T\nk,v\n1,a\nk,v\n2\n3,b\n", "k\n", `{"a":1}` + "\nbad\n" + strings.Repeat(`{"b":"`+long+`"}`+"\n", 9), "k,v\n1,a\n2,\"open"}
	dir := t.TempDir()
	var paths []string
	for i, content := range files {
		paths = append(paths, save(t, dir, fmt.Sprint(i), content))
	}
	want := take(stream(t, Options{}, expanded(t, paths...)...), -1)
	rapid.Check(t, func(rt *rapid.T) {
		inputs := expanded(t, paths...)
		for i := range inputs {
			if rapid.Bool().Draw(rt, "pipe") {
				inputs[i] = piped(paths[i], files[i])
			}
		}
		s := NewStream(t.Context(), inputs, Options{})
		defer s.Close()
		var marks []*Mark
		at, places := 0, map[*Mark]int{}
		for _, step := range rapid.SliceOfN(rapid.IntRange(0, 9), 10, 30).Draw(rt, "steps") {
			switch {
			case step < 2:
				marks = append(marks, s.Mark())
				places[marks[len(marks)-1]] = at
			case step < 5 && len(marks) > 0:
				i := rapid.IntRange(0, len(marks)-1).Draw(rt, "mark")
				if step == 2 {
					s.Release(marks[i])
				} else {
					at = places[marks[i]]
					must(0, s.Rewind(marks[i]))
				}
				marks = slices.Delete(marks, i, i+1)
			default:
				if got := take(s, step); !slices.Equal(got, want[at:min(at+step, len(want))]) {
					rt.Fatalf("at %d got %.40q", at, got)
				}
				at = min(at+step, len(want)-1)
			}
		}
	})
}

func TestPipeIsCopiedOnlyWhileMarked(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	content := "k\n" + strings.Repeat(strings.Repeat("x", 1000)+"\n", 3000)
	s := stream(t, Options{}, piped("f", content))
	s.Release(s.Mark())
	if lines := take(s, -1); len(lines) != 3001 {
		t.Errorf("without a mark: %d records", len(lines))
	}
	s = stream(t, Options{}, piped("f", content))
	s.Mark()
	lines := take(s, -1)
	wantLines(t, lines[len(lines)-1:], "error keep a temporary copy…")
}

func TestRewindDoesNotReopenEarlierInputs(t *testing.T) {
	first := saved(t, "a", "k\na")
	s := stream(t, Options{}, first, saved(t, "b", "k\nb\nc"))
	take(s, 4)
	mark := s.Mark()
	take(s, -1)
	must(0, errors.Join(os.Remove(Path(first)), s.Rewind(mark)))
	wantLines(t, take(s, -1), "3: c")
}

func TestBlockedReadEndsWithTheContext(t *testing.T) {
	r, w := io.Pipe()
	defer w.Close()
	ctx, cancel := context.WithCancel(t.Context())
	s := NewStream(ctx, []Input{FromReader("f", r)}, Options{})
	defer s.Close()
	go func() {
		must(io.WriteString(w, "k,"))
		cancel()
	}()
	if _, err := s.Next(); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestSumIsOfTheRawBytesAndFreeAfterReading(t *testing.T) {
	content := gzipped("k\na\n")
	read := saved(t, "a", content)
	take(stream(t, Options{}, read), -1)
	must(0, os.Remove(Path(read)))
	sum := func(in Input) []byte { return must(in.Sum(t.Context())) }
	if !bytes.Equal(sum(read), sum(saved(t, "b", content))) || bytes.Equal(sum(read), sum(saved(t, "c", "k\na\n"))) || sum(piped("d", content)) != nil {
		t.Error("sums do not follow the raw bytes")
	}
}

func inputNames(ctx context.Context, pattern, prefix string) string {
	inputs, err := Expand(ctx, []string{pattern})
	if err != nil {
		return "error " + err.Error()
	}
	var names []string
	for _, in := range inputs {
		names = append(names, strings.TrimPrefix(filepath.ToSlash(in.Name()), prefix))
	}
	return strings.Join(names, " ")
}

func TestPatternsGiveDataFilesInNameOrder(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"d/b.csv", "d/a.csv", "d/s/c.csv", "d/.h.csv", "d/_SUCCESS", "d/a.csv.crc", "d/~$a.csv", "d/.git/x.csv", "x[1].csv", "x1.csv", "e/.keep"} {
		save(t, ".", name, "k")
	}
	const all = "d/a.csv d/b.csv d/s/c.csv"
	for pattern, want := range map[string]string{
		"d": all, "d/**": all, "d/**/*.csv": all, "d/*.csv": "d/a.csv d/b.csv", "d/.h*": "d/.h.csv", "x[1].csv": "x[1].csv", "x[12].csv": "x1.csv",
		"*.json": "error no file matches…", "e": "error e: the directory holds no files…", "nope": "error nope: …", "ftp://u:secret@h/x": "error cannot read files from ftp:// URLs (use…",
	} {
		wantLines(t, []string{inputNames(t.Context(), pattern, "")}, want)
	}
}
