package pgtest

import (
	"testing"

	"pgregory.net/rapid"
)

var _ TB = (*rapid.T)(nil)

func TestMain(m *testing.M) { Main(m) }

func TestRowsAreTheServersText(t *testing.T) {
	t.Parallel()
	db := New(t, `CREATE TABLE t (n numeric, b bool, s text); INSERT INTO t VALUES (1.50, true, '')`)
	db.Exec(t, `INSERT INTO t VALUES ($1, $2, $3)`, 2, nil, "é")

	db.WantRows(t, `SELECT n, b, upper(s) FROM t ORDER BY n`, "1.50|t|", "2|NULL|É")
	if got := db.Rows(t, `SELECT n, b FROM t WHERE n < $1`, 2); len(got) != 1 || got[0] != "1.50|t" {
		t.Errorf("Rows = %q, want 1.50|t", got)
	}
}

func TestRoleHasOnlyWhatItWasGranted(t *testing.T) {
	t.Parallel()
	role := New(t, `CREATE TABLE t ()`).Role(t, `GRANT SELECT ON t TO {role}`)

	role.WantRows(t, `SELECT has_table_privilege('t', 'SELECT'), has_table_privilege('t', 'INSERT')`, "t|f")
}
