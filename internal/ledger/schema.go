// Package ledger keeps, in schema pgpour of the target database, how far each
// load has come and which files are loaded. Of a load it stores digests, counts
// and the names of inputs, and never a loaded value.
package ledger

import (
	"context"
	"embed"

	"github.com/pgpour/pgpour/internal/schema"
	"github.com/pgpour/pgpour/internal/session"
)

//go:embed migrations/*.sql
var migrations embed.FS

//go:embed schema.sql
var latest string

// Schema is where the ledger lives.
var Schema = schema.Schema{Name: "pgpour", Migrations: migrations, Latest: latest}

// Ready reports whether the role can use the ledger. With setUp it is created or upgraded, if the role may.
func Ready(ctx context.Context, sess *session.Session, setUp bool) (bool, error) {
	var state schema.State
	err := sess.RetryPeek(ctx, func(tx *session.Tx) (err error) {
		state, err = Schema.Inspect(ctx, tx)
		return err
	})
	if err == nil && setUp && (state == schema.Missing || state == schema.Outdated) {
		state, err = Schema.Migrate(ctx, sess)
	}
	return state == schema.Ready, err
}
