package portal

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	example "github.com/pgpour/pgpour/examples/portal"
	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/portal/rowstore"
	"github.com/pgpour/pgpour/internal/portal/submission"
)

type listedRow struct {
	ID, Version string
	Values      map[string]*string
}

// cellsOf returns some of a row's values, with ∅ for NULL.
func cellsOf(values map[string]*string, fields ...string) string {
	var texts []string
	for _, f := range fields {
		if values[f] == nil {
			texts = append(texts, "∅")
		} else {
			texts = append(texts, *values[f])
		}
	}
	return strings.Join(texts, "|")
}

// listRows follows the links of a list to its end.
func (u user) listRows(dataset, query string) (all []listedRow) {
	u.t.Helper()
	for path := "/api/v1/datasets/" + dataset + "/rows?" + query; path != ""; {
		r := u.get(path)
		all = append(all, decode[map[string][]listedRow](u.t, r, http.StatusOK)["rows"]...)
		path, _, _ = strings.Cut(strings.TrimPrefix(r.header.Get("Link"), "<"), ">")
		if len(all) > 10_000 {
			u.t.Fatal("the list has no end")
		}
	}
	return all
}

// listed returns a line with some fields for each row of a list.
func (u user) listed(dataset, query string, fields ...string) (lines []string) {
	u.t.Helper()
	for _, row := range u.listRows(dataset, query) {
		lines = append(lines, cellsOf(row.Values, fields...))
	}
	return lines
}

// Each table has 20 rows of north's among others, with ties and NULLs in all that is no key.
const shapes = `
	CREATE SCHEMA aside; CREATE EXTENSION citext SCHEMA aside; CREATE TYPE mood AS ENUM ('poor', 'fair', 'good'); CREATE DOMAIN humour AS mood;
	CREATE TABLE kind (id int PRIMARY KEY, code text UNIQUE); INSERT INTO kind VALUES (1, 'z'), (2, 'y'), (3, 'x');
	CREATE TABLE seed AS SELECT org, n, CASE WHEN n % 2 = 0 THEN 'k' ELSE 'K' END || chr(97 + n) AS k, nullif(n % 4, 0) * 1.5 AS v,
		(enum_range(NULL::mood))[n % 4]::humour AS m, nullif(n * 7 % 4, 0) AS kind_id, ('{"a": ' || nullif(n % 3, 0) || '}')::json AS j
		FROM generate_series(1, 20) AS n, unnest(ARRAY['south', 'north']) AS org ORDER BY n * 7 % 20;
	CREATE TABLE composite (LIKE seed, g int NOT NULL, secret text DEFAULT 'hush', UNIQUE (g, org, n));
	INSERT INTO composite SELECT *, n % 3 FROM seed;
	CREATE TABLE caseless AS TABLE seed; ALTER TABLE caseless ALTER k TYPE aside.citext, ALTER org TYPE aside.citext, ADD PRIMARY KEY (org, k);
	UPDATE caseless SET org = upper(org) WHERE n > 9;
	CREATE TABLE holes AS TABLE seed; UPDATE holes SET k = NULL WHERE n > 12; CREATE UNIQUE INDEX ON holes (org, k);
	CREATE TABLE parted (LIKE seed, PRIMARY KEY (org, n)) PARTITION BY HASH (n);
	CREATE TABLE parted0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
	CREATE TABLE parted1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
	INSERT INTO parted TABLE seed;
	CREATE TABLE elder (LIKE seed, PRIMARY KEY (org, n)); CREATE TABLE younger () INHERITS (elder);
	INSERT INTO elder SELECT * FROM seed WHERE n <= 10; INSERT INTO younger TABLE elder;
	CREATE TABLE serials AS TABLE seed; ALTER TABLE serials ADD id serial PRIMARY KEY;
	CREATE VIEW seen AS TABLE serials;
	CREATE TABLE copies (LIKE seed) PARTITION BY HASH (n);
	CREATE TABLE copies0 PARTITION OF copies FOR VALUES WITH (MODULUS 2, REMAINDER 0);
	CREATE TABLE copies1 PARTITION OF copies FOR VALUES WITH (MODULUS 2, REMAINDER 1);
	INSERT INTO copies SELECT seed.* FROM seed, generate_series(1, 4) WHERE n <= 5;
	CREATE VIEW glimpsed AS TABLE copies;`

