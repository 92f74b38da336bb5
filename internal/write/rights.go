package write

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// checkRights names all the rights that the rows need and the role lacks, so
// that one round of grants is enough.
func checkRights(p *Plan) error {
	var inserted []*catalog.Column
	read, updated := slices.Concat(p.Key, p.coveredBy(), p.columnsAt(p.compared), p.updatedColumns()), p.updatedColumns()
	if h := p.History; h != nil {
		// A role that may only close versions can load all but a correction.
		inserted, updated = slices.Concat(p.layout.Columns, p.carried(), []*catalog.Column{h.From}), []*catalog.Column{h.To}
		read = slices.Concat(read, p.carried(), []*catalog.Column{h.From})
	} else if p.OnMissing == InsertMissing {
		inserted = p.layout.Columns
	}
	lacking := missingRight(p.table, "INSERT", inserted, func(c *catalog.Column) bool { return c.CanInsert })
	if len(p.Key) > 0 && p.formerRows().is != "" && !p.table.CanSelect {
		lacking = append(lacking, privilege{"read all of " + p.table.String() + ", to find the rows of keys that come back", "SELECT ON " + p.table.SQL()})
	}
	for _, c := range p.table.Columns {
		s := c.Sequence
		if s != nil && (p.suppliesIDs(c) && !(s.CanDraw && s.CanRead) || slices.Contains(p.defaultIDs, c) && !c.IsIdentity && !s.CanDraw) {
			lacking = append(lacking, privilege{fmt.Sprintf("use sequence %s, which gives column %q its ids", s.SQL, c.Name), "USAGE ON SEQUENCE " + s.SQL})
		}
	}
	if p.Newer != nil {
		read = append(read, p.Newer)
	}
	if p.ReportKeys {
		read = append(read, p.reportedKey()...)
	}
	return denied(p.table, slices.Concat(lacking,
		missingRight(p.table, "SELECT", read, func(c *catalog.Column) bool { return c.CanSelect }),
		missingRight(p.table, "UPDATE", updated, func(c *catalog.Column) bool { return c.CanUpdate }))...)
}

// A privilege is a right, as a message says it and as GRANT does.
type privilege struct{ what, grant string }

// denied is the error for missing rights, or nil for none.
func denied(t *catalog.Table, missing ...privilege) error {
	if len(missing) == 0 {
		return nil
	}
	role := t.Server.Role
	var whats, grants []string
	for _, p := range missing {
		whats, grants = append(whats, p.what), append(grants, fmt.Sprintf("GRANT %s TO %s", p.grant, session.Identifier(role)))
	}
	return report.Failuref("role %s may not %s", role, strings.Join(whats, ", nor ")).Try("%s", strings.Join(grants, "; "))
}

// missingRight returns the privilege to grant, unless the role has a right on all of the columns.
func missingRight(t *catalog.Table, right string, columns []*catalog.Column, has func(*catalog.Column) bool) []privilege {
	var lacking []*catalog.Column
	for _, c := range columns {
		if !has(c) && !slices.Contains(lacking, c) {
			lacking = append(lacking, c)
		}
	}
	if len(lacking) == 0 {
		return nil
	}
	return []privilege{{fmt.Sprintf("%s (%s) in %s", strings.ToLower(right), names(lacking), t),
		fmt.Sprintf("%s (%s) ON %s", right, phrase.List(lacking, (*catalog.Column).SQL), t.SQL())}}
}
