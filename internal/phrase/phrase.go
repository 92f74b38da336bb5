// Package phrase puts pieces of text together, for SQL and messages alike.
package phrase

import "strings"

// When returns text if the condition holds, and otherwise "".
func When(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// List returns the items' texts, separated by commas.
func List[T any](items []T, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, ", ")
}
