package migrate

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/pgpour/pgpour/internal/migrate/draft"
	"github.com/pgpour/pgpour/internal/migrate/mysql"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/spec"
)

const (
	blogSource = `
		CREATE TABLE author (id int PRIMARY KEY, email varchar(50), name varchar(50));
		CREATE TABLE note (id int PRIMARY KEY, author_id int, body text);
		INSERT INTO author VALUES (1, 'ann@x', 'Ann'), (2, 'bob@x', 'Bob'), (3, NULL, 'Cy'), (5, 'ann@x', 'Ann again');
		INSERT INTO note VALUES (1, 1, 'by ann'), (2, 2, 'by bob'), (3, 3, 'by cy'), (4, 5, 'by ann too'), (5, NULL, 'by nobody')`
	blogTarget = `
		CREATE TABLE author (id serial PRIMARY KEY, email text UNIQUE, name text NOT NULL);
		CREATE TABLE note (id serial PRIMARY KEY, author_id int, body text);
		INSERT INTO author (email, name) VALUES ('zed@x', 'Zed'), ('bob@x', 'Our Bob')`
	blogPlan = `
streams:
  notes: {select: SELECT * FROM note, into: note, id: id, refs: {author_id: authors}}
  authors: {select: SELECT * FROM author;, into: author, id: id, match: [email]}`
	signedNotes = `SELECT body, name FROM note LEFT JOIN author ON author.id = author_id ORDER BY note.id`
)

var blogNotes = []string{"by ann|Ann", "by bob|Our Bob", "by cy|Cy", "by ann too|Ann", "by nobody|NULL"}

func TestReferencesFollowMatchedRowsAndTheIDMapSaysWhere(t *testing.T) {
	p := newPair(t, blogSource, blogTarget)
	opts := Options{Plan: p.plan(blogPlan), IDMap: p.file("ids.csv"), Verify: true}
	p.migrate(opts, "authors 2 inserted 2 skipped", "notes 5 inserted")
	p.target.WantRows(t, signedNotes, blogNotes...)
	want := "stream,old_id,new_id\nauthors,1,3\nauthors,2,2\nauthors,3,5\nauthors,5,3\nnotes,1,1\nnotes,2,2\nnotes,3,3\nnotes,4,4\nnotes,5,5\n"
	for range 2 {
		if got := readFile(t, opts.IDMap); got != want {
			t.Errorf("id map:\n%s\nwant:\n%s", got, want)
		}
		opts.IDMap = p.file("again.csv")
		p.migrate(opts, "authors 4 resumed", "notes 5 resumed")
	}
}

func TestAReferenceToAMissingOrRejectedRowIsBadWithNoForeignKey(t *testing.T) {
	p := newPair(t, blogSource+`;
		INSERT INTO author VALUES (6, 'nameless@x', NULL);
		INSERT INTO note VALUES (6, 4, 'in a gap'), (7, 99, 'beyond'), (8, 6, 'by the rejected'), (9, 1, 'last')`, blogTarget)
	opts := Options{Plan: p.plan(blogPlan), Options: spec.Options{BatchRows: 2}}
	p.wantFailure(opts, "authors:5", "name", "--rejects")

	opts.Rejects, opts.MaxRejects = p.file("bad.jsonl"), new(int64(2))
	p.wantFailure(opts, "notes:7", `stream authors has no row with id "99"`)
	opts.MaxRejects = nil
	p.migrate(opts, "authors 5 resumed", "notes 6 resumed 1 inserted 2 rejected")
	p.target.WantRows(t, signedNotes, append(blogNotes[:5:5], "last|Ann")...)
	rejected := readFile(t, opts.Rejects)
	wantParts(t, rejected, "nameless@x", `"author_id":"old id 4"`, "beyond", "was rejected or skipped")
	if n := strings.Count(rejected, "\n"); n != 4 {
		t.Errorf("%d rejected rows, want 4:\n%s", n, rejected)
	}
}

