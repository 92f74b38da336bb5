// Structs loads generated items through the Go API, for the benchmark.
package main

import (
	"context"
	"flag"
	"log"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pgpour/pgpour"
	"github.com/pgpour/pgpour/bench/item"
)

func main() {
	db := flag.String("db", "", "the database's URL")
	seed := flag.Int64("seed", 1, "random seed")
	scale := flag.Float64("scale", 1, "row count multiplier")
	flag.Parse()
	ctx := context.Background()
	pool, err := pgxpool.New(ctx, *db)
	if err != nil {
		log.Fatal(err)
	}
	defer pool.Close()
	rows := int(item.Rows * *scale)
	items := func(yield func(item.Item, error) bool) {
		for i := 0; i < rows && yield(item.New(*seed, i), nil); i++ {
		}
	}
	if _, err := pgpour.Load(ctx, pool, pgpour.Structs(items), pgpour.Options{Table: "item"}); err != nil {
		log.Fatal(err)
	}
}
