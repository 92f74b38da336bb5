package source

import (
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"pgregory.net/rapid"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/spec"
)

func with(base Options, opts spec.Options) Options {
	base.Options = opts
	return base
}

func flagged(opts spec.Options) Options { return Options{Options: opts} }

// merged ends a sheet's rows with its merged ranges.
func merged(ranges ...string) string {
	return `</x:sheetData><x:mergeCells><x:mergeCell ref="` + strings.Join(ranges, `"/><x:mergeCell ref="`) + `"/></x:mergeCells><x:sheetData>`
}

// sheetOf returns a workbook with the cells of comma-separated lines.
func sheetOf(lines string, ranges ...string) string {
	var rows string
	for line := range strings.SplitSeq(lines, "\n") {
		rows += textRow(strings.Split(line, ",")...)
	}
	return zipped(workbook("", "", rows+merged(ranges...)))
}

// checkBoth reads each example as CSV, and as a sheet.
func checkBoth(t *testing.T, examples []example) {
	t.Helper()
	check(t, examples)
	for _, e := range examples {
		check(t, []example{{e.name + " in a sheet", sheetOf(e.input), e.opts, e.want}})
	}
}

func TestOnlyWhatCannotBeAHeaderOrDataIsPassedOver(t *testing.T) {
	const sparse, joined = "name,,\nann,x,y\nbob,z,w", "id,name,\n1,ann,\nid,name,town\n2,bob,Rome"
	checkBoth(t, []example{
		{"one name over words", sparse, Options{}, "error f:1: \"name\" may be a header or data…--skip-rows 1…--skip-rows 0…"},
		{"which is the header", sparse, flagged(spec.Options{SkipRows: new(0)}), "# name… ¶ 2: ann|x|y ¶ 3: bob|z|w"},
		{"one name over numbers", "name,,\nann,1,2\nbob,3,4", Options{}, "# name… ¶ 2: ann|1|2 ¶ 3: bob|3|4"},
		{"a title over names", "Towns,\nname,people\nAlby,3", Options{}, "(title_skipped 1) # name|people ¶ 3: Alby|3"},
		{"a title over years", "Towns,,\nname,2023,2024\nAlby,3,4", Options{}, "(title_skipped 1) # name|2023|2024 ¶ 3: Alby|3|4"},
		{"a title over a blank corner", "Towns,,\n,men,women\nAlby,3,4", into("men"), "(title_skipped 1) # column_1|men|women ¶ 3: Alby|3|4"},
		{"notes", "Rapport,,\nCampagne,2025-2026,\n,,\na,b,c\nx,y,z", Options{}, "(title_skipped 1) # a|b|c ¶ 5: x|y|z"},
		{"two exports into a table", joined, into("id", "name", "town"), "error f:1: …--skip-rows 2…"},
		{"two exports", joined, Options{}, "# … ¶ 2: 1|ann… ¶ error f:3: …another table…"},
		{"two exports of words", "name,town,\nann,Rome,\n,,\nname,town,age\nbob,Oslo,3", Options{}, "error f:1: …--skip-rows 3…"},
		{"rows before the header", "ann,3\nbob,4\n,\nname,age\ncy,5", into("name", "age"), "error f:1: \"ann, 3\"…--skip-rows 3…"},
		{"an export in another order", "a,b\nx,y\nb,a\ny,x", into("a", "b"), "# a|b ¶ 2: x|y ¶ error f:3: …another table…--skip-rows 0)"},
		{"which is data", "a,b\nb,a", flagged(spec.Options{SkipRows: new(0)}), "# a|b ¶ 2: b|a"},
		{"a value like its heading", "word\nthe\nword\nend", into("word"), "# word ¶ 2: the ¶ 3: word ¶ 4: end"},
		{"values like the given names", "x,y\na,b", flagged(spec.Options{Names: []string{"a", "b"}}), "# a|b ¶ 1: x|y ¶ 2: a|b"},
	})
}

