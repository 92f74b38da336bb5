package order

import "slices"

// ByNeeds returns the items with each after those that it needs, and otherwise as they
// were. Among items that need one another in a cycle, their first order decides.
func ByNeeds[T comparable](items []T, needs func(item, other T) bool) []T {
	ordered, _ := ParentsFirst(items, func(item T, waiting []T) bool { // which always lets one go
		all := func(from int) []int {
			found := []int{from}
			for i := 0; i < len(found); i++ {
				for at, other := range waiting {
					if !slices.Contains(found, at) && needs(waiting[found[i]], other) {
						found = append(found, at)
					}
				}
			}
			return found
		}
		at := slices.Index(waiting, item)
		return slices.ContainsFunc(all(at), func(other int) bool { return other < at || !slices.Contains(all(other), at) })
	})
	return ordered
}
