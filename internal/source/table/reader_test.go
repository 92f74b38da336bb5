package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/spec"
)

// lines are rows written as text, with commas between their cells. Each row
// overwrites the one before, as a real reader's does.
type lines struct {
	text  string
	sheet bool  // rows are open-ended
	end   error // in place of io.EOF

	row Row
}

func (l *lines) Next() (*Row, error) {
	if l.text == "" {
		return nil, cmp.Or(l.end, io.EOF)
	}
	line, rest, _ := strings.Cut(l.text, "\n")
	l.text = rest
	clear(l.row.Raw)
	l.row = Row{Line: l.row.Line + 1, Raw: append(l.row.Raw[:0], line...), Values: l.row.Values[:0], Open: l.sheet}
	at := 0
	for cell := range strings.SplitSeq(line, ",") {
		v := record.Value{Kind: record.Cell, Data: l.row.Raw[at : at+len(cell)]}
		switch cell {
		case "":
			v.Kind = record.Blank
		case "BROKEN":
			l.row.Bad, l.row.BadCell = report.BadRowf("a quote is not closed"), len(l.row.Values)
		}
		l.row.Values, at = append(l.row.Values, v), at+len(cell)+1
	}
	return &l.row, nil
}

func (l *lines) Text(row *Row) []byte { return row.Raw }

// read describes each new header, warning and row, and the error at the end.
func read(rows *lines, opts Options) (got []string, err error) {
	r, err := NewReader(rows, record.Header{File: "in"}, opts)
	if err != nil {
		return nil, err
	}
	var header *record.Header
	for {
		rec, err := r.Next()
		if errors.Is(err, io.EOF) {
			return got, nil
		} else if err != nil {
			return got, err
		}
		if rec.Header != header {
			header = rec.Header
			got = append(got, "["+strings.Join(header.Fields, ",")+"]")
		}
		for _, w := range rec.Warnings {
			got = append(got, fmt.Sprintf("%s at %d x%d", w.Code, w.Line, w.Count))
		}
		var cells []string
		for _, v := range rec.Values {
			cells = append(cells, string(v.Data))
		}
		switch {
		case rec.Bad != nil:
			got = append(got, fmt.Sprintf("%d bad <%s> %s: %s", rec.Line, rec.Raw, rec.Bad.Column, rec.Bad.Message))
		case !rec.HeaderOnly:
			got = append(got, fmt.Sprintf("%d:%s", rec.Line, strings.Join(cells, ",")))
		}
	}
}

func want(t *testing.T, rows lines, opts Options, want ...string) {
	t.Helper()
	text := rows.text
	if got, err := read(&rows, opts); err != nil || !slices.Equal(got, want) {
		t.Errorf("%q:\n got %q, %v\nwant %q", text, got, err, want)
	}
}

func wantRefusal(t *testing.T, text string, opts Options, parts ...string) {
	t.Helper()
	_, err := read(&lines{text: text}, opts)
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("%q: error = %v, want one with %q", text, err, part)
		}
	}
}

func given(opts spec.Options) Options { return Options{Options: opts} }

func knowing(names ...string) Options {
	return Options{Known: func(name string) bool { return slices.Contains(names, name) }}
}

func TestTheFirstRowIsTheHeaderUnlessAnotherPlainlyIs(t *testing.T) {
	want(t, lines{text: "id,name\n1,ann"}, Options{}, "[id,name]", "2:1,ann")
	want(t, lines{text: "town,land\nRome,Italy\nOslo,Norway"}, Options{}, "[town,land]", "2:Rome,Italy", "3:Oslo,Norway")
	want(t, lines{text: "town,2023,2024\nRome,5,6"}, Options{}, "[town,2023,2024]", "2:Rome,5,6")
	want(t, lines{text: "id,name"}, Options{}, "[id,name]")
}

func TestTitlesAboveTheHeaderArePassedOverWithAWarning(t *testing.T) {
	for _, opts := range []Options{{}, knowing("id", "name")} {
		want(t, lines{text: "Sales\nid,name\n1,ann"}, opts, "[id,name]", "title_skipped at 1 x1", "3:1,ann")
		want(t, lines{text: "Sales,\nRegion:,North\n\nid,name\n1,ann"}, opts, "[id,name]", "title_skipped at 1 x2", "5:1,ann")
	}
}

func TestTheRowThatNamesMostColumnsIsTheHeader(t *testing.T) {
	want(t, lines{text: "name,Sales\nid,name,age\n1,ann,3"}, knowing("id", "name"), "[id,name,age]", "title_skipped at 1 x1", "3:1,ann,3")
	want(t, lines{text: "name\nname,age\nann,3"}, knowing("name"), "[name,age]", "title_skipped at 1 x1", "3:ann,3")
}

func TestAValueThatIsAColumnsNameDoesNotMakeAHeader(t *testing.T) {
	wantRefusal(t, "a,b\n1,name", knowing("id", "name"), "no name in the header", "--map")
}

