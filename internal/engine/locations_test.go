package engine

import (
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/spec"
)

func TestARowThatMovesAfterTheProbeIsMergedWithAsItThenIs(t *testing.T) {
	t.Parallel()
	for theirs, c := range map[string]struct {
		counts report.Counts
		want   string
	}{
		`UPDATE t SET ver = 2`: {report.Counts{Read: 2, Inserted: 1, Updated: 1}, "a|5 b|5"},
		`UPDATE t SET ver = 9`: {report.Counts{Read: 2, Inserted: 1, Stale: 1}, "a|9 b|5"},
		`UPDATE t SET k = 'c'`: {report.Counts{Read: 2, Inserted: 2}, "a|5 b|5 c|1"},
	} {
		t.Run(theirs, func(t *testing.T) {
			t.Parallel()
			// The new row is inserted between the probe and the update, and waits there.
			db := pgtest.New(t, `
				CREATE TABLE gate ();
				CREATE FUNCTION wait() RETURNS int LANGUAGE plpgsql AS
					'BEGIN WHILE NOT EXISTS (TABLE gate) LOOP PERFORM pg_sleep(0.01); END LOOP; RETURN 0; END';
				CREATE TABLE t (k text PRIMARY KEY, ver int, waited int DEFAULT wait());
				INSERT INTO t VALUES ('a', 1, 0)`)
			var res Result
			var load errgroup.Group
			load.Go(func() (err error) {
				res, err = Run(t.Context(), session.OnPool(db.Pool), Job{
					Options: spec.Options{Table: "t", Key: []string{"k"}, Newer: "ver"},
					Inputs:  []source.Input{source.FromReader("in", strings.NewReader("k,ver\na,5\nb,5\n"))},
				})
				return err
			})
			for len(db.Rows(t, `SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'`)) == 0 {
				time.Sleep(5 * time.Millisecond)
			}
			db.Exec(t, theirs+`; INSERT INTO gate DEFAULT VALUES`)

			if err := load.Wait(); err != nil || res.Counts != c.counts {
				t.Errorf("Run = %+v, %v; want %+v", res.Counts, err, c.counts)
			}
			db.WantRows(t, `SELECT k, ver FROM t ORDER BY k`, strings.Fields(c.want)...)
		})
	}
}
