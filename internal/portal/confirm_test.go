package portal

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	example "github.com/pgpour/pgpour/examples/portal"
	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/portal/submission"
	"github.com/pgpour/pgpour/internal/queue"
)

type (
	apiChange struct {
		Action        string
		Row           int64
		Before, After map[string]*string
		By, Org       string // of one that overtook a preview
	}
	apiChanges struct {
		Preview string
		Changes []apiChange
	}
	apiOvertaken struct {
		Rows          []apiChange
		More, Rejects bool
	}
)

// lines returns one for each change, with the given fields before and after.
func lines(changes []apiChange, fields ...string) (all []string) {
	for _, c := range changes {
		words := []string{c.Action}
		for _, row := range []map[string]*string{c.Before, c.After} {
			var values []string
			for _, field := range fields {
				values = append(values, *cmp.Or(row[field], new("NULL")))
			}
			if row != nil {
				words = append(words, strings.Join(values, "="))
			}
		}
		all = append(all, strings.TrimSpace(strings.Join(append(words, c.By, c.Org), " ")))
	}
	return all
}

func (u user) changes(id string) apiChanges {
	u.t.Helper()
	return decode[apiChanges](u.t, u.get("/api/v1/uploads/"+id+"/changes"), http.StatusOK)
}

// preview sends a file, and returns its id once it is ready.
func (u user) preview(content string) string {
	u.t.Helper()
	return u.await(u.send("", content), submission.Ready).ID
}

// confirm confirms an upload, which must then come to that state.
func (u user) confirm(id string, state submission.State) apiUpload {
	u.t.Helper()
	want(u.t, "confirming", u.act(id, "confirm", "without_rejects", "true"), http.StatusAccepted)
	return u.await(id, state)
}

func startStock(t *testing.T, options string) *site {
	return start(t, `
		CREATE TABLE stock (org text, k text, v int CHECK (v >= 0), seen int, UNIQUE (org, k));
		INSERT INTO stock VALUES ('north', 'S1', 100), ('north', 'S2', 200), ('north', 'S3', 300), ('south', 'S1', 987)`,
		`datasets: {stock: {into: stock, owner: org, ignore: [seen], `+options+`}}`)
}

const (
	stock    = `SELECT org, k, v FROM stock ORDER BY 1, 2, 3`
	merging  = `key: [org, k]`
	deleting = `key: [org, k], delete_missing: true, max_delete: 9`
)

