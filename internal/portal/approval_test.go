package portal

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/pgpour/pgpour/internal/portal/account"
	"github.com/pgpour/pgpour/internal/portal/submission"
	"github.com/pgpour/pgpour/internal/report"
)

type apiEntry struct {
	Org, Dataset, State, Version string
	Rows                         int64
	Late                         bool
	Events                       []struct {
		Deed, By, Comment string
		Rows              int64
	}
}

// reviewer adds a reviewer's account with a password, a token and a session.
func (s *site) reviewer(name string) user {
	must(0, s.Accounts.Add(s.t.Context(), account.Account{Name: name, Org: "audit", Reviewer: true}))
	must(0, s.Accounts.SetPassword(s.t.Context(), name, password))
	return s.stranger().with("Authorization", "Bearer "+must(s.Accounts.NewToken(s.t.Context(), name))).withSessionOf(s.stranger().signIn(name, password))
}

// ask posts JSON to a path such as harvest/periods/2025/submit. It returns the state that results, or the status and the error's code.
func (u user) ask(path, body string) string {
	u.t.Helper()
	r := u.do("POST", "/api/v1/datasets/"+path, "application/json", strings.NewReader(body))
	if r.status == http.StatusOK {
		return decode[apiEntry](u.t, r, r.status).State
	}
	return fmt.Sprint(r.status, " ", decode[struct{ Error apiError }](u.t, r, r.status).Error.Code)
}

// submit submits a period of a dataset that has rows.
func (u user) submit(dataset, period string) {
	u.t.Helper()
	want(u.t, "submitting", u.ask(dataset+"/periods/"+url.PathEscape(period)+"/submit", ""), "submitted")
}

func (u user) progress(query string) (lines []string) {
	u.t.Helper()
	for _, e := range decode[struct{ Entries []apiEntry }](u.t, u.get("/api/v1/progress"+query), http.StatusOK).Entries {
		lines = append(lines, fmt.Sprint(e.Org, " ", e.Dataset, " ", e.State, " ", e.Rows, map[bool]string{true: " late"}[e.Late]))
	}
	return lines
}

