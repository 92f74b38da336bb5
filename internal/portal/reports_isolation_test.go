package portal

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/pgpour/pgpour/internal/portal/account"
	"github.com/pgpour/pgpour/internal/portal/reporting"
)

// figurePaths returns every report and progress page, and Explore by each dimension, also filtered by north's values.
func (s *site) figurePaths() (paths []string) {
	for _, r := range s.Config.Reports {
		for _, form := range []string{"/reports/%s", "/reports/%s.csv", "/reports/%s.xlsx", "/api/v1/reports/%s", "/api/v1/reports/%s?org=north", "/reports/%s?approved_only=true"} {
			paths = append(paths, fmt.Sprintf(form, r.Name))
		}
	}
	for _, source := range s.Reports.Summaries.Sources() {
		for _, d := range reporting.Dimensions(source) {
			query := url.Values{"dataset": {source.Name}, "by": {d.Name}, "chart": {reporting.NoChart}}.Encode()
			paths = append(paths, "/explore?"+query, "/explore.csv?where.org=north&where.org=south&"+query)
		}
	}
	return append(paths, "/", "/?period=2019", "/reports", "/api/v1/reports", "/api/v1/progress?period=2025", "/datasets/crop/periods/2025")
}

// seen returns what a path shows, less its times.
func (u user) seen(path string) string {
	r := u.get(path)
	if strings.HasSuffix(path, ".xlsx") && r.status == http.StatusOK {
		book := must(excelize.OpenReader(strings.NewReader(r.body)))
		return fmt.Sprint(must(book.GetRows(book.GetSheetName(0))))
	}
	return fmt.Sprint(r.status, " ", regexp.MustCompile(`(?s)Computed .*?</p>|"(as_of|scanned_at|outdated)": ?[^,}]+`).ReplaceAllString(r.body, ""))
}

func TestNothingThatOneOrganisationDoesShowsInAnothersFigures(t *testing.T) {
	t.Parallel()
	for name, sql := range map[string]string{"summaries": crops, "tables": strings.Replace(crops, "3000", "1", 1)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, sql+`; INSERT INTO crop (org, farmer, campaign, plot_id) SELECT 'south', 'stray', '2022', min(id) FROM plot WHERE org = 'north'`, cropConfig)
			north, rita := s.member("amina", "north"), s.reviewer("rita")
			readers, paths := []user{s.member("bruno", "south"), s.member("clara", "board")}, s.figurePaths()
			s.awaitSummaries()
			readers[0].deliver(cropHeader + "a,2025,c1,p1,5,2\n")
			wantIn(t, readers[0].seen("/reports/yield.csv"), "2025,5,2,2.5")
			var before []string
			for _, path := range paths {
				before = append(before, readers[0].seen(path), readers[1].seen(path))
			}

			north.deliverTo("plot", "tag,soil\np0,peat\np1,peat\np2,peat\np9,sand\n")
			north.deliver("farmer,campaign,coop,plot,kg,ha,grade,sold\nKofi,2025,c3,p9,9000,70,high,2025-03-04T10:00Z\na,2026,c0,p0,1,1,low,\n")
			north.submit("crop", "2025")
			rita.ask("crop/periods/2025/approve?org=north", "")
			s.db.Rows(t, unnoticed+`INSERT INTO crop (org, farmer, campaign, kg) VALUES ('north', 'Esi', '2019', 3)`)
			for _, saver := range []user{north, rita} {
				saver.post("/reports/yield/refresh")
				saved := saver.post("/explore?dataset=crop&by=farmer", "title", "Ours").header.Get("Location")
				wantIn(t, saver.get(saved).body, "Kofi")
				want(t, "another's saved report", readers[0].get(saved+".csv").status, http.StatusNotFound)
			}
			must(0, s.Accounts.Add(t.Context(), account.Account{Name: "wale", Org: "west"}))
			for i, path := range paths {
				want(t, "for a member, "+path, readers[0].seen(path), before[2*i])
				if path != "/" && !strings.Contains(path, "progress") && !strings.HasPrefix(path, "/?") {
					want(t, "for a supervisor, "+path, readers[1].seen(path), before[2*i+1])
				}
			}
		})
	}
}

func TestReportHasOnlyItsOwnDatasetsRowsOfATable(t *testing.T) {
	t.Parallel()
	const large = ` WITH (autovacuum_enabled = false, fillfactor = 10); INSERT INTO %[1]s (k) SELECT generate_series(1, 4000); DELETE FROM %[1]s;`
	s := start(t, fmt.Sprintf(`CREATE TABLE quote (k text, side text, n int)`+large, "quote")+
		fmt.Sprintf(`CREATE TABLE split (org text, k text, side text, n int, UNIQUE (org, k))`+large, "split")+
		fmt.Sprintf(`CREATE TABLE dated (org text, day date, k text, n int, UNIQUE (org, day, k))`+large, "dated")+
		`INSERT INTO dated VALUES ('north', '2024-12-31', 'old', 100)`, `
datasets:
  norths: {into: quote, shared: true, organisations: [north], const: {side: north}}
  souths: {into: quote, shared: true, organisations: [south], const: {side: south}}
  ins: {into: split, key: [org, k], owner: org, const: {side: in}}
  outs: {into: split, key: [org, k], owner: org, const: {side: out}}
  dated: {into: dated, key: [org, day, k], owner: org, const: {day: 31/12/2025}, delete_missing: true}
reports:
  souths: {dataset: souths, by: [k], measures: {n: {sum: n}}}
  ins: {dataset: ins, by: [k], measures: {n: {sum: n}}}
  outs: {dataset: outs, by: [k], measures: {n: {sum: n}}}
  dated: {dataset: dated, by: [k], measures: {n: {sum: n}}}`)
	north, south := s.user("amina", "north"), s.user("bruno", "south")
	north.deliverTo("norths", "k,n\nsecret,7\n")
	south.deliverTo("souths", "k,n\na,1\n")
	want(t, "with no key", south.report("souths"), []string{"a|1", "1"})

	north.deliverTo("ins", "k,n\na,1\nb,2\n")
	want(t, "beside the key", [][]string{north.report("ins"), north.report("outs")}, [][]string{{"a|1", "b|2", "3"}, {"NULL"}})
	north.deliverTo("outs", "k,n\nb,5\n")
	want(t, "once a row has changed sides", [][]string{north.report("ins"), north.report("outs")}, [][]string{{"a|1", "1"}, {"b|5", "5"}})

	s.db.Exec(t, unnoticed+`INSERT INTO dated VALUES ('north', '2025-12-31', 'a', 1)`)
	north.post("/api/v1/reports/dated/refresh")
	want(t, "in the key", north.report("dated"), []string{"a|1", "1"})
	north.deliverTo("dated", "k,n\na,2\n")
	want(t, "after a deletion", north.report("dated"), []string{"a|2", "2"})
}
