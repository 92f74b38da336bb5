package shape

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/report"
)

// A subject is a column or a field, as options such as --decimal and --null name it.
type subject struct {
	name  string
	among *nameIndex // its like, of which an exact spelling wins
}

func subjectAlone(name string) subject { return subject{name, indexNames([]string{name})} }

func (s subject) is(name string) bool {
	return slices.ContainsFunc(s.among.find(name).at, func(i int) bool { return s.among.names[i] == s.name })
}

// rulesFor returns the rules for values that the subjects stand for. What is said
// of an earlier one wins, and hints name the first.
func rulesFor(all convert.Rules, o Options, subjects ...subject) convert.Rules {
	said := func(byName map[string]string) string {
		for _, s := range subjects {
			for _, name := range sortedKeys(byName) {
				if s.is(name) {
					return byName[name]
				}
			}
		}
		return ""
	}
	name := subjects[0].name
	if strings.Contains(name, "=") {
		name = usualName(name)
	}
	rules, _ := all.For(name, said(o.ColumnDecimal), said(o.ColumnDateOrder)) // Check has seen them
	rules, _ = rules.WithPercent(said(o.ColumnPercent))
	if slices.ContainsFunc(subjects, func(s subject) bool { return slices.ContainsFunc(o.Exact, s.is) }) {
		return rules.Exact()
	}
	return rules
}

// namedIn returns the columns and fields that options give rules of their own.
func namedIn(o Options) []string {
	return slices.Concat(sortedKeys(o.ColumnDecimal), sortedKeys(o.ColumnDateOrder), sortedKeys(o.ColumnPercent), o.Exact)
}

// nullsFor returns what --null COL=VALUE says of the subjects.
func nullsFor(o Options, subjects ...subject) (nulls nullSet) {
	for _, entry := range o.Null {
		name, value, named := strings.Cut(entry, "=")
		if named && slices.ContainsFunc(subjects, func(s subject) bool { return s.is(name) }) {
			nulls.add(value)
		}
	}
	return nulls
}

// checkNamed checks the values of the options that name a column.
func checkNamed(rules convert.Rules, o Options) error {
	for _, name := range namedIn(o) {
		if _, err := rules.For(name, o.ColumnDecimal[name], o.ColumnDateOrder[name]); err != nil {
			return err
		}
		if _, err := rules.WithPercent(o.ColumnPercent[name]); err != nil {
			return err
		}
	}
	return nil
}

// applyNamed gives each filler's encoders the rules and the spellings of NULL of
// their own column and fields, which it returns.
func (s *Shaper) applyNamed() (among *nameIndex) {
	var fields []string
	for _, f := range s.fillers {
		for _, o := range f.origins {
			fields = append(fields, o.field)
		}
	}
	among = indexNames(slices.Compact(slices.Sorted(slices.Values(fields))))
	for _, f := range s.fillers {
		f.nulls = make([]nullSet, len(f.encoders))
		for i, e := range f.encoders {
			subjects := s.subjectsOf(f, i, among)
			f.encoders[i], f.nulls[i] = convert.NewEncoder(e.Type(), rulesFor(s.parser.Rules, s.opts, subjects...)), nullsFor(s.opts, subjects...)
			if f.lookup != nil || f.key && f.compute == nil {
				f.encoders[i].AsKey()
			}
			if s.opts.PlainValues {
				f.encoders[i].OnlyPlain()
			}
		}
	}
	return among
}

// checkNamed refuses the options that name neither a column nor a field that is read: one
// among those of the fillers, or by an earlier stage.
func (s *Shaper) checkNamed(among *nameIndex) error {
	staged := stagedFields(s.opts)
	known := func(name string) bool { return s.columns.has(name) || among.has(name) || staged(name) }
	for _, name := range namedIn(s.opts) {
		if !known(name) {
			_, err := FindColumn(s.table, name)
			return err
		}
	}
	s.cleaner.nulls = nullSet{}
	for _, entry := range s.opts.Null {
		name, _, named := strings.Cut(entry, "=")
		if named && known(name) {
			continue
		}
		s.cleaner.nulls.add(entry)
		if named && snakeCase(name) != "" {
			s.warnings.Add(report.Warning{Code: "unknown_column", Message: fmt.Sprintf("--null %s names no column, so the whole of it is read as NULL", entry)})
		}
	}
	return nil
}

// subjectsOf returns what an option can call the values of one of f's encoders.
func (s *Shaper) subjectsOf(f *filler, encoder int, fields *nameIndex) []subject {
	column := subject{f.column.Name, s.columns}
	if len(f.origins) == 0 {
		return []subject{column}
	}
	field := subject{f.origins[encoder].field, fields}
	if f.flag != MapFlag {
		return []subject{field, column}
	}
	// Where two fields change places, a name is the column's.
	if at := s.columns.find(field.name).at; len(at) > 0 && s.fillers[at[0]].flag != "" {
		return []subject{column}
	}
	return []subject{column, field}
}
