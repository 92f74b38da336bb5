package engine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/spec"
)

func (s shop) ddl() string {
	buyer := "buyer text REFERENCES customers (customer)"
	if s.Lookup {
		buyer = "buyer_id int REFERENCES customers"
	}
	return `
		DROP TABLE IF EXISTS customers, orders, lines, log;
		CREATE UNLOGGED TABLE log (quantity int);
		CREATE UNLOGGED TABLE customers (id serial PRIMARY KEY, customer text UNIQUE, email text` + phrase.When(s.UniqueEmail, " UNIQUE") + `);
		CREATE UNLOGGED TABLE orders (id serial, ord int PRIMARY KEY, ` + buyer + `, note text CHECK (note <> 'bad'));
		CREATE UNLOGGED TABLE lines (id serial, ord bigint NOT NULL REFERENCES orders, quantity int CHECK (quantity >= 0), note text` +
		phrase.When(s.KeyedLines, ", PRIMARY KEY (ord, quantity)") + `)` +
		phrase.When(s.Trigger, `; CREATE TRIGGER log AFTER INSERT ON lines FOR EACH ROW EXECUTE FUNCTION log_line()`)
}

const logLineSQL = `
	CREATE FUNCTION log_line() RETURNS trigger LANGUAGE plpgsql AS $$
	BEGIN INSERT INTO log VALUES (NEW.quantity); IF NEW.quantity = 7 THEN RAISE 'not seven'; END IF; RETURN NULL; END $$`

// query lists each table in the order of its ids, which shows whether they rose in input order.
func (s shop) query() string {
	buyer := "buyer"
	if s.Lookup {
		buyer = "(SELECT customer FROM customers WHERE id = buyer_id)"
	}
	return `SELECT array_to_string(row, ' ', 'NULL') FROM (
		SELECT 0 AS n, id, ARRAY['0', customer, email] AS row FROM customers
		UNION ALL SELECT 1, id, ARRAY['1', ` + buyer + `, note, ord::text] FROM orders
		UNION ALL SELECT 2, id, ARRAY['2', note, ord::text, quantity::text] FROM lines) AS rows ORDER BY n, id`
}

func drawShopLoad(t *rapid.T, s shop) shopLoad {
	distinct := func() spec.Keep { return pick(t, "distinct", spec.Last, "", spec.First) }
	load := shopLoad{
		customers: spec.Options{Table: "customers", Key: []string{"customer"}, Distinct: distinct()},
		orders:    spec.Options{Table: "orders", Key: []string{"ord"}, Distinct: distinct()},
		lines:     spec.Options{Table: "lines", Explode: "quantity", Where: pick(t, "where", "", "", "quantity <> '2'")},
	}
	if load.customers.Distinct == "" && oneIn(t, 4, "skip known") {
		load.customers.OnConflict = spec.Skip
	}
	if s.Lookup {
		load.orders.Lookup = map[string]string{"buyer_id": "customers.customer:buyer"}
	}
	if s.KeyedLines {
		load.lines.Key = []string{"ord", "quantity"}
	}
	for _, o := range []*spec.Options{&load.orders, &load.lines} {
		if len(o.Key) > 0 && oneIn(t, 2, "delete missing") {
			o.DeleteMissing, o.MaxDelete = true, new(int64(math.MaxInt64))
		}
	}
	return load
}

// drawSales draws records that repeat keys often. Unless dirty, none of them is bad by itself.
func drawSales(t *rapid.T, dirty bool) []sale {
	keys := pick(t, "keys", 6, 2, 40)
	key := func(t *rapid.T) string { return strconv.Itoa(rapid.IntRange(0, keys).Draw(t, "key")) }
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) sale {
		s := sale{customer: "c" + key(t), order: key(t), note: pick(t, "note", "a", "b", null)}
		s.buyer, s.email = pick(t, "buyer", s.customer, s.customer, null), pick(t, "email", null, "m"+s.customer, "n"+s.customer)
		s.quantities = rapid.SliceOfN(rapid.SampledFrom([]string{"1", "2", "3"}), 0, 3).Draw(t, "quantities")
		if !dirty || !oneIn(t, 4, "bad") {
			return s
		}
		switch fault := pick(t, "fault", "-1", "buyer", "email", "note", "x", "7", "customer", "garbled"); fault {
		case "buyer":
			s.buyer = "c" + key(t) // who may be stored, come earlier or later, or be rejected
		case "email":
			s.email = "shared"
		case "note":
			s.note = "bad"
		case "customer":
			s.customer, s.buyer = null, null
		case "garbled":
			s.garbled = true
		default:
			s.quantities = append(s.quantities, fault)
		}
		return s
	}), 12, 40).Draw(t, "sales")
}

