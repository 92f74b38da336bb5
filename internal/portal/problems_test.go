package portal

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/pgpour/pgpour/internal/portal/submission"
)

func TestProblemsAreGroupedByCauseWithExcelsRowNumbers(t *testing.T) {
	t.Parallel()
	s := startExample(t)
	amina := s.user("amina", "north")
	id := amina.send("", "sep=,\nYearly figures\n"+header+ // Excel hides the first line
		row("\"two\nlines\"", 1)+
		"b,2025,SCOOP-00001,0,1,2025-11-03\n"+ // row 4
		"\n"+
		"c,2025,SCOOP-00001,-2,1,2025-11-03\n"+
		"d,2025,NOWHERE,1,1,2025-11-03\n"+
		"e,2025,SCOOP-00001,1,heavy,2025-11-03\n"+
		"f,2025,SCOOP-00001,1,,2025-11-03\n"+
		",2025,SCOOP-00001,1,1,2025-11-03\n"+ // row 10
		row("twice", 1)+
		"g,2025,SCOOP-00001,1,99999999999,2025-11-03\n"+
		"h,2025,SCOOP-00001,1,1,2025-02-30\n"+
		row("twice", 2)+
		"i,12\n")
	checked := amina.await(id, submission.Ready)
	want(t, "problems", checked.problems(), []string{
		"[4 6] Area (ha): The area must be above zero.",
		"[11 14] Farmer, Campaign: These values appear on more than one row of the file. Keep only the right row.",
		"[7] Cooperative: This code is not in the reference list.",
		"[8] Weight (kg): Must be a whole number.",
		"[9] Weight (kg): A value is required.",
		"[10] Farmer: A value is required.",
		"[12] Weight (kg): This number is too large.",
		"[13] Delivered on: Must be a date, such as 2025-12-31.",
		"[15] The row’s cells do not line up with the headings. Look for a stray separator or quotation mark, or for a total.",
	})
	want(t, "example", checked.Problems[2].Examples, []submission.Example{{Row: 7, Value: "NOWHERE"}})
	want(t, "in French", amina.with("Accept-Language", "de, fr-BJ;q=0.8").look(id).problems()[3], "[8] Poids (kg) : La valeur doit être un nombre entier.")

	amina.act(id, "confirm", "without_rejects", "true")
	want(t, "rejected", amina.await(id, submission.Done).Summary.Rejected, 11)
	s.db.WantRows(t, `SELECT farmer FROM delivery`, "two\nlines")
}

func TestKeyIsRepeatedIfItsValueIsHoweverItIsWrittenAndHoweverFarApart(t *testing.T) {
	t.Parallel()
	s := start(t, `CREATE TABLE t (org text, n int, PRIMARY KEY (org, n))`, `datasets: {t: {into: t, key: [org, n], owner: org, batch_rows: 2}}`)
	amina := s.user("amina", "north")
	got := amina.await(amina.send("?confirm=true&without_rejects=true", "n\n7\n1\n2\n3\n007\n7.0\n"), submission.Done)
	want(t, "rows", got.Problems[0].Rows, []int64{2, 6, 7})
	s.db.WantRows(t, `SELECT n FROM t ORDER BY n`, "1", "2", "3")

	amina = start(t, `CREATE TABLE t (org text, n numeric, v int, PRIMARY KEY (org, n))`, `datasets: {t: {into: t, key: [org, n], owner: org}}`).user("amina", "north")
	got = amina.await(amina.send("", "n,v\n1.5,1\n1.50,2\n3,bad\n3,1\n,1\n,2\n15,1\n"), submission.Ready)
	want(t, "with more decimals, and beside another mistake", got.problems(), []string{
		"[2 3 4 5] N: These values appear on more than one row of the file. Keep only the right row.", "[6 7] N: A value is required.", "[4] V: Must be a whole number.",
	})
}

