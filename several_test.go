package pgpour_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/internal/pgtest"
)

const familySQL = `
	CREATE TABLE parent (p int PRIMARY KEY, name text);
	CREATE TABLE child (c int PRIMARY KEY, p int NOT NULL REFERENCES parent, amount numeric);`

var family = []pgpour.Options{{Table: "child", Key: []string{"c"}}, {Table: "parent", Key: []string{"p"}, Distinct: pgpour.Last}}

const familySizes = `SELECT (SELECT count(*) FROM parent), (SELECT count(*) FROM child)`

func loadFamily(t *testing.T, db pgpour.DB, src pgpour.Source, opts pgpour.Options, tables ...pgpour.Options) pgpour.Result {
	t.Helper()
	res, err := pgpour.LoadTables(t.Context(), db, src, opts, tables...)
	if err != nil {
		t.Fatalf("LoadTables: %v", err)
	}
	return res
}

func TestSeveralTablesDownloadTheirSourceOnce(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, familySQL)
	// It is longer than what the tables can share in memory, and only its end settles the decimal mark.
	const rows = 12_000
	body := numbered("c;p;amount;name", "%[1]d;%[1]d;1,500;"+strings.Repeat("x", 1000), 1, rows) + "0;1;2,5;last\n"
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.Header().Set("ETag", `"same"`)
		fmt.Fprint(w, body)
	}))
	defer server.Close()
	for _, src := range []string{server.URL + "/sales.csv", save(t, t.TempDir(), "sales.csv", body)} {
		db.Exec(t, `TRUNCATE parent CASCADE`)
		loadFamily(t, db.Pool, pgpour.Files(src), pgpour.Options{Where: "c::int <> 2"}, family...)
		db.WantRows(t, `SELECT count(*), sum(amount)::float8, min(name) FROM child JOIN parent USING (p)`, fmt.Sprintf("%d|%d|last", rows, (rows-1)*3/2+3))
	}
	if n := requests.Load(); n != 1 {
		t.Errorf("%d requests, want 1", n)
	}
}

func TestSeveralTablesInEachKindOfTransaction(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, familySQL)
	input := numbered("c,p", "%[1]d,%[1]d", 1, 30)
	for _, opts := range []pgpour.Options{{LockTable: true}, {Replace: true}, {RowByRow: true}, {Where: "c <> '0'", Atomic: true, BatchRows: 7}} {
		db.Exec(t, `TRUNCATE parent CASCADE`)
		loadFamily(t, db.Pool, text(input), opts, family...)
		db.WantRows(t, familySizes, "30|30")
	}
	tx, err := connect(t, db.URL).Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	res := loadFamily(t, tx, text("c,p\n31,31\n"), pgpour.Options{}, family...)
	if err := tx.Rollback(t.Context()); err != nil || res.Tables[0].Table != "public.parent" || res.Tables[0].Inserted != 1 {
		t.Fatalf("got %+v, %v", res.Tables, err)
	}
	db.WantRows(t, familySizes, "30|30")
}

func TestAHeldChildHoldsBackItsRecordsParentAndNoEarlierRecord(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, familySQL+`INSERT INTO parent VALUES (0); INSERT INTO child VALUES (20, 0)`)
	commit := hold(t, db, `UPDATE child SET amount = 1`)
	done := make(chan error)
	go func() {
		_, err := pgpour.LoadTables(t.Context(), db.Pool, text(numbered("c,p", "%[1]d,%[1]d", 1, 40)), pgpour.Options{}, family...)
		done <- err
	}()
	await(t, db, `SELECT count(*) = 20 FROM parent`)
	await(t, db, someoneWaits)
	db.WantRows(t, familySizes, "20|20")
	commit()
	if err := <-done; err != nil {
		t.Fatal(err)
	}
	db.WantRows(t, familySizes, "41|40")
}

func TestSeveralTablesFollowAChangeToOneOfThem(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, familySQL)
	commit := hold(t, db, `ALTER TABLE child ALTER c TYPE bigint`)
	path, done := save(t, t.TempDir(), "in.csv", numbered("c,p", "%[1]d,%[1]d", 1, 40)), make(chan error)
	go func() {
		_, err := pgpour.LoadTables(t.Context(), db.Pool, pgpour.Files(path), pgpour.Options{BatchRows: 10}, family...)
		done <- err
	}()
	await(t, db, someoneWaits)
	commit()
	if err := <-done; err != nil {
		t.Fatal(err)
	}
	db.WantRows(t, familySizes, "40|40")
}

