package main

import "strconv"

// corners writes threads.csv, in which most rows reply to one of the twenty before
// them, and counts.csv, whose rows all have one key.
func corners() {
	code := func(i int) string { return "t1_" + strconv.FormatInt(int64(1_000_000+i), 36) }
	writeCSV("threads.csv", "code,parent,body", scaled(200_000), func(i int) []string {
		parent := ""
		if i > 0 && rng.Intn(10) > 0 {
			parent = code(i - 1 - rng.Intn(min(i, 20)))
		}
		return []string{code(i), parent, sentence(drawsFor(i), 80)}
	})
	writeCSV("counts.csv", "id,n", scaled(40_000), func(i int) []string { return []string{"1", strconv.Itoa(1 + i%7)} })
}
