package portal

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/pgpour/pgpour/internal/portal/account"
	"github.com/pgpour/pgpour/internal/portal/submission"
)

const cropHeader = "farmer,campaign,coop,plot,kg,ha\n"

// withoutTable runs fn while no query can read the weights in the table.
func (s *site) withoutTable(fn func()) {
	s.db.Rows(s.t, `ALTER TABLE crop RENAME kg TO hidden`)
	fn()
	s.db.Rows(s.t, `ALTER TABLE crop RENAME hidden TO kg`)
}

func (s *site) awaitSummaries() {
	eventually(s.t, "the summaries are made", func() bool {
		return s.db.Rows(s.t, `SELECT count(scanned_at) FROM pgpour_portal.summary`)[0] == "6"
	})
}

func TestReportCountsAWriteWithoutReadingTheTableAndOtherWritersAfterTheButton(t *testing.T) {
	t.Parallel()
	s := start(t, crops, cropConfig)
	north, south, rita := s.member("amina", "north"), s.user("bruno", "south"), s.reviewer("rita")
	s.awaitSummaries()
	north.deliver(cropHeader + "a,2025,c0,p0,10,4\n")
	s.withoutTable(func() {
		want(t, "after a write", north.report("yield"), []string{"2022|7|1.5|4.666666667|NULL", "2025|10|4|2.5|NULL", "17|5.5|3.090909091|NULL"})
	})
	s.db.Rows(t, unnoticed+`UPDATE crop SET kg = 100`)
	want(t, "after another's write", rita.report("soils"), []string{"clay|10|NULL", "NULL|18|0.3", "28|0.3"})
	want(t, "a member's button", north.post("/reports/soils/refresh?campaign=2025").header.Get("Location"), "/reports/soils?campaign=2025")
	want(t, "is for her rows", [][]string{north.report("soils")[2:], south.report("soils")[1:]}, [][]string{{"200|NULL"}, {"NULL|0.1"}})
	rita.post("/api/v1/reports/yield/refresh")
	want(t, "a reviewer's", rita.report("soils")[2], "400|0.3")
	eventually(t, "the deltas are deleted", func() bool { return len(s.db.Rows(t, `SELECT FROM pgpour_portal.summary_delta`)) == 0 })

	s.db.Rows(t, `TRUNCATE crop; INSERT INTO crop (org, farmer, campaign, kg) SELECT 'north', n, '2025', 1 FROM generate_series(1, 3000) AS n`)
	want(t, "after TRUNCATE", rita.report("soils"), []string{"NULL|3000|NULL", "3000|NULL"})
}

// awaitCounted waits for one of the server's counters of crop. A connection reports when it ends, if not before.
func (s *site) awaitCounted(counter string, n int) {
	s.t.Helper()
	s.stop()
	s.db.Pool.Reset()
	eventually(s.t, "the server has counted", func() bool {
		return s.db.Rows(s.t, fmt.Sprintf(`SELECT %s >= %d FROM pg_stat_user_tables WHERE relname = 'crop'`, counter, n))[0] == "t"
	})
	must(0, s.open(cropConfig))
}

func TestAnotherProgramsWritesAreNoticedAndThePortalsOwnAreNotTakenForThem(t *testing.T) {
	t.Parallel()
	s := start(t, crops, cropConfig)
	north, rita := s.member("amina", "north"), s.reviewer("rita")
	s.awaitSummaries()
	outdated := func() bool { return decode[apiFigures](t, rita.get("/api/v1/reports/soils"), http.StatusOK).Outdated }
	pretend := func(scan string) { s.db.Rows(t, `UPDATE pgpour_portal.summary SET scan_took = '`+scan+`'`) }

	pretend("1 hour")
	north.deliver(cropHeader + "a,2025,c0,p0,10,4\nb,2026,c0,p0,1,4\n")
	north.await(north.send("", cropHeader+"c,2025,c0,p0,10,4\n"), submission.Ready)
	s.awaitCounted("n_tup_ins", 3)
	want(t, "outdated by the portal's writes", outdated(), false)
	north.post("/reports/soils/refresh")
	want(t, "or once they are absorbed", outdated(), false)

	s.db.Rows(t, `UPDATE crop SET kg = 1000 WHERE farmer = 'a'`)
	s.awaitCounted("n_tup_upd", 1)
	wantIn(t, rita.get("/reports/soils").body, "may have been changed outside the portal", "<td>29</td>")
	north.deliver(cropHeader + "a,2025,c0,p0,20,4\n")
	want(t, "after the portal has overwritten it", rita.report("soils"), s.plain(plainReports[3], "true"))

	s.db.Rows(t, `UPDATE crop SET kg = 2`)
	s.awaitCounted("n_tup_upd", 7)
	pretend("0")
	want(t, "where a scan is quick, at once", rita.report("soils"), s.plain(plainReports[3], "true"))

	pretend("1 hour")
	s.db.Rows(t, unnoticed+`UPDATE crop SET kg = 3`)
	s.db.Rows(t, `ANALYZE crop`) // which may have wiped out the count
	s.awaitCounted("analyze_count", 1)
	s.db.Rows(t, `UPDATE pgpour_portal.summary SET scan_took = '2 s', scanned_at = now() - interval '1 minute'`)
	eventually(t, "a slow scan is made in the background", func() bool { return !outdated() })
	want(t, "and then", rita.report("soils"), s.plain(plainReports[3], "true"))
}