func TestPagesHaveEachRowOnceInOrderWhateverTellsRowsApart(t *testing.T) {
	t.Parallel()
	keys := map[string]string{
		"composite": "key: [n, org, g], ignore: [secret]", "caseless": "key: [org, k]", "holes": "key: [org, k]", "parted": "key: [org, n]", "elder": "key: [org, n]",
		"serials": "", "seen": "", "copies": "", "glimpsed": "",
	}
	config := "datasets:\n"
	for table, key := range keys {
		config += fmt.Sprintf("  %s: {into: %[1]s, owner: org, lookup: {kind_id: kind.code}, %s}\n", table, key)
	}
	s := start(t, shapes, config, noWorker)
	north := s.user("amina", "north")
	for table := range keys {
		d := s.Datasets.Named(table)
		rows, ids := s.Rows.Of(d, "north"), map[string]bool{}
		for _, row := range north.listRows(table, "limit=3") {
			ids[row.ID] = true
			want(t, table+": the row of an id", decode[listedRow](t, north.get("/api/v1/datasets/"+table+"/rows/"+row.ID), 200), row)
			wantNotIn(t, fmt.Sprint(row.Values), "org:", "secret:", "id:")
			hits := s.db.Rows(t, "SELECT n FROM "+table+" AS old WHERE "+must(rows.Condition(row.ID)))
			if must(rows.Get(t.Context(), row.ID)).Deletable {
				want(t, table+": the rows of its condition", hits, []string{*row.Values["n"]})
			} else {
				want(t, "a row with copies is in", table, "glimpsed")
			}
		}
		want(t, table+": distinct ids", len(ids), 20)
		for field, sql := range map[string]string{"k": "k", "v": "v", "m": "m", "kind": "code", "j": "j::text"} {
			for sign, direction := range map[string]string{"": "", "-": " DESC"} {
				sorted := s.db.Rows(t, fmt.Sprintf(`SELECT coalesce(%s::text, '∅') FROM %s LEFT JOIN kind ON kind.id = kind_id
					WHERE lower(org::text) = 'north' ORDER BY %[1]s%[3]s NULLS LAST`, sql, table, direction))
				q, name := rowstore.Query{Sort: d.Field(field), Descending: sign != ""}, table+" by "+sign+field
				forwards, backwards := pageBothWays(t, rows, q)
				want(t, name+", backwards", backwards, forwards)
				want(t, name+": distinct ids", len(slices.Compact(slices.Sorted(slices.Values(forwards)))), 20)
				want(t, name, north.listed(table, "limit=7&sort="+sign+field, field), sorted)
			}
		}
	}
}

// pageBothWays returns the ids of a query's rows from its first page to its last, and as they are on the way back.
func pageBothWays(t *testing.T, rows *rowstore.Rows, q rowstore.Query) (forwards, backwards []string) {
	var page rowstore.Page
	turn := func(at rowstore.Cursor) (ids []string) {
		page = must(rows.Page(t.Context(), q, at, 6))
		for _, row := range page.Rows {
			ids = append(ids, row.ID)
		}
		return ids
	}
	for first := true; first || page.Next != "" && len(forwards) < 100; first = false {
		backwards = turn(rowstore.Cursor{After: page.Next})
		forwards = append(forwards, backwards...)
	}
	for page.Previous != "" && len(backwards) < 100 {
		backwards = append(turn(rowstore.Cursor{Before: page.Previous}), backwards...)
	}
	return forwards, backwards
}