func TestAStreamWithNoKeyResumesOnlyWithTheSameRows(t *testing.T) {
	p := newPair(t, blogSource+`; INSERT INTO note VALUES (6, 99, 'orphan')`, blogTarget)
	opts := Options{Plan: p.plan(strings.Replace(blogPlan, "* FROM note, into: note, id: id", "* FROM note, into: note, ignore: [id]", 1))}
	p.wantFailure(opts, "notes:6")
	p.source.Exec(t, `UPDATE note SET body = 'edited' WHERE id = 2; UPDATE note SET author_id = 4 WHERE id = 6; INSERT INTO author VALUES (4, NULL, 'Dee')`)
	if !p.wantFailure(opts, "the source has changed", "the stream has no key") {
		t.Error("the error is not ErrChanged")
	}
	p.source.Exec(t, `UPDATE note SET body = 'by bob' WHERE id = 2`)
	p.migrate(opts, "authors 5 resumed", "notes 5 resumed 1 inserted")
	p.target.WantRows(t, signedNotes, append(blogNotes[:5:5], "orphan|Dee")...)
}

func TestAMendedSourceResumes(t *testing.T) {
	p := newPair(t, blogSource+`; INSERT INTO note VALUES (6, 99, 'orphan'), (7, 1, 'last')`, blogTarget)
	opts := Options{Plan: p.plan(blogPlan)}
	p.wantFailure(opts, "notes:6")
	p.source.Exec(t, `UPDATE note SET author_id = 2 WHERE id = 6`)
	opts.Plan = p.plan(strings.ReplaceAll(blogPlan, "authors", "renamed"))
	p.migrate(opts, "renamed 4 resumed", "notes 5 resumed 2 inserted")

	p.target.Exec(t, `TRUNCATE note`)
	p.migrate(opts, "renamed 4 resumed", "notes 7 inserted")
	opts.Reload = true
	p.migrate(opts, "renamed 1 inserted 3 skipped", "notes 7 inserted")
}

func TestSparseTextAndUUIDIDsAreTranslated(t *testing.T) {
	p := newPair(t, `
		CREATE TABLE n (n int PRIMARY KEY);
		INSERT INTO n WITH RECURSIVE r AS (SELECT 0 AS d UNION ALL SELECT d + 1 FROM r WHERE d < 159) SELECT a.d * 160 + b.d FROM r a, r b`, `
		CREATE TABLE sparse (id int GENERATED ALWAYS AS IDENTITY (INCREMENT -2 START -5) PRIMARY KEY, n int);
		CREATE TABLE named (id serial PRIMARY KEY, n int);
		CREATE TABLE kept (id uuid PRIMARY KEY, n int NOT NULL UNIQUE);
		CREATE TABLE child (n int, sparse_id int REFERENCES sparse, named_id int REFERENCES named, kept_id uuid REFERENCES kept);
		INSERT INTO kept VALUES (gen_random_uuid(), 7); INSERT INTO named VALUES (500, -1)`)
	res := p.migrate(Options{Verify: true, Plan: p.plan(`
streams:
  sparse: {select: "SELECT 18446744073709551615 - n * 1000003 AS id, n FROM n", into: sparse, id: id}
  named: {select: "SELECT concat('k', n) AS code, n FROM n WHERE n < 100", into: named, id: code, map: {id: code}}
  kept: {select: "SELECT unhex(lpad(n, 32, 0)) AS id, n FROM n WHERE n < 100", into: kept, id: id, match: n}
  child:
    select: SELECT n, 18446744073709551615 - n * 1000003 AS sparse_id, concat('k', n % 100) AS named_id, unhex(lpad(n % 100, 32, 0)) AS kept_id FROM n
    into: child
    refs: {sparse_id: sparse, named_id: named, kept_id: kept}`)},
		"sparse 25600 inserted", "named 100 inserted", "kept 99 inserted 1 skipped", "child 25600 inserted")
	p.target.WantRows(t, `
		SELECT count(*), max(s.id), min(s.id), min(m.id) FROM child c JOIN sparse s ON s.id = sparse_id JOIN named m ON m.id = named_id JOIN kept k ON k.id = kept_id
		WHERE s.n = c.n AND m.n = c.n % 100 AND k.n = m.n`, "25600|-7|-51205|501")
	wantParts(t, fmt.Sprint(res.Warnings), "stream child was not verified")
}