func TestHeaderOfSeveralRowsIsJoinedOrAskedAbout(t *testing.T) {
	const (
		weights = "Item,Weight,\n,Gross,Net\ntea,5,4\nrice,9,8"
		people  = "Code,Name,Address,\n,,Street,City\nA1,Ann,1 Elm,Alby\nB2,Bob,2 Oak,Brin"
		titled  = "Table 9,,,,\nOffences,,,,\nArea,Theft,,Fraud,\n,,Rate,,Rate\nAlby,10,1.5,20,2.5\nBrin,11,1.6,21,2.6"
		rows    = " ¶ 3: tea|5|4 ¶ 4: rice|9|8"
		joined  = "# Item|Weight Gross|Weight Net" + rows
	)
	two := spec.Options{HeaderRows: 2}
	checkBoth(t, []example{
		{"numbers", weights, Options{}, "error f:2: …--header-rows 2;…"},
		{"the lower row names more", weights, into("item", "gross", "net"), "error f:1: …--header-rows 2;…"},
		{"words", people, Options{}, "error f:2: …--header-rows 2;…"},
		{"years", "Land,People,\n,2020,2021\nChad,1,2", Options{}, "error f:2: …--header-rows 2;…"},
		{"under a title", titled, Options{}, "error f:4: …--header-rows 2 --skip-rows 2;…"},
		{"joined", weights, flagged(two), joined},
		{"joined for a table", weights, with(into("item", "weight gross", "weight net"), two), joined},
		{"the table knows the lower names", weights, with(into("item", "gross", "net"), two), "# Item|Gross|Net" + rows},
		{"joined under a title", titled, flagged(two), "(title_skipped 1) # Area|Theft|Theft Rate|Fraud|Fraud Rate ¶ 5: … ¶ 6: …"},
		{"a lone upper heading", ",Weight,\nItem,Gross,Net\ntea,5,4\nrice,9,8", flagged(two), joined},
		{"three rows", ",2024,,2025\n,Weight,,Weight\nItem,gross,net,net\ntea,5,4,3", flagged(spec.Options{HeaderRows: 3}),
			"# Item|2024 Weight gross|2024 Weight net|2025 Weight net ¶ 4: tea|5|4|3"},
		{"repeated", weights + "\n" + weights, flagged(two), joined + " ¶ (repeated_header 5) 7: tea|5|4 ¶ 8: rice|9|8"},
		{"too few rows", "a,b", flagged(two), "error f:1: the input ends within the header…"},
	})
	check(t, []example{
		{"merged", sheetOf(weights, "A1:A2", "B1:C1"), Options{}, joined},
		{"merged over numbers", sheetOf("Land,People,\n,1990,2025\nChad,1,2", "A1:A2", "B1:C1"), Options{}, "# Land|People 1990|People 2025 ¶ 3: Chad|1|2"},
		{"a label beside the table", sheetOf("a,b"+strings.Repeat("\nx,", 5), "B1:B6"), into("a"), "# a|b" + strings.Repeat(" ¶ …: x|b", 5)},
		{"merged only across", sheetOf(weights, "B1:C1"), Options{}, joined},
		{"merged for a table", sheetOf(weights, "B1:C1", "A1:A2"), into("item", "gross", "net"), "# Item|Gross|Net" + rows},
		{"merged words", sheetOf(people, "A1:A2", "B1:B2", "C1:D1"), Options{}, "# Code|Name|Address Street|Address City ¶ 3: … ¶ 4: …"},
		{"under a merged title", sheetOf("Stock\n"+weights, "A1:C1", "A2:A3", "B2:C2"), Options{}, "(title_skipped 1) # Item|Weight Gross|Weight Net ¶ 4: … ¶ 5: …"},
		{"a merged title over words", sheetOf("Towns\nname,land\nRome,Italy", "A1:B1"), Options{}, "(title_skipped 1) # name|land ¶ 3: Rome|Italy"},
		{"a heading over two columns of data", sheetOf("id,name\n1,Ann,Lee", "B1:C1"), Options{}, "# id|name ¶ 2: 1|Ann|Lee"},
	})
}

func TestLabelsBelowTheHeaderAreAskedAbout(t *testing.T) {
	const survey = "Started,Progress\nStart time,Percent done\n{started},{progress}\n2024-05-01 10:00:00,100"
	checkBoth(t, []example{
		{"survey", survey, into("started", "progress"), "error f:2: …--skip-below-header 2,…"},
		{"passed over", survey, flagged(spec.Options{SkipBelowHeader: new(2)}), "# Started|Progress ¶ 4: 2024-05-01 10:00:00|100"},
		{"kept", survey, flagged(spec.Options{SkipBelowHeader: new(0)}), "# Started|Progress ¶ 2: … ¶ 3: … ¶ 4: …"},
		{"units", "site,temp\n,°C\nAlby,20", Options{}, "error f:2: …--skip-below-header 1,…"},
		{"missing values are no labels", "site,a,b\nAlby,n/a,NULL\nBrin,1,2", Options{}, "# site|a|b ¶ 2: … ¶ 3: …"},
		{"nor is one mistake", "site,a\nAlby,ten\nBrin,1", Options{}, "# site|a ¶ 2: … ¶ 3: …"},
	})
}