func TestScheduleCoversOtherWritersAndAChangedReportUsesNoOldSummary(t *testing.T) {
	t.Parallel()
	s := start(t, crops, cropConfig)
	rita := s.reviewer("rita")
	s.awaitSummaries()
	s.stop()
	if err := s.open(strings.Replace(cropConfig, "by: [plot.soil], measures: {kg: {sum: kg}", "by: [plot.soil], measures: {kg: {sum: ha}", 1) + "refresh_reports: 300ms"); err != nil {
		t.Fatal(err)
	}
	want(t, "the changed report", rita.report("soils")[1], "3.75|0.3")
	s.db.Rows(t, unnoticed+`UPDATE crop SET ha = 1`)
	eventually(t, "the schedule has run", func() bool { return rita.report("soils")[1] == "3|0.3" })
}

func TestWritesAndReadersPassAnUploadAndARefreshThatHaveNotCommitted(t *testing.T) {
	t.Parallel()
	s := start(t, crops, cropConfig)
	north, rita := s.user("amina", "north"), s.reviewer("rita")
	s.awaitSummaries()
	hold := func(sql string) (release func()) {
		tx := must(s.db.Pool.Begin(t.Context()))
		must(tx.Exec(t.Context(), sql))
		t.Cleanup(func() { _ = tx.Rollback(context.Background()) })
		return func() { must(0, tx.Rollback(t.Context())) }
	}
	waiting := func(n string) {
		eventually(t, "they wait", func() bool {
			return s.db.Rows(t, `SELECT count(*) >= `+n+` FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()`)[0] == "t"
		})
	}
	add := func(farmer string) {
		body := strings.NewReader(`{"values": {"farmer": "` + farmer + `", "campaign": "2025", "coop": "c0", "plot": "p0", "kg": 1}}`)
		want(t, "a form", north.do("POST", "/api/v1/datasets/crop/rows", "application/json", body).status, http.StatusCreated)
	}
	total := func() string { return north.report("soils?campaign=2025")[1] }

	// The upload stops after it has noted its delta, and the refreshes after they have read the table.
	s.db.Rows(t, `
		CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(18); RETURN new; END';
		CREATE TRIGGER pause BEFORE UPDATE ON pgpour_portal.upload FOR EACH ROW WHEN (new.state = 'done') EXECUTE FUNCTION pause()`)
	releaseUpload := hold(`SELECT pg_advisory_xact_lock(18)`)
	id := north.send("?confirm=true", cropHeader+"a,2025,c0,p0,100,1\n")
	waiting("1")
	add("b")
	releaseRefresh, refreshed := hold(`SELECT FROM pgpour_portal.summary FOR NO KEY UPDATE`), make(chan int)
	go func() { refreshed <- rita.post("/api/v1/reports/soils/refresh").status }()
	waiting("3")
	add("c")
	want(t, "before either commits", total(), "2|NULL")
	releaseUpload()
	north.await(id, submission.Done)
	want(t, "after the upload", total(), "102|NULL")
	releaseRefresh()
	want(t, "the refresh", <-refreshed, http.StatusOK)
	for _, r := range plainReports {
		want(t, r.name, rita.report(r.name), s.plain(r, "true"))
	}
}

