package pgpour_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/internal/pgtest"
)

// faultyColumns loads the input, and returns for each rejected row its line and the columns at fault.
func faultyColumns(t *testing.T, db *pgtest.DB, input string, opts pgpour.Options) (rows []string) {
	t.Helper()
	opts.Table, opts.OnReject = "t", func(row pgpour.RejectedRow) error {
		columns := []string{row.Column}
		for _, other := range row.Others {
			columns = append(columns, regexp.MustCompile(`^column "(.*?)"`).FindStringSubmatch(other)[1])
		}
		rows = append(rows, fmt.Sprint(row.Line, " ", strings.Join(columns, " ")))
		return nil
	}
	if _, err := pgpour.Load(t.Context(), db.Pool, text(input), opts); err != nil {
		t.Fatal(err)
	}
	return rows
}

func wantLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("rejected rows (-want +got):\n%s", diff)
	}
}

func TestRejectedRowHasAllOfItsMistakesHoweverItIsBatched(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `
		CREATE DOMAIN positive AS int CHECK (VALUE > 0);
		CREATE DOMAIN small AS positive CHECK (VALUE < 10);
		CREATE TABLE parent (id int PRIMARY KEY, code text UNIQUE); INSERT INTO parent VALUES (1, 'a');
		CREATE TABLE t (
			id int PRIMARY KEY, parent_id int NOT NULL REFERENCES parent, plain int REFERENCES parent, low int NOT NULL CHECK (low > 0), high int,
			a small, b small, day date CHECK (day > '2020-01-01'), span interval, since int NOT NULL DEFAULT 0, CHECK (low < high));
		CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NULL; END $$;
		CREATE TRIGGER audit AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION audit()`)
	const input = `id,parent,plain,low,high,a,b,day,span,since
1,zz,9,0,x,0,10,25/12/2019,long,
2,a,1,0,-1,1,1,,,
3,a,1,1,2,0,0,,,
,a,1,,2,1,1,,,
5,,1,x,0,1,1,31/02/2024,,
6,a,1,1,2,1,1,26/12/2024,1 day,
`
	for _, rows := range []int{1, 2, 0} {
		got := faultyColumns(t, db, input, pgpour.Options{Key: byID, Lookup: map[string]string{"parent_id": "parent.code"}, BatchRows: rows, Reload: true})
		wantLines(t, got, "2 high parent_id span low day plain a b", "3 low,high low", "4 a b", "5 id low", "6 low day parent_id")
	}
	db.WantRows(t, `SELECT id FROM t`, "6")

	opts := pgpour.Options{Table: "t", Rejects: filepath.Join(t.TempDir(), "bad.csv")}
	load(t, db.Pool, text("id,parent_id,low,high\n7,1,0,x\n"), opts, pgpour.Counts{Rejected: 1})
	const reason = `:2: column ""high"": ""x"" is not a valid integer; column ""low"": the value violates constraint ""t_low_check"" of public.t"`
	if got := read(t, opts.Rejects); !strings.Contains(got, reason) {
		t.Errorf("the rejects file lacks %s:\n%s", reason, got)
	}
}

func TestValueThatMayNotBeStoredAsItIsIsNoMistake(t *testing.T) {
	t.Parallel()
	const table = `
		CREATE TABLE parent (id serial PRIMARY KEY, code text UNIQUE);
		CREATE TABLE t (id int PRIMARY KEY, n int NOT NULL CHECK (n > 0), x int CHECK (x > 0), parent_id int NOT NULL DEFAULT 1 REFERENCES parent, y int CHECK (1 / y = 1));`
	for name, c := range map[string]struct {
		sql, input string
		opts       pgpour.Options
	}{
		"a trigger may change it": {sql: `
			CREATE FUNCTION mend() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.n := (SELECT 1); RETURN NEW; END $$;
			CREATE TRIGGER mend BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION mend()`, input: "id,n,x\n1,,bad\n"},
		"it is added to the stored one": {input: "id,n,x\n1,-1,bad\n", opts: pgpour.Options{Key: byID, OnUpdate: map[string]string{"n": "old.n + new.n"}}},
		"it is computed":                {input: "id,m,x\n1,1,bad\n", opts: pgpour.Options{Compute: map[string]string{"n": "m::int"}}},
		"its check fails to run":        {input: "id,n,x,y\n1,1,bad,0\n"},
		"its parent would be made":      {input: "id,n,x,parent\n1,1,0,new\n", opts: pgpour.Options{Lookup: map[string]string{"parent_id": "parent.code"}, CreateParents: true}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wantLines(t, faultyColumns(t, pgtest.New(t, table+c.sql), c.input, c.opts), "2 x")
		})
	}
}

func TestPlainValuesRefusesWhatOnlyPostgreSQLTakesForANumberOrADate(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (n numeric, f real, d date, ts timestamptz, at time, loaded timestamptz)`)
	got := faultyColumns(t, db, `n,f,d,ts,at
NaN,-Infinity,today,now,allballs
1,1,infinity,epoch,now
1,1,25/11/0025,0025-11-25 10:00,
1,1,25/11/20255,tomorrow 10:00,
1,1,25/11/202,J2451187,
123456789012345678901234,1e-3,03-nov-25,"Mon Nov 3 10:00:00 UTC 2025",10:00 PM
1,1,1066-10-14,2025-11-03 10:00 Europe/Paris,10:00
`, pgpour.Options{PlainValues: true, Const: map[string]string{"loaded": "now"}, DateOrder: "dmy"})
	wantLines(t, got, "2 n f d ts at", "3 d ts at", "4 d ts", "5 d ts", "6 d ts")
	db.WantRows(t, `SELECT d::text FROM t WHERE loaded IS NOT NULL ORDER BY 1`, "1066-10-14", "2025-11-03")
}

func TestPlainValuesLooksIntoArraysAndRanges(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (days date[], sizes numeric[], during daterange, words text[])`)
	got := faultyColumns(t, db, `days,sizes,during,words
{today},{NaN},"[today,)",{today}
{2025-11-03},{1.5},"[2025-11-03,infinity)","{now,NaN}"
`, pgpour.Options{PlainValues: true})
	wantLines(t, got, "2 days sizes during")
	db.WantRows(t, `SELECT during::text, words::text FROM t`, "[2025-11-03,infinity)|{now,NaN}")
}

func TestRoundingAndPercentagesAreSettledForEachColumn(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, `CREATE TABLE t (a numeric(6, 2), b numeric(6, 2))`)
	got := faultyColumns(t, db, "a,b\n2.125,2.120\n1,2.125\n1,2.100000000000000000000001\n1,2.100000000000000000000000\n50%,50%\n",
		pgpour.Options{Decimal: ".", Exact: []string{"b"}, Percent: "number", ColumnPercent: map[string]string{"b": "fraction"}})
	wantLines(t, got, "3 b", "4 b")
	db.WantRows(t, `SELECT a::text, b::text FROM t`, "2.13|2.12", "1.00|2.10", "50.00|0.50")
}

func TestRejectsFileThatASpreadsheetSavedInTheInputsEncodingLoads(t *testing.T) {
	t.Parallel()
	db, opts := pgtest.New(t, `CREATE TABLE t (name text)`), pgpour.Options{Table: "t", Encoding: "windows-1252"}
	load(t, db.Pool, text("_error;name\nmended;Ad\xe8le\n"), opts, pgpour.Counts{Inserted: 1})
	load(t, db.Pool, text("_error;name\nmended;Zoé\n"), opts, pgpour.Counts{Inserted: 1})
	db.WantRows(t, `SELECT name FROM t ORDER BY 1`, "Adèle", "Zoé")
}