func TestLayoutThatNoAnswerWouldSettleTellsTheSenderWhatToChange(t *testing.T) {
	t.Parallel()
	s := start(t, `CREATE TABLE t (org text, name text, gross int, net int, at int, PRIMARY KEY (org, name))`,
		`datasets: {t: {into: t, key: [org, name], owner: org, map: {at: _line}, ignore: ["tmp*"]}, plain: {into: t, key: [org, name], owner: org, strict: true}}`)
	amina := s.user("amina", "north").with("Accept-Language", "fr")
	for _, e := range []struct{ dataset, file, problem string }{
		{"t", "name,gross,net\ntea,5,4\nTotal,5,4\nname,gross,net\nrice,1,1\n", "[3] Le tableau semble se terminer par un total"},
		{"t", "name,gross,net\ntea,5,4\nname,net,gross\n", "[3] Le fichier contient plusieurs fichiers ou tableaux"},
		{"plain", "Stock\nname,gross,net,at\ntea,5,4,1\n", "[1] Cette collecte n’accepte qu’un tableau simple"},
		{"plain", "name,gross,net,at,extra\ntea,5,4,1,x\n", "[1] Cette collecte n’accepte qu’un tableau simple"},
	} {
		wantIn(t, strings.Join(amina.await(amina.sendTo(e.dataset, "", e.file), submission.Failed).problems(), "\n"), e.problem)
	}
	amina.await(amina.sendTo("t", "?confirm=true", "name,gross,tmp1\ntea,5,x\n"), submission.Done)
	s.db.WantRows(t, `SELECT name || at FROM t`, "tea2")
}

func TestLineBreakInACellIsNoRow(t *testing.T) {
	t.Parallel()
	amina := startExample(t).user("amina", "north")
	file := "\"Yearly\nfigures\",,,,,\n\n" + strings.Replace(header, "weight_kg", "\"Weight\n(kg)\"", 1) + row("\"a\nb\"", 1) + row("c", -1)
	for name, content := range map[string]string{"LF": file, "CR": strings.ReplaceAll(file, "\n", "\r"), "zipped": zipped(file)} {
		want(t, name, amina.await(amina.send("", content), submission.Ready).problems(), []string{"[5] Weight (kg): Must be at least 0."})
	}
}

func zipped(files ...string) string {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for i, content := range files {
		must(io.WriteString(must(archive.Create(fmt.Sprint(i))), content))
	}
	must(0, archive.Close())
	return file.String()
}

func TestRowsToFixSurviveExcelAndLoadAgain(t *testing.T) {
	t.Parallel()
	s := startExample(t)
	amina := s.member("amina", "north")
	file := strings.Replace(header, "weight_kg", "Kilos", 1) + row("0042", -1) + row("=1+1 <_x0041_>", -2) + row("good", 1) + "short,3\n"
	id := amina.await(amina.send("?column.Kilos=weight_kg", file), submission.Ready).ID

	book := must(excelize.OpenReader(strings.NewReader(amina.get("/uploads/" + id + "/rejects.xlsx").body)))
	rows := must(book.GetRows("Data"))
	want(t, "the sheet", rows[:3], [][]string{
		{"What’s wrong", "Farmer", "Campaign", "Cooperative", "Area (ha) [1234.5]", "Weight (kg)", "Delivered on"},
		{"Row 2. Weight (kg): Must be at least 0.", "0042", "2025", "SCOOP-00001", "1.5", "-1", "2025-11-03"},
		{"Row 3. Weight (kg): Must be at least 0.", "=1+1 <_x0041_>", "2025", "SCOOP-00001", "1.5", "-2", "2025-11-03"},
	})
	want(t, "the row that does not line up", rows[3][1:], []string{"short", "3"})
	want(t, "formula", must(book.GetCellFormula("Data", "B3")), "")

	must(0, errors.Join(book.SetCellValue("Data", "F2", 5), book.SetCellValue("Data", "F3", "6"), book.RemoveRow("Data", 4)))
	amina.deliver(must(book.WriteToBuffer()).String())
	s.db.WantRows(t, `SELECT farmer, weight_kg FROM delivery ORDER BY 2`, "0042|5", "=1+1 <_x0041_>|6")
}

func TestOneOddValueBringsAQuestionThatAnAnswerSettles(t *testing.T) {
	t.Parallel()
	s := startExample(t)
	semicolons := strings.ReplaceAll(header, ",", ";")
	for name, c := range map[string]struct{ rows, topic, answer string }{
		"conflict": {"a;2025;SCOOP-00001;1,5;1;11/25/2025\nb;2025;SCOOP-00001;1,5;1;03/11/2025\nc;2025;SCOOP-00001;1,25;1;25/11/2025\n", "date_order", "dmy"},
		"lone":     {"a;2025;SCOOP-00001;1,5;1;04/13/2025\nb;2025;SCOOP-00001;1,5;1;03/11/2025\nc;2025;SCOOP-00001;1,25;1;02/11/2025\n", "date_order", "dmy"},
		"point":    {"a;2025;SCOOP-00001;2.5;1;25/11/2025\nb;2025;SCOOP-00001;1,500;1;03/11/2025\nc;2025;SCOOP-00001;1,250;1;25/11/2025\n", "decimal", ","},
	} {
		u := s.user(name, name)
		id := u.send("", semicolons+c.rows)
		want(t, name, string(u.await(id, submission.Failed).Problems[0].Code), c.topic)
		u.act(id, "answers", c.topic, c.answer)
		wantIn(t, strings.Join(u.await(id, submission.Ready).problems(), "\n"), "[2]")
	}
}

