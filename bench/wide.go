package main

import (
	"fmt"
	"path"
	"time"

	"github.com/pgpour/pgpour/bench/item"
)

// wide holds jobs of other shapes than the reference ones. A merge's input is
// half new rows, a quarter changed and a quarter unchanged.
var wide = []workload{
	merging("uuid-key", filled("uuid", "uuid"), staged{input: "uuid/input.csv", key: "id", columns: item.Header}),
	merging("composite-key", filled("composite", "composite"),
		staged{input: "composite/input.csv", key: "tenant,code", columns: "tenant,code,status,quantity,amount,seen_at"}),
	merging("200-columns", filled("columns", "columns"), staged{input: "columns/input.csv", key: "id", columns: item.Numbered(199)}),
	merging("1mb-values", filled("large", "large"),
		staged{input: "large/input.csv", key: "id", columns: "id,body", setting: `SET LOCAL default_toast_compression = lz4\;`}),
	merging("jsonb-array-enum", filled("types", "types"), staged{input: "types/input.csv", key: "id", columns: "id,state,tags,scores,details"}),
	merging("sparse-json", filled("sparse", "sparse"), staged{input: "sparse/input.csv", key: "id", columns: item.Numbered(28), sparse: true}).
		with(func(w *workload) { w.input = "sparse/input.jsonl" }),
	merging("mixed", stocked, mixed),
	merging("all-changed", stocked, staged{input: "items/changed.csv", key: "id", columns: item.Header}),
	merging("repeated-key", stocked, staged{input: "items/hot-key.csv", key: "id", columns: item.Header, repeats: true}),
	recurring,
	merging("second-unique", filled("unique", "items"), mixed),
	merging("partitions", filled("partitions", "items"), mixed),
	merging("timestamp-trigger", filled("trigger", "items"), mixed),
	{name: "1000-files", start: noItems, input: "files/", table: "item", baseline: script("baselines/files.sql", "files/"), ratio: 1},
	merging("50-into-10m", huge, staged{input: "huge/input.csv", key: "id", columns: "id,quantity"}).
		with(func(w *workload) { w.compared, w.within = "nearby", 50*time.Millisecond }),
	merging("beyond-cache", filled("uncached", "uncached"), staged{input: "uncached/input.csv", key: "id", columns: item.Header + ",note"}).
		with(func(w *workload) { w.stock = true }),
	merging("20ms-link", stocked, mixed).with(func(w *workload) { w.link, w.ratio = link{roundTrip: 20 * time.Millisecond}, 1.3 }),
	merging("100mbit-link", stocked, mixed).with(func(w *workload) { w.link = link{roundTrip: 20 * time.Millisecond, mbits: 100} }),
	{
		name: "create", start: fixture{name: "nothing"}, input: "items/stored.csv", table: "item", flags: "--create --key id",
		baseline: script("baselines/create.sql", "items/stored.csv"), ratio: 1,
	},
	merging("dry-run", stocked, staged{input: mixed.input, key: "id", columns: item.Header, end: "ROLLBACK"}).
		with(func(w *workload) { w.flags += " --dry-run" }),
	merging("atomic", stocked, mixed).with(func(w *workload) { w.flags += " --atomic" }),
	{
		name: "rejects", start: noItems, input: "items/bad.csv", table: "item", flags: "--rejects rejects.csv",
		baseline: script("baselines/rejects.sql", "items/bad.csv"), ratio: 1,
	},
	{
		name: "rejects-vs-row-wise", start: noItems, input: "items/bad.csv", table: "item", flags: "--rejects rejects.csv",
		yardstick: &workload{name: "row by row, clean file", start: table("rule"), input: "items/clean.csv", table: "item"}, slowdown: 3,
	},
	{
		name: "structs", start: noItems, input: "items/stored.csv", table: "item", ours: structs,
		baseline: oneCopy("item", "items/stored.csv"), ratio: 1,
	},
}

var (
	mixed   = staged{input: "items/input.csv", key: "id", columns: item.Header}
	noItems = table("item")
	stocked = filled("item", "items")
	huge    = fixture{name: "huge", steps: []baseline{script("tables/huge.sql", "huge/")}, restore: "CALL restore()"}
)

func merging(name string, start fixture, s staged) workload {
	return workload{name: name, start: start, input: s.input, table: "item", flags: "--key " + s.key, rivals: s.rivals(), ratio: 1}
}

func (w workload) with(change func(*workload)) workload {
	change(&w)
	return w
}

// table is a database with the empty table of one of the scripts in tables.
func table(name string) fixture {
	return fixture{name: "empty_" + name, steps: []baseline{script(path.Join("tables", name+".sql"), "")}}
}

// filled is such a table with the stored rows of a set of files.
func filled(name, set string) fixture {
	load := func(b *bench, url string) ([]command, error) {
		columns, err := firstLine(b.file(set + "/stored.csv"))
		// Large values are stored as both pgpour and the baseline would store them.
		return []command{b.psql(url, set+"/stored.csv", "-c", "SET default_toast_compression = lz4",
			"-c", `\copy item (`+columns+`) FROM pstdin CSV HEADER`)}, err
	}
	return fixture{name: "filled_" + name, steps: append(table(name).steps, load)}
}

// structs makes the rows of items/stored.csv in memory, and loads them through the Go API.
func structs(b *bench, url string) ([]command, error) {
	program, err := b.build("bench/structs")
	return []command{{args: []string{program, "-db", url, "-seed", fmt.Sprint(b.seed), "-scale", fmt.Sprint(b.scale)}}}, err
}
