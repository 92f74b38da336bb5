package portal

import (
	"fmt"
	"net/http"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/submission"
)

const (
	samples      = "testdata/reading/"
	frenchHeader = "Producteur;Campagne;Coopérative;Superficie;Poids (kg);Date de livraison\n"
)

func sample(name string) string { return string(must(os.ReadFile(samples + name))) }

// answer wants the upload to ask the question of that name, and answers it.
func (u user) answer(id, name, value string) {
	u.t.Helper()
	asked := u.await(id, submission.Failed).Problems
	if len(asked) != 1 || len(asked[0].Questions) == 0 || asked[0].Questions[0].Name != name {
		u.t.Fatalf("the upload has %+v, want the question %s", asked, name)
	}
	if !strings.Contains(fmt.Sprint(asked[0].Questions[0].Choices), "{"+value+" ") {
		u.t.Errorf("%s is not among the choices of %+v", value, asked[0].Questions[0])
	}
	want(u.t, "answering "+name, u.act(id, "answers", name, value), http.StatusAccepted)
}

// reading returns a line for each setting but the columns: its name and the choice in force.
func (a apiUpload) reading() (lines []string) {
	for _, p := range a.Reading {
		if p.Heading == "" {
			lines = append(lines, strings.TrimSuffix(fmt.Sprint(p.Name, ": ", p.Chosen(), " ", p.Rows), " []"))
		}
	}
	return lines
}

func (s *site) rowsOf(org, columns string) []string {
	return s.db.Rows(s.t, `SELECT `+columns+` FROM delivery WHERE org = $1 ORDER BY farmer`, org)
}

func TestEachDoubtIsAskedOnceAndItsAnswerIsWhatIsSaved(t *testing.T) {
	t.Parallel()
	s := startExample(t)
	const a, b = "a,2025,SCOOP-00001,1.5,1,2025-11-03\n", "b,2025,SCOOP-00001,1.5,2,2025-11-04\n"
	plain := []string{"a|1.50|1|2025-11-03", "b|1.50|2|2025-11-04"}
	for name, c := range map[string]struct {
		file    string
		answers []string // names and values in turns
		stored  []string // the first rows
	}{
		"odd date first": {sample("odd-date-first.csv"), []string{"date_order.delivered_on", "dmy"}, []string{"G01|2.50|100|2025-11-01", "G02|2.50|100|2025-11-02"}},
		"one odd date": {strings.Replace(sample("one-odd-date.csv"), "Pes\xe9e", "Poids (kg)", 1),
			[]string{"date_order.delivered_on", "dmy"}, []string{"L0000001|2.50|3250|2025-11-03"}},
		"headings show the encoding": {strings.Replace(frenchHeader, "é", "\x8e", 1) + "Ad\x8fle;2025;SCOOP-00001;1;1;25/11/2025\n", nil, []string{"Adèle|1.00|1|2025-11-25"}},
		"orders conflict": {frenchHeader + "a;2025;SCOOP-00001;1;1;25/11/2025\nb;2025;SCOOP-00001;1;1;26/11/2025\nc;2025;SCOOP-00001;1;1;11/27/2025\n",
			[]string{"date_order.delivered_on", "mdy"}, []string{"c|1.00|1|2025-11-27"}},
		"marks conflict": {frenchHeader + "a;2025;SCOOP-00001;1,5;1;2025-11-03\nb;2025;SCOOP-00001;2.5;1;2025-11-03\n",
			[]string{"decimal.area_ha", "."}, []string{"b|2.50|1|2025-11-03"}},
		"ISO dates conflict with none": {frenchHeader + "a;2025;SCOOP-00001;1;1;25/11/2025\nb;2025;SCOOP-00001;1;1;2025-11-03\nc;2025;SCOOP-00001;1;1;2025/11/04\n",
			nil, []string{"a|1.00|1|2025-11-25", "b|1.00|1|2025-11-03", "c|1.00|1|2025-11-04"}},
		"two marks": {sample("two-marks.csv"), []string{"decimal.area_ha", ",", "decimal.weight_kg", "."}, []string{"T1|1.25|3000|2025-11-25", "T2|2.13|12000|2025-11-25"}},
		"one value shows the usual order": {frenchHeader + "a;2025;SCOOP-00001;1;1;03/11/2025\nb;2025;SCOOP-00001;1;1;25/11/2025\n",
			[]string{"date_order.delivered_on", "dmy"}, []string{"a|1.00|1|2025-11-03"}},
		"no value shows the mark": {header + "a,2025,SCOOP-00001,1.125,1,2025-11-03\n", []string{"decimal.area_ha", ","}, []string{"a|1125.00|1|2025-11-03"}},
		"total":                   {header + a + b + "Total,,,3,3,\n\nSigned by the director,,,,,\n", []string{"footer", "2"}, plain},
		"labels":                  {header + "Name,Season,Code,hectares,kilos,day\n" + a + b, []string{"label_rows", "1"}, plain},
		"data above the header":   {"sep=,\n\"x\ny\",2024,SCOOP-00001,9,9,2024-01-01\n" + header + a + b, []string{"header_row", "2"}, plain},
		"header of two rows":      {"Farmer,Campaign,Cooperative,Harvest,,Delivered on\n,,,area_ha,weight_kg,\n" + a + b, []string{"header_row", "1-2"}, plain},
	} {
		u := s.user(name, name)
		id := u.send("?confirm=true&without_rejects=true", c.file)
		for i := 0; i < len(c.answers); i += 2 {
			u.answer(id, c.answers[i], c.answers[i+1])
		}
		u.await(id, submission.Done)
		want(t, name, s.rowsOf(name, "farmer, area_ha, weight_kg, delivered_on")[:len(c.stored)], c.stored)
	}
}

