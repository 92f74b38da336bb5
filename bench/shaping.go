package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/phrase"
)

const saleColumns = "id, order_id, customer_id, region, amount, sold_on, note"

// shaping holds merges whose rows are not the input's own. Each is timed beside a
// staging table and a query over it.
var shaping = []workload{
	filtered("where", "region='r1'", "region = 'r1'"),
	filtered("where-number", "amount::numeric>500", "amount > 500"),
	filtered("where-unique", "id::bigint%5=0", "id % 5 = 0"),
	reshaped{
		table: "label", key: "issue_id, name", columns: "issue_id, name, color",
		stage: "doc jsonb", format: `(FORMAT csv, QUOTE e'\x01', DELIMITER e'\x02')`,
		query: "SELECT (doc->'id')::bigint, l->>'name', l->>'color' FROM stage, jsonb_array_elements(doc->'labels') AS l",
	}.workload("explode", "issues.jsonl", "--explode labels --map issue_id=id --map name=$.labels.name --map color=$.labels.color --ignore title,state"),
	reshaped{
		table: "measure", key: "country, indicator, year", columns: "country, indicator, year, value",
		stage: "country text, indicator text, " + eachYear("y%d numeric"), format: "CSV HEADER",
		query: fmt.Sprintf("SELECT * FROM (SELECT country, indicator, generate_series(1960, 2023), unnest(ARRAY[%s]) AS v FROM stage) AS s WHERE v IS NOT NULL", eachYear("y%d")),
	}.workload("unpivot", "years.csv", "--unpivot year,value=1960..2023"),
	latest("distinct", "customer"),
	latest("distinct-many-keys", "order"),
}

func filtered(name, ours, theirs string) workload {
	return reshaped{table: "sale", key: "id", columns: saleColumns, stage: "LIKE sale", format: "CSV HEADER WHERE " + theirs, query: "TABLE stage"}.
		workload(name, "sales.csv", "--where "+ours)
}

// latest keeps the last sale of each customer or order. The input is in the order of its ids.
func latest(name, of string) workload {
	return reshaped{
		table: "latest_by_" + of, key: of + "_id", columns: saleColumns, stage: "LIKE sale", format: "CSV HEADER",
		query: fmt.Sprintf("SELECT DISTINCT ON (%s_id) * FROM stage ORDER BY %[1]s_id, id DESC", of),
	}.workload(name, "sales.csv", "--distinct last")
}

func eachYear(format string) string {
	var items []string
	for year := 1960; year <= 2023; year++ {
		items = append(items, fmt.Sprintf(format, year))
	}
	return strings.Join(items, ", ")
}

// A reshaped job copies a file to a staging table, and merges the rows of a query over that.
type reshaped struct {
	table, key, columns  string
	stage, format, query string
}

func (r reshaped) workload(name, input, flags string) workload {
	input = "shaping/" + input
	key := strings.Split(r.key, ", ")
	others := slices.DeleteFunc(strings.Split(r.columns, ", "), func(column string) bool { return slices.Contains(key, column) })
	of := func(row string, columns []string) string {
		return "ROW(" + phrase.List(columns, func(column string) string { return row + "." + column }) + ")"
	}
	way := func(merge string) baseline {
		return func(b *bench, url string) ([]command, error) {
			return []command{b.psql(url, input, "-1",
				"-c", "SET work_mem = '256MB'; SET temp_buffers = '1GB'; SET jit = off; SET enable_nestloop = off; CREATE TEMP TABLE stage ("+r.stage+")",
				"-c", `\copy stage FROM pstdin `+r.format, "-c", merge)}, nil
		}
	}
	set := "UPDATE SET (" + strings.Join(others, ", ") + ") = "
	return workload{
		name: name, start: table("shaping"), input: input, table: r.table, flags: "--key " + strings.Join(key, ",") + " " + flags, ratio: 1,
		rivals: []rival{
			{"ON CONFLICT", way(fmt.Sprintf("INSERT INTO %s AS t %s ON CONFLICT (%s) DO %s%s WHERE %s IS DISTINCT FROM %[5]s",
				r.table, "SELECT * FROM ("+r.query+") AS s", r.key, set, of("excluded", others), of("t", others)))},
			{"MERGE", way(fmt.Sprintf("MERGE INTO %s AS t USING (%s) AS s(%s) ON %s = %s WHEN MATCHED AND %s IS DISTINCT FROM %s THEN %s%[7]s WHEN NOT MATCHED THEN INSERT VALUES (s.*)",
				r.table, r.query, r.columns, of("t", key), of("s", key), of("t", others), of("s", others), set))},
		},
	}
}
