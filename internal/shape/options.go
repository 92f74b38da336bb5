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

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
