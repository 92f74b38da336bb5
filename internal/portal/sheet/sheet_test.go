package sheet

import (
	"archive/zip"
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/pgpour/pgpour/internal/record"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func cell(text string) record.Value { return record.Value{Kind: record.Cell, Data: []byte(text)} }

func save(columns []Column, row ...record.Value) (*bytes.Buffer, error) {
	w, file := NewWriter(columns), new(bytes.Buffer)
	defer w.Close()
	w.Row(row)
	return file, w.Save(file)
}

func format(book *excelize.File, style int) int { return must(book.GetStyle(style)).NumFmt }

func TestTextStaysText(t *testing.T) {
	for _, text := range []string{"0042", "=1+1", "1e5", " a\r\nb ", "<&>", "_x0041_", "_x005F_", "a_xb_xc", strings.Repeat("é", excelize.TotalCellChars)} {
		book := must(excelize.OpenReader(must(save([]Column{{Heading: text}}, cell(text)))))
		for _, at := range []string{"A1", "A2"} {
			got, kind := must(book.GetCellValue("Data", at)), must(book.GetCellType("Data", at))
			if got != text || kind != excelize.CellTypeInlineString || format(book, must(book.GetCellStyle("Data", at))) != Text {
				t.Errorf("%s has %.20q of type %d, want the text %.20q", at, got, kind, text)
			}
		}
	}
}

func TestTypedNumberStaysANumberOnlyIfExcelKeepsEveryDigit(t *testing.T) {
	for number, want := range map[string]int{"-1.5": 0, "123456789012345": 0, "1234567890123456": Text, "NaN": Text} {
		book := must(excelize.OpenReader(must(save([]Column{{Heading: "n", Format: Text}}, record.Value{Kind: record.Number, Data: []byte(number)}))))
		got := must(book.GetCellValue("Data", "A2", excelize.Options{RawCellValue: true}))
		if got != number || format(book, must(book.GetCellStyle("Data", "A2"))) != want {
			t.Errorf("got %s, want %s in format %d", got, number, want)
		}
	}
}

func TestColumnsHaveTheirFormatsAndAreListedInOrder(t *testing.T) {
	file := must(save([]Column{{Heading: "a", Format: Text}, {Heading: "b"}, {Heading: "c", Format: Date}})).Bytes()
	book := must(excelize.OpenReader(bytes.NewReader(file)))
	for column, want := range map[string]int{"A": Text, "B": 0, "C": Date} {
		got := format(book, must(book.GetColStyle("Data", column)))
		if got != want {
			t.Errorf("column %s has format %d, want %d", column, got, want)
		}
	}
	xml := must(fs.ReadFile(must(zip.NewReader(bytes.NewReader(file), int64(len(file)))), "xl/worksheets/sheet1.xml"))
	listed := regexp.MustCompile(`<col min="\d"`).FindAllString(string(xml), -1)
	if len(listed) != 3 || !slices.IsSorted(listed) {
		t.Errorf("the columns are listed as %q", listed)
	}
}

func TestRowThatWouldBeAlteredGivesNoWorkbook(t *testing.T) {
	for name, row := range map[string][]record.Value{
		"a long cell":         {cell(strings.Repeat("😀", excelize.TotalCellChars/2+1))},
		"overlapping escapes": {cell("_x0041_x0042_")},
		"too many cells":      make([]record.Value, excelize.MaxColumns+1),
	} {
		if _, err := save(make([]Column, len(row)), row...); !errors.Is(err, ErrUnfit) {
			t.Errorf("%s gave %v, want %v", name, err, ErrUnfit)
		}
	}
}

func TestSavingHoldsNoCopyOfALargeWorkbook(t *testing.T) {
	w := NewWriter([]Column{{Heading: "a"}})
	defer w.Close()
	for range 3000 { // 40 MB that compress to 25
		var text strings.Builder
		for range 512 {
			text.WriteString(rand.Text())
		}
		w.Row([]record.Value{cell(text.String())})
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	must(0, w.Save(io.Discard))
	runtime.ReadMemStats(&after)
	used := after.TotalAlloc - before.TotalAlloc
	if used > 10<<20 {
		t.Errorf("saving allocated %d MB", used>>20)
	}
}
