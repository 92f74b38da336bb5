package web

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/form"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/portal/rowstore"
)

// A control is one field of a form. Numbers and dates are typed as text: a browser's own controls
// for them follow its language and not the page's, and send nothing for what they cannot read.
type control struct {
	ID, Name, Label, Value string
	Widget                 string // line, long, options or menu
	Required, Fixed, Focus bool

	Keypad, Placeholder string
	Calendar            string // an example of a date, if one can be picked
	Choices             []labelled

	Codes   string // the address at which its reference list is searched
	Named   string // what that has beside its code
	Matches []dataset.Entry
	NewCode string // which can be added to the list

	Help            string
	Hints, Mistakes []string
}

func controlOf(r *request, d *form.Draft, f *dataset.Field, row *rowstore.Row) *control {
	l, at := r.lang, slices.Index(d.Dataset.Fields, f)
	c := &control{
		ID: "field-" + strconv.Itoa(at), Name: f.Name, Label: f.Label.In(l), Value: d.Typed[f.Name], Widget: "line", Help: f.Help.In(l),
		Required: d.Requires(f), Fixed: d.Effect(f) == dataset.Fixed,
	}
	switch choices := choicesOf(d.Dataset, f, l); {
	case c.Fixed:
		c.Hints = []string{l.Say("form.fixed")}
		return c
	case choices != nil:
		c.offer(choices, f == d.Dataset.PeriodField, l)
	case f.ListedFor(r.org):
		c.Codes, c.Hints = "/datasets/"+d.Dataset.Name+"/form/codes/"+url.PathEscape(f.Name), []string{l.Say("form.search_hint")}
	default:
		c.shapeFor(d.Dataset, f, l)
	}
	_, shown := f.Default()
	switch {
	case d.Effect(f) == dataset.Combines:
		c.Hints = append(c.Hints, l.Say("form.combines", cmp.Or(readable(f, row.Values[at], l), l.Say("empty"))))
	case d.Effect(f) == dataset.Feeds && !c.Required:
		c.Hints = append(c.Hints, l.Say("form.feeds"))
	case row == nil && !c.Required && !shown && f.Column != nil && f.Column.Default != "":
		c.Hints = append(c.Hints, l.Say("form.default"))
	}
	return c
}

// choicesOf returns all the values that a field may have, if the catalog or the periods list them.
func choicesOf(d *dataset.Dataset, f *dataset.Field, l locale.Language) (choices []labelled) {
	values := f.Choices()
	switch {
	case f == d.PeriodField:
		values = d.Periods.Open().Names()
	case f.Kind() == "boolean":
		values = []string{"true", "false"}
	}
	for _, value := range values {
		choices = append(choices, labelled{readable(f, &value, l), form.Show(f, value, l)})
	}
	return choices
}

// offer lays out a few choices side by side, and more in a menu.
func (c *control) offer(choices []labelled, asMenu bool, l locale.Language) {
	const few = 4
	if c.Value != "" && !slices.ContainsFunc(choices, func(choice labelled) bool { return choice.Value == c.Value }) {
		choices = append(choices, labelled{c.Value, c.Value})
	}
	c.Widget, c.Choices = "options", choices
	switch {
	case asMenu && c.Value != "":
		c.Widget = "menu"
	case len(choices) > few || asMenu:
		c.Widget, c.Choices = "menu", append([]labelled{{l.Say("form.choose"), ""}}, choices...)
	case !c.Required:
		c.Choices = append(choices, labelled{l.Say("form.no_answer"), ""})
	}
}

// shapeFor fits the control to what is typed into it.
func (c *control) shapeFor(d *dataset.Dataset, f *dataset.Field, l locale.Language) {
	switch kind := f.Kind(); {
	case kind == "date":
		c.Placeholder, c.Calendar = l.Say("form.date_placeholder"), form.DateExample(l)
	case kind == "integer" || kind == "number":
		if f.Unsigned() { // those keypads have no minus
			c.Keypad = map[string]string{"integer": "numeric", "number": "decimal"}[kind]
		}
		c.Hints = []string{numberHint(f, l)}
	case d.IsLong(f) || strings.ContainsAny(c.Value, "\r\n"):
		c.Widget = "long"
	case kind != "text" && kind != "code" || f.Type.Mod > 0:
		c.Hints = []string{f.ExpectsIn("", l) + "."}
	}
	c.Hints = append(c.Hints, d.Rules(f, l)...)
}

func numberHint(f *dataset.Field, l locale.Language) string {
	if !f.KeepsDecimals(1) {
		return l.Say("kind.integer") + "."
	}
	return l.Say("form.number", l.Decimal("12.5"))
}

// readable writes a stored value for reading.
func readable(f *dataset.Field, value *string, l locale.Language) string {
	if value == nil {
		return ""
	}
	return written(f, *value, l)
}
