package catalog

import (
	"regexp"
	"slices"
	"strings"
)

// The server writes an expression in a regular way: keywords in capitals, names quoted
// unless they are in lower case, and each operand after an operator, a bracket or a keyword.
// So a column can be told from a function, a type or a field by its neighbours.

var token = regexp.MustCompile(`'(?:[^']|'')*'|"(?:[^"]|"")*"|[\pL\pN_$]+|::|=>|\S`)

// Substitute returns an expression of the table's, as the server has written it, with the
// SQL that value gives in place of each column.
func (t *Table) Substitute(sql string, value func(*Column) string) string {
	spans := token.FindAllStringIndex(sql, -1)
	at := func(i int) string {
		if i < 0 || i >= len(spans) {
			return ""
		}
		return sql[spans[i][0]:spans[i][1]]
	}
	var b strings.Builder
	written := 0
	for i, span := range spans {
		name, isName := unquote(at(i))
		isSyntax := at(i-2) == "EXTRACT" && at(i-1) == "(" || at(i+1) == "time" // as in timestamp(3) without time zone
		if c := t.Column(name); isName && c != nil && !isSyntax && precedesOperand(at(i-1)) && !slices.Contains([]string{"(", ".", "=>"}, at(i+1)) {
			b.WriteString(sql[written:span[0]] + value(c))
			written = span[1]
		}
	}
	return b.String() + sql[written:]
}

// Reads returns the columns that such an expression reads, each once.
func (t *Table) Reads(sql string) (columns []*Column) {
	t.Substitute(sql, func(c *Column) string {
		if !slices.Contains(columns, c) {
			columns = append(columns, c)
		}
		return ""
	})
	return columns
}

// unquote returns the name that a token is, if it is one.
func unquote(token string) (name string, isName bool) {
	switch {
	case token == "", token == "true", token == "false":
		return "", false
	case token[0] == '"' && len(token) > 1:
		return strings.ReplaceAll(token[1:len(token)-1], `""`, `"`), true
	}
	return token, token[0] == '_' || 'a' <= token[0] && token[0] <= 'z'
}

// precedesOperand reports whether a name after the token is a value, and not a part of a type or of a longer name.
func precedesOperand(token string) bool {
	_, isName := unquote(token)
	return !isName && !slices.Contains([]string{"::", ".", "COLLATE", "AS"}, token)
}