func TestOnlyTheRightRoleChangesAStateAndOnlyFromTheRightOne(t *testing.T) {
	t.Parallel()
	s := start(t, harvests, harvestConfig+"}}")
	north, south, board, rita := s.user("amina", "north"), s.user("bruno", "south"), s.user("clara", "board"), s.reviewer("rita")
	north.deliver("farmer,campaign,kg\na,2025,1\nb,2025,2\n")
	const why = `{"comment": " Weigh b again.\u0000 "}`
	for i, step := range []struct {
		by               user
		path, body, want string
	}{
		{north, "2025/withdraw", "", "409 wrong_period_state"},
		{rita, "2025/approve?org=north", "", "409 wrong_period_state"},
		{rita, "2025/return?org=north", why, "409 wrong_period_state"},
		{rita, "2025/submit?org=north", "", "403 wrong_role"},
		{rita, "2025/submit", "", "403 wrong_role"},
		{board, "2025/submit", "", "403 wrong_role"},
		{south, "2025/submit?org=north", "", "404 not_found"},
		{north, "2025/submit", `{"nothing_to_report": true}`, "409 has_rows"},
		{north, "2025/submit", `{"coment": "x"}`, "400 bad_request"},
		{north, "2025/submit", "", "submitted"},
		{north, "2025/submit", "", "409 wrong_period_state"},
		{north, "2025/approve", "", "403 wrong_role"},
		{board, "2025/approve?org=north", "", "403 wrong_role"},
		{rita, "2025/withdraw?org=north", "", "403 wrong_role"},
		{north, "2025/withdraw", "", "started"},
		{north, "2025/submit", "comment=All+there", "submitted"},
		{rita, "2025/return", why, "400 no_org"},
		{rita, "2025/return?org=nowhere", why, "404 not_found"},
		{rita, "2025/return?org=north", `{"comment": " "}`, "422 no_comment"},
		{rita, "2025/return?org=north", `{"comment": "` + strings.Repeat("é", 2001) + `"}`, "422 long_comment"},
		{rita, "2025/return?org=north", why, "returned"},
		{north, "2025/withdraw", "", "409 wrong_period_state"},
		{north, "2025/submit", "", "submitted"},
		{rita, "2025/approve?org=north", `{"version": "an earlier one"}`, "409 other_version"},
		{rita, "2025/approve?org=north", "", "approved"},
		{rita, "2025/approve?org=north", "", "409 wrong_period_state"},
		{north, "2025/withdraw", "", "409 wrong_period_state"},

		{south, "2025/submit", "", "409 no_rows"},
		{south, "2025/submit", `{"nothing_to_report": true}`, "submitted"},
		{rita, "2025/approve?org=south", "", "approved"},
		{rita, "2025/return?org=south", why, "returned"},
		{south, "2024/submit", `{"nothing_to_report": true}`, "409 period_closed"},
		{south, "1999/submit", `{"nothing_to_report": true}`, "409 period_closed"},
		{south, "%00/submit", "", "400 bad_request"},
	} {
		want(t, fmt.Sprint("step ", i, ": ", step.path), step.by.ask("harvest/periods/"+step.path, step.body), step.want)
	}
	entry := decode[apiEntry](t, north.get("/api/v1/datasets/harvest/periods/2025"), http.StatusOK)
	want(t, "events", fmt.Sprint(entry.Events),
		"[{approved rita  2} {submitted amina  2} {returned rita Weigh b again. 2} {submitted amina All there 2} {withdrawn amina  2} {submitted amina  2}]")
	want(t, "a reviewer's file", rita.postFile("/api/v1/datasets/harvest/uploads?org=north&confirm=true", "a.csv", "farmer,campaign,kg\nz,2026,1\n").status, http.StatusForbidden)
}

func TestProgressIsTheTablesOwnAndAMemberSeesOnlyHers(t *testing.T) {
	t.Parallel()
	s := start(t, harvests+`CREATE TABLE gin (org text, campaign text, PRIMARY KEY (org, campaign)); CREATE TABLE note (org text, body text);`, harvestConfig+`},
 gin: {title: Hush, into: gin, key: [org, campaign], owner: org, period: campaign, organisations: [north]}, note: {into: note, owner: org}}`)
	north, south, board, rita := s.member("amina", "north"), s.member("bruno", "south"), s.member("clara", "board"), s.reviewer("rita")
	want(t, "at first", rita.progress(""), []string{"north harvest empty 0", "north gin empty 0", "south harvest empty 0"})

	s.db.Exec(t, `INSERT INTO harvest VALUES ('north', 'a', '2025', 1), ('north', 'b', '2025', 1), ('south', 'a', '2025', 1), ('north', 'a', '1999', 1), ('west', 'a', '2025', 1)`)
	want(t, "submitting", north.ask("harvest/periods/2025/submit", `{"comment": "Secret"}`), "submitted")
	all := []string{"north harvest submitted 2", "north gin empty 0 late", "south harvest started 1 late"}
	want(t, "a reviewer's", rita.progress("?period=2025"), all)
	want(t, "a supervisor's", board.progress("?period=2025"), all)
	want(t, "a member's", south.progress("?period=2025"), all[2:])
	want(t, "of one organisation", rita.progress("?period=2025&org=north"), all[:2])
	want(t, "a period that is not listed", north.progress("?period=1999"), []string{"north harvest started 1", "north gin empty 0"})

	for _, path := range []string{"/progress", "/api/v1/progress?org=north", "/datasets/harvest/periods/2025?org=north",
		"/api/v1/datasets/harvest/periods/2025?org=north", "/datasets/gin/periods/2025", "/datasets/note/periods/2025"} {
		want(t, path, south.get(path).status, http.StatusNotFound)
	}
	for _, path := range []string{"/", "/?period=1999", "/datasets/harvest", "/datasets/harvest/periods/2025"} {
		r := south.get(path)
		want(t, path, r.status, http.StatusOK)
		wantNotIn(t, r.body, "north", "amina", "Secret", "Hush", "2 rows")
	}
	want(t, "a supervisor's look at an entry", board.get("/datasets/harvest/periods/2025?org=north").status, http.StatusNotFound)
	wantNotIn(t, board.get("/progress?period=2025").body, "amina", "Secret", "/periods/", "audit")
	wantIn(t, rita.get("/progress?period=2024").body, "1 in 1999", `<option value="1999">`, "/datasets/note/rows?org=south", `<a href="/progress?period=2025">1 in 2025</a>`)
	wantNotIn(t, rita.get("/progress?period=2025").body+board.get("/progress").body, "in other periods")

	s.db.Exec(t, `DELETE FROM harvest WHERE org = 'south' OR farmer = 'b'`)
	must(0, s.Accounts.Remove(t.Context(), "amina"))
	want(t, "after deletions", rita.progress("?period=2025"), []string{"south harvest empty 0 late", "north harvest submitted 1", "north gin empty 0 late"})
	wantIn(t, rita.get("/datasets/harvest/periods/2025?org=north").body, "There were 2 rows when this was locked", "Secret")
}

