package main

import (
	"fmt"
	"strconv"
	"time"
)

const (
	harvestRows   = 170_000
	harvestHeader = "farmer,campaign,cooperative,area_ha,weight_kg,delivered_on"
)

// harvest writes two uploads that name their parents by code. The second corrects
// a tenth of the first's rows, repeats two fifths, and adds as many new ones.
// It returns the second's rows.
func harvest(n int) [][]string {
	const cooperatives = 7000
	code := func(i int) string { return fmt.Sprintf("SCOOP-%05d", i+1) }
	writeCSV("cooperatives.csv", "code,name", cooperatives, func(i int) []string { return []string{code(i), words[500+i]} })
	rows := make([][]string, n+n/2)
	for i := range rows {
		rows[i] = []string{
			fmt.Sprintf("%08d", i%n+1), []string{"2025-2026", "2026-2027"}[i/n], code(rng.Intn(cooperatives)),
			money(50 + rng.Intn(2000)), strconv.Itoa(100 + rng.Intn(20_000)),
			time.Date(2025+i/n, 10, 1+rng.Intn(90), 0, 0, 0, 0, time.UTC).Format(time.DateOnly),
		}
	}
	writeCSV("harvest-1.csv", harvestHeader, n, func(i int) []string { return rows[i] })
	writeCSV("harvest-2.csv", harvestHeader, n, func(i int) []string {
		r := rows[n/2+i]
		if i < n/2 && i%5 == 0 {
			r[4] = strconv.Itoa(30_000 + rng.Intn(1000))
		}
		return r
	})
	return rows[n/2:]
}