func TestAnswersCanBeTakenBackWithoutSendingTheFileAgain(t *testing.T) {
	t.Parallel()
	s := startExample(t)
	amina := s.member("amina", "north")
	id := amina.await(amina.send("?date_order=mdy", header+"a,2025,SCOOP-00001,1.5,1,04/07/2025\n"), submission.Ready).ID
	wantIn(t, amina.get("/uploads/"+id).body, "7 April 2025", "Take back all my answers")
	amina.post("/uploads/" + id + "/restart")
	want(t, "question", amina.await(id, submission.Failed).Problems[0].Code, "date_order")
	amina.act(id, "answers", "date_order", "dmy")
	amina.await(id, submission.Ready)
	amina.act(id, "confirm")
	amina.await(id, submission.Done)
	amina.post("/uploads/" + id + "/restart")
	amina.await(id, submission.Done)
	s.db.WantRows(t, `SELECT delivered_on FROM delivery`, "2025-07-04")
}

func TestFileThatCannotBeUsedSaysWhyInPlainWords(t *testing.T) {
	t.Parallel()
	s := startExample(t)
	amina := s.member("amina", "north")
	for file, problem := range map[string]string{
		"":                                     "[] The file has no rows.",
		header:                                 "[] The file has no rows.",
		"PK\x03\x04 cut short":                 "[] The file cannot be read.",
		"<html><body>Sign in</body></html>":    "[] The file cannot be read.",
		header + row("a", 1) + row(`"open`, 1): "[3] A quotation mark is opened",
		"\xff\xd8\xff\xe0\x00\x10JFIF\x00":     "[1] The file cannot be read.",
		zipped(header+row("a", 1), header+row("b", 1)):                                        "[] The file holds several files",
		"farmer,cooperative\na,SCOOP-00001\n":                                                 "[] Campaign: This column is missing",
		"farmer,campaign,cooperative,area_ha,delivered_on\na,2025,SCOOP-00001,1,2025-11-03\n": "[2] Weight (kg): This column is missing",
	} {
		got := amina.await(amina.send("", file), submission.Failed)
		wantIn(t, strings.Join(got.problems(), "\n"), problem)
		said, _, _ := strings.Cut(amina.get("/uploads/"+got.ID).body, `id="reading"`) // which quotes the file
		wantNotIn(t, said, "--", s.dir, "weight_kg")
	}
}

func TestCompressedFileIsReadUpToTheLimits(t *testing.T) {
	t.Parallel()
	amina := start(t, `CREATE TABLE t (org text, n int, note text)`, "max_rows: 3\nmax_upload: 100kB\ndatasets: {t: {into: t, owner: org}}").user("amina", "north")
	amina.deliver(zipped("n\n1\n1\n1\n"))
	for file, problem := range map[string]string{
		"note\n" + strings.Repeat("x", 5<<20):                          "[2] This row is too long.",
		"n\n1\n" + strings.Repeat(strings.Repeat(" ", 1<<20)+"\n", 13): "The file holds more than",
		"n\n1\n1\n1\n1\n": "[5] The file holds more than",
		"note\n" + strings.Repeat(strings.Repeat("x", 1_500_000)+"\n", 2): "[3] The file holds more than",
		"n\n" + strings.Repeat("x", 150_000) + "\n1\n":                    "the check stopped",
	} {
		wantIn(t, amina.await(amina.send("?confirm=true&without_rejects=true", zipped(file)), submission.Failed).problems()[0], problem)
	}
	amina.db.WantRows(t, `SELECT count(*) FROM t`, "3")
}

func TestRowsToFixOfAJSONFileAreNotOfferedToASpreadsheet(t *testing.T) {
	t.Parallel()
	amina := start(t, `CREATE TABLE t (org text, n int)`, "datasets: {t: {into: t, owner: org}}").user("amina", "north")
	id := amina.await(amina.send("", `{"n": "x,=1+1,"}`), submission.Failed).ID
	wantIn(t, amina.get("/api/v1/uploads/"+id+"/rejects").header.Get("Content-Disposition"), ".jsonl")
}