func TestPageSaysThatAFirstSummaryIsBeingMadeAndShowsNoFigure(t *testing.T) {
	t.Parallel()
	s := prepare(t, crops)
	tx := must(s.db.Pool.Begin(t.Context()))
	t.Cleanup(func() { _ = tx.Rollback(context.Background()) })
	must(tx.Exec(t.Context(), `LOCK pgpour_portal.summary_row IN SHARE MODE`))
	if err := s.open(cropConfig); err != nil {
		t.Fatal(err)
	}
	north := s.member("amina", "north")
	page := north.get("/reports/soils")
	want(t, "the page", []string{fmt.Sprint(page.status), page.header.Get("Refresh")}, []string{"503", "2; url=/reports/soils"})
	wantIn(t, page.body, "being computed")
	wantNotIn(t, page.body, "<table")
	must(0, tx.Rollback(t.Context()))
	want(t, "afterwards", north.report("soils")[1], "7|NULL")
}

func TestPageAndDownloadsHaveTotalsGapsAndCoverageInTheReadersLanguage(t *testing.T) {
	t.Parallel()
	s := start(t, crops+`; UPDATE coop SET region = '=1+<b>' WHERE id = 1`, cropConfig)
	north, south, rita := s.member("amina", "north"), s.user("bruno", "south"), s.reviewer("rita")
	north.deliver(cropHeader + "a,2026,c0,p0,1234567,1000.5\n")
	south.deliver(cropHeader + "a,2026,c1,p0,5,\n")
	north.submit("crop", "2026")
	south.submit("crop", "2026")
	rita.ask("crop/periods/2026/approve?org=north", "")
	s.user("esi", "east")

	wantIn(t, rita.get("/reports/yield").body, "2026: 2 of 3 organisations have submitted, 1 is approved", "<td>1,234,572</td><td>1,000.50</td>",
		`<th scope="row">2023</th><td class="gap">`, `<th scope="row">2025</th><td class="gap">`, "<svg viewBox")
	french := north.get("/reports/yield?lang=fr").body
	wantIn(t, french, "<td>1 234 567</td><td>1 000,5</td>", "données approuvées", ">1,5 M</text>")
	wantNotIn(t, french, "style=", "south", "gone", "organisations")
	regions := rita.get("/reports/regions").body
	wantIn(t, regions, `<th scope="row">=1&#43;&lt;b&gt;</th><td class="gap">`, "&lt;b&gt;</text>", "<td>1</td><td>2</td><td>2</td><td>5</td>")
	wantNotIn(t, regions, "<b>")
	for who, expected := range map[*user]string{&rita: "{3 2 1}", &north: "{1 1 1}", &south: "{1 1 0}"} {
		want(t, "coverage", fmt.Sprint(decode[apiFigures](t, who.get("/api/v1/reports/yield"), 200).Coverage), expected)
	}
	want(t, "of another period", fmt.Sprint(decode[apiFigures](t, rita.get("/api/v1/reports/yield?campaign=2025"), 200).Coverage), "{3 0 0}")

	want(t, "CSV", north.get("/reports/regions.csv").body, "\ufeffRegion,Organisation,Rows\r\n'=1+<b>,north,2\r\n")
	wantIn(t, south.get("/api/v1/reports/yield.csv?lang=fr").body, "\r\n2022;;\"2,25\";;\"0,1\"\r\n2026;5;;;\r\n")
	book := must(excelize.OpenReader(strings.NewReader(north.get("/api/v1/reports/yield.xlsx?campaign=2022").body)))
	want(t, "workbook", must(book.GetRows("Data"))[1:], [][]string{{"2022", "7", "1.5", "4.666666667"}, {"Overall", "7", "1.5", "4.666666667"}})
	wantIn(t, fmt.Sprint(must(book.GetRows("Notes"))), "[[Yield] [2022: not submitted yet] [Campaign: 2022] [The figures come from your organisation’s rows.] [Computed ")

	must(0, account.NewStore(s.db.Pool).Remove(t.Context(), "bruno"))
	want(t, "coverage once south has no member", fmt.Sprint(decode[apiFigures](t, rita.get("/api/v1/reports/yield"), 200).Coverage), "{3 2 1}")
}

// tableOf returns the rows of a page's table, with a bar between the cells.
func tableOf(page string) (rows []string) {
	for _, row := range regexp.MustCompile(`<tr.*</tr>`).FindAllString(page, -1) {
		rows = append(rows, strings.Trim(regexp.MustCompile(`(<[^>]*>)+`).ReplaceAllString(row, "|"), "|"))
	}
	return rows
}

