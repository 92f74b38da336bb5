package catalog

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// The commonest triggers set updated_at, count revisions or tidy a value, and can see
// no other row: they are row-local, and need not be observed. This file recognises
// them by an allow-list of words.

var (
	// A token is a comment, a column of OLD or NEW, a string, a word or a sign.
	// FROM alone could name a table, so it is only part of longer tokens.
	bodyToken = lazily(`--[^\n\r]*|/\*(?:[^*/]*\*/)?|(?i:old|new)\.(?:\w+|"\w+"|\*)|'[\w /.]*'|` +
		`(?i:(?:distinct|extract\s*\(\s*epoch)\s+from\b)|pg_catalog\.|\w+|:=|::|\S`)
	comment = lazily(`^--|\*/$`)
	// plainToken matches those that may be in an expression, columns apart.
	plainToken = lazily(`^(?:'.*'|\d+|::|[-+*/(),<>!|]|(?:old|new)(?:\.\*)?|(?s:.+\sfrom)|pg_catalog\.|row|is|in|not|null|and|or|true|false|` +
		`lower|upper|initcap|[blr]?trim|nullif|setweight|to_tsvector|` +
		`tg_op|coalesce|greatest|floor|round|date_trunc|now|current_(?:timestamp|date|user)|session_user|localtimestamp|` +
		`(?:clock|statement|transaction)_timestamp|timezone|at|with|without|time|zone|text|timestamp|timestamptz|date|interval|int|integer|bigint)$`)
	// rowLocalBody matches a body in which c stands for a column of NEW, and e for
	// any other token of an expression.
	rowLocalBody = lazily(`^begin (?:c :?= (?:[ec=] )+; |(?:els)?if (?:[ec=] )+then |else |end if ; |return e ; )+end (?:; )?$`)

	// The trigger that Hasura generates works on a copy of NEW, and returns that.
	copiesNew = lazily(`(?i)^\s*declare\s+_new\s+record\s*;\s*begin\s+_new\s*:=\s*new\s*;`)
	copyOfNew = lazily(`(?i)\b_new\b`)
)

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// A trigger is one of the user's, as table.sql describes it.
type trigger struct {
	Before, PerStatement bool
	Body                 string // in PL/pgSQL, if it may be row-local
}

func (t *Table) addTrigger(tg trigger) {
	set := t.setBy(tg.Body)
	t.UserTriggers = true
	t.SetByTriggers = append(t.SetByTriggers, set...)
	t.UnknownTriggers = t.UnknownTriggers || set == nil
	t.SetsAnyColumn = t.SetsAnyColumn || set == nil && tg.Before
	t.StatementTriggers = t.StatementTriggers || tg.PerStatement
}

// setBy returns the columns that a body sets, or nil if it may do more.
func (t *Table) setBy(body string) (set []*Column) {
	if start := copiesNew().FindString(body); start != "" {
		body = "begin " + copyOfNew().ReplaceAllString(body[len(start):], "new")
	}
	var outline strings.Builder
	previous, openCases := "", 0
	for _, token := range bodyToken().FindAllString(body, -1) {
		word := strings.ToLower(token)
		switch {
		case comment().MatchString(token):
			continue
		case previous == "return" && word != "new", word == "e", word == "c":
			return nil
		case word == "case":
			word, openCases = "e", openCases+1
		case openCases > 0 && word == "end":
			word, openCases = "e", openCases-1
		case openCases > 0 && slices.Contains([]string{"when", "then", "else"}, word), plainToken().MatchString(word):
			word = "e"
		case strings.HasPrefix(word, "old."), strings.HasPrefix(word, "new."):
			c := t.Column(unquoted(token[len("new."):]))
			if c == nil {
				return nil // it may be a function of the row
			}
			word = "e"
			if strings.EqualFold(token[:len("new")], "new") {
				word = "c"
			}
			if slices.Contains([]string{"begin", ";", "then", "else"}, previous) {
				set = append(set, c)
			}
		}
		outline.WriteString(word + " ")
		previous = word
	}
	if !rowLocalBody().MatchString(outline.String()) {
		return nil
	}
	return set
}

// unquoted returns the name that an identifier with no quote inside stands for.
func unquoted(identifier string) string {
	if identifier[0] == '"' {
		return strings.Trim(identifier, `"`)
	}
	return strings.ToLower(identifier)
}