func TestPolymorphicReferencesFollowTheirType(t *testing.T) {
	p := newPair(t, blogSource+`;
		CREATE TABLE vote (kind varchar(9), thing_id int);
		INSERT INTO vote VALUES ('Author', 2), ('Note', 2), ('Author', 1), ('Video', 1), ('Video', NULL)`,
		blogTarget+`; CREATE TABLE vote (kind text, thing_id int); SELECT setval('note_id_seq', 100)`)
	res := p.migrate(Options{Plan: p.plan(blogPlan + `
  votes: {select: SELECT * FROM vote, into: vote, refs: {thing_id: {by: kind, to: {Author: authors, Note: notes}}}}`), Options: spec.Options{Rejects: p.file("bad")}})
	p.target.WantRows(t, `SELECT * FROM vote`, "Author|2", "Note|102", "Author|3", "Video|NULL")
	wantParts(t, res.Tables[2].BadRows[0].Error(), `kind is "Video"`)
}

func TestSelfReferencesHoldInAnyOrder(t *testing.T) {
	for name, variant := range map[string][2]string{
		"guarded": {"REFERENCES staff", ""}, "unguarded": {"", ""}, "matched": {"REFERENCES staff", ", match: name"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t, `
				CREATE TABLE staff (id int PRIMARY KEY, boss_id int, name varchar(9));
				INSERT INTO staff VALUES (1, 2, 'a'), (2, 3, 'b'), (3, NULL, 'c'), (4, 1, 'd'), (5, 5, 'e'), (6, 5, 'f'),
					(7, 3, 'too long'), (8, 7, 'h'), (9, 10, 'i'), (10, 9, 'j'), (11, 99, 'k'), (12, 8, 'l')`, `
				CREATE TABLE staff (id serial PRIMARY KEY, boss_id int `+variant[0]+`, name varchar(3) NOT NULL UNIQUE);
				INSERT INTO staff (name) VALUES ('z')`)
			if variant[1] != "" {
				p.target.Exec(t, `INSERT INTO staff (name) VALUES ('c')`)
			}
			opts := Options{Plan: p.plan(`streams: {staff: {select: SELECT * FROM staff, into: staff, id: id, refs: {boss_id: staff}` + variant[1] + `}}`)}
			p.wantFailure(opts, "too long")
			opts.Rejects, opts.Verify, opts.DryRun = p.file("bad"), true, true
			rehearsed := counts(p.migrate(opts))
			opts.DryRun = false
			if res := p.migrate(opts, rehearsed); res.Tables[0].Rejected != 6 {
				t.Error(counts(res))
			}
			p.target.WantRows(t, `SELECT string_agg(s.name || coalesce(boss.name, '-'), ' ' ORDER BY s.name) FROM staff s LEFT JOIN staff boss ON boss.id = s.boss_id`,
				"ab bc c- da ee fe z-")
		})
	}
}

func TestADeepStreamTakesNoCommitForEachLevel(t *testing.T) {
	for _, guard := range []string{"REFERENCES staff", ""} {
		t.Run(guard, func(t *testing.T) {
			p := newPair(t, `CREATE TABLE staff (id int PRIMARY KEY, boss_id int, name int);
				INSERT INTO staff WITH RECURSIVE n AS (SELECT 1 AS i UNION SELECT i + 1 FROM n WHERE i < 600) SELECT i, NULLIF(i + 1, 601), i FROM n`,
				`CREATE TABLE staff (id serial PRIMARY KEY, boss_id int `+guard+`, name int)`)
			p.migrate(Options{Plan: p.plan(`streams: {staff: {select: SELECT * FROM staff, into: staff, id: id, refs: {boss_id: staff}}}`)}, "staff 600 inserted")
			p.target.WantRows(t, `SELECT count(*), count(DISTINCT s.xmin::text) FROM staff AS s JOIN staff AS boss ON boss.id = s.boss_id AND boss.name = s.name + 1`, "599|1")
		})
	}
}

