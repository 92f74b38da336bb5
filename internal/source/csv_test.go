package source

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source/csv"
	"github.com/pgpour/pgpour/internal/spec"
)

func utf16(order unicode.Endianness, s string) string {
	return must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(s))
}

func TestCSVReadsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "id,name,city\n1,Zoé,\n2, Elm St ,Oslo\n"
	with := func(old, replacement string) string { return strings.ReplaceAll(clean, old, replacement) }
	for name, input := range map[string]string{
		"clean": clean, "BOM": "\uFEFF" + clean, "UTF-16LE": utf16(unicode.LittleEndian, with(",", "\t")), "UTF-16BE": utf16(unicode.BigEndian, clean),
		"semicolon": with(",", ";"), "tab": with(",", "\t"), "bar": with(",", "|"), "sep line": "sep=:\r\n" + with(",", ":"),
		"padded sep line": "sep=;;;\n" + with(",", ";"), "wide delimiter": "sep=§\n" + with(",", "§"),
		"CRLF": with("\n", "\r\n"), "CR": with("\n", "\r"), "CRCRLF": with("\n", "\r\r\n"), "mixed": strings.Replace(clean, "\n", "\r", 1),
		"no final line end": strings.TrimSuffix(clean, "\n"), "DOS end mark": clean + "\x1a",
		"spaces": with(",", ", "), "trailing separator": with("\n", ",\n"), "both": strings.ReplaceAll(with("\n", ",\n"), ",", ", "),
		"spaces and quotes":        "\"id\", \"name\", \"city\"\n1, \"Zoé\", \n2, \" Elm St \", \"Oslo\"\n",
		"separator in header only": strings.Replace(with("1,Zoé,", "1,Zoé,,"), "\n", ",\n", 1),
		"empty first column":       "," + strings.TrimSuffix(with("\n", "\n,"), ","),
		"blank lines":              "\n \n" + with("\n", "\n\n,,\n  \n"), "repeated header": with("\n2", "\nid,name,city\n2"), "joined with BOM": with("\n2", "\n\uFEFF\"id\",name,city\n2"),
		"title": "Report\n" + clean, "padded title": "Report,,\n,,\n" + clean, "title with comma": "Sales, by city\n" + with(",", ";"),
		"notes": "Source:,Office,\nExported:,2024-01-31,\n\n" + clean, "unpadded notes": "Source,Office\nYear,2024\n\n" + clean,
		"comments": "# a, b\n# c\n" + clean, "title with quotes": "\"Best\" of\n" + clean, "title that is a name": "City\n" + clean,
	} {
		for mode, opts := range map[string]Options{"create": {}, "table": into("id", "name", "city")} {
			t.Run(name+"/"+mode, func(t *testing.T) {
				for _, in := range []Input{piped("f", input), trickled(input)} {
					wantLines(t, take(stream(t, opts, in), -1), "…# id|name|city", "…: 1|Zoé|∅", "…: 2| Elm St |Oslo")
				}
			})
		}
	}
}

