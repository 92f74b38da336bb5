package ledger_test

import (
	"errors"
	"io/fs"
	"testing"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestANewLedgerIsAsItsMigrationsWouldLeaveIt(t *testing.T) {
	t.Parallel()
	const layout = `
		SELECT concat_ws(' ', table_name, column_name, udt_name, is_nullable, column_default, identity_generation)
		FROM information_schema.columns WHERE table_schema = 'pgpour'
		UNION ALL SELECT indexdef FROM pg_indexes WHERE schemaname = 'pgpour'
		UNION ALL SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = 'pgpour'::regnamespace
		UNION ALL SELECT version::text FROM pgpour.version ORDER BY 1`
	created, migrated := pgtest.New(t, ""), pgtest.New(t, "")
	alone := ledger.Schema
	alone.Migrations = unreadable{alone.Migrations}
	_, err := alone.Create(t.Context(), session.OnPool(created.Pool))
	if err = errors.Join(err, ledger.Schema.Require(t.Context(), session.OnPool(migrated.Pool))); err != nil {
		t.Fatal(err)
	}
	created.WantRows(t, layout, migrated.Rows(t, layout)...)
}

// unreadable lists its files, and fails to read them.
type unreadable struct{ fs.FS }

func (unreadable) ReadFile(string) ([]byte, error) { return nil, fs.ErrPermission }

func TestACommitThatArrivesAfterRecoveryFails(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), pgtest.New(t, `CREATE TABLE t (try int)`)
	sess := session.OnPool(db.Pool)
	var run *ledger.Run
	err := errors.Join(ledger.Schema.Require(ctx, sess), sess.Transact(ctx, func(tx *session.Tx) (err error) {
		run, err = ledger.Load{Kind: ledger.OfFiles, Target: 1, Inputs: []string{"in"}}.Start(ctx, tx, nil)
		return err
	}))
	if err != nil {
		t.Fatal(err)
	}
	write := func(try int, beforeCommit func() error) error {
		return sess.Transact(ctx, func(tx *session.Tx) error {
			_, err := tx.Exec(ctx, `INSERT INTO t VALUES ($1::int)`, try)
			run.Advance(tx, 0, record.Checkpoint{Position: 1})
			return errors.Join(err, beforeCommit())
		})
	}
	giveUp := func() error {
		return sess.Transact(ctx, func(tx *session.Tx) error {
			_, err := run.Recover(ctx, tx, 0)
			return err
		})
	}

	if err := write(1, func() error { return errors.Join(giveUp(), giveUp()) }); !errors.Is(err, ledger.ErrFenced) {
		t.Errorf("the late commit gave %v, want it fenced", err)
	}
	if err := write(2, func() error { return nil }); err != nil {
		t.Errorf("the next try: %v", err)
	}
	db.WantRows(t, `SELECT try, position FROM t, pgpour.run`, "2|1")
}