func TestPeriodsComeInTheirOwnOrderAndAValueWithTwoSpellingsIsOneGroup(t *testing.T) {
	t.Parallel()
	s := start(t, `
		CREATE EXTENSION citext SCHEMA public;
		CREATE TABLE sale (org text, quarter text, variety public.citext, kg int);
		INSERT INTO sale VALUES ('north', 'Q1 2026', 'Stam', 1), ('north', 'Q3 2025', 'stam', 2), ('south', 'Q3 2025', 'STAM', 4), ('south', 'Q2 2026', 'Ang', 8),
			('south', 'Old', 'Ang', 16), ('south', NULL, 'Ang', 32)`, `
periods: {Q2 2026: {}, Q1 2026: {}, Q4 2025: {}, Q3 2025: {}}
datasets: {sale: {into: sale, owner: org, period: quarter}}
reports:
  quarters: {dataset: sale, by: [quarter], measures: {kg: {sum: kg}}, chart: line}
  senders: {dataset: sale, by: [org, quarter], measures: {kg: {sum: kg}}}
  varieties: {dataset: sale, by: [variety, org], measures: {kg: {sum: kg}}}`)
	rita := s.reviewer("rita")
	page := rita.get("/reports/quarters").body
	want(t, "by period", tableOf(page)[1:], []string{"Old|16", "Q3 2025|6", "Q4 2025|–", "Q1 2026|1", "Q2 2026|8", "(none)|32", "Total|63"})
	wantIn(t, page, `Q2 2026</option><option value="Q1 2026">Q1 2026</option><option value="Q3 2025">`)
	want(t, "by period second", rita.report("senders")[:5], []string{"north|Q3 2025|2", "north|Q1 2026|1", "south|Old|16", "south|Q3 2025|4", "south|Q2 2026|8"})
	want(t, "across", tableOf(rita.get("/reports/senders").body)[:2], []string{"Organisation|Old|Q3 2025|Q4 2025|Q1 2026|Q2 2026|(none)|Total", "north|–|2|–|1|–|–|3"})
	want(t, "by variety", strings.ToLower(tableOf(rita.get("/reports/varieties").body)[2]), "stam|3|4|7")
}

func TestExploreTakesOnlyTheCatalogsNamesAndSavesForTheReadersOwnSide(t *testing.T) {
	t.Parallel()
	s := start(t, crops, strings.Replace(cropConfig, "owner: org, delete: true", "owner: org, organisations: [north]", 1))
	north, south, rita := s.member("amina", "north"), s.member("bruno", "south"), s.reviewer("rita")
	const query = "?dataset=crop&by=farmer&measure=sum:kg&measure=max:ha&ratio=true&where.campaign=2022"
	wantIn(t, north.get("/explore.csv"+query).body, "\r\nold,7,1.5,4.666666667\r\n")
	wantIn(t, rita.get("/explore.csv"+query).body, "\r\nold,7,2.25,3.111111111\r\n")
	wantNotIn(t, south.get("/explore").body+south.get("/reports").body+south.get("/explore?by=coop.region&by=org").body, "north", "East", "secret", "dataset=plot", "plots")
	for _, path := range []string{"/explore?dataset=plot", "/reports/plots", "/api/v1/reports/plots.csv"} {
		want(t, path, south.get(path).status, http.StatusNotFound)
	}
	for _, bad := range []string{"by=coop.secret", "by=kg)--", "measure=sum:farmer", "chart=pie", "where.coop.secret=hush", "where.kg=x", "where.farmer=%00", "campaign=2022"} {
		want(t, bad, north.get("/explore?"+bad).status, http.StatusBadRequest)
	}
	wantIn(t, north.get("/explore?where.farmer="+url.QueryEscape(`') OR true --`)).body, "No rows match")
	want(t, "as a mail program leaves it", north.get("/explore"+query+"&utm_source=mail&fbclid=x").status, http.StatusOK)
	want(t, "one column has no total beside it", tableOf(north.get("/reports/regions").body), []string{"Region|north", "East|1", "Total|1"})
	want(t, "another's rows", north.report("yield?org=south"), []string{"NULL|NULL|NULL|NULL"})

	saved := north.post("/explore"+query, "title", " Our <best> ").header.Get("Location")
	want(t, "saved twice", north.post("/explore"+query, "title", "Our <best>").header.Get("Location"), saved)
	wantIn(t, north.post("/explore?by=grade", "title", "Our <best>").body, "Another report has this title")
	want(t, "its figures", north.report(strings.TrimPrefix(saved, "/reports/"))[0], "old|7|1.5|4.666666667")
	wantIn(t, north.get("/reports").body+north.get(saved).body, "Our &lt;best&gt;", "Campaign: 2022")
	for _, other := range []user{south, rita} {
		other.post(saved + "/delete")
		want(t, "to others", other.get(saved).status, http.StatusNotFound)
		wantNotIn(t, other.get("/reports").body+other.get("/api/v1/reports").body, "best")
	}
	want(t, "still there", north.get(saved).status, http.StatusOK)
	north.post(saved + "/delete")
	want(t, "deleted", north.get(saved).status, http.StatusNotFound)
}

