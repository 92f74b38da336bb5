// Package order puts things that depend on one another in an order that works.
package order

import "slices"

// A Rule reports whether item has to wait for any of the others that are
// waiting. Those include item itself, and are in their first order.
type Rule[T any] func(item T, waiting []T) bool

// ParentsFirst takes, time and again, the first item that the first rule lets
// go; where there is none, the first that the next rule does, and so on. Stuck
// has the items that no rule lets go.
func ParentsFirst[T any](items []T, rules ...Rule[T]) (ordered, stuck []T) {
	waiting := slices.Clone(items)
	for rule := 0; rule < len(rules) && len(waiting) > 0; {
		at := slices.IndexFunc(waiting, func(item T) bool { return !rules[rule](item, waiting) })
		if at < 0 {
			rule++
			continue
		}
		ordered = append(ordered, waiting[at])
		waiting, rule = slices.Delete(waiting, at, at+1), 0
	}
	return ordered, waiting
}
