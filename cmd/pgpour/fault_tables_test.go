package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/pgpour/pgpour/internal/pgtest"
)

// Each round breaks a job of three tables at a random point. They must then hold the
// rows of the same first records, and the same command must end with all of them.
func TestBrokenLoadsOfSeveralTablesLeaveAPrefixAndFinish(t *testing.T) {
	t.Parallel()
	server := pgtest.NewServer(t)
	db := server.New(t, `
		CREATE TABLE customer (id serial PRIMARY KEY, code int UNIQUE, city int);
		CREATE TABLE orders (ord int PRIMARY KEY, customer_id int NOT NULL REFERENCES customer);
		CREATE TABLE line (seq serial, n int UNIQUE, ord int NOT NULL REFERENCES orders, quantity int CHECK (quantity > 0))`)
	tally := map[string]int{}
	for i := range *faultRounds / 3 {
		r := &tablesRound{faultRound: faultRound{
			rng: rand.New(rand.NewPCG(*faultSeed, uint64(i))), server: server, db: db,
			fault: []string{"kill", "interrupt", "crash", "cut", "during commit", "after commit", "before commit"}[i%7],
			mode:  []string{"keyed", "keyless"}[i%2],
		}, dirty: i%3 == 2}
		if !t.Run(fmt.Sprintf("%d %s %s", i, r.mode, r.fault), r.run) {
			return
		}
		tally[r.outcome]++
	}
	if tally["resumed"] == 0 || tally["recovered"] == 0 {
		t.Errorf("outcomes = %v, want loads that were resumed, and loads that recovered by themselves", tally)
	}
}

type faultSale struct{ code, city, ord, quantity int }

type tablesRound struct {
	faultRound
	dirty bool
	sales []faultSale
}

func (r *tablesRound) prepare(t *testing.T) {
	r.db.Exec(t, `TRUNCATE customer, orders, line; DO $$ BEGIN IF to_regnamespace('pgpour') IS NOT NULL THEN DELETE FROM pgpour.run; END IF; END $$`)
	input, sale := []byte("n,code,city,ord,quantity\n"), faultSale{}
	for n := range faultRows {
		if n == 0 || r.rng.IntN(2) == 0 {
			sale = faultSale{code: r.rng.IntN(100), city: r.rng.IntN(3), ord: sale.ord + 1}
		}
		if sale.quantity = 1; r.dirty && r.rng.IntN(200) == 0 {
			sale.quantity = -1
		}
		r.sales, input = append(r.sales, sale), fmt.Appendf(input, "%d,%d,%d,%d,%d\n", n, sale.code, sale.city, sale.ord, sale.quantity)
	}
	path := jobsFile(t, fmt.Sprintf(`
jobs:
  shop:
    load: sales.csv
    batch_rows: %d
    rejects: bad.txt
    tables:
      - {into: line, key: %s}
      - {into: orders, key: ord, distinct: first, lookup: {customer_id: "customer.code:code"}}
      - {into: customer, key: code, distinct: last}`, faultRows/faultBatches, map[string]string{"keyed": "n", "keyless": "null"}[r.mode]))
	r.args, r.rejects = []string{"run", path, "--json"}, filepath.Join(filepath.Dir(path), "bad.txt")
	if err := os.WriteFile(filepath.Join(filepath.Dir(path), "sales.csv"), input, 0o600); err != nil {
		t.Fatal(err)
	}
}

func (r *tablesRound) run(t *testing.T) {
	r.prepare(t)
	res, code, broke := r.loadAndBreak(t, pgtest.NewProxy(t, r.db))
	r.db.Pool.Reset() // a crash leaves dead connections in it
	for r.db.Rows(t, `SELECT count(*) FROM pg_stat_activity WHERE application_name = 'pgpour'`)[0] != "0" {
		time.Sleep(time.Millisecond) // a commit may be under way
	}
	position, finished := r.ledger(t)
	r.wantRecords(t, position)
	switch {
	case code == 1 && position > 0:
		t.Fatalf("the load did not recover: %v", res.Error)
	case (code == 0 || code == 3) && broke:
		r.outcome = "recovered"
	case finished:
		return
	default:
		cmd, out := r.command(t, r.db)
		code, res = codeOf(cmd.Run()), parseSummary(t, out)
		// A keyed load may start over if the keys of rejected records leave it in doubt.
		if code != 0 && code != 3 || res.Resumed != int64(position) && (!r.dirty || r.mode == "keyless") {
			t.Fatalf("the rerun from %d gave exit code %d and %+v, %v", position, code, res, res.Error)
		}
		if res.Resumed > 0 {
			r.outcome = "resumed"
		}
	}
	bad := r.wantRecords(t, faultRows)
	for _, c := range res.Tables {
		if sum := c.Resumed + c.Inserted + c.Updated + c.Unchanged + c.Skipped + c.Rejected; c.Read != faultRows || sum != faultRows {
			t.Errorf("counts of %s = %+v, want %d rows accounted for", c.Table, c.Counts, faultRows)
		}
	}
	if file, _ := os.ReadFile(r.rejects); strings.Count(string(file), ",-1") != bad { // there is none without bad rows
		t.Errorf("want %d records in the rejects file:\n%s", bad, file)
	}
}

// wantRecords compares the tables with the first n records applied one by one, and returns how many are bad.
func (r *tablesRound) wantRecords(t *testing.T, n int) (bad int) {
	t.Helper()
	last, cities, orders := map[int]int{}, map[int]int{}, map[int]bool{}
	for i, sale := range r.sales {
		last[sale.code] = i
	}
	for i, sale := range r.sales[:n] {
		if _, known := cities[sale.code]; sale.quantity > 0 && (!known || last[sale.code] == i) {
			cities[sale.code] = sale.city
		}
	}
	var want []string
	for i, sale := range r.sales[:n] {
		if sale.quantity < 0 {
			bad++
			continue
		}
		orders[sale.ord], want = true, append(want, fmt.Sprintf("%d|%d|%d|%d", i, sale.ord, sale.code, cities[sale.code]))
	}
	got := r.db.Rows(t, `SELECT n, ord, code, city FROM line JOIN orders USING (ord) JOIN customer ON id = customer_id ORDER BY seq`)
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("the tables are not the first %d records (-want +got):\n%s", n, diff)
	}
	r.db.WantRows(t, `SELECT (SELECT count(*) FROM customer), (SELECT count(*) FROM orders)`, fmt.Sprintf("%d|%d", len(cities), len(orders)))
	return bad
}
