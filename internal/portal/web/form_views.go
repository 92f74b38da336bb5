package web

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/portal/change"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/form"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/portal/rowstore"
	"github.com/pgpour/pgpour/internal/portal/submission"
)

// A formHead is what all pages of a form have.
type formHead struct {
	Author          string // under which the browser keeps what it could not send
	Heading, Lead   string
	Back, BackLabel string
	Action          string
	Carried         []carried
	Notices         []formNotice
}

func (h formHead) title() string { return h.Heading }

// A carried is a value that a page sends back unseen.
type carried struct{ Name, Value string }

type formNotice struct{ Class, Text, Link string }

type labelled struct{ Label, Value string }

func authorOf(r *request) string { return url.QueryEscape(r.user.Org + "/" + r.user.Name) }

func headOf(r *request, d *form.Draft) formHead {
	l := r.lang
	h := formHead{Author: authorOf(r), Heading: l.Say("form.add"), Back: leaving(d), BackLabel: d.Dataset.Title.In(l), Action: addressOf(d)}
	switch {
	case opensOnForm(d.Dataset):
		h.Heading, h.Lead, h.BackLabel = h.BackLabel+" · "+d.Period, d.Dataset.Description.In(l), l.Say("form.home")
	case d.Row != "":
		h.Heading, h.Lead = l.Say("form.editing"), d.Title()
	}
	h.Carried = []carried{
		{rowName, d.Row}, {versionName, d.Version}, {baseName, d.Base}, {languageName, string(d.Language)},
		{pageName, rand.Text()}, {seenName, d.Seen}, {orgName, url.QueryEscape(d.Org)},
	}
	return h
}

// A formView is a draft in its controls.
type formView struct {
	formHead
	Sections []sectionView
	Mistakes []formNotice
	Drafts   []draftView // the others of its row

	Filled, Required int
	Kept             bool   // the draft is stored
	Locked           bool   // it cannot be saved
	Another          bool   // it may be followed by another
	First            string // what Enter does
	Focus            bool   // a control has it
	Delete, File     string // addresses
}

type sectionView struct {
	Title    string
	Controls []*control
}

func (v formView) controls() (all []*control) {
	for _, s := range v.Sections {
		all = append(all, s.Controls...)
	}
	return all
}

// FilledTexts returns, as JSON, what to say for each number of filled fields.
func (v formView) FilledTexts(l locale.Language) (string, error) {
	var texts []string
	for filled := range v.Required + 1 {
		texts = append(texts, l.Say("form.filled", filled, v.Required))
	}
	text, err := json.Marshal(texts)
	return string(text), err
}

func formViewOf(r *request, d *form.Draft, row *rowstore.Row) formView {
	v := formView{formHead: headOf(r, d), Kept: !d.ChangedAt.IsZero(), Another: d.Row == "" && !d.Dataset.HasOneRow(), First: "save"}
	v.Filled, v.Required = d.Filled()
	for _, s := range d.Dataset.FormSections() {
		section := sectionView{Title: s.Title.In(r.lang)}
		for _, f := range s.Fields {
			if f == d.Dataset.PeriodField && opensOnForm(d.Dataset) { // the heading has it
				v.Carried = append(v.Carried, carried{f.Name, d.Typed[f.Name]})
			} else {
				section.Controls = append(section.Controls, controlOf(r, d, f, row))
			}
		}
		if section.Controls != nil {
			v.Sections = append(v.Sections, section)
		}
	}
	v.placeMistakes(r, d)
	query := r.URL.Query()
	if v.Another && query.Has("after") {
		v.First = "another"
	}
	v.focus(func(c *control) bool { return c.Name == query.Get("search") })
	v.focus(func(c *control) bool { return c.Mistakes != nil })
	v.focus(func(c *control) bool { return query.Has("after") && v.Mistakes == nil && !c.Fixed })
	if notice := d.Setback.Notice; notice != "" && notice != "form.locked" {
		v.Notices = append(v.Notices, formNotice{Class: "warn", Text: r.lang.Say(notice)})
	}
	if id := d.Setback.Earlier; id != "" {
		v.Notices = append(v.Notices, formNotice{Text: r.lang.Say("form.stored_row"), Link: address(r.URL.Path, "row", id)})
	}
	if row != nil {
		v.Delete = r.deletionURL(*row)
	}
	if opensOnForm(d.Dataset) {
		v.File = address("/datasets/"+d.Dataset.Name, "period", d.Period, "by", "file")
	}
	return v
}

// placeMistakes puts each beside its fields, and lists them in the order of the page.
func (v *formView) placeMistakes(r *request, d *form.Draft) {
	controls, mistakes := v.controls(), slices.Clone(d.Setback.Mistakes)
	place := func(m submission.Mistake) int {
		return slices.IndexFunc(controls, func(c *control) bool { return slices.Contains(m.Fields, c.Name) })
	}
	slices.SortStableFunc(mistakes, func(a, b submission.Mistake) int { return cmp.Compare(place(a), place(b)) })
	for _, m := range mistakes {
		message := m.Message(d.Dataset, r.lang)
		listed := formNotice{Text: message}
		if len(m.Fields) > 0 {
			listed.Text = r.lang.Say("colon", m.Subject(d.Dataset, r.lang), message)
		}
		for _, c := range controls {
			if slices.Contains(m.Fields, c.Name) {
				c.Mistakes, listed.Link = append(c.Mistakes, message), cmp.Or(listed.Link, "#"+c.ID)
				c.NewCode = phrase.When(m.Code == submission.NewCode, c.Value)
				c.Hints = slices.DeleteFunc(c.Hints, func(hint string) bool { return strings.Contains(message, strings.TrimSuffix(hint, ".")) })
			}
		}
		v.Mistakes = append(v.Mistakes, listed)
	}
}