func TestARepeatedOrNullIDIsABadRow(t *testing.T) {
	p := newPair(t, blogSource, blogTarget)
	p.migrate(Options{Plan: p.plan(`
streams:
  notes: {select: "SELECT author_id % 2 AS id, body FROM note ORDER BY note.id", into: note, id: id}`), Options: spec.Options{Rejects: p.file("bad")}}, "notes 2 inserted 3 rejected")
	p.target.WantRows(t, `SELECT body FROM note ORDER BY id`, "by bob", "by ann")
}

func TestAnIDThatWouldOverflowStopsEverythingBeforehand(t *testing.T) {
	p := newPair(t, blogSource, blogTarget+`; ALTER SEQUENCE note_id_seq AS bigint; SELECT setval('note_id_seq', 2147483640)`)
	p.wantFailure(Options{Plan: p.plan(blogPlan + "\n  more: {select: 'SELECT id, body FROM note', into: note, id: id}")}, "stream more would overflow", "integer", "bigint")
	p.target.WantRows(t, `SELECT count(*), (SELECT last_value FROM author_id_seq), (SELECT last_value FROM note_id_seq) FROM author`, "2|2|2147483640")
}

func TestAPlanIsCheckedInFullBeforeAnythingIsWritten(t *testing.T) {
	p := newPair(t, blogSource, blogTarget+`;
		ALTER TABLE note ADD FOREIGN KEY (author_id) REFERENCES author; CREATE TABLE plain (id int PRIMARY KEY, body text)`)
	const first = "streams:\n  authors: {select: SELECT * FROM author, into: author, id: id}\n  s: "
	for stream, want := range map[string]string{
		`{select: SELECT * FROM note, into: note, reffs: {}}`:                             `did you mean "refs"`,
		`{select: SELECT * FROM note, into: note, refs: {author_id: {by: body}}}`:         "both by and to",
		`{select: SELECT * FROM note}`:                                                    "needs both select and into",
		`{select: SELECT nothing FROM note, into: note}`:                                  "nothing",
		`{select: DELETE FROM note, into: note}`:                                          "the query failed",
		`{select: SELECT * FROM note, into: nowhere}`:                                     "nowhere does not exist",
		`{select: SELECT * FROM note, into: note, id: code}`:                              `id names "code"`,
		`{select: SELECT * FROM note, into: plain, id: id}`:                               "no sequence",
		`{select: SELECT * FROM note, into: note, id: id}`:                                "add refs: {author_id: authors}",
		`{select: SELECT * FROM note, into: note, refs: {author_id: author}}`:             "not a stream with an id",
		`{select: SELECT * FROM note, into: note, id: id, refs: {author_id: s}}`:          "its foreign key points at public.author",
		`{select: SELECT body FROM note, into: note, match: body}`:                        "needs a unique index",
		`{select: "SELECT id, body FROM note", into: note, id: id, "null": 7}`:            "NULLIF",
		`{select: SELECT * FROM author, into: author, match: email, on_conflict: update}`: "never updates",
		`{select: SELECT email FROM author, into: author}`:                                `nothing fills column "name"`,
		`{select: "SELECT id, body AS boddy FROM note", into: note}`:                      "boddy",
		`{select: SELECT body FROM note, into: note, const: {author_id: many}}`:           "many",
		`{select: SELECT body FROM note, into: note, compute: {author_id: "nosuch(1)"}}`:  "nosuch",
	} {
		plan, err := p.readPlan(first + stream)
		if err == nil {
			_, err = p.try(t.Context(), Options{Plan: plan})
		}
		if e, _ := errors.AsType[*report.Error](err); e == nil || e.Kind != report.Usage || e.Line != 3 || !strings.Contains(e.Error(), want) {
			t.Errorf("%s\nerror = %v, want wrong usage at line 3 with %q", stream, err, want)
		}
	}
	p.wantFailure(Options{Plan: p.plan(`
streams:
  a: {select: "SELECT id, id AS body FROM note", into: note, id: id, refs: {body: b}}
  b: {select: "SELECT id, id AS body FROM note", into: note, id: id, refs: {body: a}}`)}, "a → b → a")
	p.target.WantRows(t, `SELECT count(*), to_regnamespace('pgpour'), (SELECT last_value FROM author_id_seq) FROM author`, "2|NULL|2")
}

