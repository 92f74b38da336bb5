package write

import (
	"fmt"
)

// A trigger with EXCEPTION WHEN OTHERS would catch the lock timeout by which we give
// way, and skip its work unseen. Where there may be one, statements that fire triggers
// wait for as long as it takes.

// waitInFullSQL ends the lock timeout, for the rest of the transaction, if one of the
// database's triggers has such a handler or names a function that leads to one. It
// follows SELECT or PERFORM.
const waitInFullSQL = `
	set_config('lock_timeout', '0', true) WHERE EXISTS (
		WITH RECURSIVE written AS (
			SELECT oid, proname, lower(prosrc) AS body FROM pg_catalog.pg_proc WHERE oid >= 16384), -- the first that is not built in
		catchers AS (
			SELECT oid, proname FROM written WHERE body ~ 'exception.*(others|lock_not_available|object_not_in_prerequisite_state|55p03|55000)'
			UNION
			SELECT caller.oid, caller.proname FROM catchers JOIN written AS caller ON strpos(caller.body, lower(catchers.proname)) > 0)
		SELECT FROM pg_catalog.pg_trigger JOIN catchers ON catchers.oid = tgfoid WHERE tgenabled <> 'D')`

// beforeDeletionSQL readies a transaction to delete, which may fire any table's triggers by a cascade.
func beforeDeletionSQL(t *Target) string {
	return fmt.Sprintf("SELECT %s AND (SELECT relhastriggers FROM pg_catalog.pg_class WHERE oid = %d); %s", waitInFullSQL, t.table.OID, t.table.GuardSQL())
}