// sheets returns an Excel file with sheets, given as names and CSV in turns.
func sheets(given ...string) string {
	const space = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	add := func(name, xml string) { must(io.WriteString(must(archive.Create(name)), xml)) }
	var list, relations string
	for i := 0; i < len(given); i += 2 {
		list += fmt.Sprintf(`<sheet name=%q r:id="s%d"/>`, given[i], i)
		relations += fmt.Sprintf(`<Relationship Id="s%d" Type="%s/worksheet" Target="s%[1]d.xml"/>`, i, space)
		rows := strings.NewReplacer(",", `</t></is></c><c t="inlineStr"><is><t>`, "\n", `</t></is></c></row><row><c t="inlineStr"><is><t>`).Replace(strings.TrimSpace(given[i+1]))
		rows = strings.ReplaceAll(rows, `<c t="inlineStr"><is><t>#N/A</t></is>`, `<c t="e"><v>#N/A</v>`)
		rows = regexp.MustCompile(`<c t="inlineStr"><is><t>number:([^<]*)</t></is>`).ReplaceAllString(rows, `<c><v>$1</v>`)
		add(fmt.Sprintf("xl/s%d.xml", i), `<worksheet><sheetData><row><c t="inlineStr"><is><t>`+rows+`</t></is></c></row></sheetData></worksheet>`)
	}
	add("_rels/.rels", `<Relationships><Relationship Id="w" Type="`+space+`/officeDocument" Target="xl/workbook.xml"/></Relationships>`)
	add("xl/workbook.xml", `<workbook xmlns:r="`+space+`"><sheets>`+list+`</sheets></workbook>`)
	add("xl/_rels/workbook.xml.rels", `<Relationships>`+relations+`</Relationships>`)
	must(0, archive.Close())
	return file.String()
}

func TestErrorCellOfAWorkbookIsAProblemOfItsField(t *testing.T) {
	t.Parallel()
	amina := startExample(t).user("amina", "north")
	file := sheets("Data", "Farmer,Campaign,Cooperative,Superficie,Weight (kg),Delivered on\n"+row("a", 1)+"b,2025,SCOOP-00001,#N/A,1,2025-11-03")
	want(t, "problems", amina.await(amina.send("", file), submission.Ready).problems(),
		[]string{"[3] Area (ha): A cell shows an error, or has a formula with no result."})
}

func TestAmbiguityIsAskedWithExamplesFromTheFile(t *testing.T) {
	t.Parallel()
	s := startExample(t)
	for name, c := range map[string]struct {
		file   string
		shows  []string
		answer []string
		stored string
	}{
		"date order": {header + "a,2025,SCOOP-00001,1.5,1,04/07/2025\n",
			[]string{"Delivered on", "4 July 2025 (day first)", "7 April 2025 (month first)"}, []string{"date_order", "mdy"}, "a|1.50|1|2025-04-07"},
		"decimal mark": {header + `a,2025,SCOOP-00001,"1,250",1,2025-11-03`,
			[]string{"1,250 is between 1 and 2", "1,250 is 1250"}, []string{"decimal", ","}, "a|1.25|1|2025-11-03"},
		"percentage": {header + "a,2025,SCOOP-00001,150%,1,2025-11-03", []string{"150%", "150% is 1.50"}, []string{"percent", "fraction"}, "a|1.50|1|2025-11-03"},
		"encoding": {header + row("Ad\xe8le", 1),
			[]string{"Adèle (Windows", "AdËle (Mac)"}, []string{"encoding", "windows-1252"}, "Adèle|1.50|1|2025-11-03"},
		"sheet": {sheets("Draft", header+row("a", 1), "Final", header+row("b", 2)),
			[]string{"Draft", "Final"}, []string{"sheet", "Final"}, "b|1.50|2|2025-11-03"},
		"unmatched column": {"farmer,campaign,cooperative,area_ha,Kilos,delivered_on,Note\na,2025,SCOOP-00001,1.5,812,2025-11-03,late\n",
			[]string{"Kilos", "812", "Note", "late", "Weight (kg)"}, []string{"column.Kilos", "weight_kg", "column.Note", ""}, "a|1.50|812|2025-11-03"},
		"two columns for a field": {"farmer,campaign,cooperative,area_ha,weight_kg,delivered_on,Superficie\na,2025,SCOOP-00001,1.5,1,2025-11-03,9\n",
			[]string{"area_ha", "Superficie"}, []string{"column.area_ha", "", "column.Superficie", "area_ha"}, "a|9.00|1|2025-11-03"},
		"no known column": {"Nom;An;Coop;Ha;Kg;Jour\na;2025;SCOOP-00001;1,5;1;2025-11-03\n", []string{"Nom", "SCOOP-00001"},
			[]string{"column.Nom", "farmer", "column.An", "campaign", "column.Coop", "cooperative", "column.Ha", "area_ha", "column.Kg", "weight_kg", "column.Jour", "delivered_on"},
			"a|1.50|1|2025-11-03"},
	} {
		u := s.user(name, name)
		id := u.send("?confirm=true", c.file)
		wantIn(t, fmt.Sprint(u.await(id, submission.Failed).Problems), c.shows...)
		want(t, name+": a wrong answer", u.act(id, "answers", "date_order", "soon"), 400)
		want(t, name+": the answer", u.act(id, "answers", c.answer...), 202)
		u.await(id, submission.Done)
		want(t, name, s.db.Rows(t, `SELECT farmer, area_ha, weight_kg, delivered_on FROM delivery WHERE org = $1`, name), []string{c.stored})
	}
}