func TestAnswerWithoutAFieldIsAboutTheColumnThatWasAskedAbout(t *testing.T) {
	t.Parallel()
	amina := startExample(t).user("amina", "north")
	id := amina.await(amina.send("", sample("two-marks.csv")), submission.Failed).ID
	amina.act(id, "answers", "decimal", ",")
	amina.answer(id, "decimal.weight_kg", ".")
	want(t, "reading", amina.await(id, submission.Ready).reading(), []string{
		"header_row: Row 1: Producteur, Campagne, Coopérative, Superficie, Poids (kg), Date de livraison",
		"footer: The data goes on to the last row",
		"decimal.area_ha: 1,250 is between 1 and 2 (it has decimals)",
		"rounding.area_ha: They are rounded: 2,125 becomes 2.13",
		"decimal.weight_kg: 3,000 is 3000 (it is in thousands)",
		"date_order.delivered_on: 25/11/2025 is 25 November 2025 (day first)",
	})
	for _, wrong := range [][2]string{{"decimal.org", ","}, {"sheet.area_ha", "x"}, {"footer", "-1"}, {"header_row", "4-2"}, {"rounding.area_ha", "up"}, {"percent.area_ha", "x"}} {
		want(t, wrong[0], amina.act(id, "answers", wrong[0], wrong[1]), http.StatusBadRequest)
	}
}

func TestCardNumberKeepsTheZerosThatItsSheetShows(t *testing.T) {
	t.Parallel()
	s := startExample(t)
	s.user("amina", "north").deliver(sample("padded-card.xlsx"))
	want(t, "farmers", s.rowsOf("north", "farmer"), []string{"00000001", "00000002"})
}

func TestFileWithNoHeadingsLoadsOnceItsColumnsAreNamed(t *testing.T) {
	t.Parallel()
	s := start(t, `CREATE TABLE t (org text, name text NOT NULL, n int)`, `datasets: {t: {into: t, owner: org}}`)
	amina := s.user("amina", "north")
	id := amina.send("?confirm=true", "1,tea\n2,rice\n")
	amina.answer(id, "header_row", "0")
	want(t, "label", amina.await(id, submission.Failed).Problems[0].Questions[1].Label, "Column B")
	amina.act(id, "answers", "column.column_1", "n", "column.column_2", "name")
	amina.await(id, submission.Done)
	s.db.WantRows(t, `SELECT name, n FROM t ORDER BY n`, "tea|1", "rice|2")
}

func TestChangingTheReadingOfAConfirmedUploadThatFailedOnlyChecksIt(t *testing.T) {
	t.Parallel()
	s := startExample(t)
	amina := s.user("amina", "north")
	book := sheets("Draft", header+row("a", -1), "Final", "Stock\n"+header+row("b", 2)+"\nSigned")
	id := amina.await(amina.send("?confirm=true&sheet=Draft&header_row=1&footer=0", book), submission.Failed).ID
	amina.act(id, "answers", "sheet", "Final")
	want(t, "reading", amina.await(id, submission.Ready).reading(), []string{
		"sheet: Final",
		"header_row: Row 2: farmer, campaign, cooperative, area_ha, weight_kg, delivered_on [{1 Stock}]",
		"footer: The last row is not data [{5 Signed}]",
		"decimal.area_ha: 1.5 is between 1 and 2 (it has decimals)",
	})
	s.db.WantRows(t, stored)
	amina.act(id, "confirm")
	amina.await(id, submission.Done)
	want(t, "changing a receipt", amina.act(id, "answers", "sheet", "Draft"), http.StatusConflict)
}

