package session

import (
	"context"
	"errors"
)

// Script runs a user's statements as they are. They are one transaction unless they say otherwise,
// and outside another transaction a single one may be of those that can be in none, such as VACUUM.
func (s *Session) Script(ctx context.Context, sql string) error {
	if s.nested {
		return s.Transact(ctx, func(tx *Tx) error { return tx.Script(ctx, sql) })
	}
	conn := s.conn
	if s.pool != nil {
		pooled, err := s.pool.Acquire(ctx)
		if err != nil {
			return err
		}
		conn = pooled.Hijack() // what they SET must not reach a later load
		defer conn.Close(ctx)
	}
	err := conn.PgConn().Exec(ctx, sql).Close()
	if conn.PgConn().TxStatus() != 'I' && !conn.IsClosed() {
		if err == nil {
			err = errors.New("it began a transaction and did not commit it")
		}
		_ = conn.PgConn().Exec(ctx, "ROLLBACK").Close() // or the connection is lost
	}
	return err
}
