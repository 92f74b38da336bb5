package portal

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pgpour/pgpour/internal/portal/submission"
)

const (
	harvests = `CREATE TABLE harvest (org text, farmer text, campaign text, kg int NOT NULL, PRIMARY KEY (org, farmer, campaign));`
	seasons  = "periods: {2026: {due: 2999-06-30}, 2025: {due: 2020-06-30}, 2024: {closed: true}}\n"
	// harvestConfig lacks the ends of its dataset and of the list.
	harvestConfig = seasons + "datasets: {harvest: {title: Harvests, into: harvest, key: [org, farmer, campaign], owner: org, period: campaign"

	closedRow = "Campaign: This period is closed, or is not one of those being collected. Being collected: 2026, 2025."
)

func TestRowsThatChangeAClosedPeriodAreRowsToFixAndOthersTakeTheChosenOne(t *testing.T) {
	t.Parallel()
	s := start(t, harvests+`INSERT INTO harvest VALUES ('north', 'a', '2024', 1), ('north', 'b', '2024', 1)`, harvestConfig+"}}")
	north := s.user("amina", "north")
	id := north.send("?period=2026", "farmer,campaign,kg\na,2024,1\nb,2024,2\nc,2025,3\nd,1999,4\ne,,5\nx,2025 ,1\n")
	want(t, "problems", north.await(id, submission.Ready).problems(), []string{"[3 5] " + closedRow, "[6] Campaign: A value is required.",
		"[7] Campaign: Remove the space before or after the period."})
	north.act(id, "confirm", "without_rejects", "true")
	north.await(id, submission.Done)

	want(t, "with no period", north.await(north.send("", "farmer,kg\nf,6\n"), submission.Failed).Problems[0].Code, "missing_column")
	north.await(north.send("?confirm=true&period=2026", "farmer,kg\nf,5\n"), submission.Done)
	north.await(north.send("?confirm=true&period=2026", "farmer,campaign,kg\nf,,6\n"), submission.Done)
	north.await(north.send("?confirm=true&period=2026", `[{"farmer": "g", "kg": 7}, {"farmer": "h", "campaign": 2025, "kg": 8}, {"farmer": "i", "kg": 9}]`), submission.Done)
	oneLine := north.await(north.send("?period=2024", `[{"farmer": "j", "kg": 7}, {"farmer": "k", "campaign": 2025, "kg": 8}]`), submission.Ready)
	want(t, "rows of one line", []int64{oneLine.Summary.Rejected, oneLine.Summary.Inserted}, []int64{1, 1})
	s.db.WantRows(t, `SELECT farmer, campaign, kg FROM harvest ORDER BY 1`, "a|2024|1", "b|2024|1", "c|2025|3", "f|2026|6", "g|2026|7", "h|2025|8", "i|2026|9")
}

// refused sends a file to be saved at once, which must fail. It returns each problem's code and rows.
func (u user) refused(dataset, content string) (problems []string) {
	u.t.Helper()
	for _, p := range u.await(u.sendTo(dataset, "?confirm=true", content), submission.Failed).Problems {
		problems = append(problems, fmt.Sprint(p.Code, " ", p.Rows))
	}
	return problems
}

func (u user) deliverTo(dataset, content string) {
	u.t.Helper()
	u.await(u.sendTo(dataset, "?confirm=true", content), submission.Done)
}

