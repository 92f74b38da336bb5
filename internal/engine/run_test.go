package engine

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/transform"
	"github.com/pgpour/pgpour/internal/write"
)

func textJob(table, text string) Job {
	return Job{Options: spec.Options{Table: table}, Inputs: []source.Input{source.FromReader("in", strings.NewReader(text))}}
}

func TestTheRowsOfOneRecordShareABatch(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (n int)`)
	var sizes []int
	job := textJob("t", "n\n1\n2\n3\n")
	job.BatchRows = 2
	job.Journal = journal.Observer(func(_ context.Context, o write.Outcome) error {
		sizes = append(sizes, len(o.Verdicts))
		return nil
	})
	job.Transform = func() transform.Func {
		return func(rec *record.Record, out []*record.Record) ([]*record.Record, error) {
			if rec.HeaderOnly {
				return append(out, rec), nil
			}
			return append(out, rec, rec, rec), nil
		}
	}
	res, err := Run(t.Context(), session.OnPool(db.Pool), job)
	if err != nil || res.Read != 9 || !slices.Equal(sizes, []int{3, 3, 3}) {
		t.Errorf("got %+v and %v, in batches of %v", res.Counts, err, sizes)
	}
}

func TestLoadsInOneTransactionCommitTogetherOrNotAtAll(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE child (parent int REFERENCES parent)`)
	both := func(sess *session.Session, children string) error {
		if _, err := Run(t.Context(), sess, textJob("parent", "id\n1\n")); err != nil {
			return err
		}
		_, err := Run(t.Context(), sess, textJob("child", "parent\n"+children))
		return err
	}
	const state = `SELECT (SELECT count(*) FROM parent), (SELECT count(*) FROM child)`
	sess := session.OnPool(db.Pool)
	if err := sess.DryRun(t.Context(), func(sess *session.Session) error { return both(sess, "1") }); err != nil {
		t.Errorf("in a dry run the child did not see its parent: %v", err)
	}
	db.WantRows(t, state+`, to_regnamespace('pgpour')`, "0|0|NULL")
	if err := sess.Transact(t.Context(), func(tx *session.Tx) error { return both(tx.Session(), "2") }); session.State(err) != session.ForeignKeyViolation {
		t.Errorf("error = %v, want an orphan", err)
	}
	db.WantRows(t, state, "0|0")
	if err := sess.Transact(t.Context(), func(tx *session.Tx) error { return both(tx.Session(), "1") }); err != nil {
		t.Error(err)
	}
	db.WantRows(t, state, "1|1")
}
