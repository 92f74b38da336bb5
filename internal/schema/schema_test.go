package schema

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/session"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestMigrationsKeepRowsAndApplyWholeAndOnce(t *testing.T) {
	db := pgtest.New(t, "")
	files := fstest.MapFS{"migrations/001_m.sql": {Data: []byte(`CREATE TABLE s.t (a int); INSERT INTO s.t VALUES (1);`)}}
	require := func() error {
		return Schema{Name: "s", Migrations: files}.Require(t.Context(), session.OnPool(db.Pool))
	}
	if err := require(); err != nil {
		t.Fatal(err)
	}

	files["migrations/002_m.sql"] = &fstest.MapFile{Data: []byte(`ALTER TABLE s.t ADD b int DEFAULT 2;`)}
	files["migrations/003_m.sql"] = &fstest.MapFile{Data: []byte(`SELECT 1 / 0;`)}
	if err := require(); err == nil || !strings.Contains(err.Error(), "division by zero") {
		t.Errorf("a failing migration gave %v", err)
	}
	db.WantRows(t, `TABLE s.t`, "1")

	delete(files, "migrations/003_m.sql")
	for range 2 {
		if err := require(); err != nil {
			t.Fatal(err)
		}
	}
	db.WantRows(t, `SELECT a, b, (SELECT max(version) FROM s.version) FROM s.t`, "1|2|2")

	delete(files, "migrations/002_m.sql")
	if err := require(); err == nil || !strings.Contains(err.Error(), "upgrade pgpour") {
		t.Errorf("a schema from a later release gave %v", err)
	}
}

func TestUpgradeOpensItsNewTablesToThoseWhoCouldUseTheSchemaAndToNoOthers(t *testing.T) {
	db := pgtest.New(t, "")
	files := fstest.MapFS{"migrations/001_m.sql": {Data: []byte(`CREATE TABLE s.a (); CREATE TABLE s.b ();`)}}
	s := Schema{Name: "s", Migrations: files}
	if err := s.Require(t.Context(), session.OnPool(db.Pool)); err != nil {
		t.Fatal(err)
	}
	user := db.Role(t, `GRANT USAGE ON SCHEMA s TO {role}; GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA s TO {role}`)
	analyst := db.Role(t, `GRANT USAGE ON SCHEMA s TO {role}; GRANT ALL ON s.a TO {role}`)

	files["migrations/002_m.sql"] = &fstest.MapFile{Data: []byte(`CREATE TABLE s.c ();`)}
	for _, as := range []*pgtest.DB{db, user} {
		if err := s.Require(t.Context(), session.OnPool(as.Pool)); err != nil {
			t.Fatal(err)
		}
	}
	analyst.WantRows(t, `SELECT has_table_privilege('s.b', 'SELECT'), has_table_privilege('s.c', 'SELECT')`, "f|f")
}
