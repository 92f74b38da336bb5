package pgpour_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/internal/pgtest"
)

// days has three rows for each of the days 1 to 3, and three that have no day.
const days = `
	CREATE TABLE t (id int PRIMARY KEY, day int, shop text DEFAULT 'a');
	INSERT INTO t SELECT id, nullif((id - 1) / 3, 0) FROM generate_series(1, 12) AS id`

const allIDs = `SELECT string_agg(id::text, ' ' ORDER BY id) FROM t`

var byDay = []string{"day"}

func TestDeletingWithinReachesOnlyTheScopesOfTheInput(t *testing.T) {
	t.Parallel()
	for name, opts := range map[string]pgpour.Options{
		"delete missing":     {Table: "t", Key: byID, DeleteMissing: true},
		"replace":            {Table: "t", Key: byID, Replace: true},
		"replace, with none": {Table: "t", Replace: true},
	} {
		t.Run(name, func(t *testing.T) {
			db := pgtest.New(t, days)
			opts.DeleteWithin, opts.BatchRows = []string{"day", "shop"}, 1
			run := func(input, want string) {
				t.Helper()
				if _, err := pgpour.Load(t.Context(), db.Pool, text("id,day,shop\n"+input), opts); err != nil {
					t.Fatal(err)
				}
				db.WantRows(t, allIDs, want)
			}
			run("4,1,a\n", "1 2 3 4 7 8 9 10 11 12") // two of three, but not half of the table
			run("13,2,b\n", "1 2 3 4 7 8 9 10 11 12 13")
			run("10,1,a\n11,3,a\n14,1,a\n", "1 2 3 7 8 9 10 11 13 14") // 10 moves before its old day is named
			run("2,,a\n", "2 7 8 9 10 11 13 14")
			run("2,,a\n", "2 7 8 9 10 11 13 14")

			db.Exec(t, `INSERT INTO t SELECT generate_series(20, 29), 2`)
			refuse(t, db.Pool, text("id,day,shop\n7,2,a\n"), opts, "12 of 18", "--max-delete 12")
			refuse(t, db.Pool, text("id,shop\n7,a\n"), opts, `no field for column "day"`)
			opts.DeleteWhere = "id > 7 AND id < 20"
			db.Exec(t, `DELETE FROM t WHERE id = 7`)
			run("8,2,a\n", "2 8 10 11 13 14 20 21 22 23 24 25 26 27 28 29")
		})
	}
}

func TestARecordThatLacksAFieldNamesNoScope(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, days)
	opts := pgpour.Options{Table: "t", Key: byID, DeleteMissing: true, DeleteWithin: byDay}
	refuse(t, db.Pool, text(`{"id":4}`+"\n"), opts, "no record has a value for day")
	load(t, db.Pool, text(`{"id":7,"day":2}`+"\n"+`{"id":4}`+"\n"), opts, pgpour.Counts{Unchanged: 2, Deleted: 2})
	db.WantRows(t, allIDs, "1 2 3 4 5 6 7 10 11 12")

	keyless := pgpour.Options{Table: "t", Replace: true, DeleteWithin: []string{"shop"}}
	refuse(t, db.Pool, text(`{"id":20,"shop":"b"}`+"\n"+`{"id":21}`+"\n"), keyless, "input:2", `no value for column "shop"`)
}

func TestResumedRowsNameTheirScopes(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `
		CREATE TABLE t (id int PRIMARY KEY, code text UNIQUE, parent int REFERENCES t);
		INSERT INTO t VALUES (1, 'a', NULL), (2, 'b', NULL), (3, 'c', 1), (4, 'd', 1), (5, 'e', 2), (6, 'f', 2)`)
	opts := pgpour.Options{Table: "t", Key: byID, DeleteMissing: true, DeleteWithin: []string{"parent"}, Lookup: map[string]string{"parent": "t.code:above"}}
	refuse(t, db.Pool, text("id,code,above\n3,c,a\nx,e,b\n"), opts)
	load(t, db.Pool, text("id,code,above\n3,c,a\n5,e,b\n"), opts, pgpour.Counts{Resumed: 1, Unchanged: 1, Deleted: 2})
	db.WantRows(t, allIDs, "1 2 3 5")
}

func TestAPollReplacesEachScopeOnce(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, days)
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/second" {
			fmt.Fprint(w, `[{"id":22,"day":1},{"id":23,"day":2}]`)
			return
		}
		w.Header().Set("Link", `</second>; rel="next"`)
		fmt.Fprint(w, `[{"id":21,"day":1}]`)
	}))
	defer api.Close()
	opts := pgpour.PollOptions{Options: pgpour.Options{Table: "t", Replace: true, DeleteWithin: byDay}}
	if _, err := pgpour.Poll(t.Context(), db.Pool, api.URL, opts); err != nil {
		t.Fatal(err)
	}
	db.WantRows(t, allIDs, "1 2 3 10 11 12 21 22 23")
}

func TestScopesThatMakeNoSenseAreWrongUsage(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (id int PRIMARY KEY, doc json, twice int GENERATED ALWAYS AS (id * 2) STORED)`)
	for column, why := range map[string]string{"id": "all of the key", "doc": "can be compared", "twice": "only the server fills it", "dox": "no column"} {
		refuse(t, db.Pool, text("id,doc\n1,{}\n"), pgpour.Options{Table: "t", Key: byID, DeleteMissing: true, DeleteWithin: []string{column}}, why)
	}
	refuse(t, db.Pool, text("id\n1\n"), pgpour.Options{Table: "t", Key: byID, DeleteWithin: []string{"doc"}}, "need --delete-missing")
	db.WantRows(t, `SELECT count(*) FROM t`, "0")
}