func TestNoRowMovesIntoOrOutOfALockedPeriod(t *testing.T) {
	t.Parallel()
	s := start(t, `
		CREATE TABLE bale (org text, tag text, campaign text, kg int, PRIMARY KEY (org, tag));
		INSERT INTO bale VALUES ('north', 'sent', '2025', 1), ('north', 'open', '2026', 1), ('north', 'old', '1999', 1), ('north', 'none', NULL, 1), ('south', 'sent', '2025', 1)`,
		seasons+`datasets: {bale: {into: bale, key: [org, tag], owner: org, period: campaign}}`)
	north, south, rita := s.user("amina", "north"), s.user("bruno", "south"), s.reviewer("rita")
	north.submit("bale", "2025")
	want(t, "moves", north.refused("bale", "tag,campaign\nsent,2026\nopen,2025\nold,2026\nnone,2026\nnew,\nfine,2026\n"),
		[]string{"locked_elsewhere [2 4 5]", "locked [3]", "locked_closed [6]"})
	want(t, "a record with no period", north.refused("bale", `{"tag": "sent", "kg": 2}`), []string{"locked [1]"})
	rita.ask("bale/periods/2025/approve?org=north", "")
	want(t, "once approved", north.refused("bale", "tag,campaign,kg\nsent,2025,2\n"), []string{"locked_approved [2]"})
	south.deliver("tag,campaign\nsent,2026\n")
	s.db.WantRows(t, `SELECT org, tag, campaign, kg FROM bale ORDER BY 1, 2`, "north|none|NULL|1", "north|old|1999|1", "north|open|2026|1", "north|sent|2025|1", "south|sent|2026|1")

	rita.ask("bale/periods/2025/return?org=north", `{"comment": "Wrong season."}`)
	north.deliver("tag,campaign\nsent,2026\n")
}

func TestEverySpellingOfAPeriodIsLockedAndCounted(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ column, name, open, spelling, options string }{
		{"int", "01", "02", "+1", ""},
		{"numeric", "2025", "2026", "2025.00", ""},
		{"char(9)", "2025", "2026", `"2025 "`, ""},
		{"elsewhere.citext", "Rain", "Dry", "RAIN", ""},
		{"season", "rain", "dry", "rain", ""},
		{"date", "2025-01-31", "2026-01-31", "31/01/2025", ""},
		{"int REFERENCES term", "01", "02", "001", ", lookup: {campaign: term.code}"},
	} {
		t.Run(c.column, func(t *testing.T) {
			t.Parallel()
			s := start(t, `
				CREATE SCHEMA elsewhere; CREATE EXTENSION citext SCHEMA elsewhere;
				CREATE TYPE half AS ENUM ('rain', 'dry'); CREATE DOMAIN season AS half;
				CREATE TABLE term (id serial PRIMARY KEY, code int UNIQUE); INSERT INTO term (code) VALUES (2), (1);
				CREATE TABLE t (org text, farmer text, campaign `+c.column+`, PRIMARY KEY (org, farmer))`,
				fmt.Sprintf("periods: {'%s': {}, '%s': {}}\ndatasets: {t: {into: t, key: [org, farmer], owner: org, period: campaign%s}}", c.open, c.name, c.options))
			north, heading := s.member("amina", "north"), "farmer,"+s.Datasets[0].PeriodField.Name+"\n"
			north.deliver(heading + "a," + c.spelling + "\n")
			north.await(north.send("?confirm=true&period="+c.name, "farmer\nb\n"), submission.Done)
			north.submit("t", c.name)
			want(t, "progress", north.progress("?period="+c.name), []string{"north t submitted 2"})
			want(t, "periods to choose from", strings.Count(north.get("/?period="+c.name).body, "<option"), 2)
			row := north.get("/datasets/t/rows/" + north.listRows("t", "")[0].ID).body
			wantIn(t, row, "is submitted for "+c.name, `href="/datasets/t/periods/`+c.name+`"`)
			wantNotIn(t, row+north.get("/datasets/t/rows?period="+c.name).body, "/datasets/t/form")
			wantIn(t, north.get("/datasets/t/rows?period="+c.open).body, "/datasets/t/form")
			want(t, "a name that is no value", north.progress("?period=x'y"), []string{"north t empty 0"})
			want(t, "problems", north.refused("t", heading+"a,"+c.open+"\nc,"+c.spelling+"\nd,"+c.open+"\n"), []string{"locked_elsewhere [2]", "locked [3]"})
			s.db.WantRows(t, `SELECT count(*) FROM t`, "2")
		})
	}
}