func TestTheEndOfTheTableIsFoundOrAskedFor(t *testing.T) {
	const table, rows = "town,pupils,schools\nAlby,120,2\nBrin,340,3\n", "# town|pupils|schools ¶ 2: Alby|120|2 ¶ 3: Brin|340|3"
	examples := []example{
		{"notes", table + ",,\n(a) In October.,,\n,,\nSource:,the office,", Options{}, rows + " ¶ (notes_skipped 5) # …"},
		{"notes with no empty row", table + "(a) In October.,,\nSource: us,,", Options{}, rows + " ¶ error f:4: …--footer 2;…"},
		{"a total and notes", table + "Total,460,5\n,,\nSource: us,,", Options{}, rows + " ¶ error f:4: …a total…--footer 2;…"},
		{"passed over", table + "Total,460,5\n,,\nSource: us,,", flagged(spec.Options{Footer: new(2)}), rows},
		{"rejected rows have none", "_error,a\nwhy,1\nwhy,2", flagged(spec.Options{Footer: new(1), SkipBelowHeader: new(1), HeaderRows: 2}), "# …a ¶ 2: …1 ¶ 3: …2"},
		{"no footer", table + "Total,460,5\n,,\nCray,,", flagged(spec.Options{Footer: new(0)}), rows + " ¶ 4: Total|460|5 ¶ 6: Cray|∅|∅"},
		{"rows go on", table + ",,\nCray,,\nTotal,1,2\nDorn,1,2", Options{}, rows + " ¶ 5: Cray|∅|∅ ¶ 6: Total|1|2 ¶ 7: Dorn|1|2"},
		{"other rows are as empty", "a,b\nx,\ny,1\nz,", Options{}, "# a|b ¶ 2: x|∅ ¶ 3: y|1 ¶ 4: z|∅"},
		{"and so may be no note", "a,b\nx,\ny,1\n,\nz,", Options{}, "# a|b ¶ 2: x|∅ ¶ 3: y|1 ¶ error f:5: …--footer 1;…"},
		{"every row is set apart", "a,b\n,\nx,1\n,\ny,2\n,\nz,", Options{}, "# a|b ¶ 3: x|1 ¶ 5: y|2 ¶ error f:7: …--footer 1;…"},
		{"a code is no note", table + ",,\nT17,,", Options{}, rows + " ¶ 5: T17|∅|∅"},
		{"one column has none", "word\nsum\n\ntotal", Options{}, "# word ¶ 2: sum ¶ 4: total"},
		{"a name is no total", "firm,land\nAcme,US\nTotal Energies,FR", Options{}, "# firm|land ¶ 2: … ¶ 3: Total Energies|FR"},
		{"nor is a longer word", table + "Sumatra,1,2", Options{}, rows + " ¶ 4: Sumatra|1|2"},
		{"a total of the first export", table + "Total,460,5\n" + table, Options{}, rows + " ¶ (repeated_header 5) # … ¶ error f:4: …line 5…"},
	}
	for _, label := range []string{"TOTAL", " Total :", "Total général", "Grand Total", "Gesamt", "Summe", "Totaal", "Razem", "Итого", "合计", "** Total (2 rows)"} {
		examples = append(examples, example{label, table + label + ",460,5", Options{}, rows + " ¶ error f:4: …a total…--footer 1;…"})
	}
	checkBoth(t, append(examples, example{"indented", table + ",Total,5", Options{}, rows + " ¶ error f:4: …a total…"}))
	long, longRows := "k,v\n"+strings.Repeat("a,1\n", 99), "# k|v"+strings.Repeat(" ¶ …: a|1", 99)
	check(t, []example{
		{"a closing line", table + "*** END ***\n", Options{}, rows + " ¶ error f:4: …closing line…--footer 1;…"},
		{"far down", long + "b,2\n\nTotal,101\n(100 rows)\n\n", flagged(spec.Options{Footer: new(2)}), longRows + " ¶ 101: b|2"},
		{"too many for notes", long + "\n" + strings.Repeat("b c,\n", 1001), Options{}, longRows + strings.Repeat(" ¶ …: b c|∅", 1001)},
	})
}

