package engine

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/spec"
)

// A shop is three tables that one input fills: customers, their orders, and the orders' lines.
type shop struct {
	Lookup      bool // an order finds its customer's serial id by the code
	UniqueEmail bool
	Trigger     bool // on lines, which notes each in a log and refuses some
	KeyedLines  bool
}

// A sale is one record. It names the customer of its order apart from its own, and has a line for each quantity.
type sale struct {
	customer, email, order, buyer, note string
	quantities                          []string
	garbled                             bool
}

// A shopModel is the definition of a load of several tables: each record applied alone, in
// order, parents first, and taken back whole if one of its rows is bad.
type shopModel struct {
	shop
	customers, orders, lines []modelRow // in the order in which they were inserted
}

// A shopLoad is the options of a load, by table.
type shopLoad struct{ customers, orders, lines spec.Options }

type shopResult struct {
	records  report.Counts // only Read and Rejected
	tables   [3]report.Counts
	badLines []int64 // from 0
	stopped  bool
}

// A fate is what becomes of a row, as the place of its count.
type fate func(*report.Counts) *int64

var (
	isInserted  fate = func(c *report.Counts) *int64 { return &c.Inserted }
	isUpdated   fate = func(c *report.Counts) *int64 { return &c.Updated }
	isUnchanged fate = func(c *report.Counts) *int64 { return &c.Unchanged }
	isSkipped   fate = func(c *report.Counts) *int64 { return &c.Skipped }
	isRejected  fate = func(c *report.Counts) *int64 { return &c.Rejected }
)

func (m *shopModel) clone() *shopModel {
	return &shopModel{m.shop, slices.Clone(m.customers), slices.Clone(m.orders), slices.Clone(m.lines)}
}

// load applies the sales, and stops at the bad one after budget others.
func (m *shopModel) load(sales []sale, load shopLoad, budget int) (r shopResult) {
	for i := range sales {
		after := m.clone()
		fates, good := after.apply(sales, i, load)
		if good {
			*m = *after
		} else if r.badLines = append(r.badLines, int64(i)); len(r.badLines) > budget {
			r.stopped = true
			break
		} else {
			r.records.Rejected++
		}
		r.records.Read++
		for table, rows := range fates {
			for _, f := range rows {
				if !good && f != nil {
					f = isRejected
				} else if f == nil {
					f = isSkipped
				}
				*f(&r.tables[table])++
				r.tables[table].Read++
			}
		}
	}
	return r
}

// apply applies one sale. A row that --where leaves out has no fate.
func (m *shopModel) apply(sales []sale, i int, load shopLoad) (fates [3][]fate, good bool) {
	s := sales[i]
	if s.garbled {
		return [3][]fate{{isRejected}, {isRejected}, {isRejected}}, false
	}
	good = true
	put := func(table int, rows *[]modelRow, o spec.Options, row modelRow, kept bool, valid func(self int) bool) {
		f, ok := mergeSale(rows, o, row, kept, valid)
		fates[table], good = append(fates[table], f), good && ok
	}
	put(0, &m.customers, load.customers, modelRow{"customer": s.customer, "email": s.email},
		keeps(sales, i, load.customers.Distinct, func(s sale) string { return s.customer }),
		func(self int) bool {
			other := slices.IndexFunc(m.customers, func(row modelRow) bool { return row["email"] == s.email })
			return !m.UniqueEmail || s.email == null || other < 0 || other == self
		})

	known := s.buyer == null || has(m.customers, "customer", s.buyer)
	good = good && (known || !m.Lookup) // a lookup fails even for a row that would not be written
	put(1, &m.orders, load.orders, modelRow{"ord": s.order, "buyer": s.buyer, "note": s.note},
		keeps(sales, i, load.orders.Distinct, func(s sale) string { return s.order }),
		func(int) bool { return known && s.note != "bad" })

	for _, quantity := range s.quantities {
		if load.lines.Where != "" && quantity == "2" {
			fates[2] = append(fates[2], nil)
			continue
		}
		good = good && quantity != "x"
		put(2, &m.lines, load.lines, modelRow{"ord": s.order, "quantity": quantity, "note": s.note}, true,
			func(int) bool {
				return has(m.orders, "ord", s.order) && number(quantity) >= 0 && (!m.Trigger || quantity != "7")
			})
	}
	return fates, good
}

// keeps reports whether --distinct keeps the row of sale i.
func keeps(sales []sale, i int, keep spec.Keep, key func(sale) string) bool {
	others := map[spec.Keep][]sale{spec.First: sales[:i], spec.Last: sales[i+1:]}[keep]
	return !slices.ContainsFunc(others, func(other sale) bool { return !other.garbled && key(other) == key(sales[i]) })
}

func has(rows []modelRow, column, value string) bool {
	return slices.ContainsFunc(rows, func(row modelRow) bool { return row[column] == value })
}

// mergeSale applies a row. One that is not kept is still inserted, since its children need it.
func mergeSale(rows *[]modelRow, o spec.Options, row modelRow, kept bool, valid func(self int) bool) (_ fate, ok bool) {
	at := slices.IndexFunc(*rows, func(stored modelRow) bool { return len(o.Key) > 0 && sameKey(o, stored, row) })
	switch {
	case slices.ContainsFunc(o.Key, func(column string) bool { return row[column] == null }):
		return isRejected, false
	case at < 0:
		ok = valid(at)
		*rows = append(*rows, row)
		return isInserted, ok
	case !kept || o.OnConflict == spec.Skip:
		return isSkipped, true
	case maps.Equal((*rows)[at], row):
		return isUnchanged, true
	}
	ok = valid(at)
	(*rows)[at] = row
	return isUpdated, ok
}

func sameKey(o spec.Options, a, b modelRow) bool {
	return !slices.ContainsFunc(o.Key, func(column string) bool { return a[column] != b[column] })
}

// deleteMissing deletes the lines and orders that the sales lack. Unless it can delete them all, it deletes none.
func (m *shopModel) deleteMissing(sales []sale, load shopLoad, r *shopResult) (ok bool) {
	after := m.clone()
	after.lines = slices.DeleteFunc(after.lines, func(row modelRow) bool {
		return load.lines.DeleteMissing && !slices.ContainsFunc(sales, func(s sale) bool {
			return s.order == row["ord"] && slices.Contains(s.quantities, row["quantity"]) && (load.lines.Where == "" || row["quantity"] != "2")
		})
	})
	after.orders = slices.DeleteFunc(after.orders, func(row modelRow) bool {
		return load.orders.DeleteMissing && !slices.ContainsFunc(sales, func(s sale) bool { return s.order == row["ord"] })
	})
	if slices.ContainsFunc(after.lines, func(row modelRow) bool { return !has(after.orders, "ord", row["ord"]) }) {
		return false
	}
	r.tables[1].Deleted, r.tables[2].Deleted = int64(len(m.orders)-len(after.orders)), int64(len(m.lines)-len(after.lines))
	*m = *after
	return true
}

// tables lists the rows as shopQuery does.
func (m *shopModel) tables() (lines []string) {
	for table, rows := range [][]modelRow{m.customers, m.orders, m.lines} {
		for _, row := range rows {
			values := []string{strconv.Itoa(table)}
			for _, column := range slices.Sorted(maps.Keys(row)) {
				values = append(values, row[column])
			}
			lines = append(lines, strings.Join(values, " "))
		}
	}
	return lines
}
