package source

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/parquet-go/parquet-go"
)

func benchmark(b *testing.B, content string, rows int) {
	in := saved(b, "input", content)
	b.SetBytes(int64(len(content)))
	b.ReportAllocs()
	for b.Loop() {
		s := NewStream(b.Context(), []Input{in}, Options{})
		n := -1
		for _, err := s.Next(); err == nil; _, err = s.Next() {
			n++
		}
		if err := s.Close(); err != nil || n != rows {
			b.Fatalf("%d rows: %v", n, err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
}

// BenchmarkHarvest reads 170,000 rows of six short fields.
func BenchmarkHarvest(b *testing.B) {
	type row struct {
		Farmer, Campaign, Cooperative string
		Area                          float64
		Weight                        int32
		Day                           int32 `parquet:",date"`
	}
	rows, rng := make([]row, 170_000), rand.New(rand.NewPCG(1, 1))
	var csv, sheet, shared strings.Builder
	for i := range 7000 {
		fmt.Fprintf(&shared, "<si><t>SCOOP-%05d</t></si>", i)
	}
	shared.WriteString("<si><t>2025-2026</t></si>")
	for i := range rows {
		parent := rng.IntN(7000)
		r := row{fmt.Sprintf("%08d", i), "2025-2026", fmt.Sprintf("SCOOP-%05d", parent), float64(rng.IntN(2000)) / 100, rng.Int32N(20_000), rng.Int32N(28)}
		rows[i] = r
		fmt.Fprintf(&csv, "%s,%s,%s,%.2f,%d,2025-10-%02d\n", r.Farmer, r.Campaign, r.Cooperative, r.Area, r.Weight, r.Day+1)
		fmt.Fprintf(&shared, "<si><t>%s</t></si>", r.Farmer)
		fmt.Fprintf(&sheet, `<row r="%d" spans="1:6"><c r="A%[1]d" t="s"><v>%d</v></c><c r="B%[1]d" t="s"><v>7000</v></c><c r="C%[1]d" t="s"><v>%[3]d</v></c>`+
			`<c r="D%[1]d"><v>%.17[4]g</v></c><c r="E%[1]d"><v>%[5]d</v></c><c r="F%[1]d" s="1"><v>%[6]d</v></c></row>`, i+2, 7001+i, parent, r.Area, r.Weight, 45931+r.Day)
	}
	text := "a,b,c,d,e,f\n" + csv.String()
	for _, format := range [][2]string{
		{"csv", text}, {"gzip", gzipped(text)}, {"parquet", parquetOf(rows, parquet.Compression(&parquet.Snappy))},
		{"xlsx", zipped(workbook("", shared.String(), textRow("a", "b", "c", "d", "e", "f")+sheet.String()))},
	} {
		b.Run(format[0], func(b *testing.B) { benchmark(b, format[1], len(rows)) })
	}
}

func BenchmarkSmallFile(b *testing.B) {
	benchmark(b, "id,name,score\n"+strings.Repeat("1,some name,2.5\n", 50), 50)
}

// BenchmarkComments reads JSON Lines with prose, beside a bare loop over jsontext's decoder.
func BenchmarkComments(b *testing.B) {
	const rows = 50_000
	var lines strings.Builder
	rng, words := rand.New(rand.NewPCG(1, 1)), append(strings.Fields(strings.Repeat("a the lore manesi tira ", 15)), `.\n\n`, `\"`, "è", "ñ", "è", "ñ")
	for i := range rows {
		fmt.Fprintf(&lines, `{"id":"g%x","subreddit":"lore","author":"mane%[1]d","body":"`, i)
		for range rng.IntN(160) {
			lines.WriteString(words[rng.IntN(len(words))] + " ")
		}
		fmt.Fprintf(&lines, `","created_utc":"2021-01-01T00:00:07Z","parent_id":"t1_g%x","permalink":"/r/lore/comments/g%[1]x/a_the/","score":%d,"retrieved_at":"2022-01-11T00:00:01Z"}`+"\n", i, i%500)
	}
	b.Run("ours", func(b *testing.B) { benchmark(b, lines.String(), rows) })
	b.Run("jsontext", func(b *testing.B) {
		data := []byte(lines.String())
		b.SetBytes(int64(len(data)))
		var text []byte
		for b.Loop() {
			dec := jsontext.NewDecoder(bytes.NewReader(data))
			for _, err := dec.ReadToken(); err != io.EOF; _, err = dec.ReadToken() { //nolint:errorlint // the decoder's contract
				for dec.StackDepth() > 0 && dec.PeekKind() != '}' {
					if v := must(dec.ReadValue()); bytes.IndexByte(v, '\\') >= 0 {
						text = must(jsontext.AppendUnquote(text[:0], v))
					}
				}
			}
		}
	})
}
