package session_test

import (
	"testing"

	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/session"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestJITIsOffInOurTransactionsAndBackOnInTheCallers(t *testing.T) {
	ctx, db := t.Context(), pgtest.New(t, "")
	callers, err := db.Pool.Begin(ctx)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = callers.Rollback(ctx) }()
	if _, err := callers.Exec(ctx, "SET LOCAL jit = on"); err != nil {
		t.Fatal(err)
	}

	var jit string
	for name, sess := range map[string]*session.Session{"our own": session.OnPool(db.Pool), "a savepoint": session.OnConn(callers.Conn())} {
		err := sess.Transact(ctx, func(tx *session.Tx) error { return tx.QueryRow(ctx, "SHOW jit").Scan(&jit) })
		if err != nil || jit != "off" {
			t.Errorf("in %s, jit = %q, %v", name, jit, err)
		}
	}
	if err := callers.QueryRow(ctx, "SHOW jit").Scan(&jit); err != nil || jit != "on" {
		t.Errorf("afterwards, the caller's jit = %q, %v", jit, err)
	}
}