func TestPagesLoseAndRepeatNothingWhenRowsComeAndGo(t *testing.T) {
	t.Parallel()
	s := start(t, `CREATE TABLE t (org text, n int, PRIMARY KEY (org, n)); INSERT INTO t SELECT 'north', 10 * generate_series(1, 6)`,
		`datasets: {t: {into: t, key: [org, n], owner: org}}`, noWorker)
	north := s.user("amina", "north")
	_, next, _ := strings.Cut(north.get("/api/v1/datasets/t/rows?limit=3").header.Get("Link"), "?")
	next, _, _ = strings.Cut(next, ">")
	s.db.Exec(t, `DELETE FROM t WHERE n IN (10, 30); INSERT INTO t VALUES ('north', 35)`)
	want(t, "the rest", north.listed("t", next, "n"), []string{"35", "40", "50", "60"})
	want(t, "in another order", north.get("/api/v1/datasets/t/rows?sort=-n&"+next).status, 400)
	want(t, "for another organisation", s.user("bruno", "south").get("/api/v1/datasets/t/rows?"+next).status, 400)
}

const growers = `
	CREATE TYPE grade AS ENUM ('first', 'second');
	CREATE TABLE village (id serial PRIMARY KEY, org text NOT NULL, code text NOT NULL, name text, chief text, UNIQUE (org, code));
	INSERT INTO village (org, code, name, chief) VALUES ('north', 'V1', 'Bembèrèkè', 'Orou'), ('north', 'V12', 'N’Dali', 'Bio'), ('south', 'V1', 'Savalou', 'Gbaguidi'),
		('north', 'AV1', 'Kandi', NULL), ('north', 'W', 'Vieux Kandi', NULL), ('north', 'B', 'Kandi-Fô', NULL);
	CREATE TABLE grower (org text, card int, name text, village_id int REFERENCES village, grade grade, ha numeric(8, 3), organic bool, sown date,
		seen timestamp, secret text, PRIMARY KEY (org, card));
	INSERT INTO grower VALUES
		('north', 1, 'Aïcha Koné', 1, 'first', 1.5, true, '2025-06-01', '2025-06-01 23:59', 'hush'),
		('north', 2, E'KONE\u0301 100%', 2, 'second', 1500, false, '2025-07-01', '2025-06-02 00:00', 'hush'),
		('north', 31, E'Ωμέγα a_b\\c', 3, NULL, NULL, NULL, NULL, NULL, 'hush'),
		('north', 4, '', NULL, 'first', 0.25, true, '2025-05-31', NULL, 'hush'),
		('south', 1, 'Koné of the south', 3, 'first', 1.5, true, '2025-06-01', NULL, 'hush')`

const growersConfig = `datasets: {growers: {into: grower, key: [org, card], owner: org, ignore: [secret], lookup: {village_id: village.code}, fields: {village: {show: name}}}}`

