package source

import (
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source/csv"
	"github.com/pgpour/pgpour/internal/source/rejects"
	"github.com/pgpour/pgpour/internal/spec"
)

// rejectAll returns the rejects file of a load that sets every row aside.
func rejectAll(t *testing.T, opts Options, inputs ...Input) string {
	t.Helper()
	var file []byte
	var previous *record.Header
	for s := stream(t, opts, inputs...); ; {
		rec, err := s.Next()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure
			return string(file)
		} else if err != nil {
			t.Fatal(err)
		}
		if !rec.HeaderOnly {
			file, previous = rejects.Append(file, previous, rec, "why"), rec.Header
		}
	}
}

func TestRejectsLoadAgainWithOrWithoutTheFlags(t *testing.T) {
	for _, e := range []struct {
		example
		file string
	}{
		{example{"csv", "k;v\n1;\n2;\"\"\n-3,5;=1+1\n'@a;'b\n", Options{}, "# k|v ¶ 2: 1|∅ ¶ 3: 2| ¶ 4: -3,5|=1+1 ¶ 5: '@a|'b"},
			"_error;k;v\n\"why\";1;\n\"why\";2;\"\"\n\"why\";\"-3,5\";'=1+1\n\"why\";''@a;'b\n"},
		{example{"unparsable csv", "k,v\n1,a,=b\n2,\"=a\"b\n", Options{}, "# k|v ¶ 2! 3 fields, the header has 2 ¶ 3! text after…"},
			"_error,k,v\n\"why\",1,a,'=b\n\"why\",2,\"'=a\"b\n"},
		{example{"flags", "x\n1,'\xe9,'\n'a,b'\n", Options{Options: spec.Options{Encoding: "cp1252", SkipRows: new(1), Names: []string{"k", "v"}, Quote: "'", Format: "csv", Footer: new(0)}}, "# k|v ¶ 2: 1|é, ¶ 3! 1 field…"},
			"_error,k,v\n\"why\",1,\"é,\"\n\"why\",\"a,b\"\n"},
		{example{"workbook", zipped(workbook("", "", textRow("k")+`<row><c s="1"><v>45322</v></c></row>`)), Options{Options: spec.Options{Format: "xlsx", Sheet: "S1"}}, "# k ¶ 2: 2024-01-31"},
			"_error,k\n\"why\",2024-01-31\n"},
		{example{"document", `{"r":[{"_error":"old","a":[1,` + "\n" + `2],"b":null},{"a":1,"a":2}]}`, Options{Options: spec.Options{Records: "$.r"}}, "# a|b ¶ 1: [1, 2]|∅ ¶ 2! the key…"},
			`{"_error":"why","a":[1, 2],"b":null}` + "\n" + `{"_error":"why","_raw":"{\"a\":1,\"a\":2}"}` + "\n"},
	} {
		if got := rejectAll(t, e.opts, piped("f", e.input)); got != e.file {
			t.Errorf("%s: wrote %q, want %q", e.name, got, e.file)
		}
		if got := rejectAll(t, Options{}, piped("f", e.file)); got != e.file {
			t.Errorf("%s: rejected again as %q", e.name, got)
		}
		check(t, []example{{e.name, e.file, e.opts, e.want}, {e.name + " bare", e.file, Options{}, e.want}})
	}
}

func TestRejectsOfSeveralInputsAndRunsShareAFile(t *testing.T) {
	file := rejectAll(t, Options{}, piped("a", "k\nx"), piped("b", "k\ny")) +
		rejectAll(t, Options{}, piped("c", "k\nz"), piped("d", `{"j":1}`), piped("e", "k;v\n1;2"))
	check(t, []example{
		{"mixed", file, Options{}, "# k ¶ 2: x ¶ 3: y ¶ 5: z ¶ 6: 1 ¶ # k|v ¶ 8: 1|2"},
		{"mended line", `{"_error":"why","_raw":"{\"a\":1}"}`, Options{}, "# a ¶ 1: 1"},
		{"saved by a spreadsheet", "\uFEFF_error;k;v;\r\nwhy;1;;\r\n;;;\r\n;2;b;c\r\n", Options{}, "# k|v ¶ 2: 1|∅ ¶ 4! 3 fields…"},
		{"other files keep apostrophes", "k\n'=1", Options{}, "# k ¶ 2: '=1"},
	})
	if rec := must(stream(t, Options{}, piped("f", file)).Next()); !rec.Header.Rejects {
		t.Error("the header does not say that this is a rejects file")
	}
}

func TestRejectsKeepAnyTextAndHoldNoFormula(t *testing.T) {
	text := rapid.StringOfN(rapid.RuneFrom([]rune("a1=+-@' \t\r\n\",;{")), 0, 6, -1)
	rapid.Check(t, func(rt *rapid.T) {
		header := &record.Header{Fields: []string{"k", "v"}, Tabular: true, Delimiter: ';'}
		values := []record.Value{{Kind: record.Cell, Data: []byte(text.Draw(rt, "k"))}, {Kind: record.Cell, Data: []byte(text.Draw(rt, "v"))}}
		file := string(rejects.Append(nil, nil, &record.Record{Header: header, Values: values}, text.Draw(rt, "reason")))
		if got := take(stream(t, Options{}, piped("f", file)), -1); !slices.Equal(got, []string{"# k|v", "2: " + showValues(values)}) {
			rt.Fatalf("%q reads as %q", file, got)
		}
		for _, v := range csv.Split([]byte(file[len("_error;k;v\n"):len(file)-1]), ";") {
			if cell := string(v.Data); strings.IndexAny(cell, "=+-@\t\r") == 0 && strings.Trim(cell[1:], "1,") != "" {
				rt.Fatalf("%q would be run", cell)
			}
		}
	})
}
