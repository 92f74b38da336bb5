package poll

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"

	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/session"
)

// Between and during runs, items arrive. Between runs they also change and move
// to the top, vanish, and are stored by others, and the table is emptied. Runs
// fail or are stopped at random pages.
func TestEveryFinishedRunLeavesEveryItemStored(t *testing.T) {
	t.Parallel()
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 5))
			db, l := pgtest.New(t, table), newList(t, 1+random.IntN(6), random.IntN(12))
			o := l.options()
			switch seed % 3 {
			case 1:
				o.API.PageParam, o.API.OffsetParam = "", "offset"
			case 2:
				o.API.PageParam, o.API.CursorParam, o.API.CursorPath = "", "after", "$.items[-1].id"
			}
			finished := 0
			for round := 0; round < 25 || finished < 8; round++ {
				l.Lock()
				disturb(t, random, l, db)
				var want []string
				for _, id := range l.ids {
					want = append(want, fmt.Sprintf("%d|%d", id, l.versions[id]))
				}
				ctx, stop := context.WithCancel(t.Context())
				failAt, killed, during := l.requests+1+random.IntN(8), random.IntN(2) == 0, rand.New(rand.NewPCG(seed, uint64(round)))
				if random.IntN(3) == 0 {
					failAt = 0
				}
				l.before = func(*http.Request) bool {
					if during.IntN(6) == 0 {
						l.add(during.IntN(2 * l.size))
					}
					if l.requests == failAt && killed {
						stop()
					}
					return l.requests != failAt
				}
				l.Unlock()

				p, _ := New(o)
				_, err := p.Run(ctx, session.OnPool(db.Pool))
				p.Close()
				if stop(); err != nil {
					if round > 200 {
						t.Fatalf("runs keep failing: %v", err)
					}
					continue
				}
				finished++
				stored := db.Rows(t, `TABLE t`)
				if missing := slices.DeleteFunc(want, func(row string) bool { return slices.Contains(stored, row) }); len(missing) > 0 {
					t.Fatalf("round %d finished without %v", round, missing)
				}
			}
		})
	}
}

func disturb(t *testing.T, random *rand.Rand, l *listAPI, db *pgtest.DB) {
	l.add(random.IntN(3 * l.size))
	for range random.IntN(2 * l.size) {
		if len(l.ids) == 0 {
			return
		}
		at := random.IntN(len(l.ids))
		id := l.ids[at]
		if l.ids = slices.Delete(l.ids, at, at+1); random.IntN(2) == 0 {
			l.ids, l.versions[id] = slices.Insert(l.ids, 0, id), l.versions[id]+1
		}
	}
	switch random.IntN(8) {
	case 0:
		db.Exec(t, `TRUNCATE t`)
	case 1, 2:
		for _, id := range l.ids[:min(2*l.size, len(l.ids))] {
			if db.Rows(t, `SELECT count(*) FROM t`)[0] != "0" {
				db.Exec(t, fmt.Sprintf(`INSERT INTO t VALUES (%d, %d) ON CONFLICT (id) DO UPDATE SET v = excluded.v`, id, l.versions[id]))
			}
		}
	}
}

func TestNothingNewCostsOneRequestAndRewritesNoRow(t *testing.T) {
	t.Parallel()
	db, l := pgtest.New(t, table), newList(t, 50, 2000)
	l.want(t, db, l.options(), 41, 2000)
	before := db.Rows(t, `SELECT sum(xmin::text::int8), sum(xmax::text::int8) FROM t`)

	if res := l.want(t, db, l.options(), 1, 0); res.Stopped != Known {
		t.Errorf("stopped = %s", res.Stopped)
	}
	db.WantRows(t, `SELECT sum(xmin::text::int8), sum(xmax::text::int8) FROM t`, before...)

	l.add(60)
	l.want(t, db, l.options(), 3, 60)
	// Changes on every remembered page do not send the run to the end.
	for _, id := range l.ids[:1100] {
		l.versions[id]++
	}
	l.want(t, db, l.options(), 23, 0)
}