func TestAParentsDeletionDoesNotCascadeToTheInputsOwnChildren(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, strings.Replace(familySQL, "REFERENCES parent", "REFERENCES parent ON DELETE CASCADE", 1)+`INSERT INTO parent VALUES (1), (2), (3)`)
	_, err := pgpour.LoadTables(t.Context(), db.Pool, text("c,p\n1,1\n2,2\n3,3\n"), pgpour.Options{DeleteMissing: true},
		pgpour.Options{Table: "parent", Key: []string{"p"}, Where: "p <> '3'"}, pgpour.Options{Table: "child", Key: []string{"c"}})
	if e, ok := errors.AsType[*pgpour.Error](err); !ok || !strings.Contains(e.Message, "nothing was deleted") {
		t.Errorf("error = %v, want the deletion refused", err)
	}
	db.WantRows(t, familySizes, "3|3")
}

func TestAPollFillsSeveralTablesAndStopsAtKnownItems(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `
		CREATE TABLE account (id serial PRIMARY KEY, login text UNIQUE);
		CREATE TABLE issue (id int PRIMARY KEY, account_id int REFERENCES account);
		CREATE TABLE issue_label (issue_id int REFERENCES issue, name text, PRIMARY KEY (issue_id, name))`)
	var newest atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page := 1
		_, _ = fmt.Sscan(r.URL.Query().Get("page"), &page) // the first request may have none
		var items []string
		for id := int(newest.Load()) - max(page-1, 0)*5; id > 0 && len(items) < 5; id-- {
			labels := []string{``, `{"name":"bug"}`, `{"name":"bug"},{"name":"docs"}`}[id%3]
			items = append(items, fmt.Sprintf(`{"id":%d,"user":{"login":"u%d"},"labels":[%s]}`, id, id%4, labels))
		}
		fmt.Fprint(w, "["+strings.Join(items, ",")+"]")
	}))
	defer server.Close()
	opts := pgpour.PollOptions{PageParam: "page", UntilKnown: true, Tables: []pgpour.Options{
		{Table: "issue_label", Key: []string{"issue_id", "name"}, Explode: "labels", Map: map[string]string{"issue_id": "id", "name": "$.labels.name"}},
		{Table: "issue", Key: byID, Lookup: map[string]string{"account_id": "account.login:$.user.login"}},
		{Table: "account", Key: []string{"login"}, Fields: []string{"login"}, Map: map[string]string{"login": "$.user.login"}},
	}}
	for _, step := range []struct {
		newest       int32
		before, want string
	}{{30, ``, "end 4|30|30"}, {33, ``, "known 4|33|33"}, {33, `TRUNCATE issue_label`, "end 4|33|33"}} {
		newest.Store(step.newest)
		db.Exec(t, `SELECT;`+step.before)
		res, err := pgpour.Poll(t.Context(), db.Pool, server.URL, opts)
		sizes := db.Rows(t, `SELECT count(DISTINCT account_id), count(*), (SELECT count(*) FROM issue_label) FROM issue`)[0]
		if got := res.Stopped + " " + sizes; err != nil || got != step.want || len(res.Warnings) > 0 {
			t.Fatalf("with %d items: %s, %v, %v; want %s", step.newest, got, res.Warnings, err, step.want)
		}
	}
}

func TestEachTableHasItsOwnStagesAndScopes(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `
		CREATE TABLE country (code text PRIMARY KEY, name text);
		CREATE TABLE sale (code text REFERENCES country, month text, amount int);
		INSERT INTO country VALUES ('no'), ('sn'); INSERT INTO sale VALUES ('no', 'Jan', 9), ('sn', 'Jan', 9), ('sn', 'Feb', 9)`)
	res := loadFamily(t, db.Pool, text("code,name,Jan,Feb,Mar\nno,Norway,,,\ntw,Taiwan,1,2,\n"), pgpour.Options{Strict: true},
		pgpour.Options{Table: "sale", Unpivot: "month,amount=Jan..Mar", Replace: true, DeleteWithin: []string{"code"}},
		pgpour.Options{Table: "country", Key: []string{"code"}})
	db.WantRows(t, `SELECT code, amount FROM sale ORDER BY 1, 2`, "sn|9", "sn|9", "tw|1", "tw|2")
	if res.Read != 2 || res.Deleted != 1 || res.Tables[1].Read != 2 {
		t.Errorf("got %+v", res)
	}
}

func TestARejectedRecordMakesWayOnceItsInputIsMended(t *testing.T) {
	t.Parallel()
	db, dir := pgtest.New(t, familySQL), t.TempDir()
	opts := pgpour.Options{Rejects: filepath.Join(dir, "bad.csv")}
	for _, amount := range []string{"many", "2"} {
		loadFamily(t, db.Pool, pgpour.Files(save(t, dir, "in.csv", "c,p,amount\n1,1,1\n2,2,"+amount+"\n")), opts, family...)
		if _, err := os.Stat(opts.Rejects); (err == nil) != (amount == "many") {
			t.Errorf("with the amount %s, looking for the rejects file gives %v", amount, err)
		}
	}
}
