package migrate

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/query"
)

// A sourceSchema is a MySQL database's catalog.
type sourceSchema struct {
	mariaDB bool
	tables  []*sourceTable // the selected ones
	byName  map[string]*sourceTable
	others  []Omission // what is in it beside tables, columns and keys
}

type sourceTable struct {
	name, target    string
	engine, comment string
	rows, nextID    int64 // an estimate, and AUTO_INCREMENT
	selected        bool
	columns         []*sourceColumn
	indexes         []*sourceIndex
	foreignKeys     []*sourceKey
}

type sourceColumn struct {
	name, target       string
	kind, declared     string // as in int, and int(10) unsigned
	nullable, json     bool
	hasDefault         bool
	initial            string // the default, as the catalog shows it
	extra              string
	collation, comment string
	length             string // in characters, or digits or bits
	scale              string // of a decimal, or of seconds

	sqlType string // in the copy
	labels  []string
	indexed bool
	// spelledBy is the foreign key from whose parent the copy takes its values.
	spelledBy *sourceKey
}

type sourceIndex struct {
	name, kind string
	unique     bool
	parts      []indexPart
}

type indexPart struct {
	column     *sourceColumn // nil for an expression
	prefix     string        // how many characters of it, or ""
	descending bool
}

type sourceKey struct {
	name                   string
	parent                 *sourceTable // nil if it is in another database
	columns, parentColumns []*sourceColumn
	onUpdate, onDelete     string
}

func (t *sourceTable) column(name string) *sourceColumn {
	for _, c := range t.columns {
		if strings.EqualFold(c.name, name) {
			return c
		}
	}
	return nil
}

func (t *sourceTable) primaryKey() (columns []*sourceColumn) {
	for _, index := range t.indexes {
		for _, part := range index.parts {
			if index.name == "PRIMARY" && part.column != nil {
				columns = append(columns, part.column)
			}
		}
	}
	return columns
}

// readSchema reads the source's catalog. Each query's first field is a table.
func readSchema(ctx context.Context, snapshot *query.Snapshot, selection Selection) (*sourceSchema, error) {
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
	s := &sourceSchema{mariaDB: strings.Contains(version[0][0], "MariaDB"), byName: map[string]*sourceTable{}}
	if err := s.addTables(tables, selection); err != nil {
		return nil, err
	}
	for _, part := range []struct {
		sql string
		add func(*sourceTable, []string)
	}{
		{`SELECT table_name, column_name, data_type, column_type, is_nullable, column_default IS NOT NULL, column_default, extra,
				collation_name, column_comment, coalesce(character_maximum_length, numeric_precision), coalesce(numeric_scale, datetime_precision)
			FROM information_schema.columns WHERE table_schema = database() ORDER BY ordinal_position`, (*sourceTable).addColumn},
		{`SELECT table_name, index_name, index_type, non_unique, column_name, sub_part, collation
			FROM information_schema.statistics WHERE table_schema = database() ORDER BY index_name, seq_in_index`, (*sourceTable).addIndexPart},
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
			if t := s.byName[row[0]]; row[0] == "" || t != nil && t.selected {
				part.add(t, row[1:])
			}
		}
	}
	for _, t := range s.tables {
		taken := names{"ctid": true, "tableoid": true, "xmin": true, "xmax": true, "cmin": true, "cmax": true, record.ErrorField: true}
		for _, c := range t.columns {
			c.target = taken.claim(snakeCase(c.name))
		}
		if err := s.readDefinition(ctx, snapshot, t); err != nil {
			return nil, err
		}
	}
	return s, s.noteHidden(ctx, snapshot)
}

func (s *sourceSchema) addTables(rows [][]string, selection Selection) error {
	taken, unused := names{}, slices.Concat(selection.Tables, selection.Exclude)
	matches := func(patterns []string, name string) (found bool) {
		for _, pattern := range patterns {
			if matched, _ := path.Match(pattern, name); matched || pattern == name {
				found, unused = true, slices.DeleteFunc(unused, func(p string) bool { return p == pattern })
			}
		}
		return found
	}
	for _, row := range rows {
		t := &sourceTable{name: row[0], engine: row[2], comment: row[3]}
		excluded := matches(selection.Exclude, t.name)
		t.selected = (matches(selection.Tables, t.name) || len(selection.Tables) == 0) && !excluded
		t.rows, _ = strconv.ParseInt(row[4], 10, 64)
		t.nextID, _ = strconv.ParseInt(row[5], 10, 64)
		if kind := strings.ToLower(row[1]); kind != "base table" && kind != "system versioned" {
			if t.selected {
				s.others = append(s.others, Omission{kind, t.name})
			}
			continue
		} else if kind != "base table" && t.selected {
			s.others = append(s.others, Omission{"row history", t.name})
		}
		t.target, s.byName[t.name] = taken.claim(snakeCase(t.name)), t
		if t.selected {
			s.tables = append(s.tables, t)
		}
	}
	switch {
	case len(unused) > 0:
		return report.Usagef("the source has no table like %q", unused[0]).Try("--tables and --exclude take the source's own names, or globs")
	case len(s.tables) == 0:
		return report.Failuref("the source has no table to migrate").Try("check the database's name, the user's rights, --tables and --exclude")
	}
	return nil
}

func (t *sourceTable) addColumn(row []string) {
	t.columns = append(t.columns, &sourceColumn{
		name: row[0], kind: strings.ToLower(row[1]), declared: row[2], nullable: row[3] == "YES", hasDefault: row[4] == "1", initial: row[5],
		extra: strings.ToLower(row[6]), collation: row[7], comment: row[8], length: row[9], scale: row[10], json: row[1] == "json",
	})
}

func (t *sourceTable) addIndexPart(row []string) {
	if n := len(t.indexes); n == 0 || t.indexes[n-1].name != row[0] {
		t.indexes = append(t.indexes, &sourceIndex{name: row[0], kind: row[1], unique: row[2] == "0"})
	}
	index, c := t.indexes[len(t.indexes)-1], t.column(row[3])
	index.parts = append(index.parts, indexPart{column: c, prefix: row[4], descending: row[5] == "D"})
	if c != nil {
		c.indexed = true
	}
}

func (s *sourceSchema) addKeyPart(t *sourceTable, row []string) {
	if n := len(t.foreignKeys); n == 0 || t.foreignKeys[n-1].name != row[0] {
		t.foreignKeys = append(t.foreignKeys, &sourceKey{name: row[0], parent: s.byName[row[2]]})
	}
	k := t.foreignKeys[len(t.foreignKeys)-1]
	if k.columns = append(k.columns, t.column(row[1])); k.parent != nil && k.parent.column(row[3]) != nil {
		k.parentColumns = append(k.parentColumns, k.parent.column(row[3]))
	}
}

// resolved reports whether both ends of the key are among the selected tables.
func (k *sourceKey) resolved() bool {
	return len(k.columns) == len(k.parentColumns) && !slices.Contains(k.columns, nil)
}

func (s *sourceSchema) addOther(_ *sourceTable, row []string) {
	s.others = append(s.others, Omission{row[0], row[1]})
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
