package dataset

import (
	"context"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/session"
)

// Equals returns a type's equality operator, with its schema if the search path may not lead to it.
func Equals(ctx context.Context, tx *session.Tx, t *catalog.Type) (operator string, err error) {
	const firstUserOID = 16384
	if t.OID < firstUserOID {
		return "=", nil
	}
	err = tx.QueryRow(ctx, `
		SELECT coalesce(min(format('OPERATOR(%s.=)', oprnamespace::regnamespace)), '=') FROM pg_operator
		WHERE oprname = '=' AND oprleft = $1::bigint::oid AND oprright = oprleft AND has_schema_privilege(oprnamespace, 'USAGE')`,
		int64(t.OID)).Scan(&operator)
	return operator, err
}
