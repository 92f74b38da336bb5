package ledger

import (
	"context"

	"github.com/pgpour/pgpour/internal/session"
)

// An After is the SQL of --after for some tables. It is noted as owed before a load
// begins, so that a crash between the rows and the SQL does not lose it.
type After struct{ Tables, SQL string }

func (a After) key() []any { return []any{int64(Hash(a.Tables)), int64(Hash(a.SQL))} }

// Owe notes the SQL as owed, and reports whether it was already. So it is if other SQL
// is, of which this may be the mended form.
func (a After) Owe(ctx context.Context, tx *session.Tx) (already bool, err error) {
	err = tx.QueryRow(ctx, `
		WITH owed AS (INSERT INTO pgpour.after_owed VALUES ($1::int8, $2::int8) ON CONFLICT DO NOTHING)
		SELECT EXISTS (SELECT FROM pgpour.after_owed WHERE tables = $1::int8 AND $2::int8 <> ALL (paid_by))`, a.key()...).Scan(&already)
	return already, err
}

// Settle queues the record that the SQL is no longer owed.
func (a After) Settle(tx *session.Tx) {
	tx.Queue(`
		WITH own AS (DELETE FROM pgpour.after_owed WHERE tables = $1::int8 AND sql = $2::int8)
		UPDATE pgpour.after_owed SET paid_by = paid_by || $2::int8 WHERE tables = $1::int8 AND sql <> $2::int8 AND $2::int8 <> ALL (paid_by)`, a.key()...)
}
