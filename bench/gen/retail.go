package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

func money(cents int) string { return fmt.Sprintf("%d.%02d", cents/100, cents%100) }

// retail writes n order items, n more that follow them, and the first n with 2% changed.
func retail(n int) {
	const products = 1345
	orders := n * 4 / 5
	statuses := strings.Fields("COMPLETE CLOSED PENDING PENDING_PAYMENT PROCESSING ON_HOLD CANCELED")
	day := time.Date(2013, 7, 25, 0, 0, 0, 0, time.UTC)
	writeCSV("products.csv", "product_id,product_name", products, func(i int) []string {
		return []string{strconv.Itoa(i + 1), words[300+i]}
	})
	writeCSV("orders.csv", "order_id,order_date,order_customer_id,order_status", orders, func(i int) []string {
		at := day.Add(time.Duration(i) * 41 * time.Second).Format("2006-01-02 15:04:05.0")
		return []string{strconv.Itoa(i + 1), at, strconv.Itoa(1 + rng.Intn(1+orders/5)), statuses[rng.Intn(len(statuses))]}
	})
	type item struct{ product, quantity int }
	items := make([]item, 2*n)
	for i := range items {
		items[i] = item{1 + rng.Intn(products), 1 + rng.Intn(5)}
	}
	row := func(i, extra int) []string {
		price, quantity := 499+items[i].product*37%30_000, items[i].quantity+extra
		return []string{strconv.Itoa(i + 1), strconv.Itoa(1 + i*2/5%orders), strconv.Itoa(items[i].product), strconv.Itoa(quantity), money(price * quantity), money(price)}
	}
	const header = "order_item_id,order_id,product_id,quantity,subtotal,price"
	writeCSV("order_items-1.csv", header, n, func(i int) []string { return row(i, 0) })
	writeCSV("order_items-2.csv", header, n, func(i int) []string { return row(n+i, 0) })
	writeCSV("order_items-1-revised.csv", header, n, func(i int) []string {
		if rng.Intn(50) == 0 {
			return row(i, 1)
		}
		return row(i, 0)
	})
}
