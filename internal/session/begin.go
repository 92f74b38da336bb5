package session

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Prelude is what a transaction does first, in the round trip that begins it.
type Prelude struct {
	// Settings hold until the transaction ends, also where it is a savepoint.
	Settings []Setting
	// Statements have no parameters.
	Statements []string
	// Lasting is for a transaction that may be long, or idle while it waits for its
	// input. It is exempt from the role's limits on both.
	Lasting bool
	// Queued saves that round trip: the transaction begins with the first statement
	// that is awaited, and until then holds no lock and may yet fail to begin.
	Queued bool
}

// Indivisible is the prelude of work on a whole table, which cannot be fitted to a timeout.
var Indivisible = Prelude{Lasting: true, Settings: []Setting{{"statement_timeout", "0"}}}

// Keepalives has the server end a transaction soon if our link drops unnoticed.
var Keepalives = []Setting{{"tcp_keepalives_idle", "20"}, {"tcp_keepalives_interval", "10"}, {"tcp_keepalives_count", "4"}}

// Bookkeeping is the prelude of small transactions that a crash may lose
// without harm: a later commit that matters flushes them too.
var Bookkeeping = Prelude{Settings: []Setting{{"synchronous_commit", "off"}}, Queued: true}

// Locking returns the prelude that takes an advisory lock. Key is an SQL expression.
func Locking(key string) Prelude {
	return Prelude{Statements: []string{"SELECT pg_advisory_xact_lock(" + key + ")"}}
}

// A Setting is a value for one of the server's parameters.
type Setting struct{ Name, Value string }

// A stage is how far the server is known to have come with a transaction's start.
type stage int

const (
	unsent   stage = iota
	open           // there is something to roll back
	prepared       // the prelude has run
)

// begin queues the start of a transaction or a savepoint.
func (tx *Tx) begin(prelude Prelude) {
	// Our statements run once, and compiling one takes longer than it saves:
	// over 100 ms for a table's description.
	conn := tx.conn.PgConn()
	settings := slices.Concat([]Setting{{"jit", "off"}}, prelude.Settings, textSettings(conn))
	if tx.session.nested {
		tx.Queue("SAVEPOINT pgpour")
		// A released savepoint keeps its settings, so note what to restore.
		tx.restore = slices.Clone(settings)
		for i, s := range settings {
			tx.Queue("SHOW " + s.Name).Scan(&tx.restore[i].Value)
		}
	} else {
		tx.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
		// A deferred constraint would fail at COMMIT, where no row can be blamed.
		tx.Queue("SET CONSTRAINTS ALL IMMEDIATE")
		tx.durable = !slices.Contains(settings, Bookkeeping.Settings[0])
	}
	if !tx.session.nested || tx.session.limits.Load() == nil { // or else the enclosing transaction has read them
		tx.queueLimits()
	}
	if prelude.Lasting && !tx.session.nested {
		settings = slices.Concat(settings, Keepalives, []Setting{{"idle_in_transaction_session_timeout", "0"}})
		if hasTransactionTimeout(conn) {
			settings = append(settings, Setting{"transaction_timeout", "0"})
		}
	}
	tx.Set(settings...)
	for _, sql := range prelude.Statements {
		tx.Queue(sql)
	}
	tx.then(func() { tx.stage = prepared })
}

// opened notes the server's first answer.
func (tx *Tx) opened(after time.Duration) {
	tx.stage, tx.RoundTrip = open, after
	if tx.onOpen != nil {
		tx.onOpen()
	}
}

// OnOpen calls fn as soon as the server has the transaction, which may be now.
func (tx *Tx) OnOpen(fn func()) {
	if tx.stage == unsent {
		tx.onOpen = fn
	} else {
		fn()
	}
}

// Prepared reports whether the prelude has run. If it has not, an error is the prelude's.
func (tx *Tx) Prepared() bool { return tx.stage == prepared }

// queueCommit queues what commits the transaction. A savepoint must be Prepared.
func (tx *Tx) queueCommit() {
	if tx.session.nested {
		tx.Set(tx.restore...)
		tx.queueEnd("RELEASE pgpour")
		return
	}
	if tx.durable {
		// What we have counted as committed must survive a crash.
		tx.Queue(`SELECT set_config('synchronous_commit', 'local', true) WHERE current_setting('synchronous_commit') = 'off'`)
	}
	tx.queueEnd("COMMIT")
}

func (tx *Tx) queueEnd(statements ...string) {
	for _, sql := range statements {
		tx.Queue(sql)
	}
	tx.then(func() { tx.ended = true })
}

// rollback returns the statements that undo the transaction.
func (tx *Tx) rollback() []string {
	if tx.session.nested {
		return []string{"ROLLBACK TO pgpour", "RELEASE pgpour"}
	}
	return []string{"ROLLBACK"}
}

// Set queues settings, which hold until the transaction ends.
func (tx *Tx) Set(settings ...Setting) {
	for _, s := range settings {
		tx.Queue(s.sql())
	}
}

func (s Setting) sql() string { return fmt.Sprintf("SET LOCAL %s = %s", s.Name, Literal(s.Value)) }

func setLocal(settings []Setting) string {
	var sql strings.Builder
	for _, s := range settings {
		sql.WriteString(s.sql() + ";")
	}
	return sql.String()
}
