package portal

import (
	"fmt"
	"testing"
)

func TestChangeOfOneFieldLeavesTheOthersAsTheyAreStored(t *testing.T) {
	t.Parallel()
	const (
		texts  = `a text DEFAULT 'NA', b text DEFAULT ' x '`
		totals = `kg int DEFAULT 1, total int DEFAULT 10`
		dates  = `a date DEFAULT '2020-01-01', b date DEFAULT 'infinity', CHECK (a <= b)`
	)
	cases := []struct{ columns, options, values, answer, row string }{
		{texts + ", CHECK (a <> b)", "trim: true, 'null': [NA]", `{"n": 2}`, "200", "2|NA| x "},
		{texts + ", CHECK (a <> b)", "trim: true", `{"a": " y "}`, "200", "1|y| x "},
		{texts + ", CHECK (a <> b)", "'null': [NA]", `{"a": " x "}`, "422 a:rule b:rule", "1|NA| x "},
		{texts, "trim: true, update_if: new.b IS NOT NULL", `{"n": 2}`, "200", "2|NA| x "},
		{texts + ", c text", "'null': [NA], compute: {c: \"coalesce(a, '?')\"}", `{"n": 2}`, "200", "2|NA| x |?"},
		{dates, "", `{"a": "2021-01-01"}`, "200", "1|2021-01-01|infinity"},
		{dates, "", `{"b": "2019-01-01"}`, "422 a:rule b:rule", "1|2020-01-01|infinity"},
		{totals, "ignore: [total], on_update: {total: old.total + new.kg}", `{"n": 2}`, "200", "2|1|10"},
		{totals, "ignore: [total], on_update: {total: old.total + new.kg}", `{"kg": 5}`, "200", "1|5|15"},
		{totals, "ignore: [total], on_update: {total: old.total + 1}", `{"n": 2}`, "200", "2|1|11"},
		{totals, "compute: {total: kg::int * 10}, on_update: {total: old.total + new.total}", `{"n": 2}`, "200", "2|1|10"},
		{totals, "compute: {total: kg::int * 10}, on_update: {total: old.total + new.total}", `{"kg": 5}`, "200", "1|5|60"},
	}
	sql, yaml := "", "datasets:\n"
	for i, c := range cases {
		sql += fmt.Sprintf(`CREATE TABLE t%d (org text PRIMARY KEY, n int, %s); INSERT INTO t%[1]d VALUES ('north', 1);`, i, c.columns)
		yaml += fmt.Sprintf("  d%d: {into: t%[1]d, owner: org, key: [org], %s}\n", i, c.options)
	}
	s := start(t, sql, yaml, noWorker)
	north := s.user("amina", "north")
	for i, c := range cases {
		dataset, name := fmt.Sprint("d", i), c.options+": "+c.values
		row := s.firstRow(dataset, "north")
		want(t, name, north.put("/api/v1/datasets/"+dataset+"/rows", writeAnswer{ID: row.ID, Version: row.Version}, c.values).String(), c.answer)
		want(t, name, s.db.Rows(t, fmt.Sprint("TABLE t", i)), []string{"north|" + c.row})
	}
}
