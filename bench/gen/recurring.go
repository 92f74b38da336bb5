package main

import "github.com/pgpour/pgpour/bench/item"

// recurringKeys writes changes to a tenth as many items, in no order. Half of the
// items are among the stored ones of the set items.
func recurringKeys() {
	stored, rows := scaled(item.Rows), scaled(500_000)
	keys := max(rows/10, 2)
	writeCSV("input.csv", item.Header, rows, func(i int) []string { return revised(stored-keys/2+rng.Intn(keys), 1+i) })
}