func TestConfirmationWritesNothingIfARowOfItsPreviewHasChanged(t *testing.T) {
	t.Parallel()
	const file = "k,v\nS1,111\nS2,200\nS4,400\n"
	for name, c := range map[string]struct {
		options, colleague, sql string
		told                    []string
	}{
		"unchanged row":       {options: merging, colleague: "S2,222", told: []string{"update S2=200 S2=222 ali north"}},
		"changed row":         {options: merging, colleague: "S1,101", told: []string{"update S1=100 S1=101 ali north"}},
		"changed alike":       {options: merging, colleague: "S1,111", told: []string{"update S1=100 S1=111 ali north"}},
		"new key":             {options: merging, colleague: "S4,4", told: []string{"insert S4=4 ali north"}},
		"changed outside":     {options: merging, sql: `UPDATE stock SET v = v + 1`, told: []string{"update S1=100 S1=101", "update S2=200 S2=201"}},
		"deleted outside":     {options: merging, sql: `DELETE FROM stock WHERE k = 'S2'`, told: []string{"delete S2=200"}},
		"outside the last":    {options: merging, colleague: "S2,222", sql: `UPDATE stock SET v = 2 WHERE k = 'S2'`, told: []string{"update S2=200 S2=2"}},
		"joins the deleted":   {options: deleting, colleague: "S1,100\nS2,200\nS3,300\nS5,5", told: []string{"insert S5=5 ali north"}},
		"leaves the deleted":  {options: deleting, colleague: "S1,100\nS2,200", told: []string{"delete S3=300 ali north"}},
		"deleted row changed": {options: `key: [org, k], replace: true`, colleague: "S1,100\nS2,200\nS3,3", told: []string{"update S3=300 S3=3 ali north"}},
		"no key":              {options: `replace: true`, colleague: "S1,100\nS2,200\nS3,3", told: []string{"delete S3=300 ali north", "insert S3=3 ali north"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startStock(t, c.options)
			amina := s.member("amina", "north")
			id := amina.preview(file)
			first := amina.look(id).Preview
			if c.colleague != "" {
				s.user("ali", "north").deliver("k,v\n" + c.colleague + "\n")
			}
			s.db.Exec(t, c.sql)
			s.user("bruno", "south").deliver("k,v\nS1,986\nS2,985\nS4,984\n")
			before := s.db.Rows(t, stock)

			again := amina.confirm(id, submission.Ready)
			s.db.WantRows(t, stock, before...)
			want(t, "what she is told", lines(again.Overtaken.Rows, "k", "v"), c.told)
			wantNotIn(t, amina.get("/uploads/"+id).body, "bruno", "south", ">986<", ">985<")
			want(t, "confirming the first preview again", amina.act(id, "confirm", "preview", first), http.StatusConflict)

			want(t, "confirming the new one", amina.act(id, "confirm", "preview", again.Preview), http.StatusAccepted)
			want(t, "what the receipt tells of", amina.await(id, submission.Done).Overtaken, nil)
			s.db.WantRows(t, `SELECT k, v FROM stock WHERE org = 'north' AND k <> 'S3' ORDER BY 1`, "S1|111", "S2|200", "S4|400")
			s.db.WantRows(t, `SELECT FROM pgpour_portal.change_block WHERE change_set NOT IN (SELECT findings->'change_set'->>'ID' FROM pgpour_portal.upload)`)
		})
	}
}

func TestOtherRowsAndColumnsAndChangesThatWereUndoneDoNotDisturbAConfirmation(t *testing.T) {
	t.Parallel()
	s := startStock(t, merging)
	amina, ali := s.user("amina", "north"), s.user("ali", "north")
	id := amina.preview("k,v\nS1,111\nS2,200\n")
	ali.deliver("k,v\nS1,1\nS2,2\nS3,3\nS9,9\n")
	ali.deliver("k,v\nS1,100\nS2,200\n")
	s.db.Exec(t, `UPDATE stock SET seen = 1`)
	amina.confirm(id, submission.Done)
	s.db.WantRows(t, stock, "north|S1|111", "north|S2|200", "north|S3|3", "north|S9|9", "south|S1|987")
}

func TestWriteThatIsCommittedWhileAConfirmationWaitsForItIsNotOverwritten(t *testing.T) {
	t.Parallel()
	for write, told := range map[string]string{
		`UPDATE stock SET v = 7 WHERE org = 'north' AND k = 'S1'`: "update S1=100 S1=7",
		`UPDATE stock SET v = 7 WHERE k = 'S3'`:                   "update S3=300 S3=7",
		`INSERT INTO stock VALUES ('north', 'S4', 7)`:             "insert S4=7",
	} {
		s := startStock(t, deleting)
		amina := s.user("amina", "north")
		id := amina.preview("k,v\nS1,111\nS2,200\nS4,400\n")
		tx := must(s.db.Pool.Begin(t.Context()))
		must(tx.Exec(t.Context(), write))
		amina.act(id, "confirm")
		eventually(t, "the load waits for the row", func() bool {
			return len(s.db.Rows(t, `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'`)) > 0
		})
		must(0, tx.Commit(t.Context()))
		want(t, write, lines(amina.await(id, submission.Ready).Overtaken.Rows, "k", "v"), []string{told})
		s.db.WantRows(t, `SELECT count(*) FROM stock WHERE v = 7`, "1")
	}
}