func TestChosenHeaderDoesNotMakeDataOfASecondTable(t *testing.T) {
	t.Parallel()
	amina := start(t, `CREATE TABLE t (org text, name text, gross int, net int)`, `datasets: {t: {into: t, owner: org}}`).user("amina", "north")
	got := amina.await(amina.send("?header_row=1", "name,gross,net\ntea,5,4\nname,net,gross\nrice,1,2\n"), submission.Failed)
	want(t, "problems", got.problems(), []string{"[3] The file holds several files or tables. Send them one at a time."})
}

func TestStrayCellFarDownASheetIsAColumnLeftOut(t *testing.T) {
	t.Parallel()
	amina := start(t, `CREATE TABLE t (org text, n int, m int)`, `datasets: {t: {into: t, owner: org}}`).user("amina", "north")
	got := amina.await(amina.send("", sheets("Data", "n,m\nx,1\n"+strings.Repeat("1,1\n", 60)+"2,2,checked")), submission.Ready)
	want(t, "warning", got.Summary.Warnings[0].Message, "This column is not used: column_3")
	wantIn(t, amina.get("/api/v1/uploads/"+got.ID+"/rejects").body, "N,M,column_3 [not used]\n", ",x,1,\n")
}

func TestTextInTwoEncodingsIsNeverAskedAboutTwiceNorGarbled(t *testing.T) {
	t.Parallel()
	amina := startExample(t).user("amina", "north")
	const problem = " The accented letters of this row are not written like"
	wantIn(t, amina.await(amina.send("", sample("mixed-encodings.csv")), submission.Failed).problems()[0], "[3]"+problem)

	id := amina.send("", header+row("Andr\xe9", 1)+row("b", 1)+row("Zoé", 1))
	amina.answer(id, "encoding", "windows-1252")
	wantIn(t, amina.await(id, submission.Failed).problems()[0], "[4]"+problem)
	amina.act(id, "answers", "encoding", "utf-8")
	wantIn(t, amina.await(id, submission.Failed).problems()[0], "[2]"+problem)
}

func TestRowsToFixKeepTheirReadingAndAskNothingAgain(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, lang string) {
		s := startExample(t)
		const file = "Note;Producteur;Campagne;Coopérative;Surface;Poids (kg);Date de livraison;Superficie\n" +
			"x;Zoé;2025;LATE;2,125;3,000;03/11/2025;9\n" +
			"y;=b;2025;LATE;50%;1;13/04/2025;9\n"
		const answers = "?column.Note=&column.Superficie=&column.Surface=area_ha&decimal.area_ha=,&decimal.weight_kg=.&date_order=mdy&percent=fraction"
		sender := s.user("amina", "north").with("Accept-Language", lang)
		id := sender.await(sender.send(answers, file), submission.Failed).ID
		text, book := sender.get("/api/v1/uploads/"+id+"/rejects").body, sender.get("/api/v1/uploads/"+id+"/rejects.xlsx").body
		wantIn(t, strings.ReplaceAll(text, `"`, ""), "(ha) [1234,5 50%=0.5];", "(kg) [1234.5];", " [12/31/2025];", ";2,1250;3000;11 ", ";'=b;2025;LATE;0,50;1;13/04/2025;")
		s.db.Exec(t, `INSERT INTO cooperative (code, name) VALUES ('LATE', '')`)

		text = strings.Replace(text, "13/04/2025", "04/12/2025", 1)
		mended := must(excelize.OpenReader(strings.NewReader(book)))
		must(0, mended.SetCellValue("Data", "H3", "04/12/2025"))
		for name, file := range map[string]string{
			"as CSV":        text,
			"as a workbook": must(mended.WriteToBuffer()).String(),
			"on Windows":    strings.NewReplacer("\ufeff", "", "é", "\xe9", "è", "\xe8", "à", "\xe0", "ê", "\xea", "’", "\x92", "\u00a0", "\xa0").Replace(text),
		} {
			s.user(name, name).deliver(file)
			want(t, name, s.rowsOf(name, "ltrim(farmer, '='), area_ha, weight_kg, delivered_on")[:2], s.db.Rows(t,
				`SELECT ltrim(farmer, '='), area, kg, day FROM (VALUES ('=b', 0.50, 1, '2025-04-12'), ('Zoé', 2.13, 3000, '2025-03-11')) AS v(farmer, area, kg, day) ORDER BY farmer`))
		}
	})
}

