package web

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/portal/rowstore"
)

// A listing is a query of a dataset's rows, as an address has it.
type listing struct {
	rowstore.Query
	Org string // if a reviewer has named it

	rows    *rowstore.Rows
	dataset *dataset.Dataset
	lang    locale.Language
}

// listingOf reads the request's query. With no period in it, a program gets all and a person the current one.
func listingOf(r *request, rows *rowstore.Rows) (listing, error) {
	l := listing{Org: r.namedOrg(), rows: rows, dataset: r.dataset, lang: r.lang}
	asked, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil { // a filter with a bare ; or % would be passed over
		return l, badRequest(plainText(r.URL.RawQuery))
	}
	l.Search, l.Decimal = plainText(asked.Get("q")), "."
	if !r.api {
		l.Decimal = r.lang.Decimal(".")
	}
	if r.dataset.PeriodField != nil {
		if l.Period = r.period.Name; !r.api && !asked.Has("period") {
			l.Period = r.dataset.Periods.Current().Name
		}
	}
	if name := asked.Get("sort"); name != "" {
		if l.field(name) == nil {
			name, l.Descending = strings.CutPrefix(name, "-")
		}
		if l.Sort = l.field(name); l.Sort == nil {
			return l, badRequest("sort")
		}
	}
	for _, parameter := range slices.Sorted(maps.Keys(asked)) {
		test, name, isFilter := strings.Cut(parameter, ".")
		f := rowstore.Filter{Field: l.field(name), Test: rowstore.Test(test), Value: plainText(asked.Get(parameter))}
		switch {
		case !isFilter && r.api && !slices.Contains([]string{"q", "period", "org", "sort", "after", "before", "limit", "lang"}, parameter),
			isFilter && (f.Field == nil || !slices.Contains(rowstore.Tests, f.Test)),
			r.api && len(asked[parameter]) > 1:
			return l, badRequest(plainText(parameter)) // all the rows would be taken for those that were meant
		case isFilter && f.Value != "":
			l.Filters = append(l.Filters, f)
		}
	}
	return l, nil
}

// plainText returns what was typed, as far as a database could hold it.
func plainText(typed string) string {
	return strings.TrimSpace(strings.ReplaceAll(strings.ToValidUTF8(typed, "\uFFFD"), "\x00", "\uFFFD"))
}

func (l listing) field(name string) *dataset.Field {
	if f := l.dataset.Field(name); f != nil && f.Column != nil {
		return f
	}
	return nil
}

func (r *request) cursor() rowstore.Cursor {
	return rowstore.Cursor{After: r.URL.Query().Get("after"), Before: r.URL.Query().Get("before")}
}

// namedOrg returns the organisation that links must name for the user to stay with it, if any.
func (r *request) namedOrg() string {
	return phrase.When(r.org != r.user.Org || r.user.Reviewer && !r.dataset.Shared, r.org)
}

// address returns a path with a query, given as names and values in turns, less those that are empty.
func address(path string, pairs ...string) string {
	query := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			query.Set(pair[0], pair[1])
		}
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

func (r *request) rowURL(id string, pairs ...string) string {
	return address("/datasets/"+r.dataset.Name+"/rows/"+id, append(pairs, "org", r.namedOrg())...)
}

// URL returns the address of the listing, or with an extension of its download.
func (l listing) URL(extension string, pairs ...string) string {
	pairs = append(pairs, "org", l.Org, "q", l.Search, "sort", l.sortName(), "period", l.Period)
	for _, f := range l.Filters {
		pairs = append(pairs, string(f.Test)+"."+f.Field.Name, f.Value)
	}
	link := address("/datasets/"+l.dataset.Name+"/rows"+extension, pairs...)
	if l.dataset.PeriodField == nil || l.Period != "" {
		return link
	}
	if !strings.Contains(link, "?") {
		return link + "?period="
	}
	return link + "&period="
}

// Back returns the address of the dataset's page. A reviewer has none.
func (l listing) Back() string {
	return phrase.When(l.Org == "", address("/datasets/"+l.dataset.Name, "period", l.Period))
}