func TestSupervisorHasNoFiguresEvenOfHerOwnOrganisation(t *testing.T) {
	t.Parallel()
	s := start(t, crops, cropConfig)
	north, clara := s.member("amina", "north"), s.member("clara", "board")
	saved := north.post("/explore?by=farmer", "title", "Ours").header.Get("Location")
	s.db.Rows(t, `UPDATE pgpour_portal.account SET org = 'north' WHERE name = 'clara'`)
	for _, path := range []string{"/reports", "/reports/yield", "/reports/yield.xlsx", "/api/v1/reports/yield", "/explore?by=farmer", "/explore.csv?by=farmer", saved} {
		want(t, path, []int{north.get(path).status, clara.get(path).status}, []int{http.StatusOK, http.StatusNotFound})
	}
	for _, path := range []string{"/reports/yield/refresh", "/explore?by=farmer", saved + "/delete"} {
		want(t, "POST "+path, clara.post(path, "title", "Mine").status, http.StatusNotFound)
	}
	want(t, "the list", strings.TrimSpace(clara.get("/api/v1/reports").body), "[]")
	wantNotIn(t, clara.get("/progress").body, `href="/reports"`)
}

func TestFiguresAreAsOfAMembersRefreshHoweverHerOrganisationIsSpelled(t *testing.T) {
	t.Parallel()
	s := start(t, unnoticed+`
		CREATE EXTENSION citext SCHEMA public;
		CREATE TABLE sale (org public.citext, kg int) WITH (autovacuum_enabled = false, fillfactor = 10);
		INSERT INTO sale SELECT 'North', 1 FROM generate_series(1, 4000)`, `
datasets: {sale: {into: sale, owner: org}}
reports: {kg: {dataset: sale, measures: {kg: {sum: kg}}}}`)
	north := s.user("amina", "north")
	asOf := func() time.Time {
		return decode[struct {
			AsOf time.Time `json:"as_of"`
		}](t, north.get("/api/v1/reports/kg"), http.StatusOK).AsOf
	}
	before := asOf()
	want(t, "the same figures", asOf(), before)
	north.post("/api/v1/reports/kg/refresh")
	want(t, "later", asOf().After(before), true)
}

func TestQueryPastALimitIsRefusedWithWhatToDo(t *testing.T) {
	t.Parallel()
	s := start(t, `
		CREATE TABLE bale (org text, tag int, PRIMARY KEY (org, tag));
		INSERT INTO bale SELECT 'north', generate_series(1, 200001) UNION ALL SELECT 'south', 1;
		CREATE TABLE base (org text, n int); INSERT INTO base VALUES ('north', 1);
		CREATE VIEW slow AS SELECT * FROM base WHERE pg_sleep(CASE current_setting('transaction_read_only') WHEN 'on' THEN 60 ELSE 0 END) IS NOT NULL`, `
datasets: {bale: {into: bale, key: [org, tag], owner: org}}
reports: {tags: {dataset: bale, by: [tag], measures: {n: {count: rows}}}}`)
	north, south := s.member("amina", "north"), s.user("bruno", "south")
	want(t, "few enough", south.report("tags"), []string{"1|1", "1"})
	wantIn(t, north.get("/api/v1/reports/tags").body, "too_many_groups", "more than 10,000 rows")
	s.db.WantRows(t, `SELECT too_large, (SELECT count(*) FROM pgpour_portal.summary_row) FROM pgpour_portal.summary`, "t|0")

	s.stop()
	if err := s.open("explore_timeout: 300ms\ndatasets: {slow: {into: slow, owner: org}}"); err != nil {
		t.Fatal(err)
	}
	wantIn(t, north.get("/explore").body, "takes longer than the portal allows", `name="by"`)
}

