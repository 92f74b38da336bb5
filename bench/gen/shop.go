package main

import (
	"fmt"
	"strconv"
	"time"
)

// shop writes a flat export of sales: each line repeats its order, and each order its customer and
// its product. The lines of an order are together, and a customer's city changes now and then.
func shop() {
	lines := scaled(1_000_000)
	customers, products := max(lines/20, 2), max(lines/500, 2)
	segments, modes := []string{"Consumer", "Corporate", "Home Office"}, []string{"Standard", "Second Class", "First Class", "Same Day"}
	cities := make([]int, customers)
	for i := range cities {
		cities[i] = rng.Intn(500)
	}
	start := time.Date(2014, 1, 1, 0, 0, 0, 0, time.UTC)
	var order, customer, mode int
	const header = "row_id,order_id,order_date,ship_mode,customer_id,customer_name,segment,city,product_id,product_name,sales,quantity"
	writeCSV("sales.csv", header, lines, func(i int) []string {
		if i == 0 || rng.Intn(2) == 0 {
			order, customer, mode = order+1, rng.Intn(customers), rng.Intn(len(modes))
			if rng.Intn(100) == 0 {
				cities[customer] = rng.Intn(500)
			}
		}
		product, quantity := rng.Intn(products), 1+rng.Intn(9)
		return []string{
			strconv.Itoa(i + 1), fmt.Sprintf("US-%08d", order), start.AddDate(0, 0, order/400).Format(time.DateOnly), modes[mode],
			fmt.Sprintf("C-%07d", customer), words[customer%1000] + " " + words[1000+customer/1000%1000], segments[customer%len(segments)], words[2000+cities[customer]],
			fmt.Sprintf("P-%06d", product), words[300+product%2000], money((499 + product*37%30_000) * quantity), strconv.Itoa(quantity),
		}
	})
}
