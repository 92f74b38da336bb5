package summary

import (
	"errors"
	"time"

	"github.com/pgpour/pgpour/internal/portal/dataset"
)

// A Query groups a source's rows. All but its filters' values come from the catalog.
type Query struct {
	Source *Source
	// Org confines it to an organisation's rows, unless it is "" or the dataset is shared.
	Org      string
	By       []*Dimension
	Measures []Measure
	Filters  []Filter
	// Approved keeps to the organisations and periods that are approved.
	Approved bool
	// Limit bounds the groups, and Patience the wait for a summary that is being made.
	Limit    int
	Patience time.Duration
}

// A Filter keeps the rows that have any of some values. Nil is NULL.
type Filter struct {
	Dimension *Dimension
	Values    []*string
}

// A Function sums up rows.
type Function string

// The functions.
const (
	Count Function = "count"
	Sum   Function = "sum"
	Avg   Function = "avg"
	Min   Function = "min"
	Max   Function = "max"
	Ratio Function = "ratio"
)

// A Measure is a number for each group.
type Measure struct {
	Function Function
	Field    *dataset.Field // nil for a Count of rows, and for a Ratio
	Of       []Measure      // a Ratio's two
}

// A Row is one group, or a total.
type Row struct {
	By []*string // as the server writes them; nil is NULL
	// Figures has a decimal number for each measure, or "" where there is none.
	Figures []string
}

// A Result answers a query. Its rows are in the order of their values, with NULL last.
type Result struct {
	Rows  []Row
	Total Row
	// Subtotals has, if there are just two dimensions, the totals by each of them.
	Subtotals [2][]Row
	// Every write through the portal is counted, and those of other writers up to
	// ScannedAt at least. AsOf is when any of the figures was last computed.
	AsOf, ScannedAt time.Time
	// Outdated says that other writers may have been at work since ScannedAt, and that the figures will be computed again.
	Outdated bool
}

// Why a query has no result.
var (
	ErrComputing = errors.New("the summary is being computed")
	ErrTooMany   = errors.New("there are too many groups")
	ErrTooSlow   = errors.New("the query passed its time limit")
	ErrBusy      = errors.New("other queries are running")
	ErrBadFilter = errors.New("a filter has a value that its column cannot hold")
)

// dimensions returns all that a summary must have to answer the query.
func (q Query) dimensions() (all []*Dimension) {
	all = append(all, q.By...)
	for _, f := range q.filters() {
		all = append(all, f.Dimension)
	}
	return all
}

// filters returns the query's own, and that which confines it.
func (q Query) filters() []Filter {
	if q.Org == "" || q.Source.Org == nil {
		return q.Filters
	}
	return append([]Filter{{q.Source.Org, []*string{&q.Org}}}, q.Filters...)
}
