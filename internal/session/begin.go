package session

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// A Prelude is what a transaction does first, in the round trip that begins it.
type Prelude struct {
	// Settings hold until the transaction ends, also where it is a savepoint.
	Settings []Setting
	// Script is statements without parameters.
	Script string
	// Lasting is for a transaction that may be long, or idle while it waits for its
	// input. It is exempt from the role's limits on both.
	Lasting bool
}

// Indivisible is the prelude of work on a whole table, which cannot be fitted to a timeout.
var Indivisible = Prelude{Lasting: true, Settings: []Setting{{"statement_timeout", "0"}}}

// Keepalives has the server end a transaction soon if our link drops unnoticed.
var Keepalives = []Setting{{"tcp_keepalives_idle", "20"}, {"tcp_keepalives_interval", "10"}, {"tcp_keepalives_count", "4"}}

// Bookkeeping is the prelude of small transactions that a crash may lose
// without harm: a later commit that matters flushes them too.
var Bookkeeping = Prelude{Settings: []Setting{{"synchronous_commit", "off"}}}

// A Setting is a value for one of the server's parameters.
type Setting struct{ Name, Value string }

// begin starts a transaction or a savepoint. It returns the statements that
// commit it, or "" when there is nothing to roll back.
func (tx *Tx) begin(ctx context.Context, prelude Prelude) (commit string, err error) {
	// Our statements run once, and compiling one takes longer than it saves:
	// over 100 ms for a table's description.
	settings := append([]Setting{{"jit", "off"}}, prelude.Settings...)
	settings = append(settings, textSettings(tx.conn.PgConn())...)
	if tx.session.nested {
		return tx.beginSavepoint(ctx, settings, prelude.Script)
	}
	if prelude.Lasting {
		settings = slices.Concat(settings, Keepalives, []Setting{{"idle_in_transaction_session_timeout", "0"}})
		if hasTransactionTimeout(tx.conn.PgConn()) {
			settings = append(settings, Setting{"transaction_timeout", "0"})
		}
	}

	// A deferred constraint would fail at COMMIT, where no row can be blamed.
	const begin = "BEGIN ISOLATION LEVEL READ COMMITTED; SET CONSTRAINTS ALL IMMEDIATE; SHOW synchronous_commit;"
	show := showLimits(tx.conn.PgConn())
	results, err := tx.Results(ctx, begin+strings.Join(show, "")+setLocal(settings)+prelude.Script)
	if err != nil {
		return "COMMIT", err
	}
	tx.session.limits.Store(parseLimits(results[3:][:len(show)]))
	if shown(results[2]) == "off" && !slices.Contains(settings, Bookkeeping.Settings[0]) {
		// What we have counted as committed must survive a crash.
		return "SET LOCAL synchronous_commit = local; COMMIT", nil
	}
	return "COMMIT", nil
}

func (tx *Tx) beginSavepoint(ctx context.Context, settings []Setting, script string) (commit string, err error) {
	// A released savepoint keeps its settings, so note what to restore.
	var show []string
	for _, s := range settings {
		show = append(show, "SHOW "+s.Name+";")
	}
	if tx.session.limits.Load() == nil { // the transaction is the caller's
		show = append(show, showLimits(tx.conn.PgConn())...)
	}
	results, err := tx.Results(ctx, "SAVEPOINT pgpour;"+strings.Join(show, "")+setLocal(settings)+script)
	if len(results) == 0 {
		return "", err
	}
	if err != nil {
		return "RELEASE pgpour", err
	}
	before := slices.Clone(settings)
	for i := range before {
		before[i].Value = shown(results[1+i])
	}
	if len(show) > len(settings) {
		tx.session.limits.Store(parseLimits(results[1+len(settings) : 1+len(show)]))
	}
	return setLocal(before) + "RELEASE pgpour", nil
}

func setLocal(settings []Setting) string {
	var sql strings.Builder
	for _, s := range settings {
		fmt.Fprintf(&sql, "SET LOCAL %s = %s;", s.Name, Literal(s.Value))
	}
	return sql.String()
}