func TestNextRunClosesTheGapAndGoesNoFurther(t *testing.T) {
	t.Parallel()
	db, l := pgtest.New(t, table), newList(t, 10, 100)
	l.want(t, db, l.options(), 11, 100)
	l.add(50)
	l.failAt(3)
	if res := l.fail(t, db, l.options(), "502"); res.Inserted != 20 || res.Stopped != Failed {
		t.Errorf("the failed run's result is %+v", res)
	}
	l.add(10)
	l.failAt(0)
	l.want(t, db, l.options(), 7, 40)
	db.WantRows(t, `SELECT position, finished_at IS NOT NULL, void, substring(stopped, 'page .*') FROM pgpour.run ORDER BY id`,
		"100|t|f|NULL", "20|f|t|page 3): the API answered 502 Bad Gateway", "70|t|f|NULL")
}

func TestTwoQueriesIntoOneTableDoNotCutEachOtherShort(t *testing.T) {
	t.Parallel()
	db, l := pgtest.New(t, table), newList(t, 2, 4)
	all, even := l.options(), l.options()
	even.API.URL += "?even=1"
	l.want(t, db, all, 3, 4)
	l.want(t, db, even, 2, 0)

	l.add(6)
	l.ids = []int{10, 8, 9, 7, 6, 5, 4, 3, 2, 1}
	l.want(t, db, even, 3, 3)
	l.want(t, db, all, 4, 3)
}

func TestRowsThatTheTableLostAreStoredAgainThroughAFailure(t *testing.T) {
	t.Parallel()
	db, l := pgtest.New(t, table), newList(t, 10, 50)
	l.want(t, db, l.options(), 6, 50)
	db.Exec(t, `DELETE FROM t WHERE id > 10`)
	l.failAt(2)
	l.fail(t, db, l.options(), "502")
	l.failAt(0)
	l.want(t, db, l.options(), 6, 30)
	l.want(t, db, l.options(), 1, 0)
}

func TestPageLimitLeavesAGapForALaterRun(t *testing.T) {
	t.Parallel()
	db, l := pgtest.New(t, table), newList(t, 10, 30)
	o := l.options()
	o.API.MaxPages = 1
	l.want(t, db, o, 1, 10)
	l.want(t, db, l.options(), 4, 20)
}

func TestWithoutALedgerEveryRunReadsToTheEnd(t *testing.T) {
	t.Parallel()
	db, l := pgtest.New(t, table), newList(t, 10, 30)
	role := db.Role(t, `GRANT ALL ON t TO {role}`)
	l.want(t, role, l.options(), 4, 30)
	if res := l.want(t, role, l.options(), 4, 0); len(res.Warnings) != 1 || res.Warnings[0].Code != "no_ledger" {
		t.Errorf("warnings = %v", res.Warnings)
	}
}

func TestBulkUpdateDoesNotHideAGap(t *testing.T) {
	t.Parallel()
	for name, storeTheTop := range map[string]func(*testing.T, *listAPI, *pgtest.DB){
		"of a failed run": func(t *testing.T, l *listAPI, db *pgtest.DB) {
			l.failAt(7)
			l.fail(t, db, l.options(), "502")
			l.failAt(0)
			for _, id := range l.ids[:1000] {
				l.versions[id]++
			}
		},
		"that a load left": func(t *testing.T, _ *listAPI, db *pgtest.DB) { db.Exec(t, `UPDATE t SET v = 1 WHERE id > 400`) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db, l := pgtest.New(t, table), newList(t, 200, 1600)
			l.want(t, db, l.options(), 9, 1600)
			for id := range l.versions {
				l.versions[id]++
			}
			storeTheTop(t, l, db)
			l.want(t, db, l.options(), 9, 0)
			db.WantRows(t, `SELECT count(*) FROM t WHERE v = 0`, "0")
			l.want(t, db, l.options(), 1, 0)
		})
	}
}

func TestMendedPagingReadsWhatTheFirstTryDidNot(t *testing.T) {
	t.Parallel()
	db, l := pgtest.New(t, table), newList(t, 10, 30)
	o := l.options()
	o.API.PageParam = ""
	l.want(t, db, o, 1, 10)
	l.want(t, db, l.options(), 4, 20)

	o = l.options()
	o.API.Headers = []string{"Authorization: Bearer renewed"}
	l.want(t, db, o, 1, 0)
}

func TestListThatTurnedOverBetweenRunsIsReported(t *testing.T) {
	t.Parallel()
	db, l := pgtest.New(t, table), newList(t, 2, 4)
	l.want(t, db, l.options(), 3, 4)
	l.add(6)
	l.ids = l.ids[:4]
	if res := l.want(t, db, l.options(), 3, 4); len(res.Warnings) != 1 || res.Warnings[0].Code != "no_known_item" {
		t.Errorf("warnings = %v", res.Warnings)
	}
}
