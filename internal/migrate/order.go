package migrate

import (
	"slices"
)

// parentsFirst orders the streams so that each follows those that it refers
// to and, where that allows, those that fill its table's parents. Otherwise
// they keep their order.
func parentsFirst(waiting []*stream) (ordered []*stream, cycle []string) {
	waiting = slices.Clone(waiting)
	firstFree := func(needs func(s, other *stream) bool) int {
		return slices.IndexFunc(waiting, func(s *stream) bool {
			return !slices.ContainsFunc(waiting, func(other *stream) bool { return other != s && needs(s, other) })
		})
	}
	for len(waiting) > 0 {
		i := firstFree(func(s, other *stream) bool { return s.refersTo(other) || s.hasParent(other.table) })
		if i < 0 {
			i = firstFree((*stream).refersTo)
		}
		if i < 0 {
			return nil, findCycle(waiting)
		}
		ordered, waiting = append(ordered, waiting[i]), slices.Delete(waiting, i, i+1)
	}
	return ordered, nil
}

// findCycle follows references among streams that each refer to another.
func findCycle(streams []*stream) (names []string) {
	for s := streams[0]; ; {
		if at := slices.Index(names, s.Name); at >= 0 {
			return append(names[at:], s.Name)
		}
		names = append(names, s.Name)
		s = streams[slices.IndexFunc(streams, func(other *stream) bool { return other != s && s.refersTo(other) })]
	}
}
