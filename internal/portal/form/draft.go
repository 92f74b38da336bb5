// Package form is what lies between a person's keys and a submission of one row: her
// notation, her drafts, and what a colleague has saved meanwhile.
package form

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/portal/change"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/portal/rowstore"
	"github.com/pgpour/pgpour/internal/portal/submission"
)

// A Draft is a form with what is typed into it.
type Draft struct {
	// ID is made when the form is first shown, and is the token by which it is saved once.
	ID, Org, Author string           `json:"-"`
	Dataset         *dataset.Dataset `json:"-"`
	ChangedAt       time.Time        `json:"-"` // zero unless it is stored
	// Page names the page that has sent it, and Seen is the digest of the stored draft which that showed.
	Page, Seen string `json:"-"`

	Period string
	// Row is the id of the row that it changes, or "", and Version the one that it started from.
	Row, Version string
	// Base has a hash of each field's text as the form began with it.
	Base string

	Language locale.Language   // whose notation Typed is in
	Typed    map[string]string // by field
	Setback  Setback
	// NewCodes are the fields whose code its author has just asked to add to their reference list.
	NewCodes []string `json:"-"`
}

// A Setback is why the latest try did not save a draft.
type Setback struct {
	Mistakes []submission.Mistake `json:",omitempty"`
	Notice   string               `json:",omitempty"` // a message's id
	// Taken is the stored row that has the key of a new one, and Earlier one that this form saved before.
	Taken, Earlier string `json:",omitempty"`
	// Combined is the row as the dataset's on_update would leave it.
	Combined change.Values `json:",omitempty"`
}

// Start fills the draft as the form of a new row begins, or with a stored one.
func (d *Draft) Start(row *rowstore.Row) {
	d.Typed = map[string]string{}
	for i, f := range d.Dataset.Fields {
		value, _ := f.Default()
		switch {
		case row != nil && d.Dataset.EffectOf(f) == dataset.Combines:
			value = ""
		case row != nil:
			value = text(row.Values[i])
		case f == d.Dataset.PeriodField:
			value = d.Period
		}
		d.Typed[f.Name] = Show(f, value, d.Language)
	}
	if row != nil {
		d.Row, d.Version = row.ID, row.Version
	}
	d.Base = d.hashes()
}

func text(value *string) string {
	if value == nil {
		return ""
	}
	return *value
}

const hashSize = 8

func (d *Draft) hashes() string {
	var all strings.Builder
	for _, f := range d.Dataset.Fields {
		all.WriteString(hashOf(f, d.Typed[f.Name], d.Language))
	}
	return all.String()
}

// hashOf is the same for the ways to type one value, in any language.
func hashOf(f *dataset.Field, typed string, l locale.Language) string {
	return fmt.Sprintf("%08x", uint32(xxh3.HashString(f.Name+"="+Show(f, string(Read(f, typed, l).Data), locale.English))))
}

// beganWith reports whether the form first had such a text for a field.
func (d *Draft) beganWith(f *dataset.Field, typed string) bool {
	at := slices.Index(d.Dataset.Fields, f) * hashSize
	return len(d.Base) >= at+hashSize && d.Base[at:at+hashSize] == hashOf(f, typed, d.Language)
}

// Untouched reports whether nothing has been typed.
func (d *Draft) Untouched() bool { return d.Base == d.hashes() }

// Translate puts the draft into another language's notation.
func (d *Draft) Translate(l locale.Language) {
	for _, f := range d.Dataset.Fields {
		if typed, ok := d.Typed[f.Name]; ok {
			d.Typed[f.Name] = translate(f, typed, d.Language, l)
		}
	}
	d.Language = l
}

// Effect returns what a field's value will do. In a new row it is stored as it is.
func (d *Draft) Effect(f *dataset.Field) dataset.Effect {
	switch {
	case d.Row != "":
		return d.Dataset.EffectOf(f)
	case f == d.Dataset.PeriodField && d.Dataset.HasOneRow():
		return dataset.Fixed
	}
	return dataset.Replaces
}

