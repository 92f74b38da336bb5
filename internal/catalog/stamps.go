package catalog

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// The commonest trigger sets updated_at, or counts revisions, and can see no
// other row. This file recognises it by an allow-list of statements and words.
// A body with anything else is taken to be able to do anything.

var (
	// A token is a comment, a column of OLD or NEW, a string, a word or a sign.
	bodyToken = lazily(`--[^\n\r]*|/\*|(?i:old|new)\.(?:\w+|"\w+"|\*)|'[\w /]*'|\w+|:=|::|\S`)
	// plainToken matches those that may be in an expression, columns apart.
	plainToken = lazily(`^(?:'.*'|\d+|::|[-+(),=<>!]|old|new|row|is|not|null|distinct|from|and|or|true|false|tg_op|coalesce|greatest|` +
		`now|current_timestamp|current_date|current_user|localtimestamp|(?:clock|statement|transaction)_timestamp|` +
		`timezone|at|time|zone|text|timestamp|timestamptz)$`)
	// stampBody matches a body in which c stands for a column of NEW, and e for
	// any other token of an expression.
	stampBody = lazily(`^begin (?:c :?= (?:[ec=] )+; |(?:els)?if (?:[ec=] )+then |else |end if ; |return e ; )+end (?:; )?$`)
)

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// stamped returns the columns that the triggers with these PL/pgSQL bodies set,
// or nil if one of them may do more.
func (t *Table) stamped(bodies []string) (columns []*Column) {
	for _, body := range bodies {
		set := t.stampedBy(body)
		if set == nil {
			return nil
		}
		columns = append(columns, set...)
	}
	return columns
}

func (t *Table) stampedBy(body string) (set []*Column) {
	var outline strings.Builder
	previous := ""
	for _, token := range bodyToken().FindAllString(body, -1) {
		word := strings.ToLower(token)
		row, _, isColumn := strings.Cut(word, ".")
		switch {
		case strings.HasPrefix(token, "--"):
			continue
		case previous == "return" && word != "new", word == "e", word == "c":
			return nil
		case word == "old.*", word == "new.*", word != "=" && plainToken().MatchString(word):
			word = "e"
		case isColumn && (row == "old" || row == "new"):
			name := word[len("new."):]
			if name[0] == '"' {
				name = strings.Trim(token[len("new."):], `"`)
			}
			c := t.Column(name)
			if c == nil {
				return nil // it may be a function of the row
			}
			if word = "e"; row == "new" {
				word = "c"
			}
			if slices.Contains([]string{"begin", ";", "then", "else"}, previous) {
				set = append(set, c)
			}
		}
		outline.WriteString(word + " ")
		previous = word
	}
	if !stampBody().MatchString(outline.String()) {
		return nil
	}
	return set
}
