package source

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pgpour/pgpour/internal/spec"
)

func readPath(t *testing.T, path string, opts Options) []string {
	t.Helper()
	return take(stream(t, opts, expanded(t, path)...), -1)
}

func withoutLines(rows []string) []string {
	for i, row := range rows {
		_, rows[i], _ = strings.Cut(row, ": ")
	}
	return rows
}

func TestCorpusCSVSpectrum(t *testing.T) {
	for _, path := range corpus(t, "csv-spectrum/csvs/*.csv") {
		var objects []map[string]string
		must(0, json.Unmarshal([]byte(contents(t, filepath.Join(path, "../../json", strings.TrimSuffix(filepath.Base(path), "csv")+"json"))), &objects))
		got := readPath(t, path, Options{})
		var want []string
		for _, object := range objects {
			var cells []string
			for name := range strings.SplitSeq(got[0][2:], "|") {
				cells = append(cells, object[name])
			}
			want = append(want, strings.Join(cells, "|"))
		}
		wantLines(t, withoutLines(got[1:]), want...)
	}
}

func TestCorpusJSONIsAcceptedButForRepeatedKeys(t *testing.T) {
	for _, path := range corpus(t, "jsontestsuite/y_*.json") {
		value := strings.TrimSpace(contents(t, path))
		cases := []string{value}
		if inner, ok := strings.CutPrefix(value, "["); ok && json.Valid([]byte(inner[:len(inner)-1])) {
			cases = append(cases, strings.TrimSpace(inner[:len(inner)-1]))
		}
		for _, value := range cases {
			want := "1: " + value
			switch {
			case strings.Contains(path, "duplicated_key"):
				want = "1! the key…"
			case value == "null":
				want = "1: ∅"
			case value[0] == '"':
				must(0, json.Unmarshal([]byte(value), &want))
				want = "1: " + want
			}
			wantLines(t, take(stream(t, into("v"), piped("f", `{"v":`+value+"}")), -1), "# …", want)
		}
	}
}

func TestCorpusParquetGivesEveryRowOrAClearError(t *testing.T) {
	index := corpus(t, "parquet-testing/ROWS.tsv")[0]
	unreadable := []string{"hadoop_lz4_compressed", "hadoop_lz4_compressed_larger", "non_hadoop_lz4_compressed", "datapage_v2_empty_datapage.snappy", "column_chunk_key_value_metadata"}
	for _, line := range strings.Split(strings.TrimSpace(contents(t, index)), "\n")[1:] {
		facts := strings.Split(line, "\t")
		got := readPath(t, filepath.Join(index, "..", facts[0]), Options{})
		last := got[len(got)-1]
		if failed := strings.HasPrefix(last, "error "); failed && slices.Contains(unreadable, strings.TrimSuffix(facts[0], ".parquet")) {
			wantLines(t, []string{last}, "error …cannot be read…")
		} else if failed || len(got) != 1+must(strconv.Atoi(facts[2])) {
			t.Errorf("%s: %d records, want %s rows; the last is %.200s", facts[0], len(got), facts[2], last)
		}
	}
}

func TestCorpusParquetValues(t *testing.T) {
	for _, path := range corpus(t, "parquet-testing/*_expect.csv") {
		got, want := readPath(t, strings.TrimSuffix(path, "_expect.csv")+".parquet", Options{}), readPath(t, path, Options{})
		if !slices.Equal(withoutLines(got[1:]), withoutLines(want[1:])) {
			t.Errorf("%s differs", path)
		}
	}
	for name, want := range map[string]string{
		"nested_lists.snappy": `1: [[["a","b"],["c"]],[null,["d"]]]|1`, "nested_maps.snappy": `1: {"a":{"1":true,"2":false}}|1|1`,
		"old_list_structure": "1: [[1,2],[3,4]]", "fixed_length_decimal": "1: 1.00", "int96_from_spark": "1: 2024-01-01 20:34:56.123456+00:00",
	} {
		wantLines(t, readPath(t, corpus(t, fmt.Sprintf("parquet-testing/%s.parquet", name))[0], Options{})[1:2], want)
	}
}

func TestCorpusWorkbook(t *testing.T) {
	path := corpus(t, "xlsx/type-me.xlsx")[0]
	wantLines(t, readPath(t, path, Options{}), "error …4 filled sheets…")
	for i, rows := range []int{11, 8, 8, 7} {
		if got := readPath(t, path, Options{Options: spec.Options{Sheet: strconv.Itoa(i + 1)}}); len(got) != rows {
			t.Errorf("sheet %d: %q", i+1, got)
		}
	}
	wantLines(t, readPath(t, path, Options{Options: spec.Options{Sheet: "3"}}), "# maybe a datetime?|explanation",
		"2: ∅|…", "3: 2016-05-23|…", "4: 2016-04-28 11:30:00|…", "5: true|…", "6: cabbage|…", "7: 4.3|…", "8: 39448|…")
}
