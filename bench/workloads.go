package main

import "time"

// A workload is one job, done by pgpour and by the fastest other way known.
type workload struct {
	name     string
	start    fixture  // the database before the job
	input    string   // a generated file
	table    string   // the table that is loaded and compared
	flags    string   // for pgpour load, beyond --db and --into
	columns  string   // those that are compared; empty for all
	baseline baseline // the other way
	plain    bool     // run both as a role that may not set session_replication_role

	ratio  float64       // the target for the baseline's time over pgpour's, or
	within time.Duration // the target for pgpour's time alone
}

const latestSighting = "--key id --newer retrieved_at"

var workloads = []workload{
	{
		name: "first", start: empty, input: "comments-1.jsonl", table: "comment", flags: latestSighting,
		baseline: script("comments.sql", "comments-1.csv"), ratio: 3,
	},
	{
		name: "merge", start: crawled, input: "comments-2.jsonl", table: "comment", flags: latestSighting,
		baseline: script("comments.sql", "comments-2.csv"), ratio: 2,
	},
	{
		name: "reload", start: retail, input: "order_items-1-revised.csv", table: "order_items", flags: "--key order_item_id",
		baseline: script("reload.sql", "order_items-1-revised.csv"), ratio: 2.5,
	},
	{
		name: "append", start: retail, input: "order_items-2.csv", table: "order_items",
		baseline: twoCopies("order_items", "order_items-2.csv"), ratio: 2,
	},
	{
		name: "append-plain-role", start: retail, input: "order_items-2.csv", table: "order_items", plain: true,
		baseline: twoCopies("order_items", "order_items-2.csv"), ratio: 1.1,
	},
	{
		name: "plain", start: empty, input: "orders.csv", table: "orders",
		baseline: twoCopies("orders", "orders.csv"), ratio: 1.1,
	},
	{
		name: "harvest", start: harvested, input: "harvest-2.csv", table: "harvest",
		flags:    "--key farmer,campaign --lookup cooperative_id=cooperative.code",
		columns:  "farmer, campaign, cooperative_id, area_ha, weight_kg, delivered_on",
		baseline: script("harvest.sql", "harvest-2.csv"), ratio: 2,
	},
	{
		name: "small", start: empty, input: "comments-small.jsonl", table: "comment", flags: latestSighting,
		baseline: script("comments.sql", "comments-small.csv"), within: 50 * time.Millisecond,
	},
}

// A fixture is a template database: schema.sql, filled by psql.
type fixture struct {
	name  string
	steps []baseline
}

var (
	empty   = fixture{name: "empty"}
	crawled = fixture{"crawled", []baseline{script("comments.sql", "comments-1.csv")}}
	retail  = fixture{"retail", []baseline{
		oneCopy("products", "products.csv"),
		oneCopy("orders", "orders.csv"),
		oneCopy("order_items", "order_items-1.csv"),
	}}
	harvested = fixture{"harvested", []baseline{
		oneCopy("cooperative (code, name)", "cooperatives.csv"),
		script("harvest.sql", "harvest-1.csv"),
	}}
)
