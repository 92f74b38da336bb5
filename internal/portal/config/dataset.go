package config

import (
	"regexp"
	"slices"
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
	// Organisations are those that may use the dataset. Nil, the default, is all of
	// them, and an empty list is none.
	Organisations []string

	// Period names the column that holds a row's period, or is "". With one, Periods are the portal's.
	Period     string
	Periods    Periods
	periodLine int64

	// Delete lets members delete rows one by one.
	Delete bool

	Sections []Section
	Fields   []Field
	Messages map[string]locale.Text // by constraint

	Entry flags.Entry // where it is in the file
}

// A Field says what people call a column.
type Field struct {
	Label, Help locale.Text
	Aliases     []string
	Show        []string // columns of its parent, for its reference list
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
	case "period":
		d.periodLine = e.Line
		d.Period, err = parse(e, "the name of a column", func(text string) (string, bool) { return text, text != "" })
	case "shared":
		d.Shared, err = readBool(e)
	case "delete":
		d.Delete, err = readBool(e)
	case "sections":
		d.Sections, err = readSections(e.Value)
	case "shared_keys":
		d.SharedKeys, err = e.Value.Texts()
	case "organisations":
		var listed []string
		listed, err = e.Value.Texts()
		d.Organisations = slices.DeleteFunc(append([]string{}, listed...), func(org string) bool { return org == "" })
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
	case "atomic": // which each upload is
		if atomic, _ := readBool(e); !atomic {
			return refuse(e)
		}
	default:
		if spec.Load.Takes(e.FlagName()) && !spec.Portal.Takes(e.FlagName()) {
			return refuse(e)
		}
		err = e.Apply(groups, "title", "description", "owner", "period", "shared", "shared_keys", "organisations", "delete", "sections", "fields", "messages")
	}
	return err
}

func readBool(e flags.Entry) (bool, error) {
	return parse(e, "true or false", func(text string) (bool, bool) {
		value, err := strconv.ParseBool(text)
		return value, err == nil
	})
}

// refuse returns the error for an option of load that no dataset takes.
func refuse(e flags.Entry) error {
	why, remedy := "does not apply to a dataset", "leave it out"
	switch e.FlagName() {
	case "create", "evolve", "type":
		why, remedy = "would let one organisation's file alter everyone's table", "leave it out, and define the table beforehand"
	case "rejects", "dry-run", "skip-loaded":
		why = "does not apply: the portal itself previews each upload, keeps its bad rows and loads it once"
	case "lock-table":
		why = "would let one organisation's file lock everyone else out of the table"
	case "atomic":
		why = "does not apply: each upload is saved in one transaction"
	case "connections":
		why, remedy = "does not apply: each upload is saved on one connection", "leave it out; --jobs says how many are saved at once"
	case "query":
		why = "does not apply: a dataset's rows come from the files that people send"
	}
	return report.Usagef("%s %s", e.Key, why).At(e.Value.File, e.Line).Try("%s", remedy)
}

func (f *Field) set(e flags.Entry) (err error) {
	switch e.Key {
	case "label":
		f.Label, err = readText(e.Value)
	case "help":
		f.Help, err = readText(e.Value)
	case "aliases":
		f.Aliases, err = e.Value.Texts()
	case "show":
		f.Show, err = e.Value.Texts()
	default:
		err = e.Unknown("label", "help", "aliases", "show")
	}
	return err
}