func TestSlowExploringLeavesConnectionsToFormsAndReports(t *testing.T) {
	t.Parallel()
	s := start(t, crops+`;
		CREATE TABLE base (org text, n int); INSERT INTO base SELECT 'org' || n, n FROM generate_series(0, 3) AS n;
		CREATE VIEW slow AS SELECT * FROM base WHERE pg_sleep(CASE current_setting('transaction_read_only') WHEN 'on' THEN 60 ELSE 0 END) IS NOT NULL`,
		strings.Replace(cropConfig, "datasets:", "datasets:\n  slow: {into: slow, owner: org}", 1))
	north := s.user("amina", "north")
	ctx, leave := context.WithCancel(t.Context())
	var exploring sync.WaitGroup
	for i := range 2 * int(s.db.Pool.Config().MaxConns) {
		reader := account.Account{Org: fmt.Sprint("org", i%4)}
		report, sel, err := s.Reports.Explore(reader, url.Values{"dataset": {"slow"}})
		must(0, err)
		exploring.Go(func() {
			if _, err := s.Reports.Figures(ctx, reader, report, sel, time.Minute); ctx.Err() == nil {
				t.Errorf("exploring ended with %v", err)
			}
		})
	}
	running := func() string {
		return s.db.Rows(t, `SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()`)[0]
	}
	eventually(t, "two queries run", func() bool { return running() == "2" })
	body := strings.NewReader(`{"values": {"farmer": "a", "campaign": "2025", "coop": "c0", "plot": "p0", "kg": 1}}`)
	want(t, "a form", north.do("POST", "/api/v1/datasets/crop/rows", "application/json", body).status, http.StatusCreated)
	want(t, "a report", north.report("soils")[2], "8|NULL")
	want(t, "queries running", running(), "2")
	leave()
	exploring.Wait()
	eventually(t, "they end when their readers leave", func() bool { return running() == "0" })
}

func TestMistakeInAReportStopsTheStartWithItsLineAndTheFix(t *testing.T) {
	t.Parallel()
	s := prepare(t, crops)
	const head = "datasets: {crop: {into: crop, key: [org, farmer, campaign], owner: org, lookup: {coop_id: coop.code, plot_id: plot.tag}}}\nreports:\n  r:\n    dataset: crop\n"
	const count = "    measures: {n: {count: rows}}\n"
	for yaml, says := range map[string]string{
		"":                              ":3: report r: it has no measures (add some",
		count + "    by: [coop.regoin]": `:6: report r: dataset crop cannot be grouped or filtered by "coop.regoin" (name one of coop, coop.id, coop.region`,
		count + "    by: [sold]":        "(name one of sold.day, sold.month, sold.year)",
		count + "    by: [kg, kg]":      ":6: report r: kg is listed twice",
		count + "    chart: pie":        `:6: report r: there is no chart "pie"`,
		count + "    chart: bar":        ":6: report r: a chart needs one or two things in by",
		count + "    bye: [kg]":         `:6: unknown key "bye" (did you mean "by"?)`,
		count + "  s: {dataset: x, " + count[4:len(count)-1] + "}":                                          `:6: report s: there is no dataset "x" (name one of crop)`,
		"    measures: {n: {sum: farmer}}":                                                                  `:5: report r: sum names "farmer", which is not a number that the table stores (name one of kg, ha, damp)`,
		"    measures: {n: {sum: kg, avg: kg}}":                                                             ":5: report r: measure n has both sum and avg",
		"    measures: {n: {ratio: [kg, ha]}}":                                                              `:5: report r: ratio n names "kg", which is none of the report's measures`,
		"    measures: {n: {ratio: [n, n]}}":                                                                ":5: report r: ratio n is part of a ratio",
		count + "    labels: {kg: A}\n  s: {dataset: crop, labels: {kg: B}, " + count[4:len(count)-1] + "}": ":7: report s: kg has another label in report r (leave one out",
		"    measures: [kg]":                                                                                ":5: report r: measures must be names",
		"    measures: {n: {avg: kg}}\n    by: org\n    chart: stacked":                                     ":7: report r: measure n does not add up, so it cannot be stacked (use chart: bar)",
	} {
		wantIn(t, fmt.Sprint(s.open(head+yaml)), says)
	}
}
