package database

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/queue"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestPortalsTablesAreAddedToASchemaThatHasOnlyTheQueues(t *testing.T) {
	db := pgtest.New(t, "")
	if err := queue.Setup(t.Context(), db.Pool, queue.Schema); err != nil {
		t.Fatal(err)
	}
	const has = `SELECT max(version), to_regclass('pgpour_portal.upload') IS NOT NULL FROM pgpour_portal.version`
	db.WantRows(t, has, "1|f")
	if err := Setup(t.Context(), db.Pool); err != nil {
		t.Fatal(err)
	}
	db.WantRows(t, has, "7|t")
}

func TestFirstStoredSchemaOpensForARoleThatCannotChangeItOnceItsOwnerHasUpgradedIt(t *testing.T) {
	dump, err := os.ReadFile("../testdata/format1/dump.sql")
	if err != nil {
		t.Fatal(err)
	}
	owner := pgtest.New(t, string(dump))
	db := owner.Role(t, `
		GRANT USAGE ON SCHEMA pgpour_portal TO {role};
		GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA pgpour_portal TO {role}`)
	if err := Setup(t.Context(), db.Pool); err == nil || !strings.Contains(err.Error(), "run pgpour init") {
		t.Fatalf("before the upgrade, Setup gave %v", err)
	}
	if err := errors.Join(Setup(t.Context(), owner.Pool), Setup(t.Context(), db.Pool)); err != nil {
		t.Fatal(err)
	}
	db.WantRows(t, `SELECT max(version) FROM pgpour_portal.version`, "7")
	db.WantRows(t, `SELECT tablename FROM pg_tables WHERE schemaname = 'pgpour_portal' AND NOT has_table_privilege(schemaname || '.' || tablename, 'DELETE')`)
}