// Requires reports whether a field must be filled in.
func (d *Draft) Requires(f *dataset.Field) bool {
	switch d.Effect(f) {
	case dataset.Replaces:
		_, shown := f.Default()
		return f.Required || (d.Row != "" || shown) && f.Column.NotNull
	case dataset.Combines:
		return f.Required && !d.Dataset.SetOnUpdate(f)
	case dataset.Feeds:
		return d.Dataset.Filters(f)
	}
	return false
}

// Filled returns how many of the required fields are filled in, and how many there are.
func (d *Draft) Filled() (filled, required int) {
	fields := d.Dataset.Fields.Where(d.Requires)
	return len(fields.Where(func(f *dataset.Field) bool { return strings.TrimSpace(d.Typed[f.Name]) != "" })), len(fields)
}

// write returns the submission that saves the draft.
func (d *Draft) write() submission.RowWrite {
	w := submission.RowWrite{
		Dataset: d.Dataset, Org: d.Org, Sender: d.Author, Token: d.ID, Row: d.Row, Version: d.Version, Typed: true,
		Values: map[string]submission.Given{}, NewCodes: d.NewCodes,
	}
	for _, f := range d.Dataset.Fields {
		if typed, ok := d.Typed[f.Name]; ok && (d.Row == "" || d.Effect(f) != dataset.Fixed) {
			w.Values[f.Name] = Read(f, typed, d.Language)
		}
	}
	return w
}

// A Difference is a field for which a draft has another value than a stored row.
type Difference struct {
	Field  *dataset.Field
	Stored *string
	// Likely is the one side that has changed the field since the form began, if only one has.
	Likely Side
}

// A Side is one of a difference's two.
type Side string

// The sides.
const (
	TypedSide  Side = "typed"
	StoredSide Side = "stored"
)

// Differences returns those in the fields whose values have an effect on a stored row.
func (d *Draft) Differences(row *rowstore.Row, effect dataset.Effect) (all []Difference) {
	for i, f := range d.Dataset.Fields {
		typed, ok := d.Typed[f.Name]
		if !ok || f.Key || f.Column == nil || d.Dataset.EffectOf(f) != effect || Read(f, typed, d.Language).Is(f, row.Values[i], true) {
			continue
		}
		difference := Difference{Field: f, Stored: row.Values[i]}
		if d.beganWith(f, typed) {
			difference.Likely = StoredSide
		} else if d.beganWith(f, Show(f, text(row.Values[i]), d.Language)) {
			difference.Likely = TypedSide
		}
		all = append(all, difference)
	}
	return all
}

// Rebase makes the draft one of a row as it is now. It keeps the typed values, but for
// those that cannot be changed and those for which the stored side is chosen.
func (d *Draft) Rebase(row *rowstore.Row, chosen map[string]Side) {
	typed := maps.Clone(d.Typed)
	d.Start(row)
	for _, f := range d.Dataset.Fields {
		if value, ok := typed[f.Name]; ok && d.Effect(f) != dataset.Fixed && chosen[f.Name] != StoredSide {
			d.Typed[f.Name] = value
		}
	}
}

// Title names the draft's row by what is typed for its key, or for its first field.
func (d *Draft) Title() string {
	const longest = 80
	named := d.Dataset.Fields.Where(func(f *dataset.Field) bool { return f.Key })
	if len(named) == 0 {
		named = d.Dataset.Fields[:min(len(d.Dataset.Fields), 1)]
	}
	var parts []string
	for _, f := range named {
		if typed := []rune(strings.TrimSpace(d.Typed[f.Name])); len(typed) > 0 {
			parts = append(parts, string(typed[:min(len(typed), longest)]))
		}
	}
	return strings.Join(parts, " · ")
}
