package ordered

import (
	"fmt"
	"math/rand/v2"

	"github.com/pgpour/pgpour/internal/session"
)

// Over a long link, commits that each wait for the answer to the one before are a round
// trip apart. So a transaction may follow closely: it goes on once the commit before it
// is on its way, and has the server wait for that and fail unless it took effect.
//
// That wait can be no part of another session's deadlock, since the earlier transaction
// has written all of its rows and waits for nobody's.

// A mark is what the server knows a transaction by.
type mark struct {
	lock int64  // an advisory one, which it holds to its end
	xid  string // "" until the server has told
}

func (m *mark) queue(tx *session.Tx) {
	m.lock = rand.Int64()
	tx.Queue(`SELECT pg_current_xact_id()::text FROM pg_advisory_xact_lock($1::int8)`, m.lock).Scan(&m.xid)
}

// queueWait has tx wait for the marked transaction, as long as a batch may take.
func (m mark) queueWait(tx *session.Tx) {
	tx.Queue(`SELECT set_config('pgpour.lock_timeout', current_setting('lock_timeout'), true)`)
	tx.Queue(fmt.Sprintf(`SET LOCAL lock_timeout = %d`, tx.Limits().Work().Milliseconds()))
	tx.Queue(`SELECT pg_advisory_xact_lock_shared($1::int8)`, m.lock)
	tx.Queue(`SELECT set_config('lock_timeout', current_setting('pgpour.lock_timeout'), true)`)
	tx.Queue(`SELECT `+session.RaiseSQL("pgpour: "+errPredecessor.Error())+` WHERE pg_xact_status($1::xid8) IS DISTINCT FROM 'committed'`, m.xid)
}
