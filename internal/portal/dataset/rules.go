package dataset

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/session"
)

// A rule is a CHECK constraint on one field.
type rule struct {
	constraint string
	conditions []condition // none if it cannot be put into words
}

// A condition is a phrase's key, and what it compares with.
type condition struct{ phrase, operand string }

func (d *Dataset) findRules(ctx context.Context, tx *session.Tx) error {
	known := slices.Collect(maps.Keys(d.Table.ConstraintColumns))
	for _, index := range d.Table.Indexes {
		known = append(known, index.Name)
	}
	var column, comment, constraint, definition string
	_, err := pgx.ForEachRow(tx.Query(ctx, `
		SELECT attname::text, coalesce(col_description(attrelid, attnum), ''), coalesce(conname::text, ''), coalesce(pg_get_expr(conbin, conrelid), '')
		FROM pg_attribute LEFT JOIN pg_constraint ON contype = 'c' AND (conrelid = attrelid AND conkey = ARRAY[attnum] OR contypid = atttypid)
		WHERE attrelid = $1::bigint::oid AND attnum > 0 AND NOT attisdropped ORDER BY conname`, int64(d.Table.OID)),
		[]any{&column, &comment, &constraint, &definition}, func() error {
			known = append(known, constraint)
			for _, f := range d.FieldsOf(column) {
				if f.Help == nil && !f.Lookup {
					f.Help = locale.Text{locale.English: comment}
				}
				if constraint != "" && !f.Lookup {
					f.rules = append(f.rules, rule{constraint, conditionsOf(definition)})
				}
			}
			return nil
		})
	for name := range d.Messages {
		// A trigger may raise any name.
		if err == nil && !slices.Contains(known, name) && !d.Table.UserTriggers {
			return d.Errorf("messages names %q, which is not a constraint of %s", name, d.Table).
				Try("its constraints are %s", strings.Trim(strings.Join(slices.Compact(slices.Sorted(slices.Values(known))), ", "), ", "))
		}
	}
	return err
}

type grammar struct{ noise, comparison, choice, literal *regexp.Regexp }

// checks reads the plainest constraints, as the server prints them.
var checks = sync.OnceValue(func() grammar {
	const column, literal = `^(?:\w+|"[^"]+") `, `'(?:[^']|'')*'`
	return grammar{
		noise:      regexp.MustCompile(`(` + literal + `|\w\()|::(?:character varying|double precision|\w+)(?:\[\])?|[()]`),
		comparison: regexp.MustCompile(column + `([<>]=?) '?(-?[\d.]+|\d{4}-\d\d-\d\d)'?$`),
		choice:     regexp.MustCompile(column + `= ANY ARRAY\[((?:(?:` + literal + `|[\d.]+)(?:, )?)+)\]$`),
		literal:    regexp.MustCompile(literal + `|[\d.]+`),
	}
})

// conditionsOf returns what a CHECK demands, or nothing unless all of it is
// comparisons with constants.
func conditionsOf(definition string) (conditions []condition) {
	g := checks()
	for term := range strings.SplitSeq(g.noise.ReplaceAllString(definition, "$1"), " AND ") {
		if m := g.comparison.FindStringSubmatch(term); m != nil {
			conditions = append(conditions, condition{"rule." + m[1], m[2]})
			continue
		}
		m := g.choice.FindStringSubmatch(term)
		if m == nil {
			return nil
		}
		choices := g.literal.FindAllString(m[1], -1)
		for i, choice := range choices {
			choices[i] = strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(choice, "'"), "'"), "''", "'")
		}
		conditions = append(conditions, condition{"rule.choice", strings.Join(choices, ", ")})
	}
	return conditions
}

func (f *Field) rule(constraint string) *rule {
	if i := slices.IndexFunc(f.rules, func(r rule) bool { return r.constraint == constraint }); i >= 0 {
		return &f.rules[i]
	}
	return nil
}

// Rule puts a constraint into words, or returns "".
func (d *Dataset) Rule(constraint string, l locale.Language) string {
	if message := d.Messages[constraint].In(l); message != "" {
		return message
	}
	for _, f := range d.Fields {
		if r := f.rule(constraint); r != nil && r.conditions != nil {
			var parts []string
			for _, c := range r.conditions {
				if c.phrase != "rule.choice" {
					c.operand = f.Format(c.operand, l)
				}
				parts = append(parts, l.Say(c.phrase, c.operand))
			}
			return l.Say("rule", strings.Join(parts, " "+l.Say("and")+" "))
		}
	}
	return ""
}

// Constraint returns a name from the server if Rule can word it, or else "".
func (d *Dataset) Constraint(name string) string {
	if d.Rule(name, locale.English) == "" {
		return ""
	}
	return name
}

// Rules returns those of a field's rules that can be put into words.
func (d *Dataset) Rules(f *Field, l locale.Language) []string {
	rules := []string{}
	for _, r := range f.rules {
		if text := d.Rule(r.constraint, l); text != "" {
			rules = append(rules, text)
		}
	}
	return rules
}
