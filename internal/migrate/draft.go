package migrate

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
	*sourceTable
	into   string
	table  *catalog.Table // nil if none has a name like the source's
	filled map[*sourceColumn]*catalog.Column
	id     *sourceColumn
	links  []*link
}

// A link is a foreign key of the source that leads to a sketch with an id.
type link struct {
	column *sourceColumn
	parent *sketch
	late   bool // it closes a circle, so a further stream fills it
}

// Draft returns the text of a plan, drawn from both catalogs. Comments in it say
// what could not be settled.
func Draft(ctx context.Context, sess *session.Session, address string, selection Selection) (string, error) {
	snapshot, err := query.Open(ctx, address)
	if err != nil {
		return "", err
	}
	defer snapshot.Close()
	source, err := readSchema(ctx, snapshot, selection)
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
func (d *draft) pair(ctx context.Context, tx *session.Tx, source *sourceSchema, schema string) error {
	type candidate struct{ Name, SQL string }
	candidates, err := pgx.CollectRows(tx.Query(ctx, `
		SELECT relname::text, c.oid::regclass::text FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace
		WHERE relkind IN ('r', 'p') AND NOT relispartition AND nspname = coalesce(nullif($1::text, ''), current_schema())
		ORDER BY 1`, schema), pgx.RowToStructByPos[candidate])
	if err != nil {
		return err
	}
	for _, t := range source.tables {
		s := &sketch{sourceTable: t, filled: map[*sourceColumn]*catalog.Column{}}
		d.sketches = append(d.sketches, s)
		for _, c := range candidates {
			if name := snakeCase(c.Name); name == t.target || s.into == "" && strings.TrimSuffix(name, "s") == strings.TrimSuffix(t.target, "s") {
				s.into = c.SQL
			}
		}
		if s.into != "" {
			if s.table, err = catalog.Load(ctx, tx, s.into); err != nil && !errors.Is(err, catalog.ErrNoTable) {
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
	key := s.primaryKey()
	if len(key) == 1 && !slices.ContainsFunc(s.foreignKeys, func(k *sourceKey) bool { return slices.Equal(k.columns, key) }) {
		s.id = key[0]
	}
	if s.table == nil {
		return
	}
	for _, c := range s.columns {
		if column, _ := shape.FindColumn(s.table, c.name); column != nil && !column.Generated {
			s.filled[c] = column
		}
	}
	// Two generated keys are the same thing, whatever their names.
	for _, k := range uniqueKeys(s.table) {
		if s.id != nil && s.id.counts() && s.filled[s.id] == nil && len(k) == 1 && k[0].Sequence != nil && s.filler(k[0]) == nil {
			s.filled[s.id] = k[0]
		}
	}
	if column := s.filled[s.id]; column == nil || column.Type.Integer() && column.Sequence == nil {
		s.id = nil
	}
}

func (s *sketch) filler(column *catalog.Column) *sourceColumn {
	for _, c := range s.columns {
		if s.filled[c] == column {
			return c
		}
	}
	return nil
}

func (d *draft) link() {
	for _, s := range d.sketches {
		for _, k := range s.foreignKeys {
			for _, parent := range d.sketches {
				if at := slices.Index(k.parentColumns, parent.id); at >= 0 && k.resolved() {
					s.links = append(s.links, &link{column: k.columns[at], parent: parent})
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
func (s *sketch) field(c *sourceColumn) string {
	if column := s.filled[c]; column != nil {
		return column.Name
	}
	return c.name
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

func (d *draft) writeSelect(s *sketch, columns []*sourceColumn, where string) {
	quote := d.snapshot.Quote
	fields := phrase.List(columns, func(c *sourceColumn) string {
		sql := quote(c.name)
		if column := s.filled[c]; column != nil {
			sql = c.expression(sql, column.Type.SQL)
		}
		if sql != quote(s.field(c)) {
			sql += " AS " + quote(s.field(c))
		}
		return sql
	})
	sql := fmt.Sprintf("SELECT %s\nFROM %s%s", fields, quote(s.name), where)
	if key := s.primaryKey(); len(key) > 0 { // a rerun needs the rows in the same order
		sql += "\nORDER BY " + phrase.List(key, func(c *sourceColumn) string { return quote(s.name) + "." + quote(c.name) })
	}
	fmt.Fprintf(d, "    select: |\n      %s\n", strings.ReplaceAll(sql, "\n", "\n      "))
}