func TestSharedDatasetHasOneStateForAll(t *testing.T) {
	t.Parallel()
	s := start(t, `CREATE TABLE price (grade text, campaign text, francs int, PRIMARY KEY (grade, campaign))`,
		seasons+`datasets: {price: {into: price, key: [grade, campaign], shared: true, period: campaign}}`)
	north, south, rita := s.user("amina", "north"), s.user("bruno", "south"), s.reviewer("rita")
	north.deliver("grade,campaign,francs\nA,2026,300\n")
	south.submit("price", "2026")
	want(t, "progress", rita.progress(""), []string{"north price submitted 1", "south price submitted 1"})
	want(t, "problems", north.refused("price", "grade,campaign,francs\nA,2026,310\n"), []string{"locked [2]"})
	want(t, "withdrawing", north.ask("price/periods/2026/withdraw", ""), "started")
	north.deliver("grade,campaign,francs\nA,2026,310\n")
	north.submit("price", "2026")
	want(t, "approving", rita.ask("price/periods/2026/approve", ""), "approved")
	s.db.WantRows(t, `SELECT francs FROM price`, "310")
}

func TestStatesFollowARenamedDatasetAndOutliveTheClosingOfTheirPeriod(t *testing.T) {
	t.Parallel()
	s := start(t, harvests, harvestConfig+"}}")
	north, rita := s.user("amina", "north"), s.reviewer("rita")
	north.deliver("farmer,campaign,kg\na,2025,1\na,2026,1\n")
	north.submit("harvest", "2025")
	north.submit("harvest", "2026")
	s.stop()
	must(0, s.open(strings.NewReplacer("{harvest:", "{crop:", "due: 2020-06-30", "closed: true").Replace(harvestConfig)+"}}"))
	want(t, "problems", north.refused("crop", "farmer,campaign,kg\na,2026,2\n"), []string{"locked [2]"})
	want(t, "withdrawing", north.ask("crop/periods/2025/withdraw", ""), "409 period_closed")
	want(t, "returning", rita.ask("crop/periods/2025/return?org=north", `{"comment": "x"}`), "409 period_closed")
	want(t, "approving", rita.ask("crop/periods/2025/approve?org=north", ""), "approved")
}

