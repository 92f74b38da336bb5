package shape

import (
	glob "path"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// FindColumn returns the column that name stands for, by the rules that match
// fields to columns. Its error is of kind Usage.
func FindColumn(table *catalog.Table, name string) (*catalog.Column, error) {
	i, err := findName(table.String(), columnNames(table), name)
	if err != nil {
		return nil, err
	}
	return table.Columns[i], nil
}

// findName returns the position of name among the names of a table's columns.
func findName(table string, names []string, name string) (int, error) {
	index := indexNames(names)
	at := index.find(name).at
	switch len(at) {
	case 0:
		return 0, report.Usagef("%s has no column %q", table, name).Try("%s", index.suggest(name, "its columns"))
	case 1:
		return at[0], nil
	}
	return 0, report.Usagef("%q could be column %q or %q of %s", name, names[at[0]], names[at[1]], table).
		Try("spell it exactly")
}

func columnNames(table *catalog.Table) []string {
	names := make([]string, len(table.Columns))
	for i, c := range table.Columns {
		names[i] = c.Name
	}
	return names
}

// Known returns a function that reports whether the table or the options name
// a field. It is not safe for concurrent use.
func Known(table *catalog.Table, opts Options) func(field string) bool {
	named, staged := indexNames(slices.Concat(columnNames(table), opts.Ignore, FieldsNamed(opts))), stagedFields(opts)
	return func(field string) bool { return named.has(field) || staged(field) }
}

// Places returns those of record.FileField and record.LineField that the options read.
func Places(opts Options) []string {
	named := FieldsNamed(opts)
	return slices.DeleteFunc([]string{record.FileField, record.LineField}, func(place string) bool {
		return !slices.Contains(named, place) && !slices.Contains(named, `"`+place+`"`)
	})
}

// FieldsNamed returns the names of the fields that the options may read.
func FieldsNamed(opts Options) (names []string) {
	directives, _ := directivesOf(opts) // a mistake in them is Check's to report
	for _, d := range directives {
		for _, o := range d.origins {
			names = append(names, o.field)
		}
		if d.flag == ComputeFlag { // any of its words may be a field
			names = append(names, identifier.FindAllString(d.value, -1)...)
		}
	}
	return append(names, conditionWords(opts)...)
}

// A fieldSet is a header's fields, ready to be found by name.
type fieldSet struct {
	header   *record.Header
	labels   []string
	ignored  []bool
	unlisted []bool     // by --fields
	index    *nameIndex // made on first use
}

func newFieldSet(h *record.Header, opts Options) *fieldSet {
	f := &fieldSet{header: h, labels: labelsOf(h.Fields), ignored: make([]bool, len(h.Fields))}
	for _, name := range opts.Ignore {
		f.ignore(name)
	}
	f.leaveUnlisted(opts)
	places := Places(opts) // which are there for the options, not for a column "file" or "line"
	for i, field := range h.Fields {
		// A repeat of an ignored name is ignored with it.
		f.ignored[i] = f.ignored[i] || field == record.ErrorField || slices.Contains(opts.Ignore, field) || slices.Contains(places, field)
	}
	return f
}

// ignore leaves out the field of that name, or if none is written so, those that it matches as a glob.
func (f *fieldSet) ignore(name string) {
	written := slices.ContainsFunc(f.labels, func(label string) bool { return strings.EqualFold(strings.TrimSpace(label), name) })
	if written || !strings.Contains(name, "*") {
		for _, i := range f.find(name) {
			f.ignored[i] = true
		}
	}
	if written || !strings.ContainsAny(name, "*?[") {
		return
	}
	for i, label := range f.labels {
		f.ignored[i] = f.ignored[i] || matchesGlob(name, label) || matchesGlob(name, snakeCase(label))
	}
}

// matchesGlob ignores case, and takes a slash for a character like any other.
func matchesGlob(pattern, name string) bool {
	fold := func(s string) string { return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(s)), "/", "\x00") }
	matched, _ := glob.Match(fold(pattern), fold(name)) // what is no pattern matches nothing
	return matched
}

// Ignores returns a function that reports whether --ignore leaves out a field.
func Ignores(opts Options) func(field string) bool {
	return func(field string) bool {
		return newFieldSet(&record.Header{Fields: []string{field}}, Options{Ignore: opts.Ignore}).ignored[0]
	}
}

func (f *fieldSet) find(name string) []int {
	if f.index == nil {
		f.index = indexNames(f.labels)
	}
	return f.index.find(name).at
}

