package portal

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/pgpour/pgpour/internal/portal/submission"
)

// appliedTo returns what the changes make of rows, each of which is its fields with bars between.
func (c apiChanges) appliedTo(t *testing.T, rows []string, fields ...string) []string {
	t.Helper()
	text := func(row map[string]*string) string {
		var values []string
		for _, field := range fields {
			values = append(values, *cmp.Or(row[field], new("NULL")))
		}
		return strings.Join(values, "|")
	}
	for _, change := range c.Changes {
		if at := slices.Index(rows, text(change.Before)); at >= 0 {
			rows = slices.Delete(rows, at, at+1)
		} else if change.Before != nil {
			t.Errorf("the preview would %s %s, which is not among %q", change.Action, text(change.Before), rows)
		}
		if change.After != nil {
			rows = append(rows, text(change.After))
		}
	}
	return slices.Sorted(slices.Values(rows))
}

func TestTableBecomesWhatThePreviewShowedUnderEveryWayOfMerging(t *testing.T) {
	t.Parallel()
	const (
		plain   = `CREATE TABLE t (org text, k text, v int, w text, gone timestamptz, UNIQUE (org, k));`
		stored  = `INSERT INTO t (org, k, v, w) VALUES ('north', 'a', 1, 'x'), ('north', 'b', 2, 'y'), ('north', 'c', 3, 'z');`
		marked  = plain + stored + `UPDATE t SET gone = now() WHERE k = 'b';`
		history = `CREATE TABLE t (org text, k text, v int, w text, since timestamptz DEFAULT '2020-01-01', gone timestamptz, PRIMARY KEY (org, k, since));` + stored +
			`INSERT INTO t VALUES ('north', 'a', 0, 'old', '2019-01-01', '2020-01-01'), ('north', 'd', 0, 'old', '2019-01-01', '2020-01-01');`
		ignoring = merging + `, ignore: [gone]`
	)
	typed := func(k, v string) string {
		return `CREATE TABLE t (org text, k ` + k + `, v ` + v + `, w text, gone timestamptz, UNIQUE (org, k));`
	}
	for name, c := range map[string]struct{ sql, options, file, meanwhile string }{
		"marked row comes back":    {marked, deleting + `, soft_delete: gone`, "k,v\na,5\nb,6\nd,7\n", ""},
		"and is as it was":         {marked, deleting + `, soft_delete: gone`, "k,v\na,1\nb,2\n", ""},
		"and is not newer":         {marked, deleting + `, soft_delete: gone, newer: v`, "k,v\na,5\nb,1\n", ""},
		"and keeps its values":     {marked, deleting + `, soft_delete: gone, on_conflict: skip`, "k,v\na,5\nb,6\n", ""},
		"from outside its index":   {strings.Replace(marked, `, UNIQUE (org, k));`, `); CREATE UNIQUE INDEX ON t (org, k) WHERE gone IS NULL;`, 1), deleting + `, soft_delete: gone`, "k,v\na,5\nb,6\n", ""},
		"with other values":        {marked, deleting + `, soft_delete: gone`, "k,v\nb,6\n", `UPDATE t SET w = 'n'`},
		"row is marked meanwhile":  {plain + stored, deleting + `, soft_delete: gone`, "k,v\na,5\nb,6\n", `UPDATE t SET gone = now() WHERE k = 'b'`},
		"row comes back meanwhile": {marked, deleting + `, soft_delete: gone`, "k,v\nb,6\n", `UPDATE t SET gone = NULL`},
		"history":                  {history, deleting + `, history: [since, gone]`, "k,v\na,5\nb,2\nd,7\n", ""},
		"history of some columns":  {history, merging + `, history: [since, gone], update_columns: [w]`, "k,v,w\na,5,n\nb,9,y\n", `UPDATE t SET v = 8 WHERE k = 'a'`},
		"only new rows":            {plain + stored, ignoring + `, on_conflict: skip`, "k,v\na,5\nd,7\n", `DELETE FROM t WHERE k = 'a'`},
		"only stored rows":         {plain + stored, ignoring + `, on_missing: skip`, "k,v\na,5\nd,7\n", `INSERT INTO t VALUES ('north', 'd')`},
		"condition":                {plain + stored, ignoring + `, update_if: old.w = 'x'`, "k,v\na,5\nb,7\n", `UPDATE t SET w = 'x'`},
		"last of a key":            {plain + stored, ignoring + `, distinct: last`, "k,v\na,5\nd,1\na,6\nd,2\n", ""},
		"filter":                   {plain + stored, ignoring + `, where: "v::int > 5"`, "k,v\na,5\nb,7\n", ""},
		"key in two cases":         {`CREATE EXTENSION citext;` + typed("citext", "int") + stored, ignoring, "k,v\na,5\nA,6\nd,1\nD,2\ne,3\n", ""},
		"key in two spellings":     {typed("numeric", "int"), ignoring, "k,v\n1.0,5\n1.00,6\n2,1\n", ""},
		"key under a collation":    {`CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false);` + typed("text COLLATE loose", "int") + stored, ignoring, "k,v\na,5\ná,6\ne,1\né,2\nf,3\n", ""},
		"key in an expression":     {`CREATE TABLE t (org text, k text, v int, w text, gone timestamptz); CREATE UNIQUE INDEX ON t (org, lower(k));` + stored, ignoring, "k,v\na,5\nA,6\nd,1\nD,2\ne,3\n", ""},
		"key that is rounded":      {typed("numeric(3, 1)", "int"), ignoring, "k,v\n1.11,5\n1.12,6\n2.5,1\n", ""},
		"column loses decimals":    {typed("text", "numeric(6, 2)"), ignoring, "k,v\na,1.25\nb,2.75\n", `ALTER TABLE t ALTER v TYPE numeric(6, 1)`},
		"column loses seconds":     {typed("text", "timestamp"), ignoring, "k,v\na,2025-01-01 10:00:00.75\n", `ALTER TABLE t ALTER v TYPE timestamp(0)`},
		"clock in a range":         {typed("text", "tstzrange"), ignoring, "k,v\na,\"[now,)\"\nb,\"[2025-01-01,)\"\n", ""},
		"clock in an array":        {typed("text", "timestamp[]"), ignoring, "k,v\na,{now}\nb,{2025-01-01}\n", ""},
		"clock in a domain":        {`CREATE DOMAIN moment AS timestamp;` + typed("text", "moment"), ignoring, "k,v\na,now\nb,2025-01-01\n", ""},
		"trigger after the row": {plain + stored + `CREATE TABLE rate AS SELECT 2 AS n; CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN UPDATE t SET w = (SELECT n * new.v FROM rate) WHERE k = new.k; RETURN NULL; END $$;
			CREATE TRIGGER f AFTER INSERT OR UPDATE OF v ON t FOR EACH ROW EXECUTE FUNCTION f()`, ignoring, "k,v\na,5\nd,7\n", `UPDATE rate SET n = 3`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, c.sql, `datasets: {t: {into: t, owner: org, `+c.options+`}}`)
			live := func() []string {
				return slices.Sorted(slices.Values(s.db.Rows(t, `SELECT k::text, coalesce(v::text, 'NULL'), coalesce(w, 'NULL') FROM t WHERE gone IS NULL`)))
			}
			amina := s.member("amina", "north")
			id := amina.preview(c.file)
			s.db.Exec(t, c.meanwhile)
			for range 2 {
				before, shown := live(), amina.changes(id)
				want(t, "the page", amina.get("/uploads/"+id).status, 200)
				amina.act(id, "confirm", "preview", shown.Preview, "without_rejects", "true")
				if amina.settled(id).State == submission.Done {
					want(t, "the table", live(), shown.appliedTo(t, before, "k", "v", "w"))
					return
				}
				want(t, "the table", live(), before)
			}
			t.Error("it cannot be saved")
		})
	}
}

