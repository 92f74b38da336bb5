package reporting

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pgpour/pgpour/internal/portal/summary"
)

// A Selection narrows a report to some of the rows that its reader may see.
type Selection struct {
	Filters  []summary.Filter
	Approved bool
}

// In an address, Null is the value that stands for none, and ApprovedKey asks for approved data only.
const Null, ApprovedKey = `\N`, "approved_only"

// maxValues bounds those of one filter.
const maxValues = 200

// A ParameterError names a part of an address that means nothing for its reader.
type ParameterError struct{ Name string }

func (e ParameterError) Error() string { return "bad parameter " + e.Name }

// ParseSelection reads filters by dimension, each after a prefix. An empty value is no filter.
func ParseSelection(s *summary.Source, query url.Values, prefix string) (sel Selection, err error) {
	for _, key := range slices.Sorted(maps.Keys(query)) {
		values := slices.DeleteFunc(slices.Clone(query[key]), func(value string) bool { return value == "" })
		name, prefixed := strings.CutPrefix(key, prefix)
		d := filterable(s, name)
		switch {
		case len(values) == 0:
			continue
		case key == ApprovedKey:
			if sel.Approved, err = strconv.ParseBool(values[0]); err != nil || sel.Approved && s.Period == nil {
				return sel, ParameterError{key}
			}
			continue
		case d == nil || !prefixed || len(values) > maxValues:
			return sel, ParameterError{key}
		}
		f := summary.Filter{Dimension: d}
		for _, value := range values {
			switch {
			case !utf8.ValidString(value) || strings.ContainsRune(value, 0):
				return sel, ParameterError{key}
			case value == Null:
				f.Values = append(f.Values, nil)
			default:
				f.Values = append(f.Values, &value)
			}
		}
		sel.Filters = append(sel.Filters, f)
	}
	return sel, nil
}

// filterable finds a dimension that people may see. As elsewhere in the API, org and period name those whatever their columns are called.
func filterable(s *summary.Source, name string) *summary.Dimension {
	if d := s.Dimension(name); d != nil && d.Public {
		return d
	}
	return map[string]*summary.Dimension{"org": s.Org, "period": s.Period}[name]
}

// Values returns those to which a dimension is narrowed, or nil.
func (sel Selection) Values(d *summary.Dimension) []*string {
	for _, f := range sel.Filters {
		if f.Dimension == d {
			return f.Values
		}
	}
	return nil
}

// Query returns what ParseSelection reads.
func (sel Selection) Query(prefix string) url.Values {
	query := url.Values{}
	for _, f := range sel.Filters {
		for _, value := range f.Values {
			query.Add(prefix+f.Dimension.Name, Parameter(value))
		}
	}
	if sel.Approved {
		query.Set(ApprovedKey, "true")
	}
	return query
}

// Parameter returns a value as an address has it.
func Parameter(value *string) string {
	if value == nil {
		return Null
	}
	return *value
}
