package submission

import (
	"strings"
	"testing"

	"github.com/pgpour/pgpour/internal/source/csv"
)

func TestPastedBlockKeepsEachCellAsItsSpreadsheetShowsIt(t *testing.T) {
	for block, file := range map[string]string{
		"a\tb\r\n1\t\r\n":                 "a\tb\n1\t\n",
		"\"two\nlines\"\t\"a \"\"b\"\"\"": "\"two\nlines\"\t\"a \"\"b\"\"\"",
		"\"Big\" farm\t5\" pipe\t\"Q\"":   `"""Big"" farm"` + "\t" + `"5"" pipe"` + "\t" + `"""Q"""`,
		"a\t\"\nb\t\"\n":                  "a\t\"\"\"\"\nb\t\"\"\"\"\n",
		"a\t\"\n\"\tb":                    "a\t\"\"\"\"\n\"\"\"\"\tb",
		"a,\"b,c\"\r\n":                   "a,\"b,c\"\n",
	} {
		want(t, block, Pasted(block), file)
	}
}

func FuzzPastedRowComesBackCellForCell(f *testing.F) {
	f.Add(`"a`, "b\nc", `d"`)
	f.Fuzz(func(t *testing.T, a, b, c string) {
		if all := a + b + c; strings.ContainsAny(all, "\t\r") || strings.Contains(a+c, "\n") || strings.Contains(a+" "+c, `""`) || b == "\n" {
			t.Skip("a spreadsheet's copy of these is ambiguous")
		}
		b += "\n."
		cells := csv.Split([]byte(Pasted(a+"\t"+string(csv.AppendQuoted(nil, []byte(b)))+"\t"+c)), "\t")
		if len(cells) != 3 {
			t.Fatalf("%d cells", len(cells))
		}
		want(t, "cells", [3]string{string(cells[0].Data), string(cells[1].Data), string(cells[2].Data)}, [3]string{a, b, c})
	})
}