func TestOfTwoOrganisationsThatConfirmAtOnceInASharedDatasetOneIsToldOfTheOther(t *testing.T) {
	t.Parallel()
	s := start(t, `CREATE TABLE delivery (k text PRIMARY KEY, v int); INSERT INTO delivery VALUES ('S1', 100), ('S2', 200)`,
		`datasets: {prices: {into: delivery, shared: true, key: [k]}}`)
	amina, bruno := s.user("amina", "north"), s.user("bruno", "south")
	hers, his := amina.preview("k,v\nS1,111\nS2,200\n"), bruno.preview("k,v\nS1,100\nS2,222\n")
	release := s.hold()
	amina.act(hers, "confirm")
	s.awaitHeld()
	bruno.act(his, "confirm")
	eventually(t, "both are loading", func() bool { return bruno.look(his).State == submission.Loading })
	release()
	amina.await(hers, submission.Done)
	want(t, "what he is told", lines(bruno.await(his, submission.Ready).Overtaken.Rows, "k", "v"), []string{"update S1=100 S1=111 amina north"})
	s.db.WantRows(t, `TABLE delivery ORDER BY 1`, "S1|111", "S2|200")
}

func TestConfirmationWritesNothingIfTheRowsToFixAreNoLongerThoseShown(t *testing.T) {
	t.Parallel()
	s := startExample(t)
	amina := s.user("amina", "north")
	id := amina.preview(header + row("a", 1) + strings.Replace(row("b", 2), "00001", "NEW", 1))
	s.db.Exec(t, `INSERT INTO cooperative (code, name) VALUES ('SCOOP-NEW', '')`)
	again := amina.confirm(id, submission.Ready)
	want(t, "why", *again.Overtaken, apiOvertaken{Rows: []apiChange{}, Rejects: true})
	s.db.Exec(t, `DELETE FROM cooperative WHERE code = 'SCOOP-NEW'`)
	want(t, "rows to fix", amina.confirm(id, submission.Ready).Summary.Rejected, 1)
	s.db.WantRows(t, stored)
}

func TestWhatTheDatabaseFillsInIsShownAndDoesNotFailAConfirmation(t *testing.T) {
	t.Parallel()
	s := start(t, `
		CREATE TABLE farm (id serial PRIMARY KEY, code text UNIQUE);
		CREATE SEQUENCE tickets;
		CREATE TABLE crop (id serial, org text, name text, farm_id int REFERENCES farm, area numeric(8, 2), tags text[], unit text DEFAULT 'kg',
			ticket bigint, token uuid DEFAULT gen_random_uuid(), changed timestamptz, loaded timestamptz, UNIQUE (org, name));
		CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			new.changed = clock_timestamp(); new.ticket = coalesce(new.ticket, nextval('tickets')); RETURN new; END $$;
		CREATE TRIGGER fill BEFORE INSERT OR UPDATE ON crop FOR EACH ROW EXECUTE FUNCTION fill()`,
		`datasets: {crop: {into: crop, key: [org, name], owner: org, lookup: {farm_id: farm.code}, create_parents: true, compute: {loaded: clock_timestamp()}}}`)
	amina := s.user("amina", "north")
	for _, c := range [][2]string{
		{"F1,2.1251", "insert F1=2.13={x,y}=kg"},
		{"F2,3.5", "update F1=2.13={x,y}=kg F2=3.50={x,y}=kg"},
	} {
		id := amina.preview("name,farm,area,tags,ticket\na," + c[0] + `,"{x,y}",` + "\n")
		want(t, "the preview", lines(amina.changes(id).Changes, "farm", "area", "tags", "unit"), c[1:])
		amina.confirm(id, submission.Done)
		receipt := amina.changes(id).Changes[0].After
		s.db.WantRows(t, `SELECT ticket, token FROM crop`, *receipt["ticket"]+"|"+*receipt["token"])
	}
}

