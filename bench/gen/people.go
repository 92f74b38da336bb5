package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/pgpour/pgpour/bench/item"
)

// people writes the inputs of the tables as applications have them: stored.csv,
// input.csv to merge with it, and reload.csv, which is stored.csv with 2% changed.
func people() {
	n := scaled(200_000)
	writeMerge(item.PersonHeader, n, n, false, person)
	writeCSV("reload.csv", item.PersonHeader, n, func(i int) []string {
		if rng.Intn(50) == 0 {
			return person(i, 1)
		}
		return person(i, 0)
	})
}

// person returns a row in which one address in twenty has capitals, and most
// people have a manager with a lower id.
func person(key, revision int) []string {
	r := drawsFor(key)
	first, last := word(r), word(r)
	email := fmt.Sprintf("%s.%s%d@example.org", first, last, key)
	if r.IntN(20) == 0 {
		email = strings.Replace(email, "@example", "@Example", 1)
	}
	manager := ""
	if key > 0 && r.IntN(10) > 0 {
		manager = strconv.Itoa(1 + r.IntN(key))
	}
	return []string{
		strconv.Itoa(key + 1), email, first + " " + last, sentence(r, 60) + strings.Repeat(" again", revision),
		strconv.Itoa(1 + r.IntN(500)), manager, time.Unix(1_700_000_000+r.Int64N(30_000_000), 0).UTC().Format(time.RFC3339),
	}
}
