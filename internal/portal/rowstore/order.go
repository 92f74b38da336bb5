package rowstore

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/portal/change"
	"github.com/pgpour/pgpour/internal/session"
)

// A term is something that rows are sorted by. Its SQL calls a row old.
type term struct {
	sql string
	// less is its operator <, if that is not built in, and so may be off the search path.
	less                   string
	nullable               bool
	descending, nullsFirst bool
	// sorted is true if the server is to find the rows first and then sort them. It would
	// otherwise walk an index of the term, in the hope that they are spread evenly over it.
	sorted bool
}

// is compares the term with a value, by one of = < > <= >=.
func (t term) is(operator, value string) string {
	return t.sql + " " + strings.Replace(cmp.Or(t.less, "<"), "<", operator, 1) + " " + session.Literal(value)
}

func (t term) equal(value *string) string {
	if value == nil {
		return t.sql + " IS NULL"
	}
	return t.is("=", *value)
}

func (t term) onwards() string {
	if t.descending {
		return "<"
	}
	return ">"
}

// after returns the condition that the term sorts after a value.
func (t term) after(value *string) string {
	switch {
	case value == nil && t.nullsFirst:
		return t.sql + " IS NOT NULL"
	case value == nil:
		return "false"
	case t.nullable && !t.nullsFirst:
		return "(" + t.is(t.onwards(), *value) + " OR " + t.sql + " IS NULL)"
	}
	return t.is(t.onwards(), *value)
}

// direction leaves out what would keep an index from giving the order.
func (t term) direction() string {
	words := phrase.When(t.descending, " DESC")
	switch {
	case !t.nullable:
		return words
	case t.nullsFirst:
		return words + " NULLS FIRST"
	}
	return words + " NULLS LAST"
}

// An order is terms by which rows are sorted, the first one first.
type order []term

func (o order) list() string { return phrase.List(o, func(t term) string { return t.sql }) }

func (o order) clause() string {
	return "ORDER BY " + phrase.List(o, func(t term) string {
		if t.sorted {
			return "greatest(" + t.sql + ")" + t.direction() // which is the term, though no index knows
		}
		return t.sql + t.direction()
	})
}

// sorted returns the same order, which no index is to give.
func (o order) sorted() order {
	o = slices.Clone(o)
	o[0].sorted = true
	return o
}

// reversed reads the same rows from the other end.
func (o order) reversed() order {
	o = slices.Clone(o)
	for i, t := range o {
		o[i].descending, o[i].nullsFirst = !t.descending, !t.nullsFirst
	}
	return o
}

func (o order) equal(place change.Values) string {
	conditions := make([]string, len(o))
	for i, t := range o {
		conditions[i] = t.equal(place[i])
	}
	return strings.Join(conditions, " AND ")
}

// after returns the condition that a row comes after a place. It compares whole
// rows where it can, since an index then starts there.
func (o order) after(place change.Values) string {
	first := o[0]
	if len(o) == 1 {
		return first.after(place[0])
	}
	if !slices.Contains(place, nil) && !slices.ContainsFunc(o, func(t term) bool { return t.nullable || t.less != "" || t.descending != first.descending }) {
		return fmt.Sprintf("(%s) %s (%s)", o.list(), first.onwards(), phrase.List(place, func(v *string) string { return session.Literal(*v) }))
	}
	condition := fmt.Sprintf("(%s OR %s AND %s)", first.after(place[0]), first.equal(place[0]), o[1:].after(place[1:]))
	if !first.nullable && place[0] != nil {
		return first.is(first.onwards()+"=", *place[0]) + " AND " + condition
	}
	return condition
}