func TestColumnThatIsNoFieldIsNotShownAndNotOverwrittenUnseen(t *testing.T) {
	t.Parallel()
	s := start(t, `CREATE TABLE bale (org text, k int, grams int, PRIMARY KEY (org, k)); INSERT INTO bale VALUES ('north', 1, 1000)`,
		`datasets: {bale: {into: bale, key: [org, k], owner: org, compute: {grams: "kilos::int * 1000"}, fields: {kilos: {label: Kilos}}}}`)
	amina := s.user("amina", "north")
	id := amina.preview("k,kilos\n1,2\n")
	want(t, "the change", amina.changes(id).Changes, []apiChange{
		{Action: "update", Row: 2, Before: map[string]*string{"k": new("1")}, After: map[string]*string{"k": new("1"), "kilos": new("2")}},
	})
	s.user("ali", "north").deliver("k,kilos\n1,3\n")
	want(t, "who is named", amina.confirm(id, submission.Ready).Overtaken.Rows[0].By, "ali")
	s.db.WantRows(t, `SELECT grams FROM bale`, "3000")
}

func TestSecondColumnThatAFieldFillsIsNotOverwrittenUnseen(t *testing.T) {
	t.Parallel()
	s := start(t, `CREATE TABLE t (org text, k text, v int, w int, UNIQUE (org, k)); INSERT INTO t VALUES ('north', 'a', 1, 1)`,
		`datasets: {t: {into: t, owner: org, key: [org, k], map: {v: w}}}`)
	amina := s.user("amina", "north")
	id := amina.preview("k,w\na,2\n")
	s.db.Exec(t, `UPDATE t SET w = 3`)
	amina.confirm(id, submission.Ready)
	s.db.WantRows(t, `SELECT v, w FROM t`, "1|3")
}

func TestRowsThatGoWithADeletedOneAreCountedAndHeldToo(t *testing.T) {
	t.Parallel()
	s := startStock(t, deleting)
	s.db.Exec(t, `CREATE TABLE note (org text, k text, FOREIGN KEY (org, k) REFERENCES stock (org, k) ON DELETE CASCADE); INSERT INTO note VALUES ('north', 'S3')`)
	amina := s.member("amina", "north")
	id := amina.preview("k,v\nS1,100\nS2,200\n")
	wantIn(t, amina.get("/uploads/"+id).body, "With them, 1 row that depends on them is deleted or changed.")
	s.db.Exec(t, `INSERT INTO note VALUES ('north', 'S3')`)
	amina.confirm(id, submission.Ready)
	s.db.WantRows(t, `SELECT count(*) FROM note`, "2")
}

func TestUploadThatAnEarlierReleaseHadQueuedAsConfirmedGetsANewPreview(t *testing.T) {
	t.Parallel()
	s := startExample(t)
	amina := s.user("amina", "north")
	id := amina.preview(header + row("a", 1))
	s.db.Exec(t, `UPDATE pgpour_portal.upload SET findings = findings - 'change_set'`)
	amina.confirm(id, submission.Ready)
	s.db.WantRows(t, stored)
	amina.confirm(id, submission.Done)
}

