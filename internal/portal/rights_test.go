package portal

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// The options are those that a dataset could have before there were forms. Two organisations
// have the same row. One sends a file, and the other the same values as a row.
func TestWithoutNewOptionsARowEndsAsAFileWouldLeaveItOrStays(t *testing.T) {
	t.Parallel()
	const keyed = "key: [org, k], "
	datasets := []struct{ options, saved string }{ // which of: a change upwards, one downwards, a new row
		{keyed + "atomic: true", "up down new"},
		{keyed + "on_conflict: skip", "new"},
		{keyed + "on_missing: skip", "up down"},
		{keyed + "on_missing: reject", "up down"},
		{keyed + "newer: n", "up new"},
		{keyed + "update_if: new.n > old.n", "up new"},
		{keyed + "update_if: old.note <> 'final'", "new"},
		{keyed + "update_columns: [note]", "new"},
		{keyed + `on_update: {n: "greatest(old.n, new.n)"}`, "up down new"},
		{keyed + "on_update: {n: old.n + new.n}", "up down new"},
		{keyed + "replace: true, max_delete: 1", "up down new"},
		{keyed + "delete_missing: true, max_delete: 1, on_conflict: skip", "new"},
		{"replace: true, max_delete: 1", "new"},
		{"trim: true", "new"},
	}
	sql, yaml := "", "datasets:\n"
	for i, d := range datasets {
		sql += fmt.Sprintf(`CREATE TABLE t%d (org text, k text, n int, note text, PRIMARY KEY (org, k));`, i)
		yaml += fmt.Sprintf("  d%d: {into: t%[1]d, owner: org, %s}\n", i, d.options)
	}
	s := start(t, sql, yaml)
	typist, sender := s.member("amina", "north"), s.user("bruno", "south")
	for i, d := range datasets {
		name, table := fmt.Sprint("d", i), fmt.Sprint("t", i)
		rowsOf := func(org, k string) []string {
			return s.db.Rows(t, "SELECT k, n, note FROM "+table+" WHERE org = $1 AND k = $2", org, k)
		}
		var saved []string
		for _, write := range []struct {
			name, k string
			n       int
		}{{"up", "a", 11}, {"down", "a", 9}, {"new", "b", 1}} {
			s.db.Exec(t, fmt.Sprintf(`DELETE FROM %s; INSERT INTO %[1]s VALUES ('north', 'a', 10, 'final'), ('south', 'a', 10, 'final')`, table))
			before, method, path, row := rowsOf("north", write.k), "POST", "/api/v1/datasets/"+name+"/rows", s.firstRow(name, "north")
			want(t, d.options+": deleting", typist.remove(path, writeAnswer{ID: row.ID, Version: row.Version}), "403 not_allowed")
			if write.k == "a" {
				method, path = "PUT", path+"/"+row.ID
			}
			answer := typist.write(method, path, fmt.Sprintf(`{"version": %q, "combine": true, "values": {"k": %q, "n": %d, "note": "x"}}`, row.Version, write.k, write.n))
			if answer.status < 300 {
				saved = append(saved, write.name)
				sender.settled(sender.sendTo(name, "?confirm=true", fmt.Sprintf("k,n,note\n%s,%d,x\n", write.k, write.n)))
				before = rowsOf("south", write.k)
			}
			want(t, d.options+": "+write.name, rowsOf("north", write.k), before)
			want(t, d.options+": the stored row stays", len(rowsOf("north", "a")), 1)
		}
		want(t, d.options+": what is saved", strings.Join(saved, " "), d.saved)

		row := s.firstRow(name, "north")
		page := "/datasets/" + name + "/rows/" + row.ID
		shown := typist.get(page).body
		wantNotIn(t, shown, `id="delete"`)
		if !slices.Contains(saved, "up") && !strings.Contains(d.options, "update_") {
			wantNotIn(t, shown, `id="edit"`)
		}
		deleted := typist.post(page+"/delete", "pgpour_version", row.Version, "pgpour_token", strings.Repeat("A", 26))
		want(t, d.options+": deleting by form", deleted.status, 403)
	}
}
