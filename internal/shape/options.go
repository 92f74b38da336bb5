// Package shape turns records into batches for one table: it matches fields to
// columns, converts their values, and fills columns from constants, SQL
// expressions and parent tables. It also defines a table that fits an input.
package shape

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/spec"
)

// Options are those of a load. The zero value matches fields to columns by name.
type Options = spec.Options

// Check returns a usage error if the options that shape rows are wrong for any table.
func Check(o Options) error {
	rules, err := rulesOf(o)
	if err = cmp.Or(err, checkNamed(rules, o), checkStages(o)); err != nil {
		return err
	}
	for _, column := range sortedKeys(o.Types) {
		if strings.TrimSpace(o.Types[column]) == "" {
			return report.Usagef("--type gives no type for %q", column).Try("write --type COL=TYPE")
		}
	}
	_, err = directivesOf(o)
	return err
}

func rulesOf(o Options) (convert.Rules, error) {
	rules, err := convert.NewRules(o.Decimal, o.DateOrder, o.Epoch, o.Timezone)
	if err != nil {
		return rules, err
	}
	return rules.WithPercent(o.Percent)
}

// required names the columns that a tabular input must fill.
func required(o Options) []string {
	names := slices.Concat(o.Key, o.UpdateColumns)
	if o.Newer != "" {
		names = append(names, o.Newer)
	}
	return append(slices.DeleteFunc(names, func(name string) bool { return o.OnUpdate[name] != "" }), o.DeleteWithin...)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