// focus gives it to the first control that wants it, unless one has it.
func (v *formView) focus(wants func(*control) bool) {
	controls := v.controls()
	if i := slices.IndexFunc(controls, wants); i >= 0 && !v.Focus {
		controls[i].Focus, v.Focus = true, true
	}
}

// A versusView asks one thing before a draft is saved.
type versusView struct {
	formHead
	Question, Intro string
	Last            *stepView // that the row has had, if that was through the portal
	Differences     []differenceView
	Outcome         []labelled
	Do, Button      string
	Amend           bool // going back to the form would help
}

type differenceView struct {
	Name, Label, Typed, Stored string
	Likely                     form.Side
}

func questionHead(r *request, d *form.Draft) formHead {
	h := headOf(r, d)
	for _, f := range d.Dataset.Fields {
		if typed, ok := d.Typed[f.Name]; ok {
			h.Carried = append(h.Carried, carried{f.Name, typed})
		}
	}
	return h
}

// versusOf asks which values to keep, of a draft and a row that it did not start from.
func versusOf(r *request, d *form.Draft, row *rowstore.Row) versusView {
	l := r.lang
	v := versusView{formHead: questionHead(r, d), Question: l.Say("versus.changed"), Intro: l.Say("versus.changed_intro"), Do: "save", Button: "versus.save"}
	if d.Row == "" && !d.Dataset.HasOneRow() {
		v.Question, v.Intro, v.Amend = l.Say("versus.taken"), l.Say("versus.taken_intro", d.Title()), true
	}
	v.Carried = append(v.Carried, carried{versusName, row.ID}, carried{versusVersionName, row.Version})
	for _, difference := range d.Differences(row, dataset.Replaces) {
		f, typed := difference.Field, d.Typed[difference.Field.Name]
		if given := form.Read(f, typed, d.Language); given.Doubt == nil {
			typed = readable(f, new(string(given.Data)), l)
		}
		v.Differences = append(v.Differences, differenceView{f.Name, f.Label.In(l), typed, readable(f, difference.Stored, l), difference.Likely})
	}
	return v
}

// combinationOf shows what an on_update would make of a draft.
func combinationOf(r *request, d *form.Draft, row *rowstore.Row) versusView {
	l := r.lang
	v := versusView{formHead: questionHead(r, d), Question: l.Say("versus.combined"), Intro: l.Say("versus.combined_intro"), Do: "combine", Button: "form.save", Amend: true}
	for i, f := range d.Dataset.Fields[:min(len(d.Dataset.Fields), len(d.Setback.Combined))] {
		before, after := row.Values[i], d.Setback.Combined[i]
		if f.Column != nil && (!change.Same(before, after) || d.Dataset.EffectOf(f) == dataset.Combines) {
			becomes := l.Say("versus.becomes", cmp.Or(readable(f, before, l), l.Say("empty")), cmp.Or(readable(f, after, l), l.Say("empty")))
			v.Outcome = append(v.Outcome, labelled{f.Label.In(l), becomes})
		}
	}
	return v
}

// A savedView is a stored row, after a form or in place of one.
type savedView struct {
	formHead
	Values            []labelled
	Saved             bool
	Add, Edit, Submit string // addresses
}

// A draftView is a draft in a list.
type draftView struct {
	Title, About, Link string
	Author             string // unless that is the reader
	ChangedAt          time.Time
}

func draftViewsOf(r *request, drafts []*form.Draft) (views []draftView) {
	for _, d := range drafts {
		v := draftView{Title: cmp.Or(d.Title(), r.lang.Say("draft.untitled")), About: r.lang.Say("draft.by", d.Author), Link: addressOf(d), ChangedAt: d.ChangedAt}
		if filled, required := d.Filled(); required > 0 {
			v.About += " · " + r.lang.Say("form.filled", filled, required)
		}
		if d.Author != r.user.Name {
			v.Author = d.Author
		}
		views = append(views, v)
	}
	return views
}

// A formsView is what a dataset's page has of its form.
type formsView struct {
	Author, Add string
	Label       string // the id of what Add says
	Drafts      []draftView
}

func formsOf(r *request, d *dataset.Dataset) formsView {
	about := *r
	about.dataset = d
	v := formsView{Author: authorOf(r), Add: about.additionURL(r.period.Name), Label: "form.add"}
	if opensOnForm(d) {
		v.Label = "form.by_form"
	}
	return v
}

// draftsOf lists those for the request's dataset that the user may see, of one period or of any ("").
func (f forms) draftsOf(r *request, period string) ([]draftView, error) {
	if !r.user.Delivers() {
		return nil, nil
	}
	drafts, err := f.drafts.Drafts(r.Context(), r.dataset, r.org)
	return draftViewsOf(r, slices.DeleteFunc(drafts, func(d *form.Draft) bool { return period != "" && d.Period != period })), err
}

// straightToForm leads from the page of a dataset that opensOnForm to that, unless a file is to be sent.
func straightToForm(page handler) handler {
	return func(w *response, r *request) error {
		if !opensOnForm(r.dataset) || !r.dataset.Adds() || !r.user.Delivers() || r.URL.Query().Has("by") {
			return page(w, r)
		}
		return w.redirect(address(r.URL.Path+"/form", "period", r.period.Name))
	}
}
