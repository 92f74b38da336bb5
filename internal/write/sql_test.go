package write

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/record"
)

// orderPlan merges the columns Code, seen and shop into a table, by Code and
// with seen as the version.
func orderPlan(t *testing.T) *Plan {
	t.Helper()
	integer := &catalog.Type{OID: pgtype.Int4OID, Mod: -1, SQL: "integer", Bare: "integer", ArrayOID: pgtype.Int4ArrayOID, Category: 'N', Binary: true}
	columns := []*catalog.Column{{Name: "Code", Type: catalog.Text}, {Name: "seen", Type: integer}, {Name: "shop", Type: integer, Default: "7"}}
	for i, c := range columns {
		c.Number, c.CanSelect, c.CanInsert, c.CanUpdate = int16(i+1), true, true, true
	}
	key := catalog.IndexKey{Column: 1, Equals: "=", Collation: `"C"`, Ordered: true, Bytewise: true}
	target, err := NewTarget(&catalog.Table{
		Schema: "s", Name: "order", Kind: catalog.Ordinary, Columns: columns, Server: catalog.Server{CanTemp: true},
		Indexes:     []catalog.Index{{Unique: true, Valid: true, Keys: []catalog.IndexKey{key}, Uses: []int16{1}}},
		Checks:      []catalog.Check{{SQL: "seen > 0", Columns: []int16{2}, Valid: true}},
		ForeignKeys: []catalog.ForeignKey{{Columns: []int16{3}, Parent: "s.shop", ParentColumns: []string{"id"}}},
	}, Options{Key: columns[:1], Newer: columns[1]})
	if err != nil {
		t.Fatal(err)
	}
	plan, err := target.Plan(&record.Layout{Columns: columns})
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestGeneratedSQL(t *testing.T) {
	p := orderPlan(t)
	whole, lacksShop := statements{Plan: p}, statements{Plan: p, absent: record.ColumnSet{1 << 2}}
	screen, _ := p.screenSQL(p.table.ForeignKeys, 10)

	for name, c := range map[string]struct{ got, want string }{
		"a probe by key": {p.probeSQL([]*catalog.Column{p.Newer}, byKey, 10, true), `
			SELECT old."Code", old."seen", old.ctid FROM "s"."order" AS old
			WHERE old."Code" COLLATE "C" = ANY ((SELECT $1)::text[])`},
		"a probe by span": {p.probeSQL(nil, bySpan, 10, false), `
			SELECT old."Code" FROM "s"."order" AS old WHERE old."Code" COLLATE "C"
			BETWEEN (SELECT k FROM (SELECT unnest($1) AS k) AS sought ORDER BY k COLLATE "C" LIMIT 1)
			    AND (SELECT k FROM (SELECT unnest($1) AS k) AS sought ORDER BY k COLLATE "C" DESC LIMIT 1)
			LIMIT 20`},
		"screening": {screen, `
			SELECT pgpour_row FROM (SELECT generate_series(0, 9) AS pgpour_row, unnest($1) AS "seen", unnest($2) AS "shop") AS new
			WHERE (seen > 0) IS FALSE
			   OR ROW(new."shop") IS NOT NULL AND NOT EXISTS (SELECT FROM s.shop AS p WHERE (p."id") = (new."shop") OFFSET 0)`},
		"a verdict": {whole.verdict(nil), `
			CASE WHEN old."seen" IS NOT NULL AND (new."seen" >= old."seen") IS NOT TRUE THEN 4
			     WHEN ROW(old."seen", old."shop")::record *= ROW((new."seen")::integer, (new."shop")::integer)::record THEN 3
			     ELSE 2 END`},
		"an update keeps what a row lacks": {lacksShop.update("new", p.keysMatch()), `
			UPDATE "s"."order" AS old
			SET "seen" = new."seen", "shop" = CASE WHEN get_bit(new.pgpour_absent, 2) = 1 THEN old."shop" ELSE new."shop" END
			FROM new WHERE old."Code" COLLATE "C" = new."Code"`},
		"an insert gives it the default": {lacksShop.insert("new"), `
			INSERT INTO "s"."order" AS old ("Code", "seen", "shop") OVERRIDING SYSTEM VALUE
			SELECT new."Code", new."seen", CASE WHEN get_bit(new.pgpour_absent, 2) = 1 THEN (7)::integer ELSE new."shop" END
			FROM new`},
		"locking parents": {lockParentsSQL(p.table.ForeignKeys[0], p.Newer.Type), `
			SELECT count(*)
			FROM (SELECT FROM ONLY s.shop WHERE "id"::integer = ANY ((SELECT $1)::integer[]) FOR KEY SHARE) AS parent`},
	} {
		if got, want := strings.Join(strings.Fields(c.got), " "), strings.Join(strings.Fields(c.want), " "); got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
}
