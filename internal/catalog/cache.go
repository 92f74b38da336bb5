package catalog

import (
	"context"
	"sync"
	"time"
)

// A Cache spares many small loads the planning of table.sql, which costs more than writing
// a row. It serves one role in one database, and its zero value is empty.
//
// A description is used again only if all that Guard watches is unchanged. In what else it
// says, such as the table's size, it is no older than that of a load which has run for mostAge.
type Cache struct{ descriptions sync.Map }

const mostAge = 2 * time.Second

// A cached is the answer of table.sql, with a query that yields sum while that holds.
type cached struct {
	text   []byte
	oid    uint32
	sumSQL string
	sum    int64
	readAt time.Time
}

type cacheKey struct{}

// WithCache returns a context under which Load uses c.
func WithCache(ctx context.Context, c *Cache) context.Context {
	return context.WithValue(ctx, cacheKey{}, c)
}

// cacheOf returns the context's cache, or else an empty one.
func cacheOf(ctx context.Context) *Cache {
	if c, ok := ctx.Value(cacheKey{}).(*Cache); ok {
		return c
	}
	return new(Cache)
}

// find returns a description that is young enough, or nil.
func (c *Cache) find(name string) *cached {
	stored, _ := c.descriptions.Load(name)
	if known, ok := stored.(*cached); ok && time.Since(known.readAt) < mostAge {
		return known
	}
	return nil
}

func (c *Cache) keep(name string, t *Table, text []byte) {
	versions, sum := t.versions()
	c.descriptions.Store(name, &cached{text, t.OID, "SELECT coalesce(sum(hashtext(xmin::text)), 0) FROM (" + versions + ") AS version", sum, time.Now()})
}
