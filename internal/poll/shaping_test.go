package poll

import (
	"fmt"
	"testing"

	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/spec"
)

func TestDistinctChoosesAmongAllPages(t *testing.T) {
	t.Parallel()
	db, l := pgtest.New(t, table), newList(t, 3, 10)
	l.render = func(id int) string { return fmt.Sprintf(`{"v":%d,"id":[%d,9]}`, id, id%2) }
	o := l.options()
	o.Load.Explode, o.Load.Distinct = "id", spec.First
	l.fail(t, db, o, "--until known")

	o.Until = End
	for run := range 2 {
		if res, err := l.run(t, db, o); err != nil || res.Skipped != 17 || res.Unchanged != int64(3*run) {
			t.Fatalf("run %d = %+v, %v", run, res.Counts, err)
		}
	}
	db.WantRows(t, `SELECT * FROM t ORDER BY 1`, "0|10", "1|9", "9|10")

	o.Load.Distinct = spec.Last
	l.failAt(3)
	l.fail(t, db, o, "502")
	db.WantRows(t, `SELECT * FROM t ORDER BY 1`, "0|10", "1|9", "9|10")
}

func TestAPageThatWhereLeavesOutDoesNotEndARun(t *testing.T) {
	t.Parallel()
	db, l := pgtest.New(t, table), newList(t, 3, 12)
	o := l.options()
	o.Load.Where = "id::int <= 14"
	for _, added := range []int{0, 8} {
		l.add(added)
		if _, err := l.run(t, db, o); err != nil {
			t.Fatal(err)
		}
	}
	db.WantRows(t, `SELECT count(*) FROM t`, "14")
	if l.requests > 4 {
		t.Errorf("%d requests, though the fourth page is known", l.requests)
	}
}