func TestAHeaderThatMayBeDataIsRefusedUntilAnOptionSettlesIt(t *testing.T) {
	const text = "1,ann\n2,bob"
	wantRefusal(t, text, Options{}, "looks like data", "--skip-rows 0")
	want(t, lines{text: text}, given(spec.Options{SkipRows: new(0)}), "[1,ann]", "2:2,bob")
	want(t, lines{text: text}, given(spec.Options{Names: []string{"a", "b"}}), "[a,b]", "1:1,ann", "2:2,bob")
	want(t, lines{text: text}, Options{Options: spec.Options{NoHeader: true}, Columns: []string{"c", "d"}}, "[c,d]", "1:1,ann", "2:2,bob")
	want(t, lines{text: text}, given(spec.Options{NoHeader: true}), "[column_1,column_2]", "1:1,ann", "2:2,bob")
}

func TestSkipRowsCountsLinesAndEndsTheSearch(t *testing.T) {
	want(t, lines{text: "a,b\n\nSales\nid"}, given(spec.Options{SkipRows: new(2)}), "[Sales]", "4:id")
	wantRefusal(t, "a\nb", given(spec.Options{SkipRows: new(2)}), "nothing is left after line 2")
}

func TestAnInputWithNoUsableHeaderIsRefusedWithTheCause(t *testing.T) {
	wantRefusal(t, "\n,,\n \n", Options{}, "the input is empty")
	wantRefusal(t, "i\x00d\x00\n1", Options{}, "--encoding utf-16le")
	wantRefusal(t, "id,BROKEN\n1,ann", Options{}, "the header cannot be read: a quote is not closed")
}

func TestBlankLinesAreNotRowsAndKeepTheLineNumbersTrue(t *testing.T) {
	want(t, lines{text: "\nid,name\n\n1,ann\n,\n \t\n2,\n\x1a"}, Options{}, "[id,name]", "4:1,ann", "7:2,")
}

func TestARepeatedHeaderIsPassedOverWithAWarningEvenAtTheEnd(t *testing.T) {
	want(t, lines{text: "id,name\n1,name\n\ufeffid,name\n2,bob\nid,name"}, knowing("id", "name"),
		"[id,name]", "2:1,name", "repeated_header at 3 x1", "4:2,bob", "repeated_header at 5 x1")
}

func TestARowOfAnotherWidthIsBadAndTheRestAreRead(t *testing.T) {
	want(t, lines{text: "id,name\n1\n2,b,c\n3,BROKEN\n4,dan"}, knowing("id"), "[id,name]", "2 bad <1> : 1 field, the header has 2",
		"3 bad <2,b,c> : 3 fields, the header has 2", "4 bad <3,BROKEN> name: a quote is not closed", "5:4,dan")
	want(t, lines{text: "1,a,x", sheet: true}, given(spec.Options{Names: []string{"id", "name"}}), "[id,name]", "1 bad <1,a,x> : 3 fields, but --names gives 2")
}

func TestRowsMayLackTheHeadersTrailingSeparator(t *testing.T) {
	want(t, lines{text: "id,name,\n1,ann,\n2,bob\n3,"}, Options{}, "[id,name]", "2:1,ann", "3:2,bob", "4:3,")
	want(t, lines{text: "id,name,\n1,ann,\n2,"}, Options{}, "[id,name]", "2:1,ann", "3 bad <2,> : 2 fields, the header has 3")
}

func TestASheetsShortRowEndsInBlanks(t *testing.T) {
	want(t, lines{text: "id,name,age\n1\n2,bob", sheet: true}, Options{}, "[id,name,age]", "2:1,,", "3:2,bob,")
}

func TestAValueWithNoNameAboveItIsNeverDropped(t *testing.T) {
	want(t, lines{text: "id,,,name\n1,x,,ann"}, Options{}, "[id,column_2,name]", "2:1,x,ann")

	got, err := read(&lines{text: "id,,name\n" + strings.Repeat("1,,ann\n", earlyRows) + "2,x,bob"}, Options{})
	late := []string{"51:1,ann", "[id,name,column_2]", "52:2,bob,x"}
	if err != nil || got[0] != "[id,name]" || !slices.Equal(got[earlyRows:], late) {
		t.Errorf("got %q, %v; want it to end in %q", got, err, late)
	}
}

func TestAFailureComesAfterTheRowsBeforeItAndIsNeverTheEnd(t *testing.T) {
	failure := errors.New("the disk is gone")
	for text, rows := range map[string][]string{"id,name\n1,ann": {"[id,name]", "2:1,ann"}, "Sales": nil, "": nil} {
		got, err := read(&lines{text: text, end: failure}, knowing("id"))
		if !errors.Is(err, failure) || !slices.Equal(got, rows) {
			t.Errorf("%q: got %q, %v; want %q, %v", text, got, err, rows, failure)
		}
	}
}

func TestTheSearchForAHeaderHoldsABoundedPartOfTheInput(t *testing.T) {
	for width, most := range map[int]int{1: earlyRows, earlyBytes / 8: 4} {
		early, err := Early(&lines{text: strings.Repeat(strings.Repeat("x", width)+"\n", 2*most)}, Options{})
		if err != nil || len(early) != most {
			t.Errorf("of rows of %d bytes it holds %d, %v; want %d", width, len(early), err, most)
		}
	}
}