func TestFileDeletesOnlyInItsOwnPeriodsAndInNoLockedOne(t *testing.T) {
	t.Parallel()
	for options, problem := range map[string]string{
		"key: [org, farmer, campaign], delete_missing: true": "locked_deletion []",
		"key: [org, farmer, campaign], replace: true":        "locked_deletion []",
		"replace: true": "locked [2]",
	} {
		t.Run(options, func(t *testing.T) {
			t.Parallel()
			s := start(t, harvests+`INSERT INTO harvest SELECT org, farmer, campaign, 1
				FROM unnest('{north,south}'::text[]) AS org, unnest('{a,b}'::text[]) AS farmer, unnest('{2024,2025,2026}'::text[]) AS campaign`,
				seasons+"datasets: {harvest: {into: harvest, owner: org, period: campaign, "+options+"}}")
			north := s.user("amina", "north")
			north.submit("harvest", "2025")
			north.await(north.send("?confirm=true&period=2026", "farmer,kg\na,2\n"), submission.Done)
			want(t, "problems", north.refused("harvest", "farmer,campaign,kg\na,2025,1\n"), []string{problem})
			s.db.WantRows(t, `SELECT org, string_agg(campaign || farmer || kg, ' ' ORDER BY campaign, farmer) FROM harvest GROUP BY 1 ORDER BY 1`,
				"north|2024a1 2024b1 2025a1 2025b1 2026a2", "south|2024a1 2024b1 2025a1 2025b1 2026a1 2026b1")
		})
	}
}

func TestFileThatLacksOverHalfOfAPeriodIsRefusedWhateverTheOthersHave(t *testing.T) {
	t.Parallel()
	for _, options := range []string{"key: [org, farmer, campaign], delete_missing: true", "replace: true"} {
		t.Run(options, func(t *testing.T) {
			t.Parallel()
			s := start(t, harvests+`
				INSERT INTO harvest SELECT org, n, campaign, 1 FROM unnest('{north,south}'::text[]) AS org, generate_series(1, 4) AS n, generate_series(2001, 2026) AS campaign`,
				seasons+"datasets: {harvest: {into: harvest, owner: org, period: campaign, "+options+"}}")
			north, tooMany := s.user("amina", "north"), []string{"deletes_too_many []"}
			const heading, whole = "farmer,campaign,kg\n", "1,2025,1\n2,2025,1\n3,2025,1\n4,2025,1\n"
			want(t, "cut short", north.refused("harvest", heading+"1,2026,2\n"), tooMany)
			want(t, "in its last period", north.refused("harvest", heading+whole+"1,2026,1\n"), tooMany)
			if len(s.Datasets[0].Key()) > 0 {
				want(t, "with other rows", north.refused("harvest", heading+"5,2026,1\n6,2026,1\n7,2026,1\n1,2026,1\n"), tooMany)
			}
			want(t, "in a closed one", north.refused("harvest", heading+"1,2024,2\n"), []string{"locked_closed [2]"})
			want(t, "a preview", north.await(north.send("", heading+"1,2026,2\n"), submission.Failed).Problems[0].Code, "deletes_too_many")
			s.db.WantRows(t, `SELECT count(*), sum(kg) FROM harvest`, "208|208")
			north.deliver(heading + "1,2026,2\n2,2026,1\n")
			s.db.WantRows(t, `SELECT farmer, kg FROM harvest WHERE org = 'north' AND campaign = '2026' ORDER BY 1`, "1|2", "2|1")
		})
	}
}

func TestFileDeletesNoRowOfAnotherDatasetOfItsTable(t *testing.T) {
	t.Parallel()
	for _, options := range []string{"key: [org, kind, k, campaign], delete_missing: true", "replace: true"} {
		t.Run(options, func(t *testing.T) {
			t.Parallel()
			s := start(t, `
				CREATE TABLE t (org text, kind text, k text, campaign text, UNIQUE (org, kind, k, campaign));
				INSERT INTO t SELECT 'north', kind, k, '2026' FROM unnest('{seed,lint,note}'::text[]) AS kind, unnest('{a,b}'::text[]) AS k`,
				seasons+fmt.Sprintf(`datasets:
  seed: {into: t, owner: org, const: {kind: seed}, period: campaign, %[1]s}
  lint: {into: t, owner: org, const: {kind: lint}, period: campaign, %[1]s, max_delete: 9}
  note: {into: t, owner: org, const: {kind: note}, %[1]s, max_delete: 9}`, options))
			north := s.user("amina", "north")
			north.submit("seed", "2026")
			north.deliverTo("lint", "k,campaign\na,2026\n")
			north.deliverTo("note", "k,campaign\nb,2026\n")
			s.db.WantRows(t, `SELECT kind, k FROM t ORDER BY 1, 2`, "lint|a", "note|b", "seed|a", "seed|b")
			want(t, "progress", north.progress(""), []string{"north seed submitted 2", "north lint started 1"})
		})
	}
}

