package dataset

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/spec"
)

// A form may do to one row what the dataset's options let a file do, and no more.

// Adds reports whether a sender may add a row.
func (d *Dataset) Adds() bool { return d.Options.Inserts() }

// Edits reports whether a sender may change a stored row.
func (d *Dataset) Edits() bool {
	unstored := func(f *Field) bool { return f.Column == nil && d.feedsKey(f) }
	return len(d.key) > 0 && d.Options.OnConflict != spec.Skip && !slices.ContainsFunc(d.Fields, unstored) &&
		!slices.ContainsFunc(d.key, func(c *catalog.Column) bool { return isPath(d.Options.Map[c.Name]) }) &&
		slices.ContainsFunc(d.Fields, func(f *Field) bool { return d.EffectOf(f) != Fixed })
}

// An Effect is what a field's value does to a stored row.
type Effect uint8

// The effects.
const (
	Replaces Effect = iota
	// Fixed is none: the field is of the key, or no update writes it.
	Fixed
	// Combines is whatever an on_update makes of it, such as a sum with the stored value.
	Combines
	// Feeds is through a compute. The field's own value is not stored.
	Feeds
)

// EffectOf returns that of a field.
func (d *Dataset) EffectOf(f *Field) Effect {
	o := d.Options
	switch {
	case f.Key || d.feedsKey(f):
		return Fixed
	case f.Column == nil:
		return Feeds
	}
	for column, sql := range o.OnUpdate {
		if readsNew(sql, f.Column) && (column == f.Column.Name || slices.Contains(words(sql), "old")) {
			return Combines
		}
	}
	listed := o.UpdateColumns == nil || namesAny(append(slices.Clone(o.UpdateColumns), o.Newer)...)(f.Column.Name)
	if !listed || !f.Column.CanUpdate || o.OnUpdate[f.Column.Name] != "" {
		return Fixed
	}
	return Replaces
}

// SetOnUpdate reports whether an on_update gives the field its value.
func (d *Dataset) SetOnUpdate(f *Field) bool {
	return f.Column != nil && d.Options.OnUpdate[f.Column.Name] != ""
}

// Consulted reports whether an update needs the field's value even if that stays as it is:
// to find the row, or for a condition or an expression.
func (d *Dataset) Consulted(f *Field) bool {
	o, c := d.Options, f.Column
	if c == nil {
		return false
	}
	return f.Key || namesAny(o.Newer)(c.Name) || len(d.Computes(f)) > 0 || d.Filters(f) ||
		slices.ContainsFunc(append(slices.Collect(maps.Values(o.OnUpdate)), o.UpdateIf), func(sql string) bool { return readsNew(sql, c) })
}

// SharesRule reports whether a check spans the field and another column.
func (d *Dataset) SharesRule(f *Field) bool {
	return f.Column != nil && slices.ContainsFunc(d.Table.Checks, func(check catalog.Check) bool {
		return len(check.Columns) > 1 && slices.Contains(check.Columns, f.Column.Number)
	})
}

// Accumulates returns the columns that are no fields, and that an on_update
// makes of the stored row and of the field's value, as it does a running total.
func (d *Dataset) Accumulates(f *Field) (columns []*catalog.Column) {
	computed := d.Computes(f)
	for name, sql := range d.Options.OnUpdate {
		target := d.Table.Column(name)
		isField := slices.ContainsFunc(d.Fields, func(other *Field) bool { return other.Column == target })
		readsField := slices.ContainsFunc(d.Table.Columns, func(c *catalog.Column) bool {
			return (c == f.Column || slices.Contains(computed, c.Name)) && readsNew(sql, c)
		})
		if target != nil && !isField && readsField && slices.Contains(words(sql), "old") {
			columns = append(columns, target)
		}
	}
	return columns
}

// Filter returns the where that a form's row must meet. Beside an explode there
// is none, since that may read the record around the row.
func (d *Dataset) Filter() string { return phrase.When(d.Options.Explode == "", d.Options.Where) }

// Filters reports whether that condition reads a field.
func (d *Dataset) Filters(f *Field) bool {
	return slices.ContainsFunc(words(d.Filter()), namesAny(f.Name))
}

// Computes returns the columns whose compute or path may read a field.
func (d *Dataset) Computes(f *Field) (columns []string) {
	is := namesAny(f.Name)
	for column, sql := range d.Options.Compute {
		if slices.ContainsFunc(words(sql), is) {
			columns = append(columns, column)
		}
	}
	for column, origin := range d.Options.Map {
		if isPath(origin) && slices.ContainsFunc(shape.FieldsNamed(shape.Options{Map: map[string]string{column: origin}}), is) {
			columns = append(columns, column)
		}
	}
	return columns
}

func (d *Dataset) feedsKey(f *Field) bool {
	computed := d.Computes(f)
	return slices.ContainsFunc(d.key, func(c *catalog.Column) bool { return slices.Contains(computed, c.Name) })
}

var sqlWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`'[^']*'|"[^"]+"|[\pL\d_$]+`) })

// words returns the names and keywords of some SQL, in lower case and without quotes.
func words(sql string) (all []string) {
	for _, word := range sqlWord().FindAllString(strings.ToLower(sql), -1) {
		if word[0] != '\'' {
			all = append(all, strings.Trim(word, `"`))
		}
	}
	return all
}

// readsNew reports whether some SQL names a column of the incoming row.
func readsNew(sql string, c *catalog.Column) bool {
	all := words(sql)
	for i := 1; i < len(all); i++ {
		if all[i-1] == "new" && all[i] == strings.ToLower(c.Name) {
			return true
		}
	}
	return false
}

// Names reports whether an option's name for a column is of that one.
func (d *Dataset) Names(name, column string) bool {
	c, err := shape.FindColumn(d.Table, name)
	return err == nil && c.Name == column
}

// HasOneRow reports whether nothing but the owner, constants and the period make up the key,
// so that an organisation has one row, or one for each period.
func (d *Dataset) HasOneRow() bool {
	return len(d.key) > 0 && !slices.ContainsFunc(d.key, func(c *catalog.Column) bool {
		_, constant := d.Options.Const[c.Name]
		return !constant && c != d.owner && (d.PeriodField == nil || c != d.PeriodField.Column)
	})
}
