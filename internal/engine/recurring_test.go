package engine

import (
	"testing"

	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/spec"
)

func TestOnlyTheLastVersionOfAStoredKeyIsWritten(t *testing.T) {
	t.Parallel()
	for _, newer := range []string{"", "v"} {
		db := pgtest.New(t, `CREATE TABLE t (k int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 0)`)
		if res := mergeWith(t, db, spec.Options{Key: []string{"k"}, Newer: newer}, "k,v\n1,1\n1,2\n1,3\n"); res.Updated != 3 {
			t.Errorf("counts = %+v, want 3 updated", res.Counts)
		}
		db.WantRows(t, `SELECT ctid, v FROM t`, "(0,2)|3")
	}
}

func TestAStoredKeysFirstVersionIsJudgedThoughALaterOneHidesIt(t *testing.T) {
	t.Parallel()
	for first, want := range map[string]report.Counts{
		"1,6,-1,1":         {Read: 2, Updated: 1, Rejected: 1},
		"1,6,,1":           {Read: 2, Updated: 1, Rejected: 1},
		"1,6,1,9":          {Read: 2, Updated: 1, Rejected: 1},
		"1,4,1,1\n1,5,0,1": {Read: 3, Updated: 1, Stale: 1, Unchanged: 1},
	} {
		db := pgtest.New(t, `
			CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1);
			CREATE TABLE t (k int PRIMARY KEY, ver int, v int NOT NULL CHECK (v >= 0), p int REFERENCES parent);
			INSERT INTO t VALUES (1, 5, 0, 1)`)
		if res := mergeWith(t, db, spec.Options{Key: []string{"k"}, Newer: "ver"}, "k,ver,v,p\n"+first+"\n1,7,2,1\n"); res.Counts != want {
			t.Errorf("after %q: counts = %+v, want %+v", first, res.Counts, want)
		}
	}
}