func asJSON(sales []sale) string {
	var b strings.Builder
	for _, s := range sales {
		fmt.Fprintf(&b, `{"customer":%q,"email":%q,"ord":%q,"buyer":%q,"note":%q,"quantity":[%s]%s}`+"\n",
			s.customer, s.email, s.order, s.buyer, s.note, phrase.List(s.quantities, strconv.Quote), phrase.When(s.garbled, ",oops"))
	}
	return strings.ReplaceAll(b.String(), `"NULL"`, "null")
}

func TestLoadsOfSeveralTablesEqualTheRecordAtATimeModel(t *testing.T) {
	t.Parallel()
	db := pgtest.New(t, logLineSQL)
	rapid.Check(t, func(t *rapid.T) {
		if !oneIn(t, 3, "taken") { // each case costs many commits
			return
		}
		m := &shopModel{shop: shop{oneIn(t, 2, "lookup"), oneIn(t, 2, "unique email"), oneIn(t, 4, "trigger"), !oneIn(t, 3, "keyless")}}
		db.Exec(t, m.ddl())
		compareShopLoad(t, db, m)
		if oneIn(t, 2, "again") {
			compareShopLoad(t, db, m)
		}
	})
}

// compareShopLoad runs one random load on the server and on the model.
func compareShopLoad(t *rapid.T, db *pgtest.DB, m *shopModel) {
	load, sales := drawShopLoad(t, m.shop), drawSales(t, !oneIn(t, 3, "clean"))
	job := Job{
		Options: spec.Options{Format: "jsonl", Reload: true, BatchRows: pick(t, "batch rows", 0, 11, 0, 5), Atomic: oneIn(t, 10, "atomic"), DryRun: oneIn(t, 12, "dry run")},
		Tables:  rapid.Permutation([]spec.Options{load.lines, load.orders, load.customers}).Draw(t, "order"),
		Inputs:  []source.Input{source.FromReader("sales", strings.NewReader(asJSON(sales)))},
	}
	budget := pick(t, "budget", math.MaxInt, math.MaxInt, 0, 2)
	var badLines []int64
	if budget > 0 {
		job.MaxRejects = new(int64(budget))
		job.OnReject = func(row spec.RejectedRow) error {
			badLines = append(badLines, row.Line-1)
			return nil
		}
	}
	got, err := Run(context.Background(), session.OnPool(db.Pool), job)

	before := m.clone()
	want := m.load(sales, load, budget)
	fails := want.stopped || len(want.badLines) == 0 && !m.deleteMissing(sales, load, &want)
	if bad, ok := errors.AsType[*report.Error](err); ok && bad.Kind == report.BadRow {
		badLines = append(badLines, bad.Line-1)
	}
	if (err != nil) != fails || !cmp.Equal(badLines, want.badLines) {
		t.Fatalf("bad records %v and error %v; want %v, and failure %v", badLines, err, want.badLines, fails)
	}
	if job.DryRun || fails && job.Atomic {
		*m = *before
	}
	if fails && job.Atomic && !job.DryRun {
		want = shopResult{}
	}
	if diff := cmp.Diff(m.tables(), db.Rows(t, m.query()), cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("tables (-model +server):\n%s", diff)
	}
	if got.Read != want.records.Read || got.Rejected != want.records.Rejected {
		t.Fatalf("records: %+v, want %+v", got.Counts, want.records)
	}
	for i, counts := range want.tables {
		if got.Tables[i].Counts != counts {
			t.Fatalf("%s: %+v, want %+v", got.Tables[i].Table, got.Tables[i].Counts, counts)
		}
	}
}