func TestNoLockedRowMovesBecauseItsPeriodIsRenamed(t *testing.T) {
	t.Parallel()
	s := start(t, `
		CREATE TABLE term (id serial PRIMARY KEY, org text, tag text, code text, note text, UNIQUE (org, tag), UNIQUE (org, code));
		CREATE TABLE t (org text, k text, term_id int REFERENCES term, PRIMARY KEY (org, k));
		INSERT INTO term (org, tag, code) VALUES ('north', 'last', '2025'); INSERT INTO t VALUES ('north', 'a', 1)`, seasons+`datasets:
  term: {into: term, key: [org, tag], owner: org}
  t: {into: t, key: [org, k], owner: org, period: term, lookup: {term_id: term.code}}`)
	north := s.user("amina", "north")
	north.submit("t", "2025")
	want(t, "problems", north.refused("term", "tag,code\nlast,2026\n"), []string{"locked_deletion []"})
	north.deliverTo("term", "tag,code,note\nlast,2025,Dry\n")
	north.ask("t/periods/2025/withdraw", "")
	north.deliverTo("term", "tag,code\nlast,2026\n")
	want(t, "progress", north.progress(""), []string{"north t started 1"})
}

func TestRowThatIsKeptWhenItGoesIsLockedToo(t *testing.T) {
	t.Parallel()
	for name, mode := range map[string]struct{ table, options string }{
		"soft":    {"gone timestamptz, PRIMARY KEY (org, tag))", "soft_delete: gone"},
		"history": {"since timestamptz, gone timestamptz); CREATE UNIQUE INDEX ON bale (org, tag) WHERE gone IS NULL", "history: [since, gone]"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, `CREATE TABLE bale (org text, tag text, campaign text, kg int, `+mode.table,
				seasons+`datasets: {bale: {into: bale, key: [org, tag], owner: org, period: campaign, delete: true, delete_missing: true, `+mode.options+`}}`)
			north := s.user("amina", "north")
			north.deliver("tag,campaign,kg\na,2025,1\nb,2025,1\nc,2025,1\n")
			north.deliver("tag,campaign,kg\na,2025,2\nb,2025,1\n")
			north.submit("bale", "2025")
			before, first := s.db.Rows(t, `SELECT * FROM bale ORDER BY tag, kg`), north.listRows("bale", "")[0]
			want(t, "changing and reviving", north.refused("bale", "tag,campaign,kg\na,2025,3\nb,2025,1\nc,2025,1\n"), []string{"locked [2 4]"})
			want(t, "moving", north.refused("bale", "tag,campaign,kg\na,2026,2\n"), []string{"locked_elsewhere [2]"})
			want(t, "lacking", north.refused("bale", "tag,campaign,kg\na,2025,2\n"), []string{"locked_deletion []"})
			want(t, "deleting", north.remove("/api/v1/datasets/bale/rows", writeAnswer{ID: first.ID, Version: first.Version}), "409 locked")
			s.db.WantRows(t, `SELECT * FROM bale ORDER BY tag, kg`, before...)
			want(t, "progress", north.progress("?period=2025"), []string{"north bale submitted 2"})
		})
	}
}

