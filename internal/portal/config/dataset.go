package config

import (
	"regexp"
	"strconv"

	"github.com/pgpour/pgpour/internal/flags"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/spec"
)

// A Dataset is a table that takes uploads, as the file describes it.
type Dataset struct {
	Name               string
	Title, Description locale.Text
	Options            spec.Options

	// Owner is the column that holds the organisation. Only a Shared dataset,
	// whose rows every organisation may see and change, has none.
	Owner  string
	Shared bool
	// SharedKeys names constraints that are allowed to hold across organisations.
	SharedKeys []string
	// Organisations are those that may use the dataset; by default all.
	Organisations []string

	Fields   []Field
	Messages map[string]locale.Text // by constraint

	Entry flags.Entry // where it is in the file
}

// A Field says what people call a column.
type Field struct {
	Label, Help locale.Text
	Aliases     []string
	Entry       flags.Entry
}

// Errorf returns a usage error at the dataset's line.
func (d *Dataset) Errorf(format string, args ...any) *report.Error {
	return report.Usagef("dataset %s: "+format, append([]any{d.Name}, args...)...).At(d.Entry.Value.File, d.Entry.Line)
}

func readDataset(e flags.Entry) (Dataset, error) {
	d := Dataset{Name: e.Key, Title: locale.Text{locale.English: e.Key}, Messages: map[string]locale.Text{}, Entry: e}
	groups := flags.Of(spec.Portal, &d.Options)
	if err := e.Value.Each(func(e flags.Entry) error { return d.set(e, groups) }); err != nil {
		return d, err
	}
	switch {
	case !regexp.MustCompile(`^[\w-]+$`).MatchString(d.Name):
		return d, d.Errorf("the name is part of addresses, so it takes only ASCII letters, digits, - and _").Try("put the rest in title")
	case d.Options.Table == "":
		return d, d.Errorf("no table is named").Try("add into: TABLE")
	case d.Owner == "" && !d.Shared:
		return d, d.Errorf("without an owner, every organisation could see and change the others' rows").
			Try("add owner: COLUMN, or shared: true if that is what you want")
	case d.Owner != "" && d.Shared:
		return d, d.Errorf("it has an owner, so it cannot be shared").Try("leave out one or the other")
	}
	return d, nil
}

func (d *Dataset) set(e flags.Entry, groups []flags.Group) (err error) {
	switch e.Key {
	case "title":
		d.Title, err = readText(e.Value)
	case "description":
		d.Description, err = readText(e.Value)
	case "owner":
		d.Owner, err = e.Value.Text()
	case "shared":
		d.Shared, err = parse(e, "true or false", func(text string) (bool, bool) {
			shared, err := strconv.ParseBool(text)
			return shared, err == nil
		})
	case "shared_keys":
		d.SharedKeys, err = e.Value.Texts()
	case "organisations":
		d.Organisations, err = e.Value.Texts()
	case "fields":
		err = e.Value.Each(func(e flags.Entry) error {
			f := Field{Entry: e}
			err := e.Value.Each(f.set)
			d.Fields = append(d.Fields, f)
			return err
		})
	case "messages":
		err = e.Value.Each(func(e flags.Entry) (err error) {
			d.Messages[e.Key], err = readText(e.Value)
			return err
		})
	case "create", "evolve", "type":
		err = e.Value.Errorf("%s would let one organisation's file alter everyone's table", e.Key).Try("define the table beforehand")
	case "rejects", "dry_run", "skip_loaded":
		err = e.Value.Errorf("%s does not apply: the portal itself previews each upload, keeps its bad rows and loads it once", e.Key).Try("leave it out")
	default:
		err = e.Apply(groups, "title", "description", "owner", "shared", "shared_keys", "organisations", "fields", "messages")
	}
	return err
}

func (f *Field) set(e flags.Entry) (err error) {
	switch e.Key {
	case "label":
		f.Label, err = readText(e.Value)
	case "help":
		f.Help, err = readText(e.Value)
	case "aliases":
		f.Aliases, err = e.Value.Texts()
	default:
		err = e.Unknown("label", "help", "aliases")
	}
	return err
}
