// Package shape turns records into batches for one table: it matches fields to
// columns, converts their values, and fills columns from constants, SQL
// expressions and parent tables. It also defines a table that fits an input.
package shape

import (
	"maps"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/report"
)

// Options says how fields become columns. The zero value matches them by name.
type Options struct {
	// Key names the columns that identify a row. They are in every layout.
	Key []string
	// Required names the columns that a tabular input must fill.
	Required []string

	// Map, Const, Compute, Types and Lookup are by column. Their values are a
	// field or JSON path; a value; an SQL expression over the fields; an SQL
	// type; and PARENT.KEY[:FIELD][,KEY:FIELD…].
	Map, Const, Compute, Types, Lookup map[string]string
	// Ignore names fields that fill no column.
	Ignore []string
	// CreateParents inserts the parents that a lookup does not find.
	CreateParents bool
	// DryRun keeps those inserts from drawing on real sequences.
	DryRun bool

	// Null lists the spellings of NULL, and KeepEmpty the text columns in which
	// an empty cell is the empty string.
	Null, KeepEmpty []string
	// Trim removes white space around text, and StripNUL the NULs within it.
	Trim, StripNUL bool
	// Decimal is "." or ","; DateOrder is dmy, mdy or ymd; Epoch is s, ms, us or
	// ns. The default of each is what the input's values prove.
	Decimal, DateOrder, Epoch string
	// Timezone is the zone of times that have no offset. The default is the
	// server's.
	Timezone string

	// KeepOriginals keeps each row as it was read, for a rejects file.
	KeepOriginals bool
}

// Check returns a usage error if the options are wrong for any table.
func (o Options) Check() error {
	if _, err := o.rules(); err != nil {
		return err
	}
	if o.CreateParents && len(o.Lookup) == 0 {
		return report.Usagef("--create-parents needs a --lookup").Try("add --lookup COL=PARENT.KEY")
	}
	for _, column := range sortedKeys(o.Types) {
		if strings.TrimSpace(o.Types[column]) == "" {
			return report.Usagef("--type gives no type for %q", column).Try("write --type COL=TYPE")
		}
	}
	_, err := o.directives()
	return err
}

func (o Options) rules() (convert.Rules, error) {
	return convert.NewRules(o.Decimal, o.DateOrder, o.Epoch, o.Timezone)
}

// The flags that say how a column is filled.
const (
	mapFlag     = "--map"
	constFlag   = "--const"
	computeFlag = "--compute"
	lookupFlag  = "--lookup"
)

// A directive is one use of such a flag.
type directive struct {
	flag, column, value string
	origins             []*origin // of a --map or --lookup
	parent              string    // of a --lookup
	keys                []string  // in the parent, one for each origin
}

func (d directive) String() string { return d.flag + " " + d.column + "=" + d.value }

// directives parses the options that fill columns, in a fixed order.
func (o Options) directives() ([]directive, error) {
	byFlag := map[string]map[string]string{mapFlag: o.Map, constFlag: o.Const, computeFlag: o.Compute, lookupFlag: o.Lookup}
	var all []directive
	for _, flag := range sortedKeys(byFlag) {
		for _, column := range sortedKeys(byFlag[flag]) {
			d := directive{flag: flag, column: column, value: byFlag[flag][column]}
			if err := d.parse(); err != nil {
				return nil, err
			}
			all = append(all, d)
		}
	}
	return all, nil
}

func (d *directive) parse() error {
	switch {
	case d.column == "" || d.flag != constFlag && strings.TrimSpace(d.value) == "":
		return report.Usagef("%s needs something on each side of the =", d)
	case d.flag == mapFlag:
		return d.addOrigin(d.value)
	case d.flag == lookupFlag:
		return d.parseLookup()
	}
	return nil
}

func (d *directive) addOrigin(text string) error {
	o, err := parseOrigin(text)
	if err != nil {
		return report.Usagef("%s: %v", d, err).Try("write a field's name, or a path such as $.user.id")
	}
	d.origins = append(d.origins, o)
	return nil
}

func (d *directive) parseLookup() error {
	parts := strings.Split(d.value, ",")
	for i, part := range parts {
		key, field, named := strings.Cut(strings.TrimSpace(part), ":")
		dot := strings.LastIndexByte(key, '.')
		if dot >= 0 && (i == 0 || key[:dot] == d.parent) {
			d.parent, key = key[:dot], key[dot+1:]
		}
		if d.parent == "" || key == "" || named && field == "" {
			return report.Usagef("%s does not name a parent and its key", d).
				Try("write --lookup COL=PARENT.KEY[:FIELD][,KEY:FIELD…]")
		}
		if !named && len(parts) == 1 {
			field = strings.Trim(d.parent[strings.LastIndexByte(d.parent, '.')+1:], `"`)
		} else if !named {
			field = key
		}
		d.keys = append(d.keys, key)
		if err := d.addOrigin(field); err != nil {
			return err
		}
	}
	return nil
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