func TestForeignKeyTakesOrChangesNoLockedRow(t *testing.T) {
	t.Parallel()
	const tables = `
		CREATE TABLE farmer (org text, name text, card text, PRIMARY KEY (org, name), UNIQUE (org, card));
		CREATE TABLE plot (org text, plot text, name text, PRIMARY KEY (org, plot), FOREIGN KEY (org, name) REFERENCES farmer ON DELETE CASCADE);
		CREATE TABLE crop (org text, tag text, campaign text, plot text, card text, seed text, PRIMARY KEY (org, tag),
			FOREIGN KEY (org, plot) REFERENCES plot ON DELETE CASCADE,
			FOREIGN KEY (org, card) REFERENCES farmer (org, card) ON UPDATE CASCADE,
			FOREIGN KEY (org, seed) REFERENCES crop ON DELETE CASCADE);
		INSERT INTO farmer VALUES ('north', 'a', 'A'), ('north', 'b', 'B'), ('north', 'c', 'C');
		INSERT INTO plot SELECT org, name, name FROM farmer;
		INSERT INTO crop VALUES ('north', 'kept', '2026', 'c', NULL, NULL), ('north', 'seed', '2026', 'c', NULL, NULL),
			('north', 'open', '2026', 'b', NULL, NULL), ('north', 'sent', '2025', 'a', 'C', 'seed')`
	s := start(t, tables, seasons+`datasets:
  farmer: {into: farmer, key: [org, name], owner: org, delete_missing: true, max_delete: 9, delete: true}
  crop: {into: crop, key: [org, tag], owner: org, period: campaign, delete_missing: true, max_delete: 9}`)
	north, lost := s.user("amina", "north"), []string{"locked_deletion []"}
	north.submit("crop", "2025")
	want(t, "through another table", north.refused("farmer", "name\nb\nc\n"), lost)
	want(t, "on update", north.refused("farmer", "name,card\na,A\nb,B\nc,Z\n"), lost)
	want(t, "within the table", north.refused("crop", "tag,campaign\nkept,2026\nopen,2026\n"), lost)
	first := north.listRows("farmer", "")[0]
	want(t, "one row", north.remove("/api/v1/datasets/farmer/rows", writeAnswer{ID: first.ID, Version: first.Version}), "409 locked")
	north.deliverTo("farmer", "name,card\na,Y\nc,C\n")
	s.db.WantRows(t, `SELECT tag, card FROM crop ORDER BY 1`, "kept|NULL", "seed|NULL", "sent|C")
}

func TestNoParentIsCreatedInALockedPeriod(t *testing.T) {
	t.Parallel()
	s := start(t, `
		CREATE TABLE season (id serial PRIMARY KEY, org text NOT NULL, campaign text NOT NULL, UNIQUE (org, campaign));
		CREATE TABLE visit (org text, note text, season_id int REFERENCES season, PRIMARY KEY (org, note))`, seasons+`datasets:
  season: {into: season, key: [org, campaign], owner: org, period: campaign}
  visit: {into: visit, key: [org, note], owner: org, lookup: {season_id: season.campaign}, create_parents: true}`)
	north, south := s.user("amina", "north"), s.user("bruno", "south")
	want(t, "nothing to report", north.ask("season/periods/2025/submit", `{"nothing_to_report": true}`), "submitted")
	want(t, "by file", north.refused("visit", "note,season\na,2025\n"), []string{"locked_deletion []"})
	want(t, "one row", north.write("POST", "/api/v1/datasets/visit/rows", `{"values": {"note": "a", "season": "2024"}}`).String(), "409 locked")
	north.deliverTo("visit", "note,season\na,2026\n")
	north.submit("season", "2026")
	north.deliverTo("visit", "note,season\nb,2026\n")
	south.deliverTo("visit", "note,season\na,2025\n")
	s.db.WantRows(t, `SELECT org, campaign FROM season ORDER BY 1`, "north|2026", "south|2025")
}

func TestDatasetsThatShareRowsShareTheirLocks(t *testing.T) {
	t.Parallel()
	s := start(t, harvests+`CREATE VIEW crop AS SELECT org, farmer, campaign AS season, kg FROM harvest`, harvestConfig+`},
  again: {into: harvest, key: [org, farmer, campaign], owner: org, period: campaign}, view: {into: crop, owner: org, period: season}}`)
	north := s.member("amina", "north")
	north.deliver("farmer,campaign,kg\na,2026,1\n")
	north.submit("harvest", "2026")
	want(t, "problems", north.refused("again", "farmer,campaign,kg\na,2026,2\n"), []string{"locked [2]"})
	want(t, "through a view", north.refused("view", "farmer,season,kg\nb,2026,2\n"), []string{"locked [2]"})
	wantIn(t, north.get("/datasets/again").body, "“Harvests” is submitted for 2026", `href="/datasets/harvest/periods/2026"`)
}

