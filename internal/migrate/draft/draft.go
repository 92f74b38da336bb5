// Package draft proposes a plan, from the catalogs of the source and the target.
package draft

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/migrate/mysql"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/source/query"
)

// A draft is a plan in the making: a sketch for each of the source's tables.
type draft struct {
	strings.Builder
	snapshot *query.Snapshot
	sketches []*sketch
	unused   []string // the target's tables that no sketch fills
}

type sketch struct {
	*mysql.Table
	into   string
	target *catalog.Table // nil if none has a name like the source's
	filled map[*mysql.Column]*catalog.Column
	id     *mysql.Column
	links  []*link
}

// A link is a foreign key of the source that leads to a sketch with an id.
type link struct {
	column *mysql.Column
	parent *sketch
	late   bool // it closes a cycle, so a further stream fills it
}

// Plan returns the text of a plan, drawn from both catalogs. Comments in it say
// what could not be settled.
func Plan(ctx context.Context, sess *session.Session, address string, selection mysql.Selection) (string, error) {
	snapshot, err := query.Open(ctx, address)
	if err != nil {
		return "", err
	}
	defer snapshot.Close()
	source, err := mysql.Read(ctx, snapshot, selection)
	if err != nil {
		return "", err
	}
	d := &draft{snapshot: snapshot}
	if err := sess.Peek(ctx, func(tx *session.Tx) error { return d.pair(ctx, tx, source, selection.Schema) }); err != nil {
		return "", err
	}
	d.link()
	d.comment("", "A draft plan for %s. Settle each TODO, then try it with", snapshot.Name)
	d.comment("", "  pgpour migrate URL --plan FILE --dry-run")
	if len(d.unused) > 0 {
		d.comment("", "No stream fills these tables of the target yet: %s", strings.Join(d.unused, ", "))
	}
	d.WriteString("streams:")
	for _, s := range d.sketches {
		d.writeStream(s)
	}
	return d.String(), nil
}

// pair finds each source table's namesake in the target.
func (d *draft) pair(ctx context.Context, tx *session.Tx, source *mysql.Schema, schema string) error {
	type candidate struct{ Name, SQL string }
	candidates, err := pgx.CollectRows(tx.Query(ctx, `
		SELECT relname::text, c.oid::regclass::text FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace
		WHERE relkind IN ('r', 'p') AND NOT relispartition AND nspname = coalesce(nullif($1::text, ''), current_schema())
		ORDER BY 1`, schema), pgx.RowToStructByPos[candidate])
	if err != nil {
		return err
	}
	for _, t := range source.Tables {
		s := &sketch{Table: t, filled: map[*mysql.Column]*catalog.Column{}}
		d.sketches = append(d.sketches, s)
		for _, c := range candidates {
			if name := mysql.SnakeCase(c.Name); name == t.Target || s.into == "" && strings.TrimSuffix(name, "s") == strings.TrimSuffix(t.Target, "s") {
				s.into = c.SQL
			}
		}
		if s.into != "" {
			s.target, err = catalog.Load(ctx, tx, s.into)
			if err != nil && !errors.Is(err, catalog.ErrNoTable) {
				return err
			}
		}
		s.pairColumns()
	}
	for _, c := range candidates {
		if !slices.ContainsFunc(d.sketches, func(s *sketch) bool { return s.into == c.SQL }) {
			d.unused = append(d.unused, c.SQL)
		}
	}
	return nil
}

func (s *sketch) pairColumns() {
	key := s.PrimaryKey()
	if len(key) == 1 && !slices.ContainsFunc(s.ForeignKeys, func(k *mysql.ForeignKey) bool { return slices.Equal(k.Columns, key) }) {
		s.id = key[0]
	}
	if s.target == nil {
		return
	}
	for _, c := range s.Columns {
		if column, _ := shape.FindColumn(s.target, c.Name); column != nil && !column.Generated {
			s.filled[c] = column
		}
	}
	// Two generated keys are the same thing, whatever their names.
	for _, k := range s.target.UniqueKeys() {
		if s.id != nil && s.id.AutoIncrements() && s.filled[s.id] == nil && len(k) == 1 && k[0].Sequence != nil && k[0].Type.Integer() && s.filler(k[0]) == nil {
			s.filled[s.id] = k[0]
		}
	}
	if column := s.filled[s.id]; column == nil || column.Type.Integer() && column.Sequence == nil {
		s.id = nil
	}
}

func (s *sketch) filler(column *catalog.Column) *mysql.Column {
	for _, c := range s.Columns {
		if s.filled[c] == column {
			return c
		}
	}
	return nil
}

func (d *draft) link() {
	for _, s := range d.sketches {
		for _, k := range s.ForeignKeys {
			for _, parent := range d.sketches {
				if at := slices.Index(k.ParentColumns, parent.id); at >= 0 && k.Resolved() {
					s.links = append(s.links, &link{column: k.Columns[at], parent: parent})
				}
			}
		}
	}
	for _, s := range d.sketches {
		for _, l := range s.links {
			column := s.filled[l.column]
			l.late = column != nil && !column.NotNull && s.id != nil && l.parent != s && l.parent.leadsTo(s, map[*sketch]bool{})
		}
	}
}

func (s *sketch) leadsTo(goal *sketch, seen map[*sketch]bool) bool {
	seen[s] = true
	return s == goal || slices.ContainsFunc(s.links, func(l *link) bool { return !l.late && !seen[l.parent] && l.parent.leadsTo(goal, seen) })
}

// field returns the name that the SELECT gives a column.
func (s *sketch) field(c *mysql.Column) string {
	if column := s.filled[c]; column != nil {
		return column.Name
	}
	return c.Name
}

var plainScalar = regexp.MustCompile(`^[A-Za-z_][\w.]*$`)

// scalar returns text as YAML.
func scalar(text string) string {
	if plainScalar.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}

func (d *draft) comment(indent, format string, args ...any) {
	fmt.Fprintf(d, "%s# %s\n", indent, strings.Join(strings.FieldsFunc(fmt.Sprintf(format, args...), func(r rune) bool { return r < ' ' }), " "))
}

func (d *draft) writeSelect(s *sketch, columns []*mysql.Column, where string) {
	quote := d.snapshot.Quote
	fields := phrase.List(columns, func(c *mysql.Column) string {
		sql := quote(c.Name)
		if column := s.filled[c]; column != nil {
			sql = c.Expression(sql, column.Type.SQL)
		}
		if sql != quote(s.field(c)) {
			sql += " AS " + quote(s.field(c))
		}
		return sql
	})
	sql := fmt.Sprintf("SELECT %s\nFROM %s%s", fields, quote(s.Name), where)
	if key := s.PrimaryKey(); len(key) > 0 { // a rerun needs the rows in the same order
		sql += "\nORDER BY " + phrase.List(key, func(c *mysql.Column) string { return quote(s.Name) + "." + quote(c.Name) })
	}
	fmt.Fprintf(d, "    select: |\n      %s\n", strings.ReplaceAll(sql, "\n", "\n      "))
}
