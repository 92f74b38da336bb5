package shape

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
)

// Define reads the rest of the stream, goes back, and returns the statements
// that make a table fit it: one that creates it if existing is nil, and
// otherwise any that add and widen columns. If the load keeps rejects, a few
// stray words among numbers or dates are left to become bad rows.
func Define(ctx context.Context, stream *source.Stream, name pgx.Identifier, opts Options, existing *catalog.Table) (ddl []string, warnings report.Warnings, err error) {
	keepGoing := opts.KeepsRejects()
	s, err := newSurvey(opts, existing)
	if err != nil {
		return nil, nil, err
	}
	mark := stream.Mark()
	err = s.read(ctx, stream)
	if err := cmp.Or(err, stream.Rewind(mark)); err != nil {
		return nil, nil, err
	}
	d := &definition{name: name, existing: s.table, columns: s.newColumns()}
	if s.unread != nil && !keepGoing && len(d.columns) > 0 {
		return nil, nil, s.unread // once mended, it might not fit types chosen without it
	}
	kept, err := d.addKept(opts)
	if err != nil {
		return nil, nil, err
	}
	if err := d.chooseTypes(opts, keepGoing); err != nil {
		return nil, nil, err
	}
	d.timeKept(kept, opts)
	if existing == nil {
		ddl, err = d.create(opts.Key, opts.History)
	} else {
		ddl, err = d.alter(s.widening)
	}
	return ddl, d.warnings, err
}

// A newColumn is a column to be made.
type newColumn struct {
	name, typ string
	guess     *convert.Guess
}

func (c *newColumn) sql() string { return session.Identifier(c.name) + " " + c.typ }

// newColumns names the columns that the survey found a need for.
func (s *survey) newColumns() []*newColumn {
	var columns []*newColumn
	byName := map[string]*newColumn{}
	for _, c := range s.candidates {
		name := usualName(c.label)
		if c.collides || s.table.Column(name) != nil {
			name = ownName(c.label)
		}
		switch {
		case c.unnamed && c.guess.Empty(), !c.needed:
		case byName[name] != nil: // another input's spelling of the same field
			byName[name].guess.Merge(c.guess)
		default:
			byName[name] = &newColumn{name: name, guess: c.guess}
			columns = append(columns, byName[name])
		}
	}
	for _, d := range s.directives {
		c := byName[usualName(d.column)]
		switch {
		case c == nil || s.columns.has(d.column):
		case d.flag == LookupFlag:
			c.typ = "bigint"
		case d.flag == ConstFlag:
			input := &convert.Input{Header: &record.Header{Tabular: true}}
			c.guess.Observe(record.Value{Kind: record.Cell, Data: []byte(d.value)}, input)
			convert.EndInput(input, c.guess)
		}
	}
	return columns
}

// A definition is the new columns of a table, which has none yet if it is to be created.
type definition struct {
	name     pgx.Identifier
	existing *catalog.Table
	columns  []*newColumn
	warnings report.Warnings
}

// find returns the new column that name stands for, or nil for an existing one.
func (d *definition) find(name string) (*newColumn, error) {
	names := columnNames(d.existing)
	for _, c := range d.columns {
		names = append(names, c.name)
	}
	i, err := findName(strings.Join(d.name, "."), names, name)
	i -= len(d.existing.Columns)
	if err != nil || i < 0 {
		return nil, err
	}
	return d.columns[i], nil
}

func (d *definition) chooseTypes(opts Options, keepGoing bool) error {
	for _, name := range slices.Concat(opts.KeepEmpty, sortedKeys(opts.Types)) {
		c, err := d.find(name)
		if err != nil {
			return err
		}
		if c != nil {
			c.typ = cmp.Or(opts.Types[name], "text")
		}
	}
	for _, c := range d.columns {
		if c.typ != "" {
			continue
		}
		var fault *report.Error
		c.typ, fault = c.guess.Type(c.name, keepGoing)
		if fault != nil {
			return fault
		}
		if c.guess.MixesCurrencies() {
			d.warnings.Add(report.Warning{Code: "mixed_currencies",
				Message: fmt.Sprintf("column %q is text, since its amounts are in several currencies; --type %s drops them", c.name, phrase.ShellWord(c.name+"=numeric"))})
		}
	}
	return nil
}

// create returns the statements that make the table. With history, the names of its two
// columns, a key has a row for each version, of which one is current.
func (d *definition) create(key, history []string) ([]string, error) {
	if len(d.columns) == 0 {
		return nil, report.Usagef("the input has no field to make a column from").Try("check the input, and --ignore")
	}
	var lines, named []string
	for _, c := range d.columns {
		lines = append(lines, c.sql())
	}
	for _, name := range slices.Concat(key, history) {
		c, err := d.find(name)
		if err != nil {
			return nil, err
		}
		named = append(named, session.Identifier(c.name))
	}
	primary, indexes := named, []string(nil)
	if len(history) > 0 {
		keys, from, to := named[:len(key)], named[len(key)], named[len(key)+1]
		if slices.Contains(keys, from) || slices.Contains(keys, to) {
			return nil, report.Usagef("--key has a column of --history").Try("the key is what all versions of a row share")
		}
		primary = named[:len(key)+1]
		indexes = []string{fmt.Sprintf("CREATE UNIQUE INDEX ON %s (%s) WHERE %s IS NULL", d.name.Sanitize(), strings.Join(keys, ", "), to)}
	}
	if len(primary) > 0 {
		lines = append(lines, "PRIMARY KEY ("+strings.Join(primary, ", ")+")")
	}
	return append([]string{fmt.Sprintf("CREATE TABLE %s (\n    %s\n)", d.name.Sanitize(), strings.Join(lines, ",\n    "))}, indexes...), nil
}

// alter returns one statement at most, so that the table is rewritten only once.
func (d *definition) alter(widening []*convert.Guess) ([]string, error) {
	var changes []string
	for i, c := range d.existing.Columns {
		if widening[i] == nil {
			continue
		}
		wider, fault := widening[i].Wider(c.Name, c.Type)
		if fault != nil {
			return nil, fault
		}
		if wider != "" {
			changes = append(changes, fmt.Sprintf("ALTER COLUMN %s TYPE %s", c.SQL(), wider))
			d.warnings.Add(report.Warning{Code: "widened_column", Message: fmt.Sprintf("column %q was widened from %s to %s", c.Name, c.Declared, wider)})
		}
	}
	for _, c := range d.columns {
		changes = append(changes, "ADD COLUMN IF NOT EXISTS "+c.sql())
		d.warnings.Add(report.Warning{Code: "added_column", Message: fmt.Sprintf("column %q was added as %s", c.name, c.typ)})
	}
	if len(changes) == 0 {
		return nil, nil
	}
	return []string{fmt.Sprintf("ALTER TABLE %s\n    %s", d.existing.SQL(), strings.Join(changes, ",\n    "))}, nil
}
