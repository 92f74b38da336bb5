// Package item draws the rows that most of the wide workloads load, as Go
// values for the API and as text for files.
package item

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"
)

// Rows is how many items an input has at scale 1.
const Rows = 250_000

// Header names the fields of Item.Text.
const Header = "id,code,status,quantity,amount,seen_at"

// PersonHeader names the fields of the table of people.
const PersonHeader = "id,email,name,bio,team_id,manager_id,seen_at"

// An Item is a row of the table item.
type Item struct {
	ID       int64     `db:"id"`
	Code     string    `db:"code"`
	Status   string    `db:"status"`
	Quantity int32     `db:"quantity"`
	Amount   float64   `db:"amount"`
	SeenAt   time.Time `db:"seen_at"`
}

var statuses = [...]string{"ordered", "packed", "on its way", "delivered", "returned"}

// New returns item i, which depends on nothing but the seed.
func New(seed int64, i int) Item {
	var source rand.PCG
	source.Seed(uint64(seed), uint64(i))
	draw := func(n int64) int64 { return int64(source.Uint64() % uint64(n)) }
	return Item{
		ID: int64(i + 1), Code: "K" + strconv.FormatUint(source.Uint64(), 36), Status: statuses[draw(5)],
		Quantity: int32(1 + draw(500)), Amount: float64(draw(1_000_000)) / 100,
		SeenAt: time.Unix(1_700_000_000+draw(30_000_000), 0).UTC(),
	}
}

// Text returns the item's fields as a CSV file has them.
func (it Item) Text() []string {
	return []string{
		fmt.Sprint(it.ID), it.Code, it.Status, fmt.Sprint(it.Quantity), fmt.Sprintf("%.2f", it.Amount), it.SeenAt.Format(time.RFC3339),
	}
}

// Numbered returns the header of an id and n more columns.
func Numbered(n int) string {
	header := "id"
	for c := 1; c <= n; c++ {
		header += fmt.Sprint(",c", c)
	}
	return header
}
