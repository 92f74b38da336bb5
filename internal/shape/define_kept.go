package shape

import (
	"slices"

	"github.com/pgpour/pgpour/internal/report"
)

// addKept adds to a new table the columns of --history and --soft-delete, and returns them.
// A table that is there gets none, or a slip in their names would pass.
func (d *definition) addKept(opts Options) (added []*newColumn, err error) {
	if len(d.existing.Columns) > 0 || len(d.columns) == 0 {
		return nil, nil
	}
	for _, name := range opts.KeptColumns() {
		if _, err := d.find(name); err == nil {
			return nil, report.Usagef("--history or --soft-delete sets column %q, and the input fills it too", name).Try("leave its field out with --ignore")
		}
		added = append(added, &newColumn{name: usualName(name), typ: "timestamptz"})
	}
	d.columns = append(d.columns, added...)
	return added, nil
}

// timeKept gives the columns that addKept made for --history the type that the versions' times come in, unless --type has a say.
func (d *definition) timeKept(added []*newColumn, opts Options) {
	if len(opts.History) == 0 {
		return
	}
	var typ string
	if c, _ := d.find(opts.Newer); opts.Newer != "" && c != nil && slices.Contains([]string{"date", "timestamp", "timestamptz"}, c.typ) {
		typ = c.typ
	}
	for _, name := range opts.History {
		if opts.Types[name] != "" {
			typ = opts.Types[name]
		}
	}
	for _, c := range added {
		if typ != "" {
			c.typ = typ
		}
	}
}
