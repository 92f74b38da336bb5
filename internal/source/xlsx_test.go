package source

import (
	"archive/zip"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/pgpour/pgpour/internal/spec"
)

// workbook returns the parts of a workbook with sheets named S1, S2 and so on.
// Its styles are: general, date, date and time, time, elapsed, and a number with a unit.
func workbook(properties, shared string, sheets ...string) map[string]string {
	var list, related string
	parts := map[string]string{
		"[Content_Types].xml":  "<Types/>",
		"_rels/.rels":          `<Relationships><Relationship Id="a" Type="x/officeDocument" Target="xl/workbook.xml"/></Relationships>`,
		"xl/sharedStrings.xml": `<?xml version="1.0"?><sst>` + shared + "</sst>",
		"xl/styles.xml": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="[$-40C]d/m/yy\ hh:mm;@"/><numFmt numFmtId="165" formatCode="[Red]0.0&quot; days&quot;"/></numFmts>
			<cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>
			<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="21"/><xf numFmtId="46"/><xf numFmtId="165"/><xf numFmtId="56"/></cellXfs></styleSheet>`,
	}
	for i, rows := range sheets {
		list += fmt.Sprintf(`<sheet name="S%d" sheetId="9" r:id="r%[1]d"/>`, i+1)
		related += fmt.Sprintf(`<Relationship Id="r%d" Type="x/worksheet" Target="/xl/worksheets/%[1]d.xml"/>`, i+1)
		parts[fmt.Sprintf("xl/worksheets/%d.xml", i+1)] = "<x:worksheet><x:sheetData>" + rows + "</x:sheetData></x:worksheet>"
	}
	parts["xl/workbook.xml"] = "<workbook><workbookPr " + properties + "/><sheets>" + list + "</sheets></workbook>"
	parts["xl/_rels/workbook.xml.rels"] = "<Relationships>" + related +
		`<Relationship Id="s" Type="x/styles" Target="styles.xml"/><Relationship Id="t" Type="x/sharedStrings" Target="sharedStrings.xml"/></Relationships>`
	return parts
}

func textRow(cells ...string) string {
	return `<row><c t="inlineStr"><is><t>` + strings.Join(cells, `</t></is></c><c t="inlineStr"><is><t>`) + "</t></is></c></row>"
}

const sharedTexts = `<si><t/></si><si><r><t xml:space="preserve"> a </t></r><r><rPr><b/></rPr><t>&lt;b&#233;_x000D__x005F_x0041_</t></r><rPh><t>x</t></rPh></si>`

func TestCellsGiveTheirValueNotTheirDisplay(t *testing.T) {
	for cell, want := range map[string]string{
		`<c><v>276.14999999999998</v></c>`: ": 276.15", `<c><v>1.5E-3</v></c>`: ": 0.0015", `<c><v>12.0</v></c>`: ": 12", `<c s="5"><v>-2.25</v></c>`: ": -2.25",
		`<c s="1"><v>45322</v></c>`: ": 2024-01-31", `<c s="1"><v>45322.5</v></c>`: ": 2024-01-31 12:00:00", `<c s='2'><v>45322.999999999</v></c>`: ": 2024-02-01 00:00:00",
		`<c s="1"><v>59</v></c>`: ": 1900-02-28", `<c s="1"><v>61</v></c>`: ": 1900-03-01", `<c s="1"><v>60</v></c>`: "! …not a valid date",
		`<c s="3"><v>0.75</v></c>`: ": 18:00:00", `<c s="4"><v>2.5520833333333335</v></c>`: ": 61:15:00", `<c t="d"><v>2024-01-31T00:00:00</v></c>`: ": 2024-01-31",
		`<c s="6"><v>0.75</v></c>`: ": 18:00:00", `<c s="6"><v>45322</v></c>`: ": 2024-01-31",
		`<c t="b"><v>1</v></c>`: ": true", `<c><f>A1&gt;2</f><v>3</v></c>`: ": 3", `<c t="str"><f>x</f><v>0042</v></c>`: ": 0042",
		`<c t="s"><v>1</v></c>`: ":  a <bé\r_x0041_", `<c t="str"><v><![CDATA[<a>]]><!-- <v> -->b</v></c>`: ": <a>b",
		`<c t="e"><v>#DIV/0!</v></c>`: ": #DIV/0!", `<c><f>1+1</f><v/></c>`: ": #UNCALCULATED",
	} {
		check(t, []example{{cell, zipped(workbook("", sharedTexts, textRow("v")+`<row r="7">`+cell+"</row>")), into("v"), "# v ¶ 7" + want}})
	}
}

func TestSheets(t *testing.T) {
	one, two := textRow("k")+textRow("a"), textRow("j")+textRow("b")
	cut := workbook("", "", one)
	cut["xl/worksheets/1.xml"] = "<worksheet><sheetData>" + one + `<row><c><v>1`
	hidden := workbook("", "", one, two)
	hidden["xl/workbook.xml"] = strings.Replace(hidden["xl/workbook.xml"], `"S1"`, `"S1" state="hidden"`, 1)
	var bomb strings.Builder
	w := zip.NewWriter(&bomb)
	must(w.CreateRaw(&zip.FileHeader{Name: "xl/workbook.xml", Method: zip.Deflate, UncompressedSize64: 3 << 30}))
	must(0, w.Close())
	check(t, []example{
		{"1904", zipped(workbook(`date1904="1"`, "", textRow("d")+`<row><c s="1"><v>0</v></c></row>`)), Options{}, "# d ¶ 2: 1904-01-01"},
		{"title and gaps", zipped(workbook("", "", textRow("Report")+`<row r="2"/>`+textRow("", "k", "v")+`<row><c r="C4"><v>1</v></c></row><row><c r="B5"><v>2</v></c><c r="F5" s="1"/></row>`)),
			Options{}, "(title_skipped 1) # k|v ¶ 4: ∅|1 ¶ 5: 2|∅"},
		{"skip rows", zipped(workbook("", "", one+two)), Options{Options: spec.Options{SkipRows: new(2)}}, "# j ¶ 4: b"},
		{"one is filled", zipped(workbook("", "", `<row><c s="1"/></row>`, two)), Options{}, "# j ¶ 2: b"},
		{"one is visible", zipped(hidden), Options{}, "# j ¶ 2: b"},
		{"two are filled", zipped(workbook("", "", one, two)), Options{}, `error f: …"S1", "S2"…--sheet…`},
		{"by name", zipped(workbook("", "", one, two)), Options{Options: spec.Options{Sheet: "s2"}}, "# j ¶ 2: b"},
		{"by number", zipped(workbook("", "", one, two)), Options{Options: spec.Options{Sheet: "1"}}, "# k ¶ 2: a"},
		{"no such sheet", zipped(workbook("", "", one)), Options{Options: spec.Options{Sheet: "x"}}, `error f: …no sheet "x"…"S1")`},
		{"cut sheet", zipped(cut), Options{}, "# k ¶ 2: a ¶ error f: the workbook is cut short…"},
		{"too large", bomb.String(), Options{}, "error f: …limit of 2 GiB…"},
	})
}

func TestSharedTextsBeyondMemoryAreStillFound(t *testing.T) {
	var shared, rows strings.Builder
	want := []string{"# v"}
	text := func(i int) string { return fmt.Sprint("t", i, strings.Repeat("x", 9973)) }
	const count = 2000
	for i := range count {
		fmt.Fprintf(&shared, "<si><t>%s</t></si>", text(i))
		fmt.Fprintf(&rows, `<row><c t="s"><v>%d</v></c></row>`, i*7%count)
		want = append(want, fmt.Sprint(i+2, ": ", text(i*7%count)))
	}
	if got := take(stream(t, Options{}, piped("f", zipped(workbook("", shared.String(), textRow("v")+rows.String())))), -1); !slices.Equal(got, want) {
		t.Errorf("the %d records differ, ending in %.80q", len(got), got[len(got)-1])
	}
}

func FuzzWorkbook(f *testing.F) {
	parts := workbook("", sharedTexts, textRow("k", "v")+`<row r="3"><c r="A3" s="2"><v>45322.5</v></c><c t="s"><f>x</f><v>1</v></c></row>`+merged("A1:A3", "B1:C1"))
	names := []string{"xl/worksheets/1.xml", "xl/sharedStrings.xml", "xl/styles.xml", "xl/workbook.xml", "xl/_rels/workbook.xml.rels"}
	for i, name := range names {
		f.Add(byte(i), parts[name])
	}
	f.Fuzz(func(t *testing.T, which byte, content string) {
		var b strings.Builder
		w := zip.NewWriter(&b)
		for name, part := range parts {
			if name == names[int(which)%len(names)] {
				part = content
			}
			must(must(w.CreateHeader(&zip.FileHeader{Name: name})).Write([]byte(part)))
		}
		must(0, w.Close())
		lines := take(stream(t, Options{}, piped("f", b.String())), -1)
		if len(lines) == 0 || slices.ContainsFunc(lines, func(line string) bool { return !utf8.ValidString(line) }) {
			t.Fatalf("got %q", lines)
		}
	})
}
