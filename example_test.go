package pgpour_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pgpour/pgpour"
)

// open connects to DATABASE_URL, and runs some SQL there.
func open(ctx context.Context, sql string) *pgxpool.Pool {
	pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	if err == nil {
		_, err = pool.Exec(ctx, sql)
	}
	if err != nil {
		log.Fatal(err)
	}
	return pool
}

func ExampleLoad() {
	ctx := context.Background()
	pool := open(ctx, `CREATE TABLE comment (id text PRIMARY KEY, author text, body text, score int, retrieved_at timestamptz)`)
	defer pool.Close()

	res, err := pgpour.Load(ctx, pool, pgpour.Files("examples/crawl/*.jsonl"), pgpour.Options{
		Table: "comment", Key: []string{"id"}, Newer: "retrieved_at",
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Inserted, "inserted,", res.Updated, "updated,", res.Stale, "stale")
	// Output: 5 inserted, 2 updated, 1 stale
}

func ExampleStructs() {
	ctx := context.Background()
	pool := open(ctx, `CREATE TABLE product (id serial PRIMARY KEY, sku text UNIQUE, stock int DEFAULT 0)`)
	defer pool.Close()

	type product struct {
		SKU   string
		Stock *int `db:"stock,omitzero"` // nil leaves the column alone
	}
	products := func(yield func(product, error) bool) {
		for _, p := range []product{{"A-1", new(5)}, {"B-2", nil}, {"A-1", nil}} {
			if !yield(p, nil) {
				return
			}
		}
	}
	res, err := pgpour.Load(ctx, pool, pgpour.Structs(products), pgpour.Options{
		Table: "product", Key: []string{"sku"},
		Inserted: func(key []string) { fmt.Println("new:", key[0]) },
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Unchanged, "unchanged")
	// Output:
	// new: A-1
	// new: B-2
	// 1 unchanged
}

func ExampleLoad_transaction() {
	ctx := context.Background()
	pool := open(ctx, `CREATE TABLE rate (currency text PRIMARY KEY, rate numeric); CREATE TABLE import (rows bigint)`)
	defer pool.Close()

	err := pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		input := strings.NewReader("currency,rate\nEUR,1.08\nGBP,high\n")
		res, err := pgpour.Load(ctx, tx, pgpour.Reader(input), pgpour.Options{Table: "rate", Key: []string{"currency"}})
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `INSERT INTO import VALUES ($1)`, res.Read)
		return err
	})
	if e, ok := errors.AsType[*pgpour.Error](err); ok && e.Kind == pgpour.BadRow {
		fmt.Printf("line %d, column %s\n", e.Line, e.Column)
	}
	// Output: line 3, column rate
}

func ExampleRows() {
	ctx := context.Background()
	pool := open(ctx, `CREATE TABLE reading (sensor text PRIMARY KEY, celsius real)`)
	defer pool.Close()

	columns := []string{"sensor", "celsius"}
	rows := func(yield func([]any, error) bool) {
		_ = yield([]any{"roof", 21.5}, nil) && yield([]any{"cellar", "warm"}, nil)
	}
	res, err := pgpour.Load(ctx, pool, pgpour.Rows(columns, rows), pgpour.Options{
		Table: "reading", Key: []string{"sensor"},
		OnReject: func(row pgpour.RejectedRow) error {
			fmt.Printf("row %d has a bad %s\n", row.Line, row.Column)
			return nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Inserted, "inserted")
	// Output:
	// row 2 has a bad celsius
	// 1 inserted
}

func ExamplePoll() {
	ctx := context.Background()
	pool := open(ctx, `CREATE TABLE listing (id int PRIMARY KEY, title text)`)
	defer pool.Close()
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"items": [{"id": 2, "title": "Bicycle"}, {"id": 1, "title": "Lamp"}]}`)
	}))
	defer api.Close()

	res, err := pgpour.Poll(ctx, pool, api.URL, pgpour.PollOptions{
		Options:    pgpour.Options{Table: "listing", Key: []string{"id"}, Records: "$.items"},
		UntilKnown: true,
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Inserted, "inserted from", res.Pages, "page")
	// Output: 2 inserted from 1 page
}