func TestRowsOfAnotherLengthLoadWhereThatIsNoGuess(t *testing.T) {
	const short = "day;text;debit\n2024-04-18;card;6,50\n;shop\n2024-04-19\n"
	check(t, []example{
		{"trailing separator", "a;b\n1;2,5;\n3;;\n", Options{}, "# a|b ¶ 2: 1|2,5 ¶ 3: 3|∅"},
		{"under a title", "Report\na,b\n1,2,\n3,4,\n", Options{}, "(title_skipped 1) # a|b ¶ 3: 1|2 ¶ 4: 3|4"},
		{"with a value after it", "a,b\n1,2,\n3,4,5\n", Options{}, "# a|b ¶ 2: 1|2 ¶ 3! 3 fields…"},
		{"in only one row", "a,b\n1,2\n3,5,\n", Options{}, "# a|b ¶ 2: 1|2 ¶ 3! 3 fields…"},
		{"short", short, Options{}, "# day|text|debit ¶ 2: … ¶ 3! 2 fields… ¶ 4! 1 field…"},
		{"padded", short, flagged(spec.Options{PadRows: true}), "# day|text|debit ¶ 2: 2024-04-18|card|6,50 ¶ 3: ∅|shop|∅ ¶ 4: 2024-04-19|∅|∅"},
		{"padded in a rejects file", "_error,a,b\nwhy,1\n", flagged(spec.Options{PadRows: true}), "# a|b ¶ 2: 1|∅"},
	})
}

// Whatever surrounds a table, it is read as it is, at once or with the flags that the stops name first.
func TestAnyLayoutGivesTheTableOrTheFlagsThatDo(t *testing.T) {
	flag := regexp.MustCompile(`--([a-z-]+) (\d+)(?: --skip-rows (\d+))?`)
	rapid.Check(t, func(rt *rapid.T) {
		pick := func(what string, choices ...string) string { return rapid.SampledFrom(choices).Draw(rt, what) }
		file := pick("title", "", "Stock,,,\n", "Stock,,,\n,,,\n", "Rapport,,,\nCampagne,2025,,\n,,,\n", "Printed:,2024-01-31,,\n") +
			pick("header", "item,land,gross,net\n", "item,land,weight,\n,,gross,net\n", "item,land,gross,net\nArtikel,Land,Brutto,Netto\n", "item,land,gross,net\n,,kg,kg\n")
		var want []string
		for i := range rapid.IntRange(2, 70).Draw(rt, "rows") {
			row := fmt.Sprintf("%s,%s,%d,%d.5", pick("item", "tea", "Sumac", "green tea"), pick("land", "Peru", "", "Total"), i, i)
			file, want = file+row+pick("gap", "\n", "\n", "\n", "\n,,,\n"), append(want, strings.NewReplacer(",,", "|∅|", ",", "|").Replace(row))
		}
		file += pick("total", "", "Total,,9,9\n", "Summe:,,9,9\n") + pick("notes", "", "Not final,,,\n", ",,,\n(a) Dry,,,\nSource:,us,,\n")
		file = map[string]string{"sheet": sheetOf(file), ",": file, ";": strings.ReplaceAll(file, ",", ";")}[pick("format", "sheet", ",", ";")]
		opts := rapid.SampledFrom([]Options{{}, into("item", "land", "gross", "net")}).Draw(rt, "table")
		for range 4 {
			got := take(stream(t, opts, piped("f", file)), -1)
			last := got[len(got)-1]
			if !strings.HasPrefix(last, "error ") {
				got = slices.DeleteFunc(got, func(line string) bool { return strings.Contains(line, "# ") })
				if !slices.Equal(withoutLines(got), want) {
					rt.Fatalf("got %q, want %q", got, want)
				}
				return
			}
			hint := flag.FindStringSubmatch(last)
			n := must(strconv.Atoi(hint[2]))
			*map[string]**int{"skip-rows": &opts.SkipRows, "footer": &opts.Footer, "skip-below-header": &opts.SkipBelowHeader, "header-rows": new(*int)}[hint[1]] = &n
			if hint[1] == "header-rows" {
				opts.HeaderRows = n
			}
			if hint[3] != "" {
				opts.SkipRows = new(must(strconv.Atoi(hint[3])))
			}
		}
		rt.Fatalf("the flags %+v do not settle it", opts)
	})
}

