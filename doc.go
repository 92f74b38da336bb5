// Package pgpour gets data into a live PostgreSQL table and merges it with what
// is already there: from files and Go values with [Load], from a paginated API
// with [Poll], and from another database with [Migrate].
//
// A load leaves the table as if each row had been applied alone, in input
// order. If it stops short, the table holds the effect of the first rows and of
// no others, and the same load then finishes the job.
//
//	res, err := pgpour.Load(ctx, pool, pgpour.Files("crawl/*.jsonl"), pgpour.Options{
//		Table: "comment", Key: []string{"id"}, Newer: "retrieved_at",
//	})
package pgpour

//go:generate go run ./internal/apigen
