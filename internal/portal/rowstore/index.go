package rowstore

import (
	"slices"

	"github.com/pgpour/pgpour/internal/catalog"
)

// indexes returns the columns of each index that has all rows, with its first ones first.
// Beneath a view, one that is not shown is nil.
func indexes(table *catalog.Table) (all [][]*catalog.Column) {
	if table.Base != nil {
		return shownBy(table, indexes(table.Base))
	}
	for _, index := range table.Indexes {
		var columns []*catalog.Column
		for _, number := range index.Uses {
			columns = append(columns, table.Numbered(number))
		}
		if index.Valid && !index.Partial && len(columns) > 0 {
			all = append(all, columns)
		}
	}
	return all
}

// uniqueKeys are those of a view too, with nil for a column that it does not show.
func uniqueKeys(table *catalog.Table) [][]*catalog.Column {
	if table.Base == nil {
		return table.UniqueKeys()
	}
	return shownBy(table, uniqueKeys(table.Base))
}

// shownBy puts a view's columns in place of those beneath it.
func shownBy(view *catalog.Table, lists [][]*catalog.Column) [][]*catalog.Column {
	for _, columns := range lists {
		for i, beneath := range columns {
			columns[i] = nil
			if at := slices.IndexFunc(view.Columns, func(c *catalog.Column) bool { return c.Base != nil && c.Base == beneath }); at >= 0 {
				columns[i] = view.Columns[at]
			}
		}
	}
	return lists
}

func (t *table) leadsAnIndex(c *catalog.Column) bool {
	return slices.ContainsFunc(indexes(t.dataset.Table), func(columns []*catalog.Column) bool { return columns[0] == c })
}

// walks reports whether an index has a query's rows in the order of a column, with
// no other organisation's or period's among them.
func (t *table) walks(c *catalog.Column, q Query) bool {
	var period *catalog.Column
	if f := t.dataset.PeriodField; f != nil && q.Period != "" {
		period = f.Column
	}
	return slices.ContainsFunc(indexes(t.dataset.Table), func(columns []*catalog.Column) bool {
		before := columns[:max(slices.Index(columns, c), 0)]
		return slices.Contains(columns, c) && (t.owner == nil || slices.Contains(before, t.owner)) && (period == nil || slices.Contains(before, period))
	})
}
