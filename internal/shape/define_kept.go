package shape

import "slices"

// addKept adds and returns the columns of --history and --soft-delete that neither the table nor the input has.
func (d *definition) addKept(opts Options) (added []*newColumn) {
	for _, name := range opts.KeptColumns() {
		if _, err := d.find(name); err != nil && len(d.columns)+len(d.existing.Columns) > 0 {
			c := &newColumn{name: usualName(name), typ: "timestamptz"}
			d.columns, added = append(d.columns, c), append(added, c)
		}
	}
	return added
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
