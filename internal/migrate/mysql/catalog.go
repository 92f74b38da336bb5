// Package mysql reads the schema of a MySQL or MariaDB database, and says what
// its names, types, defaults and indexes come to in PostgreSQL.
package mysql

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/query"
)

// A Selection chooses source tables, by name or by glob, and the target's schema.
type Selection struct {
	Tables, Exclude []string
	Schema          string
}

// An Omission is a part of the source's schema that the copy lacks.
type Omission struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// A Schema is a MySQL database's catalog.
type Schema struct {
	snapshot *query.Snapshot
	mariaDB  bool
	Tables   []*Table // the selected ones
	ByName   map[string]*Table
	Others   []Omission // what is in it beside tables, columns and keys
}

// A Table is one of the source's tables. Its Target is its name in a copy.
type Table struct {
	Name, Target    string
	Engine, Comment string
	Rows, NextID    int64 // an estimate, and AUTO_INCREMENT
	selected        bool
	Columns         []*Column
	Indexes         []*Index
	ForeignKeys     []*ForeignKey
}

// A Column is one column of a Table. Its Target is its name in a copy.
type Column struct {
	mariaDB            bool
	Name, Target       string
	kind, declared     string // as in int, and int(10) unsigned
	Nullable, json     bool
	hasDefault         bool
	initial            string // the default, as the catalog shows it
	Extra              string
	Collation, Comment string
	length             string // in characters, or digits or bits
	scale              string // of a decimal, or of seconds

	SQLType string // in the copy, once ChooseTypes has run
	Labels  []string
	indexed bool
	// spelledBy is the foreign key from whose parent the copy takes its values.
	spelledBy *ForeignKey
}

// An Index is an index or a primary or unique key.
type Index struct {
	Name, Kind string
	Unique     bool
	Parts      []IndexPart
}

// An IndexPart is one column or expression of an Index.
type IndexPart struct {
	Column     *Column // nil for an expression
	prefix     string  // how many characters of it, or ""
	descending bool
}

// A ForeignKey is a constraint of the table that has its Columns.
type ForeignKey struct {
	Name                   string
	Parent                 *Table // nil if it is in another database
	Columns, ParentColumns []*Column
	OnUpdate, OnDelete     string
}

func (t *Table) column(name string) *Column {
	for _, c := range t.Columns {
		if strings.EqualFold(c.Name, name) {
			return c
		}
	}
	return nil
}

// PrimaryKey returns the columns of the primary key, if there is one.
func (t *Table) PrimaryKey() (columns []*Column) {
	for _, index := range t.Indexes {
		for _, part := range index.Parts {
			if index.Name == "PRIMARY" && part.Column != nil {
				columns = append(columns, part.Column)
			}
		}
	}
	return columns
}

// Read reads the source's catalog. Each query's first field is a table.
func Read(ctx context.Context, snapshot *query.Snapshot, selection Selection) (*Schema, error) {
	if !snapshot.IsMySQL() {
		return nil, report.Usagef("only the schema of MySQL or MariaDB can be read").Try("use pg_dump to copy from PostgreSQL, or write a plan for --plan")
	}
	if err := snapshot.Set(ctx, "sql_mode = '', sql_quote_show_create = 1"); err != nil {
		return nil, err
	}
	version, err := snapshot.Texts(ctx, snapshot.Name, `SELECT version()`)
	if err != nil {
		return nil, err
	}
	tables, err := snapshot.Texts(ctx, snapshot.Name, `
		SELECT table_name, table_type, engine, table_comment, table_rows, auto_increment
		FROM information_schema.tables WHERE table_schema = database() ORDER BY CAST(table_name AS BINARY)`)
	if err != nil {
		return nil, err
	}
	s := &Schema{snapshot: snapshot, mariaDB: strings.Contains(version[0][0], "MariaDB"), ByName: map[string]*Table{}}
	if err := s.addTables(tables, selection); err != nil {
		return nil, err
	}
	for _, part := range []struct {
		sql string
		add func(*Table, []string)
	}{
		{`SELECT table_name, column_name, data_type, column_type, is_nullable, column_default IS NOT NULL, column_default, extra,
				collation_name, column_comment, coalesce(character_maximum_length, numeric_precision), coalesce(numeric_scale, datetime_precision)
			FROM information_schema.columns WHERE table_schema = database() ORDER BY ordinal_position`, s.addColumn},
		{`SELECT table_name, index_name, index_type, non_unique, column_name, sub_part, collation
			FROM information_schema.statistics WHERE table_schema = database() ORDER BY index_name, seq_in_index`, (*Table).addIndexPart},
		{`SELECT table_name, constraint_name, column_name,
				IF(referenced_table_schema = database(), referenced_table_name, ''), referenced_column_name
			FROM information_schema.key_column_usage WHERE table_schema = database() AND referenced_table_name IS NOT NULL
			ORDER BY constraint_name, ordinal_position`, s.addKeyPart},
		{`SELECT event_object_table, 'trigger', trigger_name FROM information_schema.triggers WHERE trigger_schema = database() ORDER BY 3`, s.addOther},
		{`SELECT DISTINCT table_name, 'partitioning', table_name FROM information_schema.partitions
			WHERE table_schema = database() AND partition_name IS NOT NULL`, s.addOther},
		{`SELECT '', 'routine', routine_name FROM information_schema.routines WHERE routine_schema = database() ORDER BY 3`, s.addOther},
		{`SELECT '', 'event', event_name FROM information_schema.events WHERE event_schema = database() ORDER BY 3`, s.addOther},
	} {
		rows, err := snapshot.Texts(ctx, snapshot.Name, part.sql)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			if t := s.ByName[row[0]]; row[0] == "" || t != nil && t.selected {
				part.add(t, row[1:])
			}
		}
	}
	for _, t := range s.Tables {
		taken := NewNames(append(catalog.SystemColumns(), record.ErrorField))
		for _, c := range t.Columns {
			c.Target = taken.Claim(SnakeCase(c.Name))
		}
		if err := s.readDefinition(ctx, t); err != nil {
			return nil, err
		}
	}
	return s, s.noteHidden(ctx)
}

