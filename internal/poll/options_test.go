package poll

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/spec"
)

func TestItemsThatShiftAreAppliedOnce(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		sql  string
		load spec.Options
	}{
		"no key":    {`CREATE TABLE t (id int, v int)`, spec.Options{Table: "t"}},
		"on update": {table, spec.Options{Table: "t", Key: []string{"id"}, OnUpdate: map[string]string{"v": "old.v + 1"}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db, l := pgtest.New(t, c.sql), newList(t, 10, 30)
			o := l.options()
			o.Until, o.Load = End, c.load
			l.failAt(3)
			l.fail(t, db, o, "502")
			db.WantRows(t, `SELECT count(*) FROM t`, "0")

			l.before = func(*http.Request) bool { l.add(min(l.requests-1, 1) * 3); return true }
			if res, err := l.run(t, db, o); err != nil || res.Read != 30 || res.Repeated == 0 {
				t.Fatalf("Run = %+v, %v", res, err)
			}
			db.WantRows(t, `SELECT count(*), count(DISTINCT id), sum(v) FROM t`, "30|30|0")
		})
	}
}

func TestWithNoKeyASecondRunNeedsReloadOrReplace(t *testing.T) {
	t.Parallel()
	db, l := pgtest.New(t, `CREATE TABLE t (id int, v int)`), newList(t, 2, 3)
	o := l.options()
	o.Until, o.Load.Key = End, nil
	l.want(t, db, o, 3, 3)
	l.fail(t, db, o, "--reload")
	o.Load.Reload = true
	l.want(t, db, o, 3, 3)
	o.Load.Reload, o.Load.Replace = false, true
	l.want(t, db, o, 6, 3)
	db.WantRows(t, `SELECT count(*) FROM t`, "3")
}

func TestCreateFitsTheFirstPagesAndEvolveTheRest(t *testing.T) {
	t.Parallel()
	db, l := pgtest.New(t, ""), newList(t, 2, 0)
	l.render = func(id int) string {
		switch id {
		case 2:
			return `{"id":2,"late":true,"price":1}`
		case 40:
			return `{"id":40,"price":1.5}`
		}
		return fmt.Sprintf(`{"id":%d,"price":1}`, id)
	}
	o := l.options()
	o.Load.Create = true
	l.want(t, db, o, 1, 0)
	db.WantRows(t, `SELECT to_regclass('t')`, "NULL")

	l.add(50)
	o.Load.Evolve = true
	if res := l.want(t, db, o, 26, 50); len(res.Statements) != 2 || res.Read != 50 {
		t.Errorf("read %d after %q", res.Read, res.Statements)
	}
	db.WantRows(t, `SELECT count(*), sum(price), count(late) FROM t`, "50|50.5|1")
	l.want(t, db, o, 1, 0)
}