func TestSearchAndFiltersFindWhatPeopleMeanAndNothingHidden(t *testing.T) {
	t.Parallel()
	s := start(t, growers, growersConfig, noWorker)
	north := s.member("amina", "north")
	for query, cards := range map[string]string{
		"q=kone": "1 2", "q=KONÉ": "1 2", "q=koné+aicha": "1", "q=ΩΜΈ": "31", "q=%25": "2", "q=_": "31", `q=\`: "31", "q=a.b": "", "q=(": "", "q=%00%ff": "",
		"q=3": "31", "q=second": "2", "q=v12": "2", "q=bembereke": "1", "q=n'dali": "2", "q=kone+dali": "2", "q=v1+kone": "1 2", "q=1": "1 2 31",
		"q=hush": "", "q=north": "", "q=south": "", "q=savalou": "", "q=orou": "", "q=')--": "",
		"is.village=V1": "1", "has.village=v1": "1 2", "is.village=V9": "", "is.name=Aïcha+Koné": "1", "has.name=kone&is.grade=second": "2", "is.organic=yes": "1 4",
		"from.ha=1.5": "1 2", "to.ha=1.4999": "4", "is.ha=1.500": "1", "from.card=2&to.card=4": "2 4", "from.sown=2025-06-01&to.sown=2025-06-30": "1",
		"to.seen=2025-06-01": "1", "from.seen=2025-06-02": "2", "empty.name=true": "4", "empty.ha=false&q=": "1 2 4", "from.ha=": "1 2 4 31", "q=kone&sort=-ha": "2 1",
	} {
		escaped := strings.NewReplacer("%25", "%", "%2B", "+", "%3D", "=", "%26", "&").Replace(url.QueryEscape(query))
		want(t, query, strings.Join(north.listed("growers", "limit=1&"+escaped, "card"), " "), cards)
	}
	for _, query := range []string{
		"from.ha=lots", "is.card=1.5", "is.card=99999999999", "is.grade=third", "to.sown=2025-02-30", "empty.ha=maybe", "is.secret=hush", "is.org=south", "like.name=a",
		"sort=secret", "sort=org", "name=Kone", "limit=0", "after=x", "is.name=a;b", "q=100%", "is.card=1&is.card=2",
	} {
		want(t, query, north.get("/api/v1/datasets/growers/rows?"+query).status, 400)
	}

	french := north.with("Accept-Language", "fr")
	wantIn(t, french.get("/datasets/growers/rows?is.ha=1,500").body, ">1 ligne<", "Aïcha")
	wantIn(t, north.get("/datasets/growers/rows?is.ha=1,500").body, ">1 row<", "100%")
	wantIn(t, french.get("/datasets/growers/rows?from.ha=<b>&q=kone").body, "« &lt;b&gt; » ne peut pas être lu comme un nombre", `value="kone"`, `value="&lt;b&gt;"`)
}

func TestSearchOfParentsPutsTheBestFirst(t *testing.T) {
	t.Parallel()
	s := start(t, strings.Split(growers, "INSERT INTO grower")[0], growersConfig, noWorker)
	north := s.user("amina", "north")
	for search, codes := range map[string]string{
		"v1": "V1 V12 AV1", "kandi": "AV1 B W", "kandi vieux": "W", "FO kandi": "B", "bembereke": "V1", "N'DALI": "V12", "savalou": "", "orou": "", "[": "", "": "AV1 B V1 V12 W",
	} {
		var got []string
		for _, e := range decode[[]struct{ Code string }](t, north.get("/api/v1/datasets/growers/lists/village?q="+url.QueryEscape(search)), 200) {
			got = append(got, e.Code)
		}
		want(t, search, strings.Join(got, " "), codes)
	}
}

func TestSearchFindsTheRowsOfVeryManyParents(t *testing.T) {
	t.Parallel()
	s := start(t, example.Schema, example.Config, noWorker)
	s.db.Exec(t, `INSERT INTO delivery (org, farmer, campaign, cooperative_id, area_ha, weight_kg, delivered_on)
		SELECT 'north', farmer, '2025', parent, 1, 1, '2025-11-03' FROM (VALUES ('a', 1), ('b', 6999), ('c', 2222), ('d6', 3), ('e6', 6)) AS v(farmer, parent)`)
	north := s.user("amina", "north")
	want(t, "all", north.listed("deliveries", "q=scoop", "farmer"), []string{"a", "b", "c", "d6", "e6"})
	want(t, "some", north.listed("deliveries", "q=6&limit=2", "farmer"), []string{"b", "d6", "e6"})
}

func TestRowsAreOnlyForTheirOrganisationAndReviewers(t *testing.T) {
	t.Parallel()
	s := start(t, `CREATE TABLE t (org text, k text, v text, PRIMARY KEY (org, k)); CREATE TABLE log (id serial PRIMARY KEY, org text, v text)`,
		`datasets: {t: {into: t, key: [org, k], owner: org}, log: {into: log, owner: org}}`)
	north, south, board, reviewer := s.member("amina", "north"), s.member("bruno", "south"), s.member("clara", "board"), s.reviewer("rita")
	north.deliver("k,v\na,private\n")
	south.deliver("k,v\na,theirs\n")
	s.db.Exec(t, `INSERT INTO t VALUES ('board', 'a', 'private'); INSERT INTO log VALUES (1, 'north', 'x'), (2000000000, 'north', 'y')`)
	ours, theirs := north.listRows("t", "")[0], south.listRows("t", "")[0]
	want(t, "two organisations' ids of one key are the same", ours.ID == theirs.ID, false)
	serials := north.listRows("log", "")
	want(t, "the length of a large id", len(serials[1].ID), len(serials[0].ID))

	for _, route := range s.Routes() {
		path, isRead := strings.CutPrefix(route.Pattern, "GET ")
		if !isRead || !strings.Contains(path, "/rows") || strings.HasSuffix(path, "/delete") {
			continue
		}
		ofRow := strings.Contains(path, "{row}")
		path = strings.NewReplacer("{name}", "t", "{row}", ours.ID).Replace(path)
		for name, r := range map[string]response{"the member": north.get(path), "the reviewer": reviewer.get(path + "?org=north")} {
			if want(t, path+" for "+name, r.status, 200); !strings.HasSuffix(path, ".xlsx") {
				wantIn(t, r.body, "private")
				wantNotIn(t, r.body, "theirs", "bruno")
			}
		}
		want(t, path+" for a supervisor", []int{board.get(path).status, board.get(path + "?org=north").status}, []int{404, 404})
		want(t, path+" naming another", south.get(path+"?org=north").status, 404)
		want(t, path+" for a reviewer who names none", reviewer.get(path).status, 400)
		for _, r := range []response{south.get(path), reviewer.get(path + "?org=south")} {
			wantNotIn(t, r.body, "private", "amina")
			want(t, path+" for another is not found", r.status == 404, ofRow)
		}
	}
	for _, id := range []string{serials[0].ID, ours.ID[1:], ours.ID + "A", "1", "%00"} {
		want(t, "a row with another id", north.get("/api/v1/datasets/t/rows/"+id).status, 404)
	}
	wantIn(t, reviewer.get("/datasets/t/rows?org=north").body, ours.ID+"?org=north", "rows.csv?org=north")
	wantNotIn(t, reviewer.get("/datasets/t/rows/"+ours.ID+"?org=north").body, `href="/uploads/`, "/delete", "/t/form")

	s.db.Exec(t, `UPDATE t SET v = 'other' WHERE org = 'north'`)
	changed := north.listRows("t", "")[0]
	want(t, "the id and the version stay", []bool{changed.ID == ours.ID, changed.Version == ours.Version}, []bool{true, false})
	s.stop()
	s.db.Exec(t, `UPDATE t SET v = 'private' WHERE org = 'north'`)
	must(0, s.open(`datasets: {renamed: {into: t, key: [org, k], owner: org}}`))
	want(t, "after a restart", north.listRows("renamed", "")[0], ours)
}

func TestConstantsAndPeriodsChooseADatasetsRows(t *testing.T) {
	t.Parallel()
	s := start(t, `
		CREATE TABLE keyed (org text, day date, k text, source text, PRIMARY KEY (org, day, k));
		INSERT INTO keyed VALUES ('north', '2025-12-31', 'a', 'portal'), ('north', '2025-12-31', 'b', 'paper'), ('north', '2024-12-31', 'c', 'portal');
		CREATE TABLE split (org text, k text, side text, PRIMARY KEY (org, k)); INSERT INTO split VALUES ('north', 'a', 'in'), ('north', 'b', 'out');
		CREATE TABLE loose (org text, k text, rate numeric(4, 2), at timestamptz); INSERT INTO loose VALUES ('north', 'a', 1.5, '2020-01-01'), ('north', 'b', 2, now());
		CREATE TABLE yearly (org text, k text, year int, PRIMARY KEY (org, k, year)); INSERT INTO yearly VALUES ('north', 'a', 2025), ('north', 'b', 2026), ('north', 'c', 1990);
		CREATE TABLE price (k text PRIMARY KEY); INSERT INTO price VALUES ('a')`, `
periods: {2026: {}, 2025: {}}
datasets:
  keyed: {into: keyed, key: [org, day, k], owner: org, const: {day: 31/12/2025, source: portal}}
  ins: {into: split, key: [org, k], owner: org, const: {side: in}}
  outs: {into: split, key: [org, k], owner: org, const: {side: out}}
  loose: {into: loose, owner: org, const: {rate: "1,5", at: now}}
  yearly: {into: yearly, key: [org, k, year], owner: org, period: year}
  price: {into: price, key: [k], shared: true}`, noWorker)
	north := s.member("amina", "north")
	for list, keys := range map[string]string{
		"keyed?": "a b", "ins?": "a", "outs?": "b", "loose?": "a", "price?": "a", "price?period=2025": "a",
		"yearly?": "a b c", "yearly?period=2025": "a", "yearly?period=1990": "c", "yearly?period=never": "", "yearly?period=2025&q=2025": "", "yearly?q=b": "b",
	} {
		dataset, query, _ := strings.Cut(list, "?")
		want(t, list, strings.Join(north.listed(dataset, query, "k"), " "), keys)
	}
	want(t, "a shared row for another", s.user("bruno", "south").listRows("price", ""), north.listRows("price", ""))
	wantIn(t, north.get("/datasets/yearly/rows").body, `value="2026" selected`, ">1 row<")
	wantIn(t, north.get("/datasets/yearly/rows?period=").body, ">3 rows<")
}

func TestRowsAreThoseThatTheRoleMayReadAlsoThroughAPooler(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `
		CREATE TABLE t (org text, k text, sealed bool, pin text, PRIMARY KEY (org, k)); INSERT INTO t VALUES ('north', 'a', false), ('north', 'b', true);
		ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY open ON t USING (sealed IS NOT TRUE);
		CREATE TABLE box (org text, ballot text);
		CREATE TABLE notes (org text, note text, pin text); INSERT INTO notes VALUES ('north', 'x'), ('north', 'x')`)
	s := prepareOn(t, pgtest.WideBouncer(t, db.Role(t, `CREATE SCHEMA pgpour_portal AUTHORIZATION {role}; GRANT USAGE ON SCHEMA public TO {role};
		GRANT SELECT (org, k, sealed), INSERT, UPDATE ON t TO {role}; GRANT SELECT (org), INSERT ON box TO {role}; GRANT SELECT (org, note), INSERT ON notes TO {role}`), 6))
	must(0, s.open(`datasets: {t: {into: t, key: [org, k], owner: org, ignore: [pin]}, box: {into: box, owner: org}, notes: {into: notes, owner: org, ignore: [pin]}}`))
	north := s.member("amina", "north")
	north.deliver("k,sealed\nc,no\n")
	want(t, "rows", north.listed("t", "", "k"), []string{"a", "c"})
	want(t, "a hidden one", north.listed("t", "q=b", "k"), nil)
	want(t, "its trail", north.trailOf("t", "q=c", "k"), []string{"insert by amina in data row 2: → c"})
	want(t, "with no right to their places", north.listed("notes", "limit=1", "note"), []string{"x", "x"})
	north.await(north.sendTo("box", "?confirm=true", "ballot\nyes\n"), submission.Done)
	want(t, "rows that can only be added", north.get("/datasets/box/rows").status, 404)
	wantNotIn(t, north.get("/datasets/box").body, "/rows")
}

func TestSearchWorksInADatabaseThatLacksSomeLetters(t *testing.T) {
	t.Parallel()
	s := prepareOn(t, pgtest.NewEncoded(t, "LATIN1", `CREATE TABLE t (org text, k text, PRIMARY KEY (org, k)); INSERT INTO t VALUES ('north', 'KON' || chr(201)), ('north', 'Bio'), ('north', 'Ha' || chr(255))`))
	must(0, s.open(`datasets: {t: {into: t, key: [org, k], owner: org}}`, noWorker))
	north := s.member("amina", "north")
	for search, found := range map[string][]string{"koné": {"KONÉ"}, "bIO": {"Bio"}, "haÿ": {"Haÿ"}, "Ωμέγα": nil} {
		want(t, search, north.listed("t", "q="+url.QueryEscape(search), "k"), found)
		want(t, "the page of "+search, north.get("/datasets/t/rows?q="+url.QueryEscape(search)).status, 200)
	}
}