// columnsOf returns the columns that a field matches by name.
func (f *fieldSet) columnsOf(field int, columns *nameIndex) finding {
	found := columns.find(f.labels[field])
	if len(found.at) == 0 && !unnamed(f.header.Fields[field]) {
		return columns.find(f.header.Fields[field])
	}
	return found
}

// A Source is what fills a column.
type Source struct {
	// Field is the position of the field that fills it as it is, or -1.
	Field int
	// Flag is the option that directs it, such as MapFlag, with its value; or "".
	Flag, Value string
}

// Fills reports whether the column gets a value.
func (s Source) Fills() bool { return s.Field != none || s.Flag != "" }

// Sources says what would fill each column of the table, from records with these
// fields. Mistakes in the options and clashes of fields are left for a load to report.
func Sources(table *catalog.Table, fields []string, opts Options) map[*catalog.Column]Source {
	f, columns := newFieldSet(&record.Header{Fields: fields}, opts), indexNames(columnNames(table))
	sources := make(map[*catalog.Column]Source, len(table.Columns))
	for _, c := range table.Columns {
		sources[c] = Source{Field: none}
	}
	for i := range fields {
		if found := f.columnsOf(i, columns); len(found.at) == 1 && !f.ignored[i] && !f.unlisted[i] {
			if c := table.Columns[found.at[0]]; found.exact || !sources[c].Fills() {
				sources[c] = Source{Field: i}
			}
		}
	}
	directives, _ := directivesOf(opts)
	for _, d := range directives {
		source := Source{Field: none, Flag: d.flag, Value: d.value}
		if d.flag == MapFlag && d.origins[0].path == nil {
			if at := f.find(d.origins[0].field); len(at) > 0 {
				source.Field = at[0]
			}
		}
		if at := columns.find(d.column).at; len(at) == 1 {
			sources[table.Columns[at[0]]] = source
		}
	}
	return sources
}

// A match is the fields that match one column by name.
type match struct {
	field int
	// alt is a looser spelling, which fills the column in those JSON records that
	// lack the exact one. Either may be none.
	alt int
}

const none = -1

// matches matches fields to the indexed columns, leaving out those that skip
// accepts.
func (f *fieldSet) matches(table *catalog.Table, columns *nameIndex, skip func(column int) bool) ([]match, *report.Error) {
	exact, loose := make([][]int, len(table.Columns)), make([][]int, len(table.Columns))
	for i, label := range f.labels {
		switch found := f.columnsOf(i, columns); {
		case f.ignored[i] || f.unlisted[i] || len(found.at) == 0 || skip(found.at[0]):
		case len(found.at) > 1:
			return nil, report.Usagef("field %q could fill column %q or %q", label, table.Columns[found.at[0]].Name, table.Columns[found.at[1]].Name).
				Try("choose with --map COL=FIELD, and --ignore %q", label)
		case found.exact:
			exact[found.at[0]] = append(exact[found.at[0]], i)
		default:
			loose[found.at[0]] = append(loose[found.at[0]], i)
		}
	}
	matches := make([]match, len(table.Columns))
	for c := range matches {
		best := exact[c]
		matches[c] = match{none, none}
		if len(best) == 0 {
			best = loose[c]
		} else if len(loose[c]) > 0 && !f.header.Tabular {
			matches[c].alt = loose[c][0]
		}
		if len(best) > 1 {
			return nil, f.clash(best[0], best[1], table.Columns[c])
		}
		if len(best) == 1 {
			matches[c].field = best[0]
		}
	}
	return matches, nil
}

func (f *fieldSet) clash(a, b int, column *catalog.Column) *report.Error {
	return report.Usagef("fields %d (%q) and %d (%q) would both fill column %q", a+1, f.header.Fields[a], b+1, f.header.Fields[b], column.Name).
		Try("choose with --map %s=FIELD, or leave one out, as with --ignore %q", column.Name, f.labels[b])
}

// misspelling returns the error for an unused field that is a near spelling of
// one of the columns that nothing fills, or nil.
func (f *fieldSet) misspelling(field int, columns *nameIndex, unfilled []bool) *report.Error {
	label := f.labels[field]
	for _, c := range columns.near(label) {
		if column := columns.names[c]; unfilled[c] {
			return report.Usagef("field %q fills no column, but is spelled almost as column %q, which no field fills", label, column).
				Try("load it with --map %q, or leave it out with --ignore %q", column+"="+label, label)
		}
	}
	return nil
}

// Varies reports whether the column's value may be different each time that one row
// is shaped, as what SQL computes may, or what 'now' stands for.
func (s Source) Varies(c *catalog.Column) bool {
	return s.Flag == ComputeFlag || s.Flag == ConstFlag && c.Type.Category == 'D'
}