func TestPageOfAStateShowsWhatIsUnfinishedAndTakesAFormOnce(t *testing.T) {
	t.Parallel()
	s := start(t, harvests, strings.Replace(harvestConfig, "2026:", "2026/27 <b>:", 1)+"}}")
	north, rita := s.member("amina", "north"), s.reviewer("rita")
	send := func(name, query, rows string, state submission.State) {
		north.await(decode[apiUpload](t, north.postFile("/api/v1/datasets/harvest/uploads"+query, name, "farmer,campaign,kg\n"+rows), 202).ID, state)
	}
	send("mended.csv", "?confirm=true", "a,2026/27 <b>,x\n", submission.Failed)
	send("partly.csv", "?confirm=true&without_rejects=true", "a,2026/27 <b>,1\nb,2026/27 <b>,x\n", submission.Done)
	send("waiting.csv", "", "c,2026/27 <b>,1\n", submission.Ready)
	send("elsewhere.csv", "", "c,2025,1\n", submission.Ready)
	north.openForm("/datasets/harvest/form?period=2026%2F27+%3Cb%3E").press("keep", "farmer", "Halfway")
	north.openForm("/datasets/harvest/form?period=2025").press("keep", "farmer", "Later")
	const path = "/datasets/harvest/periods/2026%2F27%20%3Cb%3E"
	wantIn(t, north.get("/").body, `href="`+path+`"`)
	page := north.get(path).body
	wantIn(t, page, "partly.csv", "waiting.csv", "Halfway", "Submit 1 row")
	wantNotIn(t, page, "mended.csv", "elsewhere.csv", "Later", "<b>")

	for range 2 {
		want(t, "where a click leads", north.post(path+"/submit").header.Get("Location"), path)
	}
	seen := decode[apiEntry](t, north.get("/api/v1"+path), http.StatusOK)
	want(t, "events", len(seen.Events), 1)
	north.post(path + "/withdraw")
	north.post(path + "/submit")
	stale := rita.post(path+"/return?org=north", "version", seen.Version, "comment", "Kept <i>")
	want(t, "a review of what was withdrawn meanwhile", stale.status, http.StatusConflict)
	wantIn(t, stale.body, "since you looked", "Kept &lt;i&gt;</textarea>")
	want(t, "signing in again", s.stranger().post("/datasets/harvest/periods/2025/approve?org=north").header.Get("Location"),
		"/signin?interrupted=true&next="+url.QueryEscape("/datasets/harvest/periods/2025?org=north"))
}

