package main

import (
	"slices"
	"time"
)

// A workload is one job, done by pgpour and by the fastest other way known.
type workload struct {
	name, group string
	start       fixture  // the database before the job
	input       string   // a generated file
	table       string   // the table that is loaded
	flags       string   // for pgpour load, beyond --db and --into
	ours        baseline // pgpour's way, if it is not pgpour load
	compared    string   // the relation that is compared, if it is not the table
	columns     string   // those that are compared; empty for all

	baseline  baseline  // the other way, or
	rivals    []rival   // several, of which the fastest counts, or
	yardstick *workload // another job of pgpour's that leaves the same table

	plain bool // run both as a role that may not set session_replication_role
	stock bool // run both on a server with PostgreSQL's default settings
	link  link // run both over this link

	ratio    float64       // the target for the baseline's time over pgpour's, or
	slowdown float64       // the limit for pgpour's time over the yardstick's, or
	within   time.Duration // the target for pgpour's time alone
}

var workloads = slices.Concat(
	inGroup("reference", slices.Concat(reference, migrations)),
	inGroup("catch-ups", catchUps),
	inGroup("applications", applications()),
	inGroup("wide", wide),
	inGroup("corners", corners),
	inGroup("modes", modes),
	inGroup("shaping", shaping),
	inGroup("formats", formats),
)

func inGroup(group string, members []workload) []workload {
	for i := range members {
		members[i].group = group
	}
	return members
}

const (
	latestSighting = "--key id --newer retrieved_at"
	harvestFlags   = "--key farmer,campaign --lookup cooperative_id=cooperative.code"
	harvestColumns = "farmer, campaign, cooperative_id, area_ha, weight_kg, delivered_on"
)

var reference = []workload{
	{
		name: "first", start: empty, input: "comments-1.jsonl", table: "comment", flags: latestSighting,
		baseline: script("baselines/comments.sql", "comments-1.csv"), ratio: 3.5,
	},
	{
		name: "merge", start: crawled, input: "comments-2.jsonl", table: "comment", flags: latestSighting,
		baseline: script("baselines/comments.sql", "comments-2.csv"), ratio: 2.7,
	},
	{
		name: "reload", start: retail, input: "order_items-1-revised.csv", table: "order_items", flags: "--key order_item_id",
		baseline: script("baselines/reload.sql", "order_items-1-revised.csv"), ratio: 2.5,
	},
	{
		name: "append", start: retail, input: "order_items-2.csv", table: "order_items",
		baseline: twoCopies("order_items", "order_items-2.csv"), ratio: 2.5,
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
		name: "harvest", start: harvested("harvested", ""), input: "harvest-2.csv", table: "harvest", flags: harvestFlags, columns: harvestColumns,
		baseline: script("baselines/harvest.sql", "harvest-2.csv"), ratio: 2,
	},
	{
		name: "small", start: empty, input: "comments-small.jsonl", table: "comment", flags: latestSighting,
		baseline: script("baselines/comments.sql", "comments-small.csv"), within: 50 * time.Millisecond,
	},
}

// A fixture is a template database, made by psql.
type fixture struct {
	name  string
	steps []baseline
	// restore, if set, undoes a job, which then runs in the template and not in a copy.
	restore string
}

var (
	createTables = script("schema.sql", "")

	empty   = fixture{name: "empty", steps: []baseline{createTables}}
	crawled = fixture{name: "crawled", steps: []baseline{createTables, script("baselines/comments.sql", "comments-1.csv")}}
	retail  = fixture{name: "retail", steps: []baseline{
		createTables,
		oneCopy("products", "products.csv"),
		oneCopy("orders", "orders.csv"),
		oneCopy("order_items", "order_items-1.csv"),
	}}
)

func harvested(name, set string) fixture {
	return fixture{name: name, steps: []baseline{
		createTables,
		oneCopy("cooperative (code, name)", set+"cooperatives.csv"),
		script("baselines/harvest.sql", set+"harvest-1.csv"),
	}}
}

// formats holds the harvest job in each format, beside pgpour's own time for plain CSV.
var formats = []workload{
	inFormat("xlsx", ".xlsx", 1.5),
	inFormat("parquet", ".parquet", 1.5),
	inFormat("gzip", ".csv.gz", 1.5),
	inFormat("zstd", ".csv.zst", 1.5),
	inFormat("json", ".json", 1.5),
	inFormat("french-csv", "-french.csv", 1.2),
}

func inFormat(name, suffix string, slowdown float64) workload {
	csv := workload{
		name: "plain CSV", start: harvested("harvested_formats", "formats/"), input: "formats/harvest-2.csv",
		table: "harvest", flags: harvestFlags, columns: harvestColumns,
	}
	w := csv
	w.name, w.input, w.yardstick, w.slowdown = name, "formats/harvest-2"+suffix, &csv, slowdown
	return w
}