func TestTextWrappedAsAFormulaIsThatText(t *testing.T) {
	check(t, []example{
		{"wrapped", "k,v\n=\"00123\",\"=\"\"007\"\"\"\n=\"\",=\"a,b\"", Options{}, "# k|v ¶ 2: 00123|007 ¶ 3: |a,b"},
		{"other formulas", "k,v\n=\"a\"&\"b\",=\"\n=1+1,\"=\"\"\"", Options{}, "# k|v ¶ 2: =\"a\"&\"b\"|=\" ¶ 3: =1+1|=\""},
		{"no quotes", "k\n=\"1\"", flagged(spec.Options{Quote: "none"}), "# k ¶ 2: =\"1\""},
	})
}

func TestMergedCellHasItsValueInEachRow(t *testing.T) {
	const towns = "region,town\nNorth,Alby\n,Brin\nhidden,Cray\n,Dorn"
	tall := "town,region\nAlby,North" + strings.Repeat("\nx1", 3000)
	check(t, []example{
		{"down", sheetOf(towns, "A2:A4"), Options{}, "# region|town ¶ 2: North|Alby ¶ 3: North|Brin ¶ 4: North|Cray ¶ 5: ∅|Dorn"},
		{"a block", sheetOf("a,b,c\n1,x,\n2,,", "B2:C3"), Options{}, "# a|b|c ¶ 2: 1|x|∅ ¶ 3: 2|x|∅"},
		{"a row that is two high", sheetOf("a,b\n1,x\n,\n2,y", "A2:A3", "B2:B3"), Options{}, "# a|b ¶ 2: 1|x ¶ 4: 2|y"},
		{"far down", sheetOf(tall, "B2:B3002"), Options{}, "# town|region" + strings.Repeat(" ¶ …|North", 3001)},
		{"the word in a cell", sheetOf("a,b\nmergeCell,x:mergeCell ref='A1:A9'\n,y", "A2:A3"), Options{}, "# a|b ¶ 2: … ¶ 3: mergeCell|y"},
	})
}

func TestWholeNumberKeepsTheZerosThatItsFormatShows(t *testing.T) {
	for code, want := range map[string]string{
		"00000": "02494", "000": "2494", `0#&quot; &quot;##&quot; &quot;##`: "002494", `[$-409]000\-000;@`: "002494", "00000.00": "2494", "#,##0": "2494", "00000E+00": "2494",
	} {
		parts := workbook("", "", textRow("v")+`<row><c s="5"><v>2494</v></c></row><row><c s="5"><v>-1</v></c></row><row><c s="5"><v>1.5</v></c></row>`)
		parts["xl/styles.xml"] = strings.Replace(parts["xl/styles.xml"], "[Red]0.0&quot; days&quot;", code, 1)
		check(t, []example{{code, zipped(parts), Options{}, "# v ¶ 2: " + want + " ¶ 3: -1 ¶ 4: 1.5"}})
	}
}

func TestFormulaThatWasNeverCalculatedIsAFault(t *testing.T) {
	const never = record.Uncalculated
	for cell, want := range map[string][2]string{
		`<c><f>x</f><v>0</v></c>`: {"0", never}, `<c><f>x</f><v>7</v></c>`: {"7", "7"}, `<c><v>0</v></c>`: {"0", "0"},
		`<c t="str"><f>x</f></c>`: {never, never}, `<c t="str"><f>x</f><v></v></c>`: {"∅", never},
	} {
		for i, calc := range []string{"", `/><calcPr fullCalcOnLoad="1"`} {
			check(t, []example{{cell + calc, zipped(workbook(calc, "", textRow("k", "v")+"<row><c><v>1</v></c>"+cell+"</row>")), Options{}, "# k|v ¶ 2: 1|" + want[i]}})
		}
	}
}

