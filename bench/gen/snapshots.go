package main

import "github.com/pgpour/pgpour/bench/item"

// snapshots writes a million items, and later exports of them in which 2% have changed:
// one with all of them, one in which 1% have also gone and as many are new, and one
// with only a fifth of those, which have one status.
func snapshots() {
	n := scaled(4 * item.Rows)
	writeCSV("stored.csv", item.Header, n, func(i int) []string { return revised(i, 0) })
	changed := make([]int, n+n/100)
	var present, delivered []int
	for i := range changed {
		if rng.Intn(50) == 0 {
			changed[i] = 1
		}
		if i < n && rng.Intn(100) == 0 {
			continue
		}
		present = append(present, i)
		if item.New(*seed, i).Status == "delivered" {
			delivered = append(delivered, i)
		}
	}
	writeCSV("reload.csv", item.Header, n, func(i int) []string { return revised(i, changed[i]) })
	for name, items := range map[string][]int{"next.csv": present, "delivered.csv": delivered} {
		writeCSV(name, item.Header, len(items), func(i int) []string { return revised(items[i], changed[items[i]]) })
	}
}