func TestWorkbooksNumbersAndDatesComeBackInCSVAsNoSpreadsheetMisreadsThem(t *testing.T) {
	t.Parallel()
	s := startExample(t)
	amina := s.member("amina", "north").with("Accept-Language", "fr")
	book := filledTemplate(amina, "LATE")
	id := amina.await(amina.send("", book), submission.Failed).ID
	text := amina.get("/api/v1/uploads/" + id + "/rejects").body
	wantIn(t, strings.ReplaceAll(text, `"`, ""), "Superficie (ha) [1234,5];", ";2,1250;3000;3 novembre 2025.\n")
	s.db.Exec(t, `INSERT INTO cooperative (code, name) VALUES ('LATE', '')`)
	amina.deliver(text)
	want(t, "rows", s.rowsOf("north", "area_ha, weight_kg, delivered_on"), []string{"2.13|3000|2025-11-03", "1250.50|12|2025-11-25", "1.25|1|2025-12-31"})
}

// filledTemplate returns the dataset's workbook with three rows of numbers and dates typed in.
func filledTemplate(u user, cooperative string) string {
	book := must(excelize.OpenReader(strings.NewReader(u.get("/datasets/deliveries/template.xlsx").body)))
	for i, cells := range [][]any{{"0042", "2025-2026", cooperative, 2.125, 3000, 45964}, {"Adèle", "2025-2026", cooperative, 1250.5, 12, 45986}, {"Zoé", "2025-2026", cooperative, 1.25, 1, 46022}} {
		must(0, book.SetSheetRow("Data", fmt.Sprint("A", i+2), &cells))
	}
	return must(book.WriteToBuffer()).String()
}

func TestReferenceListHasOnlyWhatTheOrganisationMaySee(t *testing.T) {
	t.Parallel()
	s := start(t, `
		CREATE TABLE plot (id serial PRIMARY KEY, org text, code text, name text, secret text);
		INSERT INTO plot (org, code, name, secret) VALUES ('north', 'N%1', 'By the river', 's'), ('north', 'N2', 'Hill', 's'), ('south', 'S1', 'By the sea', 's');
		CREATE TABLE crop (code int PRIMARY KEY); INSERT INTO crop SELECT generate_series(1, 1001);
		CREATE TABLE buyer (id serial PRIMARY KEY, code text UNIQUE);
		CREATE TABLE t (org text, plot_id int REFERENCES plot, crop int REFERENCES crop, n int);
		CREATE TABLE sale (org text, buyer_id int REFERENCES buyer)`, `
datasets:
  t: {into: t, owner: org, lookup: {plot_id: plot.code}, fields: {plot: {show: [name]}}}
  sale: {into: sale, owner: org, lookup: {buyer_id: buyer.code}, create_parents: true}`)
	amina := s.user("amina", "north")
	entries := func(path string) []dataset.Entry {
		return decode[[]dataset.Entry](t, amina.get("/api/v1/datasets/t/lists/"+path), http.StatusOK)
	}
	want(t, "her own", len(entries("plot")), 2)
	want(t, "by name", entries("plot?q=BY+THE"), []dataset.Entry{{Code: "N%1", Name: "By the river"}})
	want(t, "by a sign that is no pattern", len(entries("plot?q=%25%00")), 1)
	wantIn(t, amina.get("/api/v1/datasets/t/lists/crop").header.Get("Link"), "page=2")
	want(t, "the second page", entries("crop?page=2"), []dataset.Entry{{Code: "1001"}})
	for _, path := range []string{"t/lists/n", "t/lists/org", "sale/lists/buyer"} {
		want(t, path, amina.get("/api/v1/datasets/"+path).status, http.StatusNotFound)
	}
}

// It runs alone, since it counts what the process allocates.
func TestFileThatIsOneHugeRowIsRefusedWithoutBeingHeld(t *testing.T) {
	amina := start(t, `CREATE TABLE t (org text, note text)`, `datasets: {t: {into: t, owner: org}}`).user("amina", "north")
	huge := strings.Repeat("x", 100<<20)
	for name, file := range map[string]string{"CSV": zipped("note\n" + huge), "JSON": zipped(`{"note": "` + huge), "workbook": sheets("Data", "note\n"+huge)} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		wantIn(t, amina.await(amina.send("", file), submission.Failed).problems()[0], "This row is too long")
		runtime.ReadMemStats(&after)
		if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; allocated > 50 {
			t.Errorf("refusing the %s allocated %d MB", name, allocated)
		}
	}
}