func TestWorkbookThatRepeatsAHugeTextIsRefusedInLittleMemory(t *testing.T) {
	const cell = `<c t="s"><v>0</v></c>`
	shared := func(size int) string { return "<si><t>" + strings.Repeat("x", size) + "</t></si>" }
	for name, e := range map[string]struct{ shared, rows, want string }{
		"down":   {shared(8 << 20), strings.Repeat("<row>"+cell+"</row>", 500), "error f:3: the sheet repeats a text…"},
		"across": {shared(8 << 20), "<row>" + strings.Repeat(cell, 500) + "</row>", "error f:2: the sheet repeats a text…"},
		"merged": {shared(8 << 20), "<row>" + cell + "</row>" + merged("A2:A900"), "error f:2: the sheet repeats a text…"},
		"wide":   {shared(100 << 10), "<row>" + strings.Repeat(cell, 16000) + "</row>", "error f:2: …32 MiB…"},
	} {
		in := piped("f", zipped(workbook("", e.shared, textRow("v")+e.rows)))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got := take(stream(t, Options{}, in), -1)
		runtime.ReadMemStats(&after)
		if taken := after.TotalAlloc - before.TotalAlloc; !matches(got[len(got)-1], e.want) || taken > 300<<20 {
			t.Errorf("%s: took %d MB and ended in %.100q", name, taken>>20, got[len(got)-1])
		}
	}
}

func TestParquetDeltasGiveTheirNumbersAtAnyWidth(t *testing.T) {
	wantLines(t, readPath(t, "testdata/wide-deltas.parquet", Options{}),
		"# v", "1: 863490391", "2: -816295192", "3: 1613070492", "4: -1166045478", "5: 1856530847")
	type row struct {
		N    int32   `parquet:"n,delta"`
		U    uint32  `parquet:"u,delta"`
		List []int32 `parquet:"list,list" parquet-element:",delta"`
		Dict int32   `parquet:"dict,dict"`
	}
	file := parquetOf([]row{{math.MaxInt32, 0, []int32{1, -2}, 7}, {math.MinInt32, math.MaxUint32, nil, -7}, {5, 1, []int32{3}, 7}}, parquet.MaxRowsPerRowGroup(2))
	check(t, []example{{"wrapped around", file, Options{}, "# n|u|list|dict ¶ 1: 2147483647|0|[1,-2]|7 ¶ 2: -2147483648|4294967295|[]|-7 ¶ 3: 5|1|[3]|7"}})
}

func TestParquetInfinityIsKeptAndVariantIsRefused(t *testing.T) {
	type times struct {
		At  int64 `parquet:"at,timestamp(microsecond)"`
		Day int32 `parquet:"day,date"`
	}
	type variants struct {
		K int32 `parquet:"k"`
		V any   `parquet:"v,variant"`
	}
	variant := parquetOf([]variants{{1, "x"}})
	check(t, []example{
		{"infinity", parquetOf([]times{{math.MaxInt64, math.MaxInt32}, {-math.MaxInt64, -math.MaxInt32}}), Options{}, "# at|day ¶ 1: infinity|infinity ¶ 2: -infinity|-infinity"},
		{"variant", variant, Options{}, `error f: field "v" is a Parquet VARIANT…--ignore "v")`},
		{"variant ignored", variant, flagged(spec.Options{Ignore: []string{"v"}}), "# k|v ¶ 1: 1|…"},
	})
}

func TestDirectoriesGiveFieldsToTheirFiles(t *testing.T) {
	dir := t.TempDir()
	for i, e := range []struct {
		path, content string
		opts          Options
		want          string
	}{
		{"region=0/year=2024/a.csv", "k\n1", Options{}, "# region|year|k ¶ 2: 0|2024|1"},
		{"region=Saint%20Louis%2FEst/year=2024/a.csv", "k\n1", into("k", "region"), "# region|k ¶ 2: Saint Louis/Est|1"},
		{"region=__HIVE_DEFAULT_PARTITION__/a=b.csv", "k\n1", Options{}, "# region|k ¶ 2: ∅|1"},
		{"region=north/a.csv", "k,Region\n1,south", Options{}, "# k|Region ¶ 2: 1|south"},
		{"region=north/a.jsonl", `{"k":1}` + "\n" + `{"region":"south","k":2}` + "\n" + `{"k":3}`, Options{}, "# … ¶ 1: north|1 ¶ 2: south|2 ¶ 3: north|3"},
		{"region=north/a.zip", zipped(map[string]string{"year=2024/a.csv": "k\n1"}), Options{}, "# region|year|k ¶ 2: north|2024|1"},
		{"region=north/bad.csv", "_error,k\nwhy,1", Options{}, "# k ¶ 2: 1"},
	} {
		wantLines(t, readPath(t, save(t, filepath.Join(dir, fmt.Sprint(i)), e.path, e.content), e.opts), strings.Split(e.want, " ¶ ")...)
	}
}
