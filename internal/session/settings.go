package session

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgpour/pgpour/internal/report"
)

// textSettings are the only settings for text that every transaction overrides.
// Defaults and triggers see the database's own DateStyle and the like.
func textSettings(conn *pgconn.PgConn) []Setting {
	// Without it, the server reads the NULL in an array that it wrote as a word.
	settings := []Setting{{"array_nulls", "on"}}
	encoding := "UTF8"
	if conn.ParameterStatus("server_encoding") == "SQL_ASCII" {
		// It cuts its messages in the middle of a character, and then refuses to send them as UTF-8.
		encoding = "SQL_ASCII"
	}
	if conn.ParameterStatus("client_encoding") != encoding {
		settings = append(settings, Setting{"client_encoding", encoding})
	}
	return settings
}

// Portable is the prelude under which a value's text loses nothing, and
// reads the same under any other settings.
var Portable = Prelude{Settings: []Setting{{"DateStyle", "ISO"}, {"IntervalStyle", "postgres"}, {"extra_float_digits", "3"}, {"bytea_output", "hex"}}}

// PortableSQL is Portable as statements.
var PortableSQL = setLocal(Portable.Settings)

// QueueUnder is Queue for a query that runs under settings which hold for it alone.
func (tx *Tx) QueueUnder(settings []Setting, sql string, args ...any) *Statement {
	tx.Queue("SAVEPOINT pgpour_under")
	tx.Set(settings...)
	query := tx.Queue(sql, args...)
	tx.Queue("ROLLBACK TO pgpour_under")
	tx.Queue("RELEASE pgpour_under")
	return query
}

// Unquote returns the text of a string that the server has written in SQL, given
// without its quotes.
func (tx *Tx) Unquote(body string) string {
	if tx.conn.PgConn().ParameterStatus("standard_conforming_strings") == "off" {
		body = strings.ReplaceAll(body, `\\`, `\`)
	}
	return strings.ReplaceAll(body, "''", "'")
}

const readOnlyTransaction = "25006"

// explainReadOnly puts the cause in place of whichever write was refused first.
// It can ask only once the outermost transaction has ended.
func explainReadOnly(ctx context.Context, conn *pgconn.PgConn, err error) error {
	if State(err) != readOnlyTransaction || conn.TxStatus() != 'I' {
		return err
	}
	results, askErr := conn.Exec(ctx, `
		SET TRANSACTION ISOLATION LEVEL READ COMMITTED; -- a standby refuses SERIALIZABLE
		SELECT pg_is_in_recovery(), current_setting('default_transaction_read_only')`).ReadAll()
	switch {
	case askErr != nil:
	case string(results[1].Rows[0][0]) == "t":
		return &report.Error{Message: "the server is a read-only standby", Hint: "connect to the primary", Err: err}
	case string(results[1].Rows[0][1]) == "on":
		return &report.Error{
			Message: "the database is read-only for this role, because default_transaction_read_only is on",
			Hint:    "use a role that may write, or add default_transaction_read_only=off to the database's URL",
			Err:     err,
		}
	}
	return err
}
