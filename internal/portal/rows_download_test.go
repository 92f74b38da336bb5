package portal

import (
	"fmt"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/pgpour/pgpour/internal/portal/submission"
	"github.com/pgpour/pgpour/internal/report"
)

const awkward = `
	CREATE TYPE grade AS ENUM ('first', '+second');
	CREATE TABLE kind (id serial PRIMARY KEY, code text UNIQUE); INSERT INTO kind (code) VALUES ('007'), ('=x');
	CREATE TABLE t (org text, k text, note text DEFAULT 'none', kind_id int REFERENCES kind, grade grade, n bigint, milli numeric(9, 3), cents numeric(20, 2), any_scale numeric,
		ratio float8, small float4, yes bool, day date, at timestamptz, local timestamp, clock time, span interval, tags text[], doc jsonb, bytes bytea, PRIMARY KEY (org, k));
	INSERT INTO t VALUES
		('north', '0042', '=1+1', 1, 'first', 9007199254740993, 2.125, 123456789012345678.91, 1.50, 0.1::float8 + 0.2, 1.1, true, '2025-03-04', '2025-03-04 05:06:07.89+02',
			'2025-03-04 00:00', '09:30', '1 mon 2 days -03:00', '{a,"b c",NULL}', '{"a": [1, "é"]}', E'\\x00ff'),
		('north', '+229 01', E'two\nlines, "quoted"; é', 2, '+second', -5, -1.000, -0.5, 1.125, -1e-7, 1e20, false, '1899-12-31', NULL, NULL, NULL, '-1 day', '{}', '"text"', NULL),
		('north', '1e5', '''=kept', NULL, NULL, 0, 1000, 0, 100, 1.234, NULL, NULL, '1900-02-28', NULL, NULL, NULL, NULL, NULL, '3', NULL),
		('north', ' padded ', '''tis', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '9999-12-31', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
	INSERT INTO t (org, k, note, n) VALUES ('north', 'null', NULL, 1), ('north', 'quotes', '""', 1), ('north', 'empty', '', 1), ('north', '#N/A', E'\tNULL\r\n', 1), ('south', 'theirs', 'theirs', 1);`

func TestDownloadLoadsAgainAsAllUnchanged(t *testing.T) {
	t.Parallel()
	const dataset = "{into: t, key: [org, k], owner: org, lookup: {kind_id: kind.code}, fields: {milli: {label: {en: Tonnes, fr: Tonnes livrées}}}"
	s := start(t, awkward, "datasets:\n  plain: "+dataset+"}\n  set: "+dataset+`, decimal: ",", date_order: mdy, delimiter: tab, timezone: Asia/Tokyo, replace: true}`)
	amina := s.user("amina", "north")
	for _, name := range []string{"plain/rows.csv", "plain/rows.xlsx", "set/rows.csv", "set/rows.xlsx"} {
		for _, lang := range []string{"en", "fr"} {
			file := amina.with("Accept-Language", lang).get("/api/v1/datasets/" + name)
			dataset, _, _ := strings.Cut(name, "/")
			id := amina.sendTo(dataset, "", file.body)
			if got := amina.await(id, submission.Ready); got.Summary.Unchanged != 8 || got.Summary.Read != 8 || got.Summary.Deleted != 0 || len(got.Summary.Warnings) > 0 {
				t.Errorf("%s in %s: %+v %v\n%s", name, lang, got.Summary, got.problems(), amina.get("/api/v1/uploads/"+id+"/changes").body)
			}
		}
	}

	file := amina.with("Accept-Language", "fr").get("/api/v1/datasets/plain/rows.csv?q=0042")
	wantIn(t, file.header.Get("Content-Disposition"), "plain.csv")
	wantIn(t, file.body, "\ufeffK;Note ['=];Kind;Grade;N;\"Tonnes livrées [1234,5]\";Cents;", "\r\n0042;'=1+1;007;first;9007199254740993;\"2,125\";")
	want(t, "lines of a search", strings.Count(file.body, "\n"), 2)

	book := must(excelize.OpenReader(strings.NewReader(amina.get("/api/v1/datasets/plain/rows.xlsx?q=0042").body)))
	defer book.Close()
	var cells []string
	for _, at := range []string{"A2", "B2", "F2", "L2"} {
		cells = append(cells, must(book.GetCellFormula("Data", at))+must(book.GetCellValue("Data", at, excelize.Options{RawCellValue: true})))
	}
	want(t, "a code, a formula's text, a number and a date", cells, []string{"0042", "=1+1", "2.125", "45720"})
}