func TestCSVValuesStayAsWritten(t *testing.T) {
	check(t, []example{
		{"line ends in quotes", "k,v\r\n1,\"up\ndown\"\r\n2,\"a\r\nb\"\r\n3,c", Options{}, "# k|v ¶ 2: 1|up\ndown ¶ 4: 2|a\r\nb ¶ 6: 3|c"},
		{"odd values", "k,v\n1,\\.\n2,9\" pan\n3,NA\n4,\"a\"\"b\"\n5,a\tb\x00", Options{}, "# k|v ¶ 2: 1|\\. ¶ 3: 2|9\" pan ¶ 4: 3|NA ¶ 5: 4|a\"b ¶ 6: 5|a\tb\x00"},
		{"empty and null", "id,tag\n1,\"\"\n2,", Options{}, "# id|tag ¶ 2: 1| ¶ 3: 2|∅"},
		{"decimal commas", "a;b\n1,5;2,5\n3,5;4", Options{}, "# a|b ¶ 2: 1,5|2,5 ¶ 3: 3,5|4"},
		{"lists in a value", "k,v\nx,a;b;c\ny,d;e;f", Options{}, "# k|v ¶ 2: x|a;b;c ¶ 3: y|d;e;f"},
		{"lists in the only column", "tags\na;b\nc;d", into("tags"), "# tags ¶ 2: a;b ¶ 3: c;d"},
		{"escape", `k,v` + "\n" + `1,"a\"b\\"` + "\n" + `2,c:\x`, Options{Options: spec.Options{Escape: `\`}}, `# k|v ¶ 2: 1|a"b\ ¶ 3: 2|c:\x`},
		{"other quote", "k,v\n1,'a,\"b'", Options{Options: spec.Options{Quote: "'"}}, `# k|v ¶ 2: 1|a,"b`},
		{"no quote", "k,v\n1,\"a\n2,b\\,c", Options{Options: spec.Options{Quote: "none", Escape: `\`}}, `# k|v ¶ 2: 1|"a ¶ 3: 2|b,c`},
		{"encoding", "k\nth\xe9 \x80", Options{Options: spec.Options{Encoding: "latin-1"}}, "# k ¶ 2: thé €"},
		{"a mark overrules the encoding", "\uFEFFk\nthé", Options{Options: spec.Options{Encoding: "cp1252"}}, "# k ¶ 2: thé"},
		{"a real replacement character", utf16(unicode.LittleEndian, "k\n\uFFFD"), Options{}, "# k ¶ 2: \uFFFD"},
		{"brackets are not JSON", "[k],[v]\n1,2", Options{}, "# [k]|[v] ¶ 2: 1|2"},
	})
}

func TestHeaderIsFoundOrAskedFor(t *testing.T) {
	noHeader := into("k", "v")
	noHeader.NoHeader = true
	check(t, []example{
		{"title is reported", "Report\n\nk,v\n1,a", Options{}, "(title_skipped 1) # k|v ¶ 4: 1|a"},
		{"repeat is reported", "k,v\n1,a\nk,v\n2,b\nk,v", Options{}, "# k|v ¶ 2: 1|a ¶ (repeated_header 3) 4: 2|b ¶ (repeated_header 5) # k|v"},
		{"header alone", "k,v\n", Options{}, "# k|v"},
		{"skip rows", "\"open\n\nx,y\nk,v\n1,a", Options{Options: spec.Options{SkipRows: new(3)}}, "# k|v ¶ 5: 1|a"},
		{"skip rows ends the search", "Report\nk,v", Options{Options: spec.Options{SkipRows: new(0)}}, "# Report ¶ 2! 2 fields, the header has 1"},
		{"skip everything", "k\n1", Options{Options: spec.Options{SkipRows: new(5)}}, "error f: nothing is left after line 5…"},
		{"table order", "1;a\n2;b", noHeader, "# k|v ¶ 1: 1|a ¶ 2: 2|b"},
		{"names", "1,a\n2", Options{Options: spec.Options{Names: []string{"x", "y"}}}, "# x|y ¶ 1: 1|a ¶ 2! 1 field, but --names gives 2"},
		{"made-up names", "1,a", Options{Options: spec.Options{NoHeader: true}}, "# column_1|column_2 ¶ 1: 1|a"},
		{"no name matches", "1,a\n2,k", into("k", "v"), "error f:1: no name…--no-header…"},
		{"looks like data", "1,a\n2,b", Options{}, "error f:1: the header \"1, a\" looks like data…--no-header…"},
		{"addresses look like data", "Al,a@x.org\nBo,b@x.org", Options{}, "error …--no-header…"},
		{"years", "Country,1960,1961\nChad,1,2", Options{}, "# Country|1960|1961 ¶ 2: Chad|1|2"},
		{"dates over numbers", "Place,1/22/20\nRome,1", Options{}, "# Place|1/22/20 ¶ 2: Rome|1"},
		{"names like labels", "Name:,Age:\nAl,n/a\nBo,3", Options{}, "# Name:|Age: ¶ 2: Al|n/a ¶ 3: Bo|3"},
		{"names like a comment", "# name,age\nAl,3\nBo,4", Options{}, "# # name|age ¶ 2: Al|3 ¶ 3: Bo|4"},
		{"index column", ",a\n0,y\n1,w", Options{}, "# column_1|a ¶ 2: 0|y ¶ 3: 1|w"},
		{"late unnamed value", "k,,v\n" + strings.Repeat("1,,a\n", 60) + "2,x,b", Options{}, "# k|v ¶ " + strings.Repeat("…: 1|a ¶ ", 60) + "62: 2|b|x"},
		{"two delimiters", "a,b;c\nd,e;f", Options{}, "error f:1: …--delimiter…"},
	})
}

func TestBadCSVNamesItsLine(t *testing.T) {
	const long = "# k|v ¶ 2: 1|a ¶ 3! 3 fields, the header has 2 ¶ 4! 3 fields, the header has 2"
	check(t, []example{
		{"long rows", "k,v\n1,a\n2,b,x\n3,c,y", Options{}, long},
		{"long rows into a table", "k,v\n1,a\n2,b,x\n3,c,y", into("k", "v"), long},
		{"long rows of words", "k,v\nAl,a\nBo,b,x\nCy,c,y", Options{}, "# k|v ¶ 2: Al|a ¶ 3! … ¶ 4! …"},
		{"only long rows", "k,v\n1,a,x\n2,b,y", Options{}, "# k|v ¶ 2! … ¶ 3! …"},
		{"last row cut", "k,v\n1,a\n2", Options{}, "# k|v ¶ 2: 1|a ¶ 3! 1 field, the header has 2"},
		{"after a quote", "k,v\n1,\"a\"b\n2,c", Options{}, "# k|v ¶ 2! text after the closing quote… ¶ 3: 2|c"},
		{"open quote", "k,v\n1,a\n\"x\ny\",\"b\n3,c\n", Options{}, "# k|v ¶ 2: 1|a ¶ error f:4: the quote that opens on this line is never closed…"},
		{"not UTF-8", "k,v\n1,a\n2,\"x\nth\xe9\"\n", Options{}, "# k|v ¶ 2: 1|a ¶ error f:4: …0xE9…--encoding…"},
		{"cut in a character", "k\na\n\xc3", Options{}, "# k ¶ 2: a ¶ error f:3: …--encoding…"},
		{"not the named encoding", "k\na\n\x81\x20", Options{Options: spec.Options{Encoding: "shift_jis"}}, "# k ¶ 2: a ¶ error f:3: the text is not valid shift_jis…"},
		{"half a pair", utf16(unicode.LittleEndian, "k\na\n") + "\x00\xd8x\x00", Options{}, "# k ¶ 2: a ¶ error f:3: …UTF-16LE…"},
		{"UTF-16 without a mark", "k\x00,\x00v\x00", Options{}, "error …--encoding utf-16le…"},
		{"empty", "", Options{}, "error f: the input is empty"},
		{"only blank", "\uFEFF\n\n", Options{}, "error f: the input is empty"},
		{"web page", "\n<!DOCTYPE html>\n", Options{}, "error f: this is a web page…"},
		{"old workbook", "\xd0\xcf\x11\xe0\xa1\xb1", Options{}, "error f: this is an .xls workbook…"},
	})
}

func TestAnyValuesSurviveBeingWrittenAsCSV(t *testing.T) {
	text := rapid.StringOfN(rapid.RuneFrom([]rune("a1é😀,;\t|\"\r\n \\")), 0, 20, -1)
	rapid.Check(t, func(rt *rapid.T) {
		delimiter := rapid.SampledFrom([]string{",", ";", "\t", "|"}).Draw(rt, "delimiter")
		file, want := []byte("k"+delimiter+"v\n"), []string{"# k|v"}
		for i, v := range rapid.SliceOf(text).Draw(rt, "values") {
			row := []record.Value{{Kind: record.Cell, Data: fmt.Append(nil, i)}, {Kind: record.Cell, Data: []byte(v)}}
			file, want = append(csv.AppendRow(file, delimiter, row), '\n'), append(want, fmt.Sprintf("%d|%s", i, v))
		}
		got := take(stream(t, Options{}, trickled(string(file))), -1)
		if !slices.EqualFunc(got, want, strings.HasSuffix) {
			rt.Fatalf("got %q, want %q", got, want)
		}
	})
}

// FuzzText checks that no text makes a reader panic, and that the records do
// not depend on how the bytes arrive.
func FuzzText(f *testing.F) {
	for _, seed := range []string{
		"k,v\r\n1,\"a\"\"\nb\"\n", "sep=;\nT\na; b;\n1; \"x\"y;\n", "\xff\xfek\x00\n\x00", "_error,a\n\"x\",'=1\n{\"_error\":\"\",\"_raw\":\"{}\"}",
		`{"a":[1,{"b":"\ud83d\ude00"}],"c":-1.5e3}` + "\n{\n \"a\":null}", `[{"a":true},2]`, `{"a":{"b":[{"c":1}]}}`,
		"T,,\na,k,\n,x,y\nu,v,w\n=\"0,1\",2,3\na,k,\nTotal,2,3\n\nNote:,a b\n",
	} {
		for mode := range byte(8) {
			f.Add(seed, mode)
		}
	}
	modes := []Options{{}, into("a", "k"), {Options: spec.Options{NoHeader: true}}, {Options: spec.Options{Escape: `\`, Delimiter: "§"}}, {Options: spec.Options{Quote: "none", Escape: `\`}}, {Options: spec.Options{Records: "$.a.*"}},
		{Options: spec.Options{HeaderRows: 2, SkipBelowHeader: new(1), Footer: new(2), PadRows: true}}, {Places: []string{record.FileField, record.LineField}}}
	f.Fuzz(func(t *testing.T, input string, mode byte) {
		opts := modes[int(mode)%len(modes)]
		whole, slow := take(stream(t, opts, piped("f", input)), -1), take(stream(t, opts, trickled(input)), -1)
		same := func(a, b string) bool { // a message quotes as much as was read
			return a == b && !strings.Contains(a, " values for ") || strings.HasPrefix(a, "error ") && strings.HasPrefix(b, "error ") || strings.Contains(input, " values for ")
		}
		if !slices.EqualFunc(whole, slow, same) {
			t.Fatalf("whole %q\nslow  %q", whole, slow)
		}
	})
}
