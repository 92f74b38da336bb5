package main

import (
	"path"
	"strings"

	"github.com/pgpour/pgpour/bench/item"
)

// applications holds tables as applications have them, each with a merge and a reload.
func applications() []workload {
	var all []workload
	for _, t := range []struct {
		name, key string
		parts     []string // scripts in tables/person
		plain     bool
	}{
		{name: "audit", key: "id", parts: []string{"audit"}},
		{name: "search", key: "id", parts: []string{"search"}},
		{name: "tidy", key: "id", parts: []string{"tidy"}},
		{name: "citext", key: "email", parts: []string{"citext"}},
		{name: "self-reference", key: "id", parts: []string{"manager"}},
		{name: "row-security", key: "id", parts: []string{"policy"}, plain: true},
		{name: "everything", key: "email", parts: []string{"citext", "manager", "search", "tidy", "audit", "policy"}, plain: true},
	} {
		start := people(t.name, t.parts)
		job := func(name, input string, ratio float64) workload {
			return merging(t.name+name, start, staged{input: input, key: t.key, columns: item.PersonHeader, respells: t.key == "email"}).
				with(func(w *workload) {
					w.plain, w.ratio, w.compared = t.plain, ratio, "outcome"
					if t.name == "everything" {
						w.rivals = w.rivals[:1] // ON CONFLICT tidies a row before it compares, and so leaves another log
					}
				})
		}
		all = append(all, job("-merge", "people/input.csv", 1.3), job("-reload", "people/reload.csv", 2))
	}
	return all
}

// people is the table of people with some parts added, and its stored rows.
func people(name string, parts []string) fixture {
	steps := []baseline{script("tables/person/item.sql", "")}
	for _, part := range parts {
		steps = append(steps, script(path.Join("tables/person", part+".sql"), ""))
	}
	return fixture{
		name:  "people_" + strings.ReplaceAll(name, "-", "_"),
		steps: append(steps, oneCopy("item ("+item.PersonHeader+")", "people/stored.csv"), script("tables/person/outcome.sql", "")),
	}
}
