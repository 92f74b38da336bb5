package write

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/record"
)

// An edit changes orderPlan's table or options.
type edit func(*catalog.Table, *Options)

// orderPlan merges the columns Code, seen and shop into a table, by Code and
// with seen as the version.
func orderPlan(t *testing.T, edits ...edit) *Plan {
	t.Helper()
	integer := &catalog.Type{OID: pgtype.Int4OID, Mod: -1, SQL: "integer", Bare: "integer", ArrayOID: pgtype.Int4ArrayOID, Category: 'N', Binary: true}
	columns := []*catalog.Column{{Name: "Code", Type: catalog.Text}, {Name: "seen", Type: integer}, {Name: "shop", Type: integer, Default: "7"}}
	for i, c := range columns {
		c.Number, c.CanSelect, c.CanInsert, c.CanUpdate = int16(i+1), true, true, true
	}
	key := catalog.IndexKey{Column: 1, Equals: "=", Collation: `"C"`, Ordered: true, Bytewise: true}
	table := &catalog.Table{
		Schema: "s", Name: "order", Kind: catalog.Ordinary, Columns: columns, Server: catalog.Server{CanTemp: true},
		Indexes:     []catalog.Index{{Unique: true, Valid: true, Keys: []catalog.IndexKey{key}, Uses: []int16{1}}},
		Checks:      []catalog.Check{{SQL: "seen > 0", Columns: []int16{2}, Valid: true}},
		ForeignKeys: []catalog.ForeignKey{{Columns: []int16{3}, Parent: "s.shop", ParentColumns: []string{"id"}}},
	}
	table.CanSelect = true
	opts := Options{Key: columns[:1], Newer: columns[1]}
	for _, e := range edits {
		e(table, &opts)
	}
	target, err := NewTarget(table, opts)
	if err != nil {
		t.Fatal(err)
	}
	plan, err := target.Plan(&record.Layout{Columns: columns})
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func orderSQL(t *testing.T, edits ...edit) statements {
	return statements{plan: orderPlan(t, edits...)}
}

func keyless(_ *catalog.Table, o *Options)       { *o = Options{} }
func skipKnown(_ *catalog.Table, o *Options)     { o.SkipKnown = true }
func reportKeys(_ *catalog.Table, o *Options)    { o.ReportKeys = true }
func partitioned(t *catalog.Table, _ *Options)   { t.Kind = catalog.Partitioned }
func nullsAreEqual(t *catalog.Table, _ *Options) { t.Indexes[0].NullsNotDistinct = true }
func onlyShop(t *catalog.Table, o *Options)      { o.Newer, o.UpdateColumns = nil, t.Columns[2:] }

func uniqueShop(t *catalog.Table, _ *Options) {
	t.Indexes = append(t.Indexes, catalog.Index{Unique: true, Uses: []int16{3}})
}

func addsSeen(t *catalog.Table, o *Options) {
	o.Newer, o.UpdateIf, o.OnUpdate = nil, "new.seen > 0", []Assignment{{t.Columns[1], "old.seen + new.seen"}}
}

var lacksShop = record.ColumnSet{1 << 2}

// wantSQL compares two texts whole, but for their white space.
func wantSQL(t *testing.T, name, got, want string) {
	t.Helper()
	if diff := cmp.Diff(strings.Join(strings.Fields(want), " "), strings.Join(strings.Fields(got), " ")); diff != "" {
		t.Errorf("%s (-want +got):\n%s", name, diff)
	}
}

func TestInsertSQL(t *testing.T) {
	wantSQL(t, "a row gets the default for what it lacks", statements{plan: orderPlan(t), absent: lacksShop}.insert("new"), `
		INSERT INTO "s"."order" AS old ("Code", "seen", "shop") OVERRIDING SYSTEM VALUE
		SELECT new."Code", new."seen", CASE WHEN get_bit(new.pgpour_absent, 2) = 1 THEN (7)::integer ELSE new."shop" END
		FROM new`)
	s := orderSQL(t, reportKeys)
	wantSQL(t, "from arrays, with the keys reported", s.insert(s.incoming(unnest, "unnest($4) AS pgpour_row", "")), `
		INSERT INTO "s"."order" AS old ("Code", "seen", "shop") OVERRIDING SYSTEM VALUE
		SELECT new."Code", new."seen", new."shop"
		FROM (SELECT unnest($1) AS "Code", unnest($2) AS "seen", unnest($3) AS "shop", unnest($4) AS pgpour_row) AS new
		RETURNING to_json(ARRAY[old."Code"::text])`)
}

func TestVerdictSQL(t *testing.T) {
	wantSQL(t, "by version", orderSQL(t).verdict(nil), `
		CASE WHEN old."seen" IS NOT NULL AND (new."seen" >= old."seen") IS NOT TRUE THEN 4
		     WHEN old."seen" <> new."seen" OR old."shop" <> new."shop" THEN 2
		     WHEN ROW(old."seen", old."shop")::record *= ROW((new."seen")::integer, (new."shop")::integer)::record THEN 3
		     ELSE 2 END`)
	wantSQL(t, "by the user's SQL", orderSQL(t, addsSeen).verdict(nil), `
		CASE WHEN (new.seen > 0 ) IS NOT TRUE THEN 5
		     WHEN old."shop" <> new."shop" THEN 2
		     WHEN ROW(old."shop", old."seen")::record *= ROW((new."shop")::integer, ((old.seen + new.seen ))::integer)::record THEN 3
		     ELSE 2 END`)
	s := orderSQL(t, onlyShop, uniqueShop)
	wantSQL(t, "with a unique column", s.verdict(s.plan.unique), `
		CASE WHEN NOT ROW(old."shop")::record *= ROW((new."shop")::integer)::record THEN 7
		     WHEN old."shop" <> new."shop" THEN 2
		     WHEN ROW(old."shop")::record *= ROW((new."shop")::integer)::record THEN 3
		     ELSE 2 END`)
}

func TestUpdateSQL(t *testing.T) {
	p := orderPlan(t)
	wantSQL(t, "a row keeps what it lacks", statements{plan: p, absent: lacksShop}.update("new", p.keysMatch()), `
		UPDATE "s"."order" AS old
		SET "seen" = new."seen", "shop" = CASE WHEN get_bit(new.pgpour_absent, 2) = 1 THEN old."shop" ELSE new."shop" END
		FROM new WHERE old."Code" COLLATE "C" = new."Code"`)
	wantSQL(t, "set-based", setUpdateSQL(orderSQL(t, onlyShop), "new", "", 10, false), `
		WITH pgpour_done AS (UPDATE "s"."order" AS old SET "shop" = new."shop"
			FROM (SELECT new.*, (SELECT ctid FROM "s"."order" AS old WHERE old."Code" COLLATE "C" = new."Code") AS pgpour_at FROM new OFFSET 0) AS new
			WHERE old.ctid = new.pgpour_at AND (old."Code" COLLATE "C" = new."Code") IS TRUE
			  AND CASE WHEN old."shop" <> new."shop" THEN 2 WHEN ROW(old."shop")::record *= ROW((new."shop")::integer)::record THEN 3 ELSE 2 END = 2
			RETURNING new.pgpour_row)
		SELECT new.pgpour_row,
			(SELECT nullif(CASE WHEN old."shop" <> new."shop" THEN 2 WHEN ROW(old."shop")::record *= ROW((new."shop")::integer)::record THEN 3 ELSE 2 END, 2)
			FROM "s"."order" AS old WHERE old.ctid = new.pgpour_at AND (old."Code" COLLATE "C" = new."Code") IS TRUE)
		FROM (SELECT new.*, (SELECT ctid FROM "s"."order" AS old WHERE old."Code" COLLATE "C" = new."Code") AS pgpour_at FROM new
			WHERE (SELECT count(*) FROM pgpour_done) < 10 AND new.pgpour_row NOT IN (SELECT pgpour_row FROM pgpour_done) OFFSET 0) AS new`)
	wantSQL(t, "with nothing to set, in partitions", setUpdateSQL(orderSQL(t, skipKnown, partitioned), "new", "", 10, false), `
		SELECT new.pgpour_row, (SELECT nullif(5, 2) FROM "s"."order" AS old WHERE old."Code" COLLATE "C" = new."Code") FROM new`)
	wantSQL(t, "located", setUpdateSQL(orderSQL(t, skipKnown), "new", "", 10, true), `
		SELECT new.pgpour_row, (SELECT nullif(5, 2) FROM "s"."order" AS old
			WHERE old.ctid = new.pgpour_at AND (old."Code" COLLATE "C" = new."Code") IS TRUE)
		FROM (SELECT new.*, coalesce(new.pgpour_ctid, (SELECT ctid FROM "s"."order" AS old WHERE old."Code" COLLATE "C" = new."Code")) AS pgpour_at
			FROM new OFFSET 0) AS new`)
}

func TestProbeSQL(t *testing.T) {
	p := orderPlan(t)
	wantSQL(t, "by key", probeSQL(p, []string{stored(p.Newer)}, byKey, 10), `
		SELECT old."Code", old."seen", old.ctid FROM "s"."order" AS old
		WHERE old."Code" COLLATE "C" = ANY ((SELECT $1)::text[])`)
	wantSQL(t, "by key, in partitions", probeSQL(orderPlan(t, partitioned), nil, byKey, 10), `
		SELECT old.* FROM (SELECT unnest($1) AS "Code") AS new,
		LATERAL (SELECT old."Code" FROM "s"."order" AS old WHERE old."Code" COLLATE "C" = new."Code" OFFSET 0) AS old`)
	wantSQL(t, "by dense range", probeSQL(p, nil, byDenseRange, 10), `
		SELECT old."Code" FROM "s"."order" AS old WHERE old."Code" BETWEEN $1 AND $2`)
	wantSQL(t, "by sorted range", probeSQL(p, nil, bySortedRange, 10), `
		SELECT old."Code" FROM "s"."order" AS old WHERE old."Code" COLLATE "C"
		BETWEEN (SELECT k FROM (SELECT unnest($1) AS k) AS sought ORDER BY k COLLATE "C" LIMIT 1)
		    AND (SELECT k FROM (SELECT unnest($1) AS k) AS sought ORDER BY k COLLATE "C" DESC LIMIT 1)
		LIMIT 20`)
}

func TestScreeningSQL(t *testing.T) {
	p := orderPlan(t)
	sql, columns := screenSQL(p, p.table.ForeignKeys, 10)
	wantSQL(t, "the query", sql, `
		SELECT pgpour_row FROM (SELECT generate_series(0, 9) AS pgpour_row, unnest($1) AS "seen", unnest($2) AS "shop") AS new
		WHERE (seen > 0) IS FALSE
		   OR ROW(new."shop") IS NOT NULL AND NOT EXISTS (SELECT FROM s.shop AS p WHERE (p."id") = (new."shop") OFFSET 0)`)
	wantSQL(t, "its parameters", names(columns), "seen, shop")
}

func TestLockParentsSQL(t *testing.T) {
	wantSQL(t, "one column", lockParentsSQL(catalog.ForeignKey{Parent: "s.shop", ParentColumns: []string{"id"}}, catalog.Text), `
		SELECT count(*)
		FROM (SELECT FROM ONLY s.shop WHERE "id"::text = ANY ((SELECT $1)::text[]) FOR KEY SHARE) AS parent`)
	wantSQL(t, "two columns", lockParentsSQL(catalog.ForeignKey{Parent: "s.shop", ParentColumns: []string{"town", "id"}}, catalog.Text), `
		SELECT count(*) FROM (SELECT unnest($1) AS c0, unnest($2) AS c1) AS child,
		LATERAL (SELECT FROM ONLY s.shop AS p WHERE p."town" = child.c0 AND p."id" = child.c1 LIMIT 1 FOR KEY SHARE) AS parent`)
}

func TestDeletionSQL(t *testing.T) {
	target := orderPlan(t, func(t *catalog.Table, o *Options) { o.Within = t.Columns[1:] }).Target
	wantSQL(t, "all rows", target.removeSQL(Deletion{}.scope()), `DELETE FROM "s"."order" AS old WHERE (true )`)
	wantSQL(t, "scopes, some with no shop", inScopeSQL(target, "scopes", []bool{false, true}), `
		EXISTS (SELECT FROM (SELECT "seen", "shop" FROM scopes) AS new WHERE old."seen" = new."seen" AND ARRAY[old."shop"] = ARRAY[new."shop"])`)
	wantSQL(t, "keys whose NULLs are equal", missingSQL(orderPlan(t, nullsAreEqual).Target, "keys"), `
		NOT EXISTS (SELECT FROM (SELECT "Code" FROM keys) AS new WHERE old."Code" COLLATE "C" = new."Code")
		AND NOT (num_nulls(old."Code") > 0 AND EXISTS (SELECT FROM (SELECT "Code" FROM keys) AS new
			WHERE num_nulls(new."Code") > 0
			  AND (old."Code" COLLATE "C" = new."Code" OR old."Code" IS NULL AND new."Code" IS NULL)))`)
}

func TestRowWiseSQL(t *testing.T) {
	for file, s := range map[string]statements{"testdata/rowwise_merge.sql": orderSQL(t, reportKeys), "testdata/rowwise_append.sql": orderSQL(t, keyless)} {
		got, err := rowWiseSQL(s, "stage", []extra{{name: "pgpour_row"}}, 3, []int{0, 1}, 750*time.Millisecond, false)
		if err != nil {
			t.Fatal(err)
		}
		want, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		wantSQL(t, file, got, string(want))
	}
}