func TestRejectsAreKeptOnceAndOutliveTheirRun(t *testing.T) {
	t.Parallel()
	db, l := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY, v int CHECK (v >= 0))`), newList(t, 5, 20)
	l.versions[3], l.versions[19] = -1, 1<<30
	l.render = func(id int) string { return fmt.Sprintf("{\"id\":%d,\n\"v\":%d}", id, 4*int64(l.versions[id])) }
	o := l.options()
	l.fail(t, db, o, "(page 1):2")
	o.Load.Rejects = filepath.Join(t.TempDir(), "bad.jsonl")
	l.want(t, db, o, 5, 17)
	l.add(1)
	if res := l.want(t, db, o, 2, 1); res.Rejected != 1 {
		t.Errorf("rejected = %d, want 1", res.Rejected)
	}

	db.Exec(t, `ALTER TABLE t DROP CONSTRAINT t_v_check, ALTER v TYPE bigint`)
	res, err := engine.LoadNamed(t.Context(), session.OnPool(db.Pool), []string{o.Load.Rejects}, engine.Job{Options: spec.Options{Table: "t"}})
	if err != nil || res.Read != 2 || res.Inserted != 2 {
		t.Errorf("loading the rejects: %+v, %v", res.Counts, err)
	}
	if err := os.WriteFile(o.Load.Rejects, []byte("notes"), 0o600); err != nil {
		t.Fatal(err)
	}
	l.fail(t, db, o, "name another file")
}

func TestOnlyAWholeListDeletes(t *testing.T) {
	t.Parallel()
	db, l := pgtest.New(t, table+`INSERT INTO t VALUES (99, 0)`), newList(t, 2, 6)
	o := l.options()
	o.Load.DeleteMissing = true
	l.fail(t, db, o, "whole list")
	o.Until = End
	l.failAt(3)
	l.fail(t, db, o, "502")
	db.WantRows(t, `SELECT count(*), max(id) FROM t`, "5|99")
	l.failAt(0)
	l.want(t, db, o, 8, 2)
	db.WantRows(t, `SELECT count(*), max(id) FROM t`, "6|6")
	l.ids = nil
	l.fail(t, db, o, "nothing was deleted")
}

func TestLookupsMapsAndDryRunsWorkAsInALoad(t *testing.T) {
	t.Parallel()
	db, l := pgtest.New(t, `
		CREATE TABLE shop (id serial PRIMARY KEY, code text UNIQUE);
		CREATE TABLE t (id int PRIMARY KEY, shop_id int REFERENCES shop, day date, twice int)`), newList(t, 2, 4)
	l.render = func(id int) string {
		return fmt.Sprintf(`{"id":%d,"shop":{"code":"s%d"},"at":"%d/02/2020"}`, id, id%2, 1+id%2*20)
	}
	o := l.options()
	o.Load.Lookup, o.Load.CreateParents = map[string]string{"shop_id": "shop.code:$.shop.code"}, true
	o.Load.Map, o.Load.Compute, o.Load.DryRun = map[string]string{"day": "at"}, map[string]string{"twice": "id::int * 2"}, true
	if res := l.want(t, db, o, 3, 4); len(res.Changes) == 0 {
		t.Error("the dry run shows no change")
	}
	db.WantRows(t, `SELECT count(*), to_regclass('pgpour.run') FROM shop`, "0|NULL")
	o.Load.DryRun = false
	l.want(t, db, o, 3, 4)
	db.WantRows(t, `SELECT code, day, twice FROM t JOIN shop ON shop.id = shop_id WHERE t.id < 3 ORDER BY t.id`, "s1|2020-02-21|2", "s0|2020-02-01|4")
}

func TestSameItemsWithNewValuesAreNotLoopedOn(t *testing.T) {
	t.Parallel()
	db, l := pgtest.New(t, table), newList(t, 3, 3)
	o := l.options()
	o.API.PageParam, o.API.MaxPages = "ignored", 20
	for changing := 1; changing <= 3; changing++ {
		l.render = func(id int) string { return fmt.Sprintf(`{"id":%d,"v":%d}`, id, l.requests*min(changing/id, 1)) }
		l.fail(t, db, o, "repeats an earlier one")
	}
}

func TestLedgerHoldsNoSecretAndMisleadsNoLoad(t *testing.T) {
	t.Parallel()
	db, l := pgtest.New(t, table), newList(t, 2, 6)
	o := l.options()
	o.API.URL = strings.Replace(l.URL, "//", "//me:hunter2@", 1) + "/x.json?key=hunter2"
	l.want(t, db, o, 4, 6)
	l.failAt(1)
	l.fail(t, db, o, "502")
	db.WantRows(t, `SELECT DISTINCT inputs[1], concat(r, p) LIKE '%hunter2%' FROM pgpour.run AS r, pgpour.poll AS p`, l.URL+"/x.json|f")

	l.failAt(0)
	l.ids = nil
	l.add(2)
	res, err := engine.LoadNamed(t.Context(), session.OnPool(db.Pool), []string{o.API.URL}, engine.Job{Options: spec.Options{Table: "t", Records: "$.items"}})
	if err != nil || res.Inserted != 2 {
		t.Errorf("Load = %+v, %v", res.Counts, err)
	}
}
