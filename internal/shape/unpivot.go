package shape

import (
	"encoding/csv"
	"slices"
	"strconv"
	"strings"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/transform"
)

// An Unpivot is the value of --unpivot.
type Unpivot struct {
	Name, Value string
	// Fields are names, globs, and ranges such as 1960..2023.
	Fields []string
}

// ParseUnpivot reads NAME,VALUE=FIELDS. A field that has a comma goes in double quotes.
func ParseUnpivot(text string) (u Unpivot, err error) {
	made, list, _ := strings.Cut(text, "=")
	name, value, _ := strings.Cut(made, ",")
	u.Name, u.Value = strings.TrimSpace(name), strings.TrimSpace(value)
	items := csv.NewReader(strings.NewReader(list))
	items.TrimLeadingSpace, items.LazyQuotes = true, true
	u.Fields, err = items.Read()
	for i, field := range u.Fields {
		u.Fields[i] = strings.TrimSpace(field)
	}
	switch {
	case err != nil || u.Name == "" || u.Value == "" || strings.Contains(u.Value, ",") || slices.Contains(u.Fields, ""):
		return Unpivot{}, report.Usagef("%s %s does not name two new fields, and those that fill them", unpivotFlag, text).
			Try("write --unpivot NAME,VALUE=FIELDS, as in year,amount=1960..2023")
	case subjectAlone(u.Name).is(u.Value):
		return Unpivot{}, report.Usagef("%s %s gives the heading and the value one name", unpivotFlag, text)
	}
	return u, nil
}

// Takes reports whether a field is unpivoted, as far as its name alone can tell.
func (u Unpivot) Takes(field string) bool {
	return slices.ContainsFunc(u.Fields, func(item string) bool {
		first, last, _ := strings.Cut(item, "..")
		return indexNames([]string{item, first, last}).has(field) && !unnamed(field) || globs(item, field) || numberWithin(field, first, last)
	})
}

func globs(item, label string) bool {
	return strings.ContainsAny(item, "*?[") && (matchesGlob(item, label) || matchesGlob(item, snakeCase(label)))
}

// numberWithin reports whether all three are whole numbers, and the first lies between the others.
func numberWithin(field, first, last string) bool {
	var numbers [3]int
	for i, text := range [...]string{field, first, last} {
		var err error
		if numbers[i], err = strconv.Atoi(strings.TrimSpace(text)); err != nil {
			return false
		}
	}
	return min(numbers[1], numbers[2]) <= numbers[0] && numbers[0] <= max(numbers[1], numbers[2])
}

// Among returns the positions of those of a header's fields that are unpivoted. Its error has no place.
func (u Unpivot) Among(h *record.Header, opts Options) ([]int, *report.Error) {
	fields, d := newFieldSet(h, opts), directive{flag: unpivotFlag, value: opts.Unpivot}
	var all []int
	for _, item := range u.Fields {
		at, fault := fields.unpivoted(item, d)
		if fault != nil {
			return nil, fault
		}
		all = append(all, at...)
	}
	slices.Sort(all)
	all = slices.Compact(all)
	for _, name := range []string{u.Name, u.Value} {
		for _, field := range fields.find(name) {
			if !slices.Contains(all, field) {
				return nil, report.Usagef("%s: the input has a field %q already", d, fields.labels[field]).
					Try("give the new field another name, and fill its column with --map COL=FIELD")
			}
		}
	}
	return all, nil
}

// unpivoted returns the fields that one item of --unpivot's list stands for. A heading
// that is written just so is neither a range nor a glob.
func (f *fieldSet) unpivoted(item string, d directive) (at []int, fault *report.Error) {
	first, last, isRange := strings.Cut(item, "..")
	var takes func(field int) bool
	switch written := slices.ContainsFunc(f.labels, func(label string) bool { return strings.EqualFold(strings.TrimSpace(label), item) }); {
	case written || !isRange && !strings.ContainsAny(item, "*?["):
		field, fault := (&origin{field: item}).locate(f, d)
		return slices.DeleteFunc([]int{field}, func(field int) bool { return field == none }), fault
	case !isRange:
		takes = func(field int) bool { return globs(item, f.labels[field]) }
	case !f.header.Tabular && numberWithin(first, first, last): // JSON's keys are in no fixed order
		takes = func(field int) bool { return numberWithin(f.labels[field], first, last) }
	default:
		from, to, fault := f.ends(strings.TrimSpace(first), strings.TrimSpace(last), d)
		if fault != nil {
			return nil, fault
		}
		takes = func(field int) bool { return from <= field && field <= to }
	}
	for field, name := range f.header.Fields {
		if takes(field) && !f.ignored[field] && !unnamed(name) {
			at = append(at, field)
		}
	}
	if len(at) == 0 && f.header.Tabular && len(f.labels) > 0 {
		return nil, report.Usagef("%s: no field matches %q", d, item).Try("the fields are %s", listNames(f.labels))
	}
	return at, nil
}

// ends returns the positions of a range's first and last fields. One that is left out is the header's own.
func (f *fieldSet) ends(first, last string, d directive) (from, to int, fault *report.Error) {
	ends := [...]int{0, len(f.labels) - 1}
	for i, name := range [...]string{first, last} {
		if name == "" || len(f.labels) == 0 {
			continue
		}
		if ends[i], fault = (&origin{field: name}).locate(f, d); fault != nil {
			return 0, 0, fault
		}
		if ends[i] == none {
			return 0, 0, report.Usagef("%s: a range goes by position, and the first record has no field %q", d, name).Try("list the fields, or match them with a glob")
		}
	}
	return min(ends[0], ends[1]), max(ends[0], ends[1]), nil
}

func (s *Stages) unpivot(fields *fieldSet) (transform.Expander, *report.Error) {
	u, _ := ParseUnpivot(s.opts.Unpivot)
	at, fault := u.Among(fields.header, s.opts)
	names := []string{"", u.Value} // by which --null may call a cell
	for column, field := range s.opts.Map {
		if subjectAlone(u.Value).is(field) {
			names = append(names, column)
		}
	}
	var unpivoted []transform.Unpivoted
	for _, field := range at {
		names[0] = fields.labels[field]
		unpivoted = append(unpivoted, transform.Unpivoted{Field: field, IsNull: isNull(s.opts, names...)})
		s.found.Store(true)
	}
	return transform.Unpivot(fields.header, u.Name, u.Value, unpivoted), fault
}