func (s *Schema) addTables(rows [][]string, selection Selection) error {
	taken, unused := Names{}, slices.Concat(selection.Tables, selection.Exclude)
	matches := func(patterns []string, name string) (found bool) {
		for _, pattern := range patterns {
			if matched, _ := path.Match(pattern, name); matched || pattern == name {
				found, unused = true, slices.DeleteFunc(unused, func(p string) bool { return p == pattern })
			}
		}
		return found
	}
	for _, row := range rows {
		t := &Table{Name: row[0], Engine: row[2], Comment: row[3]}
		excluded := matches(selection.Exclude, t.Name)
		t.selected = (matches(selection.Tables, t.Name) || len(selection.Tables) == 0) && !excluded
		t.Rows, _ = strconv.ParseInt(row[4], 10, 64)
		t.NextID, _ = strconv.ParseInt(row[5], 10, 64)
		if kind := strings.ToLower(row[1]); kind != "base table" && kind != "system versioned" {
			if t.selected {
				s.Others = append(s.Others, Omission{kind, t.Name})
			}
			continue
		} else if kind != "base table" && t.selected {
			s.Others = append(s.Others, Omission{"row history", t.Name})
		}
		t.Target, s.ByName[t.Name] = taken.Claim(SnakeCase(t.Name)), t
		if t.selected {
			s.Tables = append(s.Tables, t)
		}
	}
	switch {
	case len(unused) > 0:
		return report.Usagef("the source has no table like %q", unused[0]).Try("--tables and --exclude take the source's own names, or globs")
	case len(s.Tables) == 0:
		return report.Failuref("the source has no table to migrate").Try("check the database's name, the user's rights, --tables and --exclude")
	}
	return nil
}

func (s *Schema) addColumn(t *Table, row []string) {
	t.Columns = append(t.Columns, &Column{
		mariaDB: s.mariaDB,
		Name:    row[0], kind: strings.ToLower(row[1]), declared: row[2], Nullable: row[3] == "YES", hasDefault: row[4] == "1", initial: row[5],
		Extra: strings.ToLower(row[6]), Collation: row[7], Comment: row[8], length: row[9], scale: row[10], json: row[1] == "json",
	})
}

func (t *Table) addIndexPart(row []string) {
	if n := len(t.Indexes); n == 0 || t.Indexes[n-1].Name != row[0] {
		t.Indexes = append(t.Indexes, &Index{Name: row[0], Kind: row[1], Unique: row[2] == "0"})
	}
	index, c := t.Indexes[len(t.Indexes)-1], t.column(row[3])
	index.Parts = append(index.Parts, IndexPart{Column: c, prefix: row[4], descending: row[5] == "D"})
	if c != nil {
		c.indexed = true
	}
}

func (s *Schema) addKeyPart(t *Table, row []string) {
	if n := len(t.ForeignKeys); n == 0 || t.ForeignKeys[n-1].Name != row[0] {
		t.ForeignKeys = append(t.ForeignKeys, &ForeignKey{Name: row[0], Parent: s.ByName[row[2]]})
	}
	k := t.ForeignKeys[len(t.ForeignKeys)-1]
	k.Columns = append(k.Columns, t.column(row[1]))
	if k.Parent != nil && k.Parent.column(row[3]) != nil {
		k.ParentColumns = append(k.ParentColumns, k.Parent.column(row[3]))
	}
}

// Resolved reports whether both ends of the key are among the selected tables.
func (k *ForeignKey) Resolved() bool {
	return len(k.Columns) == len(k.ParentColumns) && !slices.Contains(k.Columns, nil)
}

func (s *Schema) addOther(_ *Table, row []string) {
	s.Others = append(s.Others, Omission{row[0], row[1]})
}

var quotedText = regexp.MustCompile(`(?s)'(?:[^'\\]|''|\\.)*'`)

// unquote reads a string as the catalog writes it.
func unquote(quoted string) string {
	return strings.NewReplacer(`''`, `'`, `\'`, `'`, `\\`, `\`, `\n`, "\n", `\r`, "\r", `\0`, "\x00", `\Z`, "\x1a").Replace(quoted[1 : len(quoted)-1])
}

// atoi reads a number from the catalog, where NULL is as good as 0.
func atoi(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}
