package main

import (
	"bufio"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// shaping writes files that each give about a million rows: sales.csv, in which a customer
// recurs often and an order seldom, issues.jsonl with labels, and years.csv with a column for each.
func shaping() {
	n, start := scaled(1_000_000), time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	writeCSV("sales.csv", "id,order_id,customer_id,region,amount,sold_on,note", n, func(i int) []string {
		order := i
		if rng.Intn(10) == 0 {
			order = rng.Intn(i + 1)
		}
		return []string{
			strconv.Itoa(i + 1), strconv.Itoa(order + 1), strconv.Itoa(1 + rng.Intn(n/10+1)), "r" + strconv.Itoa(rng.Intn(5)),
			fmt.Sprintf("%.2f", rng.Float64()*1000), start.AddDate(0, 0, rng.Intn(365)).Format(time.DateOnly), sentence(drawsFor(i), 40),
		}
	})
	write("issues.jsonl", func(w *bufio.Writer) {
		for i := range scaled(333_000) {
			labels, first := make([]string, rng.Intn(7)), rng.Intn(40)
			for k := range labels {
				labels[k] = fmt.Sprintf(`{"name":"label-%d","color":"%06x"}`, first+k, rng.Intn(1<<24))
			}
			fmt.Fprintf(w, `{"id":%d,"title":"Issue number %[1]d","state":"open","labels":[%s]}`+"\n", i+1, strings.Join(labels, ","))
		}
	})
	header := "country,indicator"
	for year := 1960; year <= 2023; year++ {
		header += "," + strconv.Itoa(year)
	}
	writeCSV("years.csv", header, scaled(21_000), func(i int) []string {
		row := []string{fmt.Sprintf("C%03d", i%250), fmt.Sprintf("IND.%05d", i/250)}
		for year := 1960; year <= 2023; year++ {
			if row = append(row, ""); rng.Intn(4) > 0 {
				row[len(row)-1] = fmt.Sprintf("%.4f", rng.Float64()*100)
			}
		}
		return row
	})
}