func TestEveryChangeCanBePagedThroughAndDownloaded(t *testing.T) {
	t.Parallel()
	const each = 12_000 // several blocks
	s := start(t, fmt.Sprintf(`
		CREATE TABLE stock (org text, k int, v numeric(8, 2), note text, PRIMARY KEY (org, k));
		INSERT INTO stock SELECT 'north', n, 1, repeat('x', 40) FROM generate_series(1, 2 * %d) AS n`, each),
		`datasets: {stock: {into: stock, owner: org, key: [org, k], delete_missing: true, batch_rows: 5000}}`)
	amina := s.user("amina", "north")
	var file strings.Builder
	file.WriteString("k,v\n")
	var all []string
	for k := 1; k <= 3*each; k++ {
		switch (k - 1) / each {
		case 0:
			all = append(all, fmt.Sprintf("delete %d=1.00", k))
			continue
		case 1:
			all = append(all, fmt.Sprintf("update %d=1.00 %[1]d=%[1]d.50", k))
		default:
			all = append(all, fmt.Sprintf("insert %d=%[1]d.50", k))
		}
		fmt.Fprintf(&file, "%d,%[1]d.5\n", k)
	}
	id := amina.preview(file.String())
	for _, when := range []string{"preview", "receipt"} {
		var got []string
		for link := "</api/v1/uploads/" + id + "/changes>"; link != ""; {
			r := amina.get(link[1:strings.Index(link, ">")])
			got, link = append(got, lines(decode[apiChanges](t, r, http.StatusOK).Changes, "k", "v")...), r.header.Get("Link")
		}
		want(t, "the pages of the "+when+" are right", slices.Equal(got, all), true)
		want(t, "lines of the download", strings.Count(amina.get("/api/v1/uploads/"+id+"/changes.csv").body, "\n"), 1+len(all))
		amina.confirm(id, submission.Done)
	}
	want(t, "a page past the end", amina.get("/api/v1/uploads/"+id+"/changes?action=insert&page=13").body, `{"preview":"`+amina.look(id).Preview+`","changes":[]}`+"\n")
	want(t, "an unknown action", amina.get("/api/v1/uploads/"+id+"/changes?action=reject").status, http.StatusBadRequest)

	must(0, s.Submissions.Sweep(t.Context(), 0))
	want(t, "once swept", decode[map[string]apiError](t, amina.get("/api/v1/uploads/"+id+"/changes.csv"), 404)["error"].Code, "expired")
	s.db.WantRows(t, `SELECT FROM pgpour_portal.change_block WHERE change_set NOT IN (SELECT change_set FROM pgpour_portal.trail)`)
}

func TestDownloadOfChangesIsInTheReadersWordsAndKeepsTextAsText(t *testing.T) {
	t.Parallel()
	s := start(t, `CREATE TABLE stock (org text, k text, v numeric(8, 2), PRIMARY KEY (org, k)); INSERT INTO stock VALUES ('north', '0042', 1), ('north', '@x', 2)`,
		`datasets: {stock: {into: stock, owner: org, key: [org, k], replace: true, fields: {v: {label: {en: Price, fr: Prix}}}}}`)
	amina := s.user("amina", "north").with("Accept-Language", "fr")
	path := "/api/v1/uploads/" + amina.preview("k,v\n0042,-2.1251\n=1+1,\n") + "/changes"
	want(t, "CSV", amina.get(path+".csv").body,
		"\ufeffModification;Ligne;K;Prix;\"Prix, avant\"\r\nSupprimée;;'@x;;\"2,00\"\r\nModifiée;2;0042;\"-2,13\";\"1,00\"\r\nNouvelle;3;'=1+1;;\r\n")
	book := must(excelize.OpenReader(strings.NewReader(amina.get(path + ".xlsx").body)))
	defer book.Close()
	want(t, "workbook", must(book.GetRows("Data")), [][]string{
		{"Modification", "Ligne", "K", "Prix", "Prix, avant"}, {"Supprimée", "", "@x", "", "2"}, {"Modifiée", "2", "0042", "-2.13", "1"}, {"Nouvelle", "3", "=1+1"},
	})
	want(t, "formula", must(book.GetCellFormula("Data", "C4")), "")
}

func TestSentFileComesBackAsItWasAndIsNeverShownAsAPage(t *testing.T) {
	t.Parallel()
	s := startExample(t, noWorker)
	amina, file := s.member("amina", "north"), "<script>\xff\x00"
	id := decode[apiUpload](t, amina.postFile("/api/v1/datasets/deliveries/uploads", "a.html", file), http.StatusAccepted).ID
	for _, root := range []string{"", "/api/v1"} {
		r := amina.get(root + "/uploads/" + id + "/file")
		want(t, "download", []string{r.body, r.header.Get("Content-Type"), r.header.Get("Content-Disposition")},
			[]string{file, "application/octet-stream", "attachment; filename=a.html"})
	}
}

