package query

import (
	"context"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
)

// Server returns a hash that tells the source's server from others, whatever address it is reached by.
// MariaDB has no id of its own, so it is known by where it runs.
func (s *Snapshot) Server(ctx context.Context) (string, error) {
	sql := "SELECT system_identifier FROM pg_control_system()"
	if s.IsMySQL() {
		sql = "SHOW GLOBAL VARIABLES WHERE variable_name IN ('server_uuid', 'hostname', 'port', 'datadir')"
	}
	facts, err := s.Texts(ctx, s.Name, sql)
	for _, fact := range facts {
		if fact[0] == "server_uuid" {
			facts = [][]string{fact}
		}
	}
	return fmt.Sprintf("%016x", xxh3.HashString(fmt.Sprint(facts))), err
}

// Literal returns a value that a query gave as a constant of the source's SQL.
func (s *Snapshot) Literal(v record.Value) string {
	switch text := string(v.Data); {
	case v.Kind == record.Null:
		return "NULL"
	case !s.IsMySQL() && v.Kind == record.Bytes:
		return session.Literal(`\x` + hex.EncodeToString(v.Data))
	case !s.IsMySQL():
		return session.Literal(text)
	case v.Kind == record.Number:
		return text
	case v.Kind == record.Bytes:
		return "x'" + hex.EncodeToString(v.Data) + "'"
	case v.Kind == record.TimestampTZ:
		return "'" + strings.TrimSuffix(text, "+00:00") + "'"
	}
	return "_utf8mb4 x'" + hex.EncodeToString(v.Data) + "'" // which no sql_mode reads otherwise
}