func TestMistakeInPeriodsStopsTheStartWithItsLineAndTheFix(t *testing.T) {
	t.Parallel()
	s := prepare(t, `
		CREATE EXTENSION citext SCHEMA public;
		CREATE TABLE term (id serial PRIMARY KEY, code text UNIQUE, part int); INSERT INTO term (code) VALUES ('2025');
		CREATE TABLE t (org text, name citext, year int CHECK (year > 2000), short varchar(4), day date, whole numeric(4), term_id int REFERENCES term, tags text[]);
		CREATE VIEW v AS SELECT org, year AS y FROM t`)
	for _, c := range [][4]string{
		{"[2025]", "period: year", "1: periods must be names", "periods: {2025-2026: {due"},
		{"{2025: 2025-06-30}", "period: year", "1: period 2025: it takes the keys due and closed", "{due: 2026-06-30}"},
		{"{2025: {due: 30/06/2025}}", "period: year", "1: due must be a day, such as 2026-06-30"},
		{"{2025: {close: true}}", "period: year", `1: unknown key "close"`, `did you mean "closed"?`},
		{"{2025: {closed: soon}}", "period: year", "1: closed must be true or false"},
		{"{' 2025': {}}", "period: year", "1: period  2025: a name is", "as the period column has it"},
		{"{2025: {}}", "title: T", "1: period 2025: no dataset has a period", "add period: COLUMN"},
		{"{}", "period: year", "6: dataset t: no periods are listed", "add periods:"},
		{"{2025: {}}", "period: yaer", `6: dataset t: period "yaer" is no column`, "name one of name, year"},
		{"{2025: {}}", "period: org", "6: dataset t: org is the owner", "season or year"},
		{"{2025: {}}", "period: tags", "6: dataset t: period tags is of type text[]", "text, numbers, dates"},
		{"{2025: {}}", "period: year\n    const: {year: 2025}", "6: dataset t: period year is not a field", "take it out of const"},
		{"{2025: {}}", "period: term_id\n    lookup: {term_id: 'term.code,part:part'}", "6: dataset t: period term_id is looked up by several", "one column"},
		{"{2025-2026: {closed: true}}", "period: year", "1: period 2025-2026: column year of public.t cannot hold it", "name it as"},
		{"{2025-2026: {}}", "period: short", "1: period 2025-2026: column short of public.t cannot hold it: value too long"},
		{"{1999: {}}", "period: year", "1: period 1999: column year of public.t cannot hold it: it breaks t_year_check", "change that constraint"},
		{"{7: {closed: true}, '07': {closed: true}}", "period: year", "takes it for period", "only one of the two"},
		{"{Rain: {}, RAIN: {}}", "period: name", "1: period RAIN: column name of public.t takes it for period Rain", "only one of the two"},
		{"{2025.4: {}}", "period: whole", "1: period 2025.4: column whole of public.t would store it as 2025", "name it 2025"},
		{"{1 March 2025: {}}", "period: day", "1: period 1 March 2025: column day of public.t would store it as 2025-03-01", "name it 2025-03-01"},
		{"{2026: {}}", "period: term\n    lookup: {term_id: term.code}", "1: period 2026: no row of public.term has it", "add that row"},
		{"{2025: {}}", "period: year\n  back: {into: t, owner: org}", "7: dataset back: dataset t has the same rows", "give it period: year too"},
		{"{2025: {}}", "period: year\n  back: {into: v, owner: org}", "7: dataset back: dataset t has the same rows of public.t", "give it period: y too"},
	} {
		err := s.open("periods: " + c[0] + "\ndatasets:\n  t:\n    into: t\n    owner: org\n    " + c[1])
		if err == nil {
			t.Fatalf("%s with %s started", c[0], c[1])
		}
		e, _ := errors.AsType[*report.Error](err)
		wantIn(t, err.Error()+" "+e.Hint, c[2], c[3])
	}
}

func TestGridOfALargeTableHasThePortalsWritesAtOnceAndOthersOnceItIsCountedAgain(t *testing.T) {
	t.Parallel()
	s := start(t, harvests+`INSERT INTO harvest SELECT 'north', n, 1990 + n % 3, 1 FROM generate_series(1, 30000) AS n`, harvestConfig+"}}")
	// The planner now takes it for a table of many gigabytes.
	s.db.Exec(t, `ALTER TABLE harvest SET (autovacuum_enabled = off); ANALYZE harvest;
		UPDATE pg_class SET relpages = 1, reltuples = 1e7 WHERE oid = 'harvest'::regclass`)
	north, rita := s.user("amina", "north"), s.reviewer("rita")
	eventually(t, "the grid comes from a summary", func() bool { return strings.Contains(rita.get("/progress").body, "Count again") })
	wantIn(t, rita.get("/progress?period=2024").body, "10,000 in 1992")

	north.deliver("farmer,campaign,kg\na,2026,1\n")
	want(t, "after a file", rita.progress(""), []string{"north harvest started 1"})
	s.db.Exec(t, `INSERT INTO harvest VALUES ('north', 'b', '2026', 1), ('north', 'b', '2024', 1)`)
	north.submit("harvest", "2026")
	want(t, "once submitted", rita.progress(""), []string{"north harvest submitted 2"})
	wantIn(t, rita.post("/progress?period=2024").header.Get("Location"), "/progress?period=2024")
	eventually(t, "the other program's row is counted", func() bool { return rita.progress("?period=2024")[0] == "north harvest started 1" })
}