func TestUploadsFollowTheirDatasetToANewName(t *testing.T) {
	t.Parallel()
	s := startExample(t)
	amina := s.user("amina", "north")
	done, ready := amina.deliver(header+row("a", 1)).ID, amina.preview(header+row("b", 1))
	s.stop()
	must(0, s.open(strings.Replace(example.Config, "  deliveries:", "  harvest:", 1)))
	want(t, "dataset", amina.look(done).Dataset, "harvest")
	amina.confirm(ready, submission.Done)
	wantIn(t, s.member("clara", "board").get("/deliveries").body, "2 files delivered", "2 rows")
}

func TestNextYearsDatasetOnTheSameTableDoesNotTakeThisYearsUploads(t *testing.T) {
	t.Parallel()
	const config = `datasets: {y%[1]d: {into: t, owner: org, key: [org, year, k], const: {year: %[1]d}}}`
	s := start(t, `CREATE TABLE t (org text, year int, k text, PRIMARY KEY (org, year, k))`, fmt.Sprintf(config, 2025), noWorker)
	amina := s.user("amina", "north")
	id := amina.send("?confirm=true", "k\na\n")
	s.stop()
	must(0, s.open(fmt.Sprintf(config, 2026)))
	a := amina.settled(id)
	want(t, "dataset and state", []string{a.Dataset, string(a.State)}, []string{"y2025", "failed"})
	s.db.WantRows(t, `TABLE t`)
}

func TestUploadThatWasQueuedInADatasetSinceClosedGivesTheReason(t *testing.T) {
	t.Parallel()
	s := startExample(t, noWorker)
	amina := s.user("amina", "north")
	id := amina.send("?confirm=true", header+row("a", 1))
	s.stop()
	must(0, s.open(example.Config+"    organisations: [south]\n"))
	wantIn(t, amina.await(id, submission.Failed).problems()[0], "no longer open to your organisation")
	want(t, "code", decode[map[string]apiError](t, amina.post("/api/v1/uploads/"+id+"/confirm"), 409)["error"].Code, "closed")
}

func TestProgressNeverFallsThoughAFileIsReadTwice(t *testing.T) {
	t.Parallel()
	s := start(t, `CREATE TABLE slow (org text, k int CHECK (pg_sleep(0.002)::text = ''), PRIMARY KEY (org, k))`,
		`datasets: {slow: {into: slow, owner: org, key: [org, k], batch_rows: 20}}`)
	s.db.Exec(t, `
		CREATE TABLE seen (n serial, percent int, rows_done bigint);
		CREATE FUNCTION see() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO seen VALUES (DEFAULT, new.percent, new.rows_done); RETURN new; END $$;
		CREATE TRIGGER see BEFORE UPDATE ON pgpour_portal.upload FOR EACH ROW EXECUTE FUNCTION see()`)
	file := "k\n1\n"
	for k := range 400 {
		file += fmt.Sprintln(k)
	}
	s.user("amina", "north").preview(file)
	s.db.WantRows(t, `SELECT count(*) > 4, bool_or(falls) FROM (
		SELECT percent < lag(percent) OVER (ORDER BY n) OR rows_done < lag(rows_done) OVER (ORDER BY n) AS falls FROM seen) AS steps`, "t|f")
}