func TestTemplatesLoadAsTheyAre(t *testing.T) {
	t.Parallel()
	amina := startExample(t).member("amina", "north")
	french := amina.get("/datasets/deliveries/template.csv?lang=fr").body
	want(t, "template", french, "\ufeffProducteur;Campagne;Coopérative;Superficie (ha);Poids (kg);Date de livraison\r\n")
	amina.deliver(french + "0042;2025;SCOOP-00001;1,5;1 200;31/10/2025\r\n")
	amina.db.WantRows(t, stored, "north|0042|1200")

	// With a column missing or unknown there would be another problem.
	blank := amina.send("", amina.get("/datasets/deliveries/template.xlsx").body)
	want(t, "problems", amina.await(blank, submission.Failed).problems(), []string{"[] The file has no rows."})
}

func TestFieldsAndRulesComeFromTheCatalog(t *testing.T) {
	t.Parallel()
	s := start(t, `
		CREATE TYPE grade AS ENUM ('A', 'B');
		CREATE DOMAIN percent AS numeric CHECK (VALUE BETWEEN 0 AND 100);
		CREATE TABLE t (
			id serial PRIMARY KEY, org text NOT NULL, code varchar(3) NOT NULL, grade grade, share percent,
			kind varchar(9) CHECK (kind IN ('seed', 'l''or (x)')), day date NOT NULL DEFAULT now() CHECK (day >= '2020-01-01'),
			low int CHECK (abs(low) > 1), high int, CHECK (low < high),
			twice int GENERATED ALWAYS AS (2 * low) STORED, source text, seen timestamptz, shout text);
		COMMENT ON COLUMN t.code IS 'From the sack.'`, `
datasets:
  t: {into: t, owner: org, const: {source: portal}, ignore: [seen], map: {high: top}, compute: {shout: upper(remark)}, fields: {remark: {}}}`)
	amina := s.user("amina", "north")
	var lines []string
	for _, f := range decode[[]apiDataset](t, amina.get("/api/v1/datasets"), 200)[0].Fields {
		lines = append(lines, fmt.Sprint(f.Label, " | ", f.Expects, " | ", f.Required, " ", f.Help, f.Rules))
	}
	want(t, "fields", lines, []string{
		"Code | text of up to 3 characters | true From the sack.[]",
		"Grade | one of: A, B | false []",
		"Share | a number | false [Must be at least 0 and at most 100.]",
		"Kind | text of up to 9 characters | false [Must be one of: seed, l'or (x).]",
		"Day | a date, such as 2025-12-31 | false [Must be at least 1 January 2020.]",
		"Low | a whole number | false []",
		"Top | a whole number | true []",
		"Remark | text | false []",
	})
	got := amina.await(amina.send("?confirm=true&without_rejects=true", "code,grade,share,low,top,remark\nabcd,,,,,\na,C,,,,\na,,101,,,\na,,,5,2,\na,A,5,2,3,hi\n"), submission.Done)
	want(t, "problems", got.problems(), []string{
		"[2] Code: Must be text of up to 3 characters.",
		"[3] Grade: Must be one of: A, B.",
		"[4] Share: Must be at least 0 and at most 100.",
		"[5] Low, Top: This breaks one of the dataset’s rules. If you do not see which, ask the portal’s administrator.",
	})
	s.db.WantRows(t, `SELECT org, high, source, shout FROM t`, "north|3|portal|HI")
}

func TestASepLineIsNoRowInAnArchiveEither(t *testing.T) {
	t.Parallel()
	amina := startExample(t).user("amina", "north")
	id := amina.send("", zipped("sep=,\n"+header+row("a", 1)+"b,2025,NOWHERE,1,1,2025-11-03\n"))
	want(t, "problems", amina.await(id, submission.Ready).problems(), []string{"[3] Cooperative: This code is not in the reference list."})
}
