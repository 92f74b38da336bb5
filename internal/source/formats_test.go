package source

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"

	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/spec"
)

func packed(content string, writer func(io.Writer) io.WriteCloser) string {
	var b strings.Builder
	w := writer(&b)
	must(io.WriteString(w, content))
	must(0, w.Close())
	return b.String()
}

func gzipped(content string) string {
	return packed(content, func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) })
}

func zipped(members map[string]string) string {
	var b strings.Builder
	w := zip.NewWriter(&b)
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(members))) {
		must(io.WriteString(must(w.Create(name)), members[name]))
	}
	must(0, w.Close())
	return b.String()
}

func parquetOf[T any](rows []T, options ...parquet.WriterOption) string {
	var b bytes.Buffer
	must(0, parquet.Write(&b, rows, options...))
	return b.String()
}

const sampleRows = 20_000

// samples returns the same rows in every format that can show it was cut short, and in those that cannot.
func samples() (sealed, open map[string]string) {
	type row struct {
		ID   int64  `parquet:"id"`
		Name string `parquet:"name"`
	}
	var rows []row
	var csv, lines, sheet strings.Builder
	csv.WriteString("id,name\n")
	sheet.WriteString(textRow("id", "name"))
	for i := range sampleRows {
		rows = append(rows, row{int64(i), fmt.Sprint("né ", i)})
		fmt.Fprintf(&csv, "%d,né %[1]d\n", i)
		fmt.Fprintf(&lines, `{"id":%d,"name":"né %[1]d"}`+"\n", i)
		fmt.Fprintf(&sheet, `<row><c><v>%d</v></c><c t="str"><v>né %[1]d</v></c></row>`, i)
	}
	columnar := parquetOf(rows, parquet.MaxRowsPerRowGroup(7000), parquet.PageBufferSize(4096), parquet.Compression(&parquet.Snappy))
	return map[string]string{
		"array":   "[" + strings.ReplaceAll(strings.TrimSpace(lines.String()), "\n", ",") + "]",
		"gzip":    gzipped(csv.String()),
		"zstd":    packed(lines.String(), func(w io.Writer) io.WriteCloser { return must(zstd.NewWriter(w)) }),
		"zip":     zipped(map[string]string{"d/": "", "d/a.csv": csv.String(), "__MACOSX/d/._a.csv": "x"}),
		"xlsx":    zipped(workbook("", "", sheet.String())),
		"parquet": columnar, "gzipped parquet": gzipped(columnar),
	}, map[string]string{"csv": csv.String(), "lines": lines.String(), "two gzips": gzipped(csv.String()[:99]) + gzipped(csv.String()[99:])}
}

// goodRows checks that lines are a header and a prefix of the sample's rows.
func goodRows(t *testing.T, lines []string) {
	t.Helper()
	for i, line := range lines {
		if i == 0 && line != "# id|name" || i > 0 && !strings.HasSuffix(line, fmt.Sprintf(": %d|né %[1]d", i-1)) {
			t.Fatalf("record %d is %q", i, line)
		}
	}
}

func TestEveryFormatIsRecognisedAndReadAlike(t *testing.T) {
	sealed, open := samples()
	maps.Copy(open, sealed)
	for name, content := range open {
		t.Run(name, func(t *testing.T) {
			for _, in := range []Input{saved(t, "part-00000", content), piped("stdin", content)} {
				s := stream(t, into("id", "name"), in)
				lines := take(s, 100)
				mark := s.Mark()
				ahead := take(s, -1)
				must(0, s.Rewind(mark))
				lines = append(lines, take(s, -1)...)
				goodRows(t, lines)
				if len(lines) != 1+sampleRows || !slices.Equal(ahead, lines[100:]) || s.BytesRead() != int64(len(content)) {
					t.Errorf("%d records, %d ahead, %d of %d bytes", len(lines), len(ahead), s.BytesRead(), len(content))
				}
			}
		})
	}
}

func TestCutOffInputIsAnErrorAfterWholeRows(t *testing.T) {
	sealed, _ := samples()
	for name, content := range sealed {
		t.Run(name, func(t *testing.T) {
			for _, size := range []int{5, 12, len(content) / 2, len(content) - 1} {
				lines := take(stream(t, Options{}, piped("f", content[:size])), -1)
				wantLines(t, lines[len(lines)-1:], "error f…cut short…")
				goodRows(t, lines[:len(lines)-1])
			}
		})
	}
}