func TestChangesOfOtherKindsOfTableAreShownAndHeldToo(t *testing.T) {
	t.Parallel()
	const plain = `CREATE TABLE t (org text, k text, v int, UNIQUE (org, k));`
	for name, c := range map[string]struct {
		sql, options, file string
		changes            []string
	}{
		"key without case": {`CREATE EXTENSION citext; CREATE TABLE t (org text, k citext, v int, UNIQUE (org, k));`, deleting, "k,v\nA,1\n", []string{"delete b=2", "update a=1 A=1"}},
		"partitions": {`CREATE TABLE t (org text, k text, v int, UNIQUE (org, k)) PARTITION BY LIST (org); CREATE TABLE p PARTITION OF t DEFAULT;`,
			deleting, "k,v\na,5\n", []string{"delete b=2", "update a=1 a=5"}},
		"rule":           {plain + `CREATE TABLE gone (k text); CREATE RULE r AS ON DELETE TO t DO ALSO INSERT INTO gone VALUES (old.k);`, deleting, "k,v\na,5\n", []string{"delete b=2", "update a=1 a=5"}},
		"view":           {plain + `ALTER TABLE t RENAME TO base; CREATE VIEW t AS TABLE base;`, `replace: true, shared_keys: [t_org_k_key]`, "k,v\na,5\n", []string{"delete a=1", "delete b=2", "insert a=5"}},
		"some columns":   {plain + `ALTER TABLE t ADD w int;`, merging + `, update_columns: [w]`, "k,v,w\na,5,6\nc,7,8\n", []string{"update a=1 a=1", "insert c=7"}},
		"absent in JSON": {plain + `ALTER TABLE t ADD w int;`, merging, `[{"k": "a", "w": 1}, {"k": "b", "v": null}]`, []string{"update a=1 a=1", "update b=2 b=NULL"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, c.sql+`INSERT INTO t VALUES ('north', 'a', 1), ('north', 'b', 2)`, `datasets: {t: {into: t, owner: org, `+c.options+`}}`)
			amina := s.user("amina", "north")
			id := amina.preview(c.file)
			s.db.Exec(t, `UPDATE t SET v = 9 WHERE k = 'a'`)
			amina.confirm(id, submission.Ready)
			s.db.Exec(t, `UPDATE t SET v = 1 WHERE k = 'a'`)
			amina.confirm(id, submission.Ready)
			want(t, "the preview", lines(amina.changes(id).Changes, "k", "v"), c.changes)
			amina.confirm(id, submission.Done)
		})
	}
}

func TestConfirmationLetsGoForAStatementThatWaitsToAlterItsTable(t *testing.T) {
	t.Parallel()
	s := startStock(t, merging)
	amina := s.user("amina", "north")
	id := amina.preview("k,v\nS1,111\n")
	s.db.Exec(t, `
		CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			WHILE NOT EXISTS (SELECT FROM pg_locks WHERE relation = 'stock'::regclass AND NOT granted) AND to_regclass('added') IS NULL LOOP PERFORM pg_sleep(0.01); END LOOP;
			RETURN new; END $$;
		CREATE TRIGGER pause BEFORE UPDATE ON stock FOR EACH ROW EXECUTE FUNCTION pause()`)
	amina.act(id, "confirm")
	eventually(t, "the load writes", func() bool {
		return len(s.db.Rows(t, `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'`)) > 0
	})
	s.db.Exec(t, `ALTER TABLE stock ALTER seen SET DEFAULT 0; CREATE TABLE added ()`)
	amina.await(id, submission.Done)
}

func TestUploadsThatHoldAllOfAPoolersConnectionsStillEnd(t *testing.T) {
	t.Parallel()
	direct := pgtest.New(t, `CREATE TABLE t (org text, k int CHECK (pg_sleep(1)::text = ''), PRIMARY KEY (org, k))`)
	s := prepareOn(t, pgtest.WideBouncer(t, direct, 2))
	must(0, s.open(`datasets: {t: {into: t, owner: org, key: [org, k]}}`, noWorker))
	amina, bruno := s.user("amina", "north"), s.user("bruno", "south")
	hers, his := amina.send("?confirm=true", "k\n1\n"), bruno.send("?confirm=true", "k\n1\n")
	s.addWorker(queue.Options{Jobs: 2})
	amina.await(hers, submission.Done)
	bruno.await(his, submission.Done)
}