func TestDownloadWithNoKeyHasTheRowsThatItWouldReplace(t *testing.T) {
	t.Parallel()
	s := start(t, `CREATE TABLE t (org text, v text, final bool); INSERT INTO t VALUES ('north', 'a', false), ('north', 'a', false), ('north', 'b', true)`,
		`datasets: {t: {into: t, owner: org, replace: true, delete_where: NOT final}}`)
	amina := s.member("amina", "north")
	wantIn(t, amina.get("/datasets/t/rows").body, ">3 rows<", "only the rows that a file would replace")
	amina.deliver(amina.get("/datasets/t/rows.csv").body)
	s.db.WantRows(t, `SELECT v FROM t ORDER BY v`, "a", "a", "b")
}

func TestRowsThatNoWorkbookHoldsAreOfferedAsCSV(t *testing.T) {
	t.Parallel()
	s := start(t, `CREATE TABLE t (org text, v text); INSERT INTO t VALUES ('north', repeat('x', 40000))`, `datasets: {t: {into: t, owner: org}}`, noWorker)
	amina := s.member("amina", "north")
	wantIn(t, amina.get("/datasets/t/rows.xlsx").body, "Download them as CSV")
	want(t, "bytes of the CSV file", len(amina.get("/datasets/t/rows.csv").body), len("\ufeffV\r\n\r\n")+40000)
	want(t, "the list is light", len(amina.get("/datasets/t/rows?sort=v").body) < 10_000, true)
}

func TestPortalsOwnFilesLoadAgainWhateverLayoutTheDatasetDescribes(t *testing.T) {
	t.Parallel()
	layouts := []string{
		"skip_rows: 2, footer: 1", "header_rows: 2, skip_below_header: 1", "names: [n, k, note]", "no_header: true", "format: jsonl", "records: data",
		"format: xlsx, sheet: Feuil1", `quote: "'", escape: '\', delimiter: "|"`,
	}
	sql, yaml := "", "datasets:\n"
	for i, layout := range layouts {
		sql += fmt.Sprintf(`CREATE TABLE t%d (org text, k text, note text, n int, PRIMARY KEY (org, k));
			INSERT INTO t%[1]d VALUES ('north', '=a', $$'tis "so"$$, 1), ('north', 'b', 'x', 2), ('north', 'c', 'y', 3);`, i)
		yaml += fmt.Sprintf("  d%d: {into: t%[1]d, owner: org, key: [org, k], fields: {k: {label: Clé}}, %s}\n", i, layout)
	}
	amina := start(t, sql, yaml).member("amina", "north")
	counts := func(dataset, file string) report.Counts {
		return amina.await(amina.sendTo(dataset, "", file), submission.Ready).Summary.Counts
	}
	for i, layout := range layouts {
		name := fmt.Sprint("d", i)
		for _, file := range []string{"rows.csv", "rows.xlsx"} {
			want(t, layout+": "+file, counts(name, amina.get("/datasets/"+name+"/"+file).body), report.Counts{Read: 3, Unchanged: 3})
		}
	}
	want(t, "a sender's file", counts("d0", "Survey\nNorth\nk,note,n\nb,x,2\nTotal,,2\n"), report.Counts{Read: 1, Unchanged: 1})
	template := amina.get("/datasets/d0/template.csv").body
	want(t, "a template", counts("d0", template+"d,z,4\ne,z,5\n"), report.Counts{Read: 2, Inserted: 2})
	resaved := strings.NewReplacer("\ufeff", "", "é", "\xe9").Replace(template)
	want(t, "in another encoding", counts("d0", resaved+"d,z,4\n"), report.Counts{Read: 1, Inserted: 1})
	id := amina.sendTo("d0", "", template+"d,z,4\ne,z,five\nf,z,six\n")
	amina.await(id, submission.Ready)
	for _, file := range []string{"rejects", "rejects.xlsx"} {
		again := amina.settled(amina.sendTo("d0", "", amina.get("/uploads/"+id+"/"+file).body))
		want(t, file, again.problems(), []string{"[2 3] N: Must be a whole number."})
	}
}
