package dataset

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pgpour/pgpour/internal/portal/locale"
)

// A Matcher tells which field a heading in a file stands for. It is not safe
// for concurrent use.
type Matcher struct {
	dataset          *Dataset
	spells           []func(string) bool // for each field
	guarded, ignored func(string) bool
}

// Matcher returns a new matcher.
func (d *Dataset) Matcher() *Matcher {
	m := &Matcher{dataset: d, guarded: namesAny(d.guarded...), ignored: namesAny(d.Options.Ignore...)}
	for _, f := range d.Fields {
		m.spells = append(m.spells, namesAny(slices.Concat([]string{f.Name}, slices.Collect(maps.Values(f.Label)), f.Aliases)...))
	}
	return m
}

// Match returns the field that a heading spells by its name, a label or an
// alias, or nil if there is none or there are several.
func (m *Matcher) Match(heading string) *Field {
	var exact, loose []*Field
	for i, f := range m.dataset.Fields {
		if heading == f.Name || slices.ContainsFunc(locale.Languages(), func(l locale.Language) bool { return heading == f.Label.In(l) }) {
			exact = append(exact, f)
		} else if m.spells[i](heading) {
			loose = append(loose, f)
		}
	}
	if best := cmp.Or(len(exact), len(loose)); best != 1 {
		return nil
	}
	return append(exact, loose...)[0]
}

// Ignored reports whether the configuration leaves a heading out.
func (m *Matcher) Ignored(heading string) bool { return m.ignored(heading) }

// Guarded reports whether a heading names a column that no file may fill.
func (m *Matcher) Guarded(heading string) bool { return m.guarded(heading) }

// MayPass reports whether a heading that matches no field may reach the load
// under its own name, for an expression or a path to read.
func (m *Matcher) MayPass(heading string) bool {
	return m.dataset.readsOtherFields() && !m.guarded(heading) &&
		!slices.ContainsFunc(m.spells, func(spells func(string) bool) bool { return spells(heading) })
}
