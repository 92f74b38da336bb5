package api

const leastRecent = 100_000

// Recent maps hashes to values in bounded memory: it holds at least the latest
// hundred thousand, and at most twice as many. Its zero value is empty.
type Recent[V any] struct{ young, old map[uint64]V }

// Put sets the value of sum.
func (r *Recent[V]) Put(sum uint64, value V) {
	if r.young == nil || len(r.young) == leastRecent {
		r.old, r.young = r.young, make(map[uint64]V)
	}
	r.young[sum] = value
}

// Get returns the value of sum, if that is still held.
func (r *Recent[V]) Get(sum uint64) (value V, held bool) {
	value, held = r.young[sum]
	if !held {
		value, held = r.old[sum]
	}
	return value, held
}
