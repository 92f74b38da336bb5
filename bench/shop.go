package main

import "path/filepath"

const sales = "shop/sales.csv"

// severalTables fills four tables from one flat file.
var severalTables = workload{
	name: "tables", start: fixture{name: "shop", steps: []baseline{script("tables/shop.sql", "")}}, input: sales, table: "shop_line", compared: "shop_rows",
	ours: func(b *bench, url string) ([]command, error) {
		args := []string{b.pgpour, "run", filepath.Join(b.scriptDir(), "baselines/shop.yaml"), "--db", url}
		return []command{{args: args, dir: b.workDir(), env: []string{"SALES=" + b.file(sales)}}}, nil
	},
	rivals: []rival{{"MERGE", script("baselines/shop-merge.sql", sales)}, {"ON CONFLICT", script("baselines/shop-upsert.sql", sales)}},
	ratio:  2,
}
