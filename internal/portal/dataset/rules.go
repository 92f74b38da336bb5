package dataset

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/session"
)

// A rule is a CHECK constraint on one field.
type rule struct {
	constraint string
	conditions []condition // none if it cannot be put into words
}

// A condition is a message's id, and what it compares with.
type condition struct {
	id, operand string
	choices     []string // that the operand lists
}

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
			for _, f := range d.Fields.Of(column) {
				if f.Help == nil && !f.Lookup {
					f.Help = locale.Text{locale.English: comment}
				}
				if constraint != "" && !f.Lookup {
					f.rules = append(f.rules, &rule{constraint, conditionsOf(definition)})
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

// conditionsOf returns what a CHECK demands, as the server prints it, or nothing
// unless all of it is comparisons with constants.
func conditionsOf(definition string) (conditions []condition) {
	const column, literal = `^(?:\w+|"[^"]+") `, `'(?:[^']|'')*'`
	noise := regexp.MustCompile(`(` + literal + `|\w\()|::(?:character varying|double precision|\w+)(?:\[\])?|[()]`)
	comparison := regexp.MustCompile(column + `([<>]=?) '?(-?[\d.]+|\d{4}-\d\d-\d\d)'?$`)
	choice := regexp.MustCompile(column + `= ANY ARRAY\[((?:(?:` + literal + `|[\d.]+)(?:, )?)+)\]$`)
	for term := range strings.SplitSeq(noise.ReplaceAllString(definition, "$1"), " AND ") {
		switch compared, listed := comparison.FindStringSubmatch(term), choice.FindStringSubmatch(term); {
		case compared != nil:
			conditions = append(conditions, condition{id: "rule." + compared[1], operand: compared[2]})
		case listed != nil:
			var choices []string
			for _, item := range regexp.MustCompile(`'((?:[^']|'')*)'|([\d.]+)`).FindAllStringSubmatch(listed[1], -1) {
				choices = append(choices, strings.ReplaceAll(item[1], "''", "'")+item[2])
			}
			conditions = append(conditions, condition{"rule.choice", strings.Join(choices, ", "), choices})
		default:
			return nil
		}
	}
	return conditions
}

func (f *Field) rule(constraint string) *rule {
	return find(f.rules, func(r *rule) bool { return r.constraint == constraint })
}

// Rule puts a constraint into words, or returns "".
func (d *Dataset) Rule(constraint string, l locale.Language) string {
	message := d.Messages[constraint].In(l)
	f := find(d.Fields, func(f *Field) bool { return f.rule(constraint) != nil && f.rule(constraint).conditions != nil })
	if message != "" || f == nil {
		return message
	}
	var parts []string
	for _, c := range f.rule(constraint).conditions {
		if c.id != "rule.choice" {
			c.operand = f.Format(c.operand, l)
		}
		parts = append(parts, l.Say(c.id, c.operand))
	}
	return l.Say("rule", strings.Join(parts, " "+l.Say("and")+" "))
}

// Rules returns those of a field's rules that can be put into words.
func (d *Dataset) Rules(f *Field, l locale.Language) []string {
	rules := []string{}
	for _, r := range f.rules {
		rules = append(rules, d.Rule(r.constraint, l))
	}
	return slices.DeleteFunc(rules, func(text string) bool { return text == "" })
}
