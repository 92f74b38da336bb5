package pgtest

import (
	"fmt"
	"slices"
	"time"
)

// A Replication is a database that publishes all its tables, present and
// future, and another that subscribes to them.
type Replication struct{ Publisher, Subscriber *DB }

// NewReplication starts a server of the test's own, and runs setupSQL in both
// databases. Only later changes are replicated.
func NewReplication(t TB, setupSQL string) *Replication {
	t.Helper()
	server := NewServer(t, "wal_level=logical", "wal_retrieve_retry_interval=50ms", "wal_writer_delay=10ms")
	setupSQL = `CREATE SCHEMA pgtest; CREATE TABLE pgtest.marks (mark bigint PRIMARY KEY);` + setupSQL
	r := &Replication{Publisher: server.New(t, setupSQL), Subscriber: server.New(t, setupSQL)}
	r.Publisher.Exec(t, `CREATE PUBLICATION everything FOR ALL TABLES`)
	// Within one server, a subscription that made its own slot would wait for itself.
	r.Publisher.Exec(t, `SELECT pg_create_logical_replication_slot('everything', 'pgoutput')`)
	r.Subscriber.Exec(t, fmt.Sprintf(
		`CREATE SUBSCRIPTION everything CONNECTION '%s' PUBLICATION everything WITH (create_slot = false, copy_data = false)`, r.Publisher.URL))
	return r
}

// Refresh has the subscriber take the later changes of tables that are new on both sides.
func (r *Replication) Refresh(t TB) {
	t.Helper()
	r.Subscriber.Exec(t, `ALTER SUBSCRIPTION everything REFRESH PUBLICATION WITH (copy_data = false)`)
}

// Await returns when the subscriber has applied all that the publisher has
// committed. It fails the test if replication has halted.
func (r *Replication) Await(t TB) {
	t.Helper()
	if !r.catchesUp(t, 20*time.Second) {
		t.Fatalf("the subscriber has halted")
	}
}

func (r *Replication) catchesUp(t TB, within time.Duration) bool {
	t.Helper()
	mark := serial.Add(1)
	r.Publisher.Exec(t, `INSERT INTO pgtest.marks VALUES ($1)`, mark)
	for deadline := time.Now().Add(within); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if slices.Contains(r.Subscriber.Rows(t, `SELECT mark FROM pgtest.marks`), fmt.Sprint(mark)) {
			return true
		}
	}
	return false
}
