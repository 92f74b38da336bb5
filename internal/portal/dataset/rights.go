package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/spec"
)

// checkRights names the rights that all the datasets lack, so that one round of grants
// is enough. Where a role has a right on only some columns, the trial judges that.
func (s Set) checkRights() error {
	var names, grants []string
	for _, d := range s {
		for _, right := range d.lackingRights() {
			names = appendNew(names, d.Name)
			grants = appendNew(grants, "GRANT "+right+" TO "+session.Identifier(d.Table.Server.Role))
		}
	}
	if len(grants) == 0 {
		return nil
	}
	first := s.Named(names[0])
	return report.Failuref("role %s lacks rights without which no file can be saved to %s", first.Table.Server.Role, strings.Join(names, ", ")).
		At(first.Entry.Value.File, first.Entry.Line).Try("%s", strings.Join(grants, "; "))
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// lackingRights returns what follows GRANT, for each right that the role needs and lacks.
func (d *Dataset) lackingRights() (rights []string) {
	o := d.Options
	if !d.Table.Server.CanTemp {
		rights = append(rights, "TEMPORARY ON DATABASE "+session.Identifier(d.Table.Server.Database))
	}
	rights = append(rights, use{insert: true, update: len(d.key) > 0 && o.OnConflict != spec.Skip || d.KeepsRows(), delete: (d.Deletes() || d.Delete) && !d.KeepsRows()}.lackingOn(d.Table)...)
	for _, c := range d.Table.Columns {
		if l := d.lookups[c]; l != nil {
			rights = append(rights, use{insert: o.CreateParents}.lackingOn(l.parent)...)
		}
	}
	return rights
}

// checkReadable refuses a role that could not count an organisation's rows, or show what a file replaces.
func (d *Dataset) checkReadable() error {
	hidden := slices.DeleteFunc(slices.Clone(d.Table.Columns), func(c *catalog.Column) bool {
		shown := len(d.Fields.Of(c.Name)) > 0 && (len(d.key) > 0 || d.Deletes() || d.Delete)
		return c.CanSelect || c != d.owner && !shown
	})
	if len(hidden) == 0 {
		return nil
	}
	role, columns := d.Table.Server.Role, phrase.List(hidden, (*catalog.Column).SQL)
	return report.Failuref("role %s may not read %s in %s", role, columns, d.Table).
		Try("GRANT SELECT (%s) ON %s TO %s", columns, d.Table.SQL(), session.Identifier(role))
}

// checkSchema refuses a table that the role cannot see for want of a right to its schema.
func checkSchema(ctx context.Context, tx *session.Tx, table string) error {
	name, err := catalog.ParseName(table)
	if err != nil {
		return err
	}
	var schema, role string
	if len(name.Folded) > 1 {
		schema = name.Folded[0]
	}
	err = tx.QueryRow(ctx, `
		SELECT coalesce(CASE WHEN NOT bool_or(has_schema_privilege(n.oid, 'USAGE')) THEN min(nspname::text) END, ''), current_user::text
		FROM pg_class JOIN pg_namespace AS n ON n.oid = relnamespace WHERE relname IN ($2::name, $3::name) AND $1::name IN ('', nspname)`,
		schema, name.Folded[len(name.Folded)-1], name.Exact[len(name.Exact)-1]).Scan(&schema, &role)
	if err != nil || schema == "" {
		return err
	}
	return report.Failuref("role %s may not use schema %s, which has %s", role, schema, table).
		Try("GRANT USAGE ON SCHEMA %s TO %s", session.Identifier(schema), session.Identifier(role))
}

// checkDefaults refuses a default such as 'R-' || nextval('receipt') if the role may not draw from that.
func (d *Dataset) checkDefaults(ctx context.Context, tx *session.Tx) error {
	for _, c := range d.Table.Columns {
		if c.Sequence != nil { // lackingRights has seen to it
			continue
		}
		for _, call := range catalog.NextvalCall.FindAllString(c.Default, -1) {
			var sequence string
			var allowed bool
			err := tx.QueryRow(ctx, `SELECT s::text, has_sequence_privilege(s, 'USAGE, UPDATE') FROM (SELECT `+strings.TrimPrefix(call, "nextval")+`) AS named(s)`).
				Scan(&sequence, &allowed)
			if err != nil {
				return err
			}
			if !allowed {
				return report.Failuref("role %s may not use sequence %s, which fills column %s", d.Table.Server.Role, sequence, c.Name).
					Try("GRANT USAGE ON SEQUENCE %s TO %s", sequence, session.Identifier(d.Table.Server.Role))
			}
		}
	}
	return nil
}

// A use is what is done to a table, besides reading it.
type use struct{ insert, update, delete bool }

func (u use) lackingOn(t *catalog.Table) (rights []string) {
	var verbs []string
	need := func(verb string, needed bool, has func(*catalog.Column) bool) {
		if needed && !slices.ContainsFunc(t.Columns, has) {
			verbs = append(verbs, verb)
		}
	}
	need("SELECT", true, func(c *catalog.Column) bool { return c.CanSelect })
	need("INSERT", u.insert, func(c *catalog.Column) bool { return c.CanInsert })
	need("UPDATE", u.update, func(c *catalog.Column) bool { return c.CanUpdate })
	need("DELETE", u.delete, func(*catalog.Column) bool { return t.CanDelete })
	if len(verbs) > 0 {
		rights = append(rights, strings.Join(verbs, ", ")+" ON "+t.SQL())
	}
	for _, c := range t.Columns {
		// A preview draws from a stand-in, so only the confirmation would find this out.
		if u.insert && c.DrawsIDs && c.Sequence != nil && !c.IsIdentity && !c.Sequence.CanDraw {
			rights = append(rights, "USAGE ON SEQUENCE "+c.Sequence.SQL)
		}
	}
	return rights
}

var denial = regexp.MustCompile(`^permission denied for (table|view|sequence|function|schema) (.+)$`)

// grantFor returns what would lift the server's refusal, as far as its words tell.
func grantFor(err error, role string) string {
	const otherwise = "make the function that needs it SECURITY DEFINER"
	refusal, _ := errors.AsType[*pgconn.PgError](err)
	denied := denial.FindStringSubmatch(refusal.Message)
	if denied == nil {
		return "grant that to " + role + ", or " + otherwise
	}
	right := map[string]string{"sequence": "USAGE ON SEQUENCE", "schema": "USAGE ON SCHEMA", "function": "EXECUTE ON FUNCTION"}[denied[1]]
	return fmt.Sprintf("GRANT %s %s TO %s; or %s", cmp.Or(right, "SELECT, INSERT, UPDATE ON"), session.Identifier(denied[2]), session.Identifier(role), otherwise)
}
