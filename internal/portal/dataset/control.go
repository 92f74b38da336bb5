package dataset

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/portal/locale"
)

// What the catalog says of a field is a hint for its control. Only the table judges a value.

// A Section is some of a form's fields, under a title if it has one.
type Section struct {
	Title  locale.Text
	Fields Fields
}

// FormSections returns all the fields by section. Those that the configuration puts in none
// come first if they are of the key, and otherwise last.
func (d *Dataset) FormSections() []Section {
	if len(d.Sections) == 0 {
		return []Section{{Fields: d.Fields}}
	}
	sections, rest := []Section{{}}, d.Fields
	for _, configured := range d.Sections {
		s := Section{Title: configured.Title}
		for _, name := range configured.Fields {
			s.Fields = append(s.Fields, d.named(name)...)
		}
		sections, rest = append(sections, s), rest.Where(func(f *Field) bool { return !slices.Contains(s.Fields, f) })
	}
	sections[0].Fields = rest.Where(func(f *Field) bool { return f.Key })
	return append(sections, Section{Fields: rest.Where(func(f *Field) bool { return !f.Key })})
}

// named returns the field of that name, or else those that fill such a column.
func (d *Dataset) named(name string) Fields {
	if f := d.Field(name); f != nil {
		return Fields{f}
	}
	return d.Fields.Of(name)
}

func (d *Dataset) checkSections() error {
	var placed Fields
	for _, s := range d.Sections {
		for _, name := range s.Fields {
			fields := d.named(name)
			if len(fields) == 0 {
				return s.Node.Errorf("the section names %q, which is not a field of dataset %s", name, d.Name).Try("its fields are %s", strings.Join(d.Fields.Names(), ", "))
			}
			if slices.Contains(placed, fields[0]) {
				return s.Node.Errorf("field %s is in the sections twice", name).Try("keep it in one")
			}
			placed = append(placed, fields...)
		}
	}
	return nil
}

// Choices returns all the values that an enum or a CHECK allows, or nil.
func (f *Field) Choices() []string {
	for _, r := range f.rules {
		for _, c := range r.conditions {
			if c.id == "rule.choice" && f.Type.Category != 'N' {
				return c.choices
			}
		}
	}
	if f.Lookup {
		return nil
	}
	return f.Type.Labels
}

// Unsigned reports whether a rule keeps the field from being negative.
func (f *Field) Unsigned() bool {
	return slices.ContainsFunc(f.rules, func(r *rule) bool {
		return slices.ContainsFunc(r.conditions, func(c condition) bool { return strings.HasPrefix(c.id, "rule.>") && c.operand[0] != '-' })
	})
}

// KeepsDecimals reports whether a number field stores at least so many.
func (f *Field) KeepsDecimals(n int32) bool {
	const modHeader, scaleBits = 4, 0x3ff
	return f.Kind() == "number" && (f.Type.OID != pgtype.NumericOID || f.Type.Mod < 0 || (f.Type.Mod-modHeader)&scaleBits >= n)
}

// IsLong reports whether a field is likely to hold prose or a document: it has no short
// limit, and is not required, indexed or checked.
func (d *Dataset) IsLong(f *Field) bool {
	const longestLine = 300
	if f.Type.OID == pgtype.JSONOID || f.Type.OID == pgtype.JSONBOID {
		return true
	}
	if f.Kind() != "text" || f.Column == nil || f.list != nil {
		return false
	}
	indexed := slices.ContainsFunc(d.Table.Indexes, func(index catalog.Index) bool { return !index.Computed && slices.Contains(index.Uses, f.Column.Number) })
	return f.Type.Mod > longestLine || f.Type.Mod < 0 && !f.Column.NotNull && !indexed && len(f.rules) == 0
}

var constantDefault = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(true|false|[\d.]+)|'((?:[^'\\]|'')*)'::[\w ."]+)$`)
})

// Default returns, as the server writes it, the constant that a new row gets if it lacks the field.
func (f *Field) Default() (value string, constant bool) {
	if f.Column == nil || f.Lookup {
		return "", false
	}
	parts := constantDefault().FindStringSubmatch(f.Column.Default)
	if parts == nil {
		return "", false
	}
	return parts[1] + strings.ReplaceAll(parts[2], "''", "'"), true
}
