package shape

import (
	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/convert"
)

// RulesFor returns those by which a load reads a column's values, under options that Check accepts.
func RulesFor(table *catalog.Table, c *catalog.Column, o Options) convert.Rules {
	rules, _ := rulesOf(o)
	return rulesFor(rules.OnServer(table.Server.TimeZone), o, subject{c.Name, indexNames(columnNames(table))})
}
