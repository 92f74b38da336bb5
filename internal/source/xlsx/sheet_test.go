package xlsx

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/pgpour/pgpour/internal/source/text"
)

// FuzzSheet checks that any XML and number format give valid text or an error.
func FuzzSheet(f *testing.F) {
	f.Add(`<?xml?><worksheet><sheetData><row r="2"><c r="B2" s="1"><f>x</f><v>45322.5</v></c><c t='b'><v>1</v></c><c><v>1.10000000000000009</v></c>`+
		`<c t="inlineStr"><is><t>&lt;&#xe9;_xD83D__xDE00_<![CDATA[<]]><!-- --></t><rPh><t>x</t></rPh></is></c></row></sheetData></worksheet>`, `[$-409]d\-mmm"x" h:mm;@`)
	f.Fuzz(func(t *testing.T, xml, code string) {
		s := &sheet{part: &part{tags: tags{buf: text.NewBuffer(strings.NewReader(xml))}}, book: &workbook{styles: []format{{}, formatOf(code)}}}
		s.areas = []area{{1, 3, 1, 2}, {2, 9, 0, 0}}
		for row, err := s.Next(); err == nil; row, err = s.Next() {
			for _, v := range row.Values {
				if !utf8.Valid(v.Data) {
					t.Fatalf("row %d holds %q", row.Line, v.Data)
				}
			}
		}
	})
}
