package bench

import "strings"

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func list[T any](items []T, render func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = render(item)
	}
	return strings.Join(parts, ", ")
}