func TestSubmissionWaitsForAWriteThatHasYetToCommitAndKeepsNoOtherWaiting(t *testing.T) {
	t.Parallel()
	s := start(t, `CREATE TABLE delivery (org text, farmer text, campaign text, PRIMARY KEY (org, farmer, campaign))`,
		seasons+`datasets: {d: {into: delivery, key: [org, farmer, campaign], owner: org, period: campaign}}`)
	north := s.user("amina", "north")
	release := s.hold()
	id := north.send("?confirm=true&period=2026", "farmer\na\nb\n")
	s.awaitHeld()
	// An upload's last statement is on its own row, after it has been let pass.
	last := must(s.db.Pool.Begin(t.Context()))
	defer func() { _ = last.Rollback(context.Background()) }()
	must(last.Exec(t.Context(), `SELECT FROM pgpour_portal.upload FOR UPDATE`))
	release()
	eventually(t, "the upload has only its commit left", func() bool {
		return len(s.db.Rows(t, `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock' AND query LIKE '%percent = 100%'`)) > 0
	})

	submitted := make(chan string, 1)
	go func() { submitted <- north.ask("d/periods/2026/submit", "") }()
	select {
	case got := <-submitted:
		t.Fatalf("the submission did not wait: %s", got)
	case <-time.After(300 * time.Millisecond):
	}
	north.add("/api/v1/datasets/d/rows?period=2026", `{"values": {"farmer": "c"}}`)
	must(0, last.Rollback(t.Context()))
	want(t, "the submission", <-submitted, "submitted")
	north.await(id, submission.Done)
	s.db.WantRows(t, `SELECT rows_had FROM pgpour_portal.period_event`, "3")
}

// Withdrawing counts the rows too, so one that came after a submission shows there.
func TestNoWriteSlipsPastSubmissionsThatComeAndGo(t *testing.T) {
	t.Parallel()
	s := start(t, harvests, harvestConfig+"}}")
	north := s.user("amina", "north")
	var writers sync.WaitGroup
	var stop atomic.Bool
	var saved, refused atomic.Int64
	for writer, write := range []func(farmer string) (saved bool){
		func(farmer string) bool {
			return north.settled(north.send("?confirm=true&period=2026", "farmer,kg\n"+farmer+",1\n")).State == submission.Done
		},
		func(farmer string) bool {
			answer := north.write("POST", "/api/v1/datasets/harvest/rows?period=2026", `{"values": {"farmer": "`+farmer+`", "kg": 1}}`).String()
			if answer != "201" {
				want(t, "a refusal", answer, "409 locked")
			}
			return answer == "201"
		},
	} {
		for twin := range 2 {
			writers.Go(func() {
				for i := 0; !stop.Load(); i++ {
					map[bool]*atomic.Int64{true: &saved, false: &refused}[write(fmt.Sprint(writer, twin, i))].Add(1)
				}
			})
		}
	}
	for rounds := 0; rounds < 25 && !t.Failed(); rounds++ {
		before := saved.Load()
		eventually(t, "a row is saved", func() bool { return saved.Load() > before })
		north.submit("harvest", "2026")
		before = refused.Load()
		eventually(t, "a row is refused", func() bool { return refused.Load() > before })
		want(t, "withdrawing", north.ask("harvest/periods/2026/withdraw", ""), "started")
	}
	stop.Store(true)
	writers.Wait()
	s.db.WantRows(t, `
		SELECT id FROM (SELECT *, lag(rows_had) OVER (ORDER BY id) AS submitted FROM pgpour_portal.period_event) AS event
		WHERE deed = 'withdrawn' AND rows_had <> submitted`)
	s.db.WantRows(t, `SELECT count(*) FROM harvest`, fmt.Sprint(saved.Load()))
}
