// Package ledger keeps, in schema pgpour of the target database, how far each
// load has come and which files are loaded. Of a load it stores digests, counts
// and the names of inputs, and never a loaded value.
package ledger

import (
	"embed"

	"github.com/pgpour/pgpour/internal/schema"
)

//go:embed migrations/*.sql
var migrations embed.FS

//go:embed schema.sql
var latest string

// Schema is where the ledger lives.
var Schema = schema.Schema{Name: "pgpour", Migrations: migrations, Latest: latest}
