package main

import (
	"fmt"

	"github.com/pgpour/pgpour/bench/item"
)

// revised returns the text of item i, with its quantity raised.
func revised(i, by int) []string {
	it := item.New(*seed, i)
	it.Quantity += int32(by)
	return it.Text()
}

// items writes the inputs of the workloads that share the table item.
func items() {
	n := scaled(item.Rows)
	writeMerge(item.Header, n, n, false, revised)
	writeCSV("changed.csv", item.Header, n, func(i int) []string { return revised(i, 1) })

	repeats, hot := scaled(100_000), rng.Intn(n)
	writeCSV("hot-key.csv", item.Header, 2*repeats, func(i int) []string {
		if i%2 == 0 {
			return revised(hot, i)
		}
		return revised(n+i/2, 0)
	})

	var good []int
	writeCSV("bad.csv", item.Header, n, func(i int) []string {
		if rng.Intn(100) == 0 {
			return revised(i, -1000) // the table checks that a quantity is positive
		}
		good = append(good, i)
		return revised(i, 0)
	})
	writeCSV("clean.csv", item.Header, len(good), func(i int) []string { return revised(good[i], 0) })
}

func smallFiles() {
	const rowsInFile = item.Rows / 1000
	for f := range scaled(1000) {
		writeCSV(fmt.Sprintf("part-%06d.csv", f), item.Header, rowsInFile, func(i int) []string { return revised(f*rowsInFile+i, 0) })
	}
}

// writeMerge writes the rows of a table to stored.csv, and n rows to merge with
// them to input.csv: half of them new, a quarter changed and a quarter not. The
// same arguments must give the same row.
func writeMerge(header string, stored, n int, shuffled bool, row func(key, revision int) []string) {
	writeCSV("stored.csv", header, stored, func(i int) []string { return row(i, 0) })
	keys := make([]int, n)
	for i := range keys {
		keys[i] = stored - n/2 + i
	}
	if shuffled {
		copy(keys, rng.Perm(stored)[:n/2])
		rng.Shuffle(n, func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	}
	writeCSV("input.csv", header, n, func(i int) []string { return row(keys[i], rng.Intn(2)) })
}
