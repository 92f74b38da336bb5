package session

import (
	"context"
	"fmt"
	"strings"
)

// A Prelude is what a transaction does first, in the round trip that begins it.
type Prelude struct {
	// Settings hold until the transaction ends, also where it is a savepoint.
	Settings []Setting
	// Script is statements without parameters.
	Script string
}

// Bookkeeping is the prelude of small transactions that a crash may lose
// without harm: a later commit that matters flushes them too.
var Bookkeeping = Prelude{Settings: []Setting{{"synchronous_commit", "off"}}}

// A Setting is a value for one of the server's parameters.
type Setting struct{ Name, Value string }

// begin starts a transaction or a savepoint. It returns the statements that
// commit it, or "" when there is nothing to roll back.
func (tx *Tx) begin(ctx context.Context, nested bool, prelude Prelude) (commit string, err error) {
	// Our statements run once, and compiling one takes longer than it saves:
	// over 100 ms for a table's description.
	settings := append([]Setting{{"jit", "off"}}, prelude.Settings...)
	if tx.conn.PgConn().ParameterStatus("client_encoding") != "UTF8" {
		settings = append(settings, Setting{"client_encoding", "UTF8"})
	}
	if !nested {
		// A deferred constraint would fail at COMMIT, where no row can be blamed.
		const begin = "BEGIN ISOLATION LEVEL READ COMMITTED; SET CONSTRAINTS ALL IMMEDIATE;"
		return "COMMIT", tx.Script(ctx, begin+setLocal(settings)+prelude.Script)
	}

	// A released savepoint keeps its settings, so note what to restore.
	var show strings.Builder
	for _, s := range settings {
		fmt.Fprintf(&show, "SHOW %s;", s.Name)
	}
	results, err := tx.conn.PgConn().Exec(ctx, "SAVEPOINT pgpour;"+show.String()+setLocal(settings)+prelude.Script).ReadAll()
	if len(results) == 0 {
		return "", err
	}
	var before []Setting
	for i := 0; err == nil && i < len(settings); i++ {
		before = append(before, Setting{settings[i].Name, string(results[1+i].Rows[0][0])})
	}
	return setLocal(before) + "RELEASE pgpour", err
}

func setLocal(settings []Setting) string {
	var sql strings.Builder
	for _, s := range settings {
		fmt.Fprintf(&sql, "SET LOCAL %s = %s;", s.Name, Literal(s.Value))
	}
	return sql.String()
}