func TestValueThatComesOutOtherwiseEachTimeIsSavedOnlyOnceThePreviewHasSaidSo(t *testing.T) {
	t.Parallel()
	s := start(t, `
		CREATE TABLE t (org text, k text, v text, UNIQUE (org, k));
		CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN UPDATE t SET v = clock_timestamp() WHERE k = new.k; RETURN NULL; END $$;
		CREATE TRIGGER f AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()`, `datasets: {t: {into: t, owner: org, `+merging+`}}`)
	amina := s.member("amina", "north")
	id := amina.preview("k,v\na,1\n")
	first := amina.look(id).Preview
	amina.confirm(id, submission.Ready)
	s.db.WantRows(t, `TABLE t`)
	wantIn(t, amina.get("/uploads/"+id).body, ">V: the database may fill in")
	want(t, "a second click on the first preview", amina.act(id, "confirm", "preview", first), http.StatusConflict)
	amina.confirm(id, submission.Done)
}

func TestConfirmationWritesNothingOnceItsDatasetIsOfAnotherTable(t *testing.T) {
	t.Parallel()
	s := start(t, `CREATE TABLE a (org text, v int); CREATE TABLE b (LIKE a)`, `datasets: {t: {into: a, owner: org}}`)
	amina := s.user("amina", "north")
	id := amina.preview("v\n1\n")
	s.stop()
	must(0, s.open(`datasets: {t: {into: b, owner: org}}`))
	amina.confirm(id, submission.Ready)
	s.db.WantRows(t, `TABLE a UNION TABLE b`)
}
