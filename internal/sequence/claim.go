package sequence

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"sync"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/session"
)

// A Span is the ids that follow After in a sequence, up to Through.
type Span struct{ After, Through int64 }

// A Claim is the ids that nobody else has drawn since a load began: those that its
// sequence was past already, and those that the load moved it past. A stored row
// with any other id is news to the input, which cannot mean that row.
// It is safe for concurrent use.
type Claim struct {
	Sequence *catalog.Sequence
	// Began is where the sequence stood when the claim was made, or nil if it did not show.
	Began *int64

	mu    sync.Mutex
	spans []Span // in order, and apart
}

// NewClaim returns the claim of a load into a column that begins now. It is
// ready once the query that it queues is answered.
func NewClaim(tx *session.Tx, table *catalog.Table, column *catalog.Column) *Claim {
	s := column.Sequence
	// A sequence that has not been called since it was set does not show its place.
	stored := "NULL"
	if column.Type.Category == 'N' {
		furthest := "max"
		if s.Increment < 0 {
			furthest = "min"
		}
		stored = fmt.Sprintf("(SELECT %s(%[2]s)::int8 FROM %s WHERE %[2]s BETWEEN %[4]d AND %d)", furthest, column.SQL(), table.SQL(), s.Min, s.Max)
	}
	c := &Claim{Sequence: s, spans: []Span{{After: Outset(s)}}}
	tx.Queue(`SELECT last, coalesce(last, `+stored+`, $2::int8) FROM pg_sequence_last_value($1::oid) AS last`, s.OID, s.Start-s.Increment).
		Scan(&c.Began, &c.spans[0].Through).To("read sequence " + s.SQL)
	return c
}

// Outset returns what comes before all of s's ids.
func Outset(s *catalog.Sequence) int64 {
	if s.Increment < 0 {
		return math.MaxInt64
	}
	return math.MinInt64
}

// Add adds ids that Advance has passed.
func (c *Claim) Add(passed Span) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.Sequence
	if !Before(s, passed.After, passed.Through) {
		return
	}
	from := c.search(passed.After)
	to := from
	for ; to < len(c.spans) && !Before(s, passed.Through, c.spans[to].After); to++ {
		if Before(s, c.spans[to].After, passed.After) {
			passed.After = c.spans[to].After
		}
		if Before(s, passed.Through, c.spans[to].Through) {
			passed.Through = c.spans[to].Through
		}
	}
	c.spans = slices.Replace(c.spans, from, to, passed)
}

// search returns the place of the first span that does not end before id.
func (c *Claim) search(id int64) int {
	return sort.Search(len(c.spans), func(i int) bool { return !Before(c.Sequence, c.spans[i].Through, id) })
}

// Has reports whether id is one of the claim's.
func (c *Claim) Has(id int64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := c.search(id)
	return i == 0 || i < len(c.spans) && Before(c.Sequence, c.spans[i].After, id)
}

// Bounds returns the claim as numbers, for Restore.
func (c *Claim) Bounds() (bounds []int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, span := range c.spans {
		bounds = append(bounds, span.After, span.Through)
	}
	return bounds
}

// Restore makes the claim that of an earlier run of the same load.
func (c *Claim) Restore(bounds []int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.spans = nil
	for pair := range slices.Chunk(bounds, 2) {
		c.spans = append(c.spans, Span{pair[0], pair[1]})
	}
}
