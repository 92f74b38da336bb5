package write

import (
	_ "embed"

	"github.com/pgpour/pgpour/internal/session"
)

//go:embed counters.sql
var countersSQL string

// An activity is what statements did to one table.
type activity struct {
	name                     string
	scans, inserted, changed int64
}

// counters holds activities by the OID of the table, or of its partition tree's root.
type counters map[uint32]activity

// queueCounters returns a reading, which is filled in when the queued statements are sent.
func queueCounters(tx *session.Tx) counters {
	c := make(counters)
	tx.QueueBinary(countersSQL, nil, func(v [][]byte) {
		c[uint32(integer(v[0]))] = activity{string(v[1]), integer(v[2]), integer(v[3]), integer(v[4])}
	}, func(int64) error { return nil }).To("read the transaction's statistics")
	return c
}

// since returns what was done between an earlier reading and c.
func (c counters) since(earlier counters) counters {
	done := make(counters)
	for oid, now := range c {
		was := earlier[oid]
		a := activity{now.name, now.scans - was.scans, now.inserted - was.inserted, now.changed - was.changed}
		if a != (activity{name: now.name}) {
			done[oid] = a
		}
	}
	return done
}