func TestArchives(t *testing.T) {
	const bz2 = "\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x25\x55\x73\x8e\x00\x00\x03\x59\x80\x00\x10\x00\x04\x20\x00\x20\x08\x01\x00\x20\x00\x30\xc0\x08\x69\xb2\x88\x23\x27\x8b\xb9\x22\x9c\x28\x48\x12\xaa\xb9\xc7\x00"
	check(t, []example{
		{"bzip2", bz2, Options{}, "# k|v ¶ 2: 1|a"},
		{"cut bzip2", bz2[:len(bz2)-3], Options{}, "# k|v ¶ 2: 1|a ¶ error f:3: the bzip2 data is cut short…"},
		{"members in name order", zipped(map[string]string{"a.CSV": "k\nx", "b.jsonl.gz": gzipped(`{"j":1}`), "c": ""}), Options{}, "# k ¶ 2: x ¶ # j ¶ 1: 1 ¶ error f/c: the input is empty"},
		{"zstd after a skippable frame", "\x5e\x2a\x4d\x18\x01\x00\x00\x00x" + packed("k\na", func(w io.Writer) io.WriteCloser { return must(zstd.NewWriter(w)) }), Options{}, "# k ¶ 2: a"},
		{"Deflate64", strings.ReplaceAll(zipped(map[string]string{"a.csv": "k"}), "\x08\x00\x08\x00", "\x08\x00\x09\x00"), Options{}, "error f/a.csv: …method…(unpack it first)"},
		{"no members", zipped(nil), Options{}, "error f: the archive holds no files to load"},
		{"endless layers", gzipped(gzipped(gzipped(gzipped("k")))), Options{}, "error f: …layers…"},
		{"too much to unpack", gzipped(zipped(map[string]string{"a.csv": "k\nx"})), Options{MaxUnpacked: 50}, "error f:1: the gzip data unpacks to more than the limit of 50 bytes"},
		{"OpenDocument", zipped(map[string]string{"mimetype": "x", "content.xml": "x"}), Options{}, "error f: this is an .ods…"},
		{"format overrules", `{"a"}`, Options{Options: spec.Options{Format: "csv"}}, `# {"a"}`},
		{"wrong format", "k,v", Options{Options: spec.Options{Format: "parquet"}}, "error f: this is text, not parquet…"},
	})
}

// An endless reader repeats its text.
type endless string

func (e endless) Read(p []byte) (int, error) {
	n := copy(p, e)
	for n < len(p)/2 {
		n += copy(p[n:], p[:n])
	}
	return n, nil
}

func TestInputPastALimitIsRefused(t *testing.T) {
	var keys strings.Builder
	for i := range 10_001 {
		fmt.Fprintf(&keys, `"k%d":0,`, i)
	}
	for name, e := range map[string]struct{ start, rest, want string }{
		"open quote": {"k,v\n1,a\n2,\"", "more text\n", "error f:3: the quote…256 MiB…"},
		"JSON value": {"{\"a\":1}\n{\"a\":\"", "x", "error f:2: …256 MiB…--records…"},
		"nesting":    {"{\"a\":", "[", "error f:1: …limit of 1000"},
		"fields":     {"k,v\n" + strings.Repeat(",", 20_000), "\n", "error f:2: …limit of 16384"},
		"keys":       {"{" + keys.String() + `"z":0}`, "\n", "error f:1: …limit of 4000…"},
	} {
		t.Run(name, func(t *testing.T) {
			lines := take(stream(t, Options{}, FromReader("f", io.MultiReader(strings.NewReader(e.start), endless(e.rest)))), 5)
			wantLines(t, lines[len(lines)-1:], e.want)
		})
	}
}

func TestWrongOptionsAreUsageErrors(t *testing.T) {
	for _, opts := range []Options{
		{Options: spec.Options{Format: "xml"}}, {Options: spec.Options{Delimiter: "ab"}}, {Options: spec.Options{Delimiter: `"`}}, {Options: spec.Options{Quote: "«"}}, {Options: spec.Options{Encoding: "klingon"}}, {Options: spec.Options{SkipRows: new(-1)}},
		{Options: spec.Options{Records: "$.["}}, {Options: spec.Options{Records: "$..a"}}, {Options: spec.Options{Names: []string{"a", ""}}},
	} {
		if known, ok := errors.AsType[*report.Error](opts.Check()); !ok || known.Kind != report.Usage {
			t.Errorf("%+v: got %v", opts, known)
		}
	}
}
