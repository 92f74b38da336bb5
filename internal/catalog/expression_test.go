package catalog

import "testing"

func TestSubstituteFindsOnlyColumns(t *testing.T) {
	table := new(Table)
	for _, name := range []string{"a", "lower", "text", "zone", "varying", "without", "year", "days", "true", "C", `Odd "one"`, "ext"} {
		table.Columns = append(table.Columns, &Column{Name: name})
	}
	for sql, want := range map[string]string{
		`lower((lower)::text)`:                                   `lower((<lower>)::text)`,
		`((a)::character varying = 'a''s zone'::text)`:           `((<a>)::character varying = 'a''s zone'::text)`,
		`((a)::timestamp(3) without time zone IS NULL)`:          `((<a>)::timestamp(3) without time zone IS NULL)`,
		`(a AT TIME ZONE zone)`:                                  `(<a> AT TIME ZONE <zone>)`,
		`EXTRACT(year FROM year)`:                                `EXTRACT(year FROM <year>)`,
		`make_interval(days => days)`:                            `make_interval(days => <days>)`,
		`((NOT "true") AND ("C" COLLATE "C") AND true)`:          `((NOT <true>) AND (<C> COLLATE "C") AND true)`,
		`(ext.a(("Odd ""one""").a) OPERATOR(ext.=) ext[a:a])`:    `(ext.a((<Odd "one">).a) OPERATOR(ext.=) <ext>[<a>:<a>])`,
		"\nCASE\n    WHEN a THEN text\n    ELSE NULL::text\nEND": "\nCASE\n    WHEN <a> THEN <text>\n    ELSE NULL::text\nEND",
	} {
		if got := table.Substitute(sql, func(c *Column) string { return "<" + c.Name + ">" }); got != want {
			t.Errorf("Substitute(%s) = %s, want %s", sql, got, want)
		}
	}
}

func FuzzSubstituteChangesOnlyColumns(f *testing.F) {
	f.Add(`lower(("a" || 'b')::text)`)
	f.Add(`" '`)
	table := &Table{Columns: []*Column{{Name: "a"}}}
	f.Fuzz(func(t *testing.T, sql string) {
		if got := table.Substitute(sql, func(*Column) string { return "b" }); len(table.Reads(sql)) == 0 && got != sql {
			t.Errorf("Substitute(%q) = %q", sql, got)
		}
	})
}