// Narrowed reports whether a search or a filter leaves rows out.
func (l listing) Narrowed() bool { return l.Search != "" || len(l.Filters) > 0 }

// Widened returns the address of the listing with neither.
func (l listing) Widened() string {
	l.Search, l.Filters = "", nil
	return l.URL("")
}

// InAllPeriods returns its address with no period.
func (l listing) InAllPeriods() string {
	l.Period = ""
	return l.URL("")
}

func (l listing) sortedBy(f *dataset.Field, descending bool) listing {
	l.Sort, l.Descending = f, descending
	return l
}

func (l listing) sortName() string {
	if l.Sort == nil {
		return ""
	}
	return phrase.When(l.Descending, "-") + l.Sort.Name
}

// Searched names the fields that a search looks in.
func (l listing) Searched() string {
	shown := l.shown()
	searched := l.rows.Searched().Where(func(f *dataset.Field) bool { return slices.Contains(shown, f) })
	return phrase.List(searched, func(f *dataset.Field) string { return f.Label.In(l.lang) })
}

// A filterView is the controls that filter by one field.
type filterView struct {
	Label    string
	Controls []filterControl
	Mistake  string
}

type filterControl struct {
	Name, Label, Value string
	Type, Mode         string // of an input
	Options            []option
}

func (l listing) filterOf(f *dataset.Field, refused *rowstore.FilterError) filterView {
	view, kind := filterView{Label: f.Label.In(l.lang)}, f.Kind()
	if refused != nil && refused.Field == f {
		view.Mistake = l.lang.Say("rows.bad_filter", refused.Value, f.ExpectsIn("", l.lang))
	}
	offered := map[string][]rowstore.Test{"boolean": {rowstore.Is}, "choice": {rowstore.Is}}[kind]
	switch {
	case isNumber(f) || kind == "date" || kind == "datetime" || kind == "time":
		offered = []rowstore.Test{rowstore.From, rowstore.To}
	case offered == nil:
		offered = []rowstore.Test{rowstore.Has}
	}
	if !f.Column.NotNull {
		offered = append(offered, rowstore.Empty)
	}
	for _, test := range rowstore.Tests {
		at := slices.IndexFunc(l.Filters, func(given rowstore.Filter) bool { return given.Field == f && given.Test == test })
		filter := rowstore.Filter{Field: f, Test: test}
		if at >= 0 { // also one that only an address can give, which the form is not to lose
			filter = l.Filters[at]
		} else if !slices.Contains(offered, test) {
			continue
		}
		view.Controls = append(view.Controls, l.controlOf(filter))
	}
	return view
}

func (l listing) controlOf(f rowstore.Filter) filterControl {
	c := filterControl{Name: string(f.Test) + "." + f.Field.Name, Label: l.lang.Say("rows.test." + string(f.Test)), Value: f.Value, Type: "text"}
	var choices []string
	switch kind := f.Field.Kind(); {
	case f.Test == rowstore.Empty, f.Test == rowstore.Is && kind == "boolean":
		choices = []string{"true", "false"}
	case f.Test == rowstore.Is && kind == "choice":
		choices = f.Field.Type.Labels
	case f.Test == rowstore.Has:
	case isNumber(f.Field):
		c.Mode = "decimal"
	case (kind == "date" || kind == "datetime") && (f.Value == "" || isDay(f.Value)):
		c.Type = "date"
	}
	for _, choice := range choices {
		c.Options = append(c.Options, option{choice, l.valueOf(rowstore.Filter{Field: f.Field, Test: f.Test, Value: choice}), choice == f.Value})
	}
	return c
}

func (l listing) valueOf(f rowstore.Filter) string {
	switch {
	case f.Test == rowstore.Empty:
		return l.lang.Say("rows.empty." + phrase.When(f.Value != "true", "not_") + "true")
	case f.Test == rowstore.Has || isNumber(f.Field):
		return f.Value
	}
	return written(f.Field, f.Value, l.lang)
}

// describe puts a filter into words.
func (l listing) describe(f rowstore.Filter) string {
	return l.lang.Say("rows.chip."+string(f.Test), f.Field.Label.In(l.lang), l.valueOf(f))
}