func TestVerifyFindsChangedAndMissingRows(t *testing.T) {
	p := newPair(t, blogSource, blogTarget)
	opts := Options{Plan: p.plan(blogPlan), Verify: true}
	p.migrate(opts)
	p.target.Exec(t, `UPDATE note SET body = CASE id WHEN 1 THEN 'by bob' ELSE 'by ann' END WHERE id < 3; DELETE FROM author WHERE name = 'Cy'`)
	p.wantFailure(opts, "public.author has 1 row for the 2 of authors", "public.note differs from notes in body")
}

func TestAPlanReadsPostgreSQLToo(t *testing.T) {
	p := newPair(t, "DO 1", blogTarget+"; CREATE SCHEMA old; SET LOCAL search_path = old;"+blogSource)
	plan := p.plan(strings.ReplaceAll(blogPlan, "FROM ", "FROM old."))
	if _, err := Run(t.Context(), session.OnPool(p.target.Pool), p.target.URL, Options{Plan: plan, Verify: true}); err != nil {
		t.Fatal(err)
	}
	p.target.WantRows(t, signedNotes, blogNotes...)
}

func TestADraftRunsAsItIsWhereTheCatalogsAgree(t *testing.T) {
	p := newPair(t, `
		SET foreign_key_checks = 0;
		CREATE TABLE Team (teamId int AUTO_INCREMENT PRIMARY KEY, captainId int, name varchar(9), fax int, FOREIGN KEY (captainId) REFERENCES player (id));
		CREATE TABLE player (id int PRIMARY KEY, team_id int NOT NULL, name varchar(9), fan_id int, fan_type text, FOREIGN KEY (team_id) REFERENCES Team (teamId));
		CREATE TABLE log (line text);
		INSERT INTO Team VALUES (1, 2, 'red', 0); INSERT INTO player (id, team_id, name) VALUES (1, 1, 'ann'), (2, 1, 'bob')`, `
		CREATE TABLE teams (id serial PRIMARY KEY, captain_id int, name text UNIQUE);
		CREATE TABLE players (id serial PRIMARY KEY, team_id int NOT NULL REFERENCES teams, name text, fan_id int, fan_type text);
		ALTER TABLE teams ADD FOREIGN KEY (captain_id) REFERENCES players; CREATE TABLE other ();
		INSERT INTO teams (name) VALUES ('blue'); INSERT INTO players (team_id, name) VALUES (1, 'zed')`)
	drafted := func(exclude ...string) string {
		text, err := draft.Plan(t.Context(), session.OnPool(p.target.Pool), p.source.URL, mysql.Selection{Exclude: exclude})
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	wantParts(t, drafted(), "target yet: other", "no column for fax", "# match: [name]", "into: # TODO", "fan_id: {by: fan_type", "ORDER BY `Team`.`teamId`")
	p.wantFailure(Options{Plan: p.plan(drafted())}, "stream log")
	p.migrate(Options{Plan: p.plan(drafted("log")), Verify: true}, "Team 1 inserted", "player 2 inserted", "Team.captainId 1 updated")
	p.target.WantRows(t, `SELECT p.name, t.name, t.captain_id = p.id FROM players p JOIN teams t ON t.id = team_id ORDER BY p.id`, "zed|blue|NULL", "ann|red|f", "bob|red|t")
}
