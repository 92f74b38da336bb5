// Package summary answers queries that group a dataset's rows, and keeps summaries so
// that the usual ones need not read the table.
//
// A summary has a query's aggregates for each organisation and period. A write through
// the portal inserts a delta in its own transaction, with the rows that came and went.
// A reader adds up, in one snapshot, the summary and the deltas that it has not absorbed.
// A refresh reads some organisations and periods from the table again, and absorbs their
// deltas, in one statement. So a write is counted once however they interleave, and
// whatever crashes. Where deltas cannot give the answer, the reader waits for a refresh.
// Other programs' writes show in the server's tally, and have the whole summary made anew.
package summary

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/locale"
	"github.com/pgpour/pgpour/internal/session"
)

// A Source is a dataset, with all that its rows can be grouped by.
type Source struct {
	*dataset.Dataset
	Dimensions []*Dimension
	// Org and Period are among the Dimensions, or nil.
	Org, Period *Dimension

	zone string // in which a moment has its day
}

// A Dimension is something to group or filter by.
type Dimension struct {
	Name  string // such as campaign, cooperative.region or delivered_on.month
	Label locale.Text
	Field *dataset.Field // nil for the organisation
	Unit  Unit           // of a date's part
	Type  *catalog.Type
	// Public is false for a parent's column that the configuration shows nowhere.
	Public bool

	column    *catalog.Column
	parent    *parent // that has the column; nil for the dataset's table
	collation string  // its COLLATE clause, if it has its own
	equals    string  // its type's operator, which the search path may not lead to
}

// A Unit is a part of a date.
type Unit string

// The units.
const (
	Day   Unit = "day"
	Month Unit = "month"
	Year  Unit = "year"
)

var unitFormats = map[Unit]string{Day: "YYYY-MM-DD", Month: "YYYY-MM", Year: "YYYY"}

// A parent is a table that queries join.
type parent struct {
	*dataset.Parent
	alias   string
	written bool // by the portal
}

// watched is true for one that only others write, and that is small enough to be
// checked for changes at each reading.
func (p *parent) watched() bool {
	const maxBytes = 2 << 20
	return !p.written && p.Table.Kind == catalog.Ordinary && p.Table.Bytes <= maxBytes
}

// Dimension returns the one of that name, or nil.
func (s *Source) Dimension(name string) *Dimension {
	if i := slices.IndexFunc(s.Dimensions, func(d *Dimension) bool { return d.Name == name }); i >= 0 {
		return s.Dimensions[i]
	}
	return nil
}

// Readable returns the fields whose values can be counted.
func (s *Source) Readable() dataset.Fields {
	return s.Fields.Where(func(f *dataset.Field) bool { return f.Column != nil && f.Column.CanSelect })
}

// Numbers returns the fields that can be added up.
func (s *Source) Numbers() dataset.Fields {
	return s.Readable().Where(func(f *dataset.Field) bool { return f.Kind() == "integer" || f.Kind() == "number" })
}

func newSource(ctx context.Context, tx *session.Tx, d *dataset.Dataset, all dataset.Set) (*Source, error) {
	s := &Source{Dataset: d, zone: cmp.Or(convert.ZoneSetting(d.Options.Timezone), d.Table.Server.TimeZone)}
	if owner := d.Table.Column(d.Outline().Owner); owner != nil {
		s.Org = &Dimension{Name: owner.Name, Label: locale.InEach(func(l locale.Language) string { return l.Say("report.org") }), Public: true, column: owner, Type: owner.Type}
		s.Dimensions = append(s.Dimensions, s.Org)
	}
	parents := map[*catalog.Column]*parent{}
	for _, f := range s.Readable() {
		if p := d.ParentOf(f); p != nil && parents[f.Column] == nil {
			parents[f.Column] = &parent{p, fmt.Sprint("parent", f.Column.Number), all.Writes(p.Table)}
		}
		s.addField(f, parents[f.Column])
	}
	if f := d.PeriodField; f != nil {
		if s.Period = s.Dimension(f.Name); s.Period == nil {
			return nil, d.PeriodErrorf("its rows cannot be counted by period %s", f.Name).Try("name a column of text, numbers or dates, or a lookup whose parent has a primary key")
		}
	}
	return s, s.findComparisons(ctx, tx)
}

func (s *Source) addField(f *dataset.Field, p *parent) {
	own := Dimension{Name: f.Name, Label: f.Label, Field: f, Public: true, column: f.Column}
	switch {
	case f.Lookup && p == nil:
		return
	case f.Lookup:
		own.column, own.parent = p.Codes[f.Name], p
	}
	s.add(own)
	if p == nil {
		return
	}
	for _, c := range p.Table.Columns {
		first, size := utf8.DecodeRuneInString(c.Name)
		label := locale.Text{locale.English: string(unicode.ToUpper(first)) + strings.ReplaceAll(c.Name[size:], "_", " ")}
		if c.CanSelect && c != own.column {
			s.add(Dimension{Name: f.Name + "." + c.Name, Label: label, Field: f, Public: slices.Contains(s.ParentOf(f).Shown, c), column: c, parent: p})
		}
	}
}

// add adds a column as it is, if it has few enough values to be grouped so, and its parts.
func (s *Source) add(d Dimension) {
	d.Type = d.column.Type
	var units []Unit
	switch oid := d.Type.OID; {
	case oid == pgtype.TimestampOID || oid == pgtype.TimestamptzOID:
		units = []Unit{Day, Month, Year}
	case oid == pgtype.DateOID:
		units = []Unit{Month, Year}
		fallthrough
	case oid == pgtype.UUIDOID || oid == pgtype.TimeOID || strings.ContainsRune("SNBE", rune(d.Type.Category)):
		s.Dimensions = append(s.Dimensions, &d)
	}
	for _, unit := range units {
		part := d
		part.Name, part.Unit, part.Type = d.Name+"."+string(unit), unit, catalog.Text
		part.Label = locale.InEach(func(l locale.Language) string { return l.Say("report.unit."+string(unit), d.Label.In(l)) })
		s.Dimensions = append(s.Dimensions, &part)
	}
}

// findComparisons lets stored values be compared as their columns are.
func (s *Source) findComparisons(ctx context.Context, tx *session.Tx) (err error) {
	for _, d := range s.Dimensions {
		if d.equals, err = dataset.Equals(ctx, tx, d.Type); err != nil {
			return err
		}
		if !d.column.OwnCollation {
			continue
		}
		table, name := s.Table, pgx.Identifier{"", ""}
		if d.parent != nil {
			table = d.parent.Table
		}
		err := tx.QueryRow(ctx, `
			SELECT nspname::text, collname::text
			FROM pg_attribute JOIN pg_collation AS c ON c.oid = attcollation JOIN pg_namespace AS n ON n.oid = collnamespace
			WHERE attrelid = $1::bigint::oid AND attnum = $2::int`, int64(table.OID), int(d.column.Number)).Scan(&name[0], &name[1])
		if err != nil {
			return fmt.Errorf("find the collation of %s: %w", d.Name, err)
		}
		d.collation = " COLLATE " + name.Sanitize()
	}
	return nil
}

// valueSQL is what the rows of the table t are grouped by.
func (d *Dimension) valueSQL() string {
	value := "t." + d.column.SQL()
	if d.parent != nil {
		value = d.parent.alias + "." + d.column.SQL()
	}
	if d.Unit != "" {
		return fmt.Sprintf("date_trunc('%s', %s::timestamp)", d.Unit, value)
	}
	return value
}

// textSQL is valueSQL as it is stored.
func (d *Dimension) textSQL() string {
	if d.Unit != "" {
		return fmt.Sprintf("to_char(%s, '%s')", d.valueSQL(), unitFormats[d.Unit])
	}
	return d.valueSQL() + `::text COLLATE "default"`
}

// typedSQL reads a stored text, so that it sorts and compares as the column does.
func (d *Dimension) typedSQL(text string) string {
	return "(" + d.Type.FromText(text) + d.collation + ")"
}

// comparedSQL is what a filter on the table t compares with typedSQL.
func (d *Dimension) comparedSQL() string {
	switch {
	case d.Unit != "":
		return d.textSQL()
	case d.column.Domain: // an enum's operators do not take one
		return d.Type.Cast(d.valueSQL())
	}
	return d.valueSQL()
}

// target names the table that stores a relation's rows, in deltas and summaries.
func target(t *catalog.Table) string {
	for t.Base != nil {
		t = t.Base
	}
	return t.SQL()
}

// qualified names a parent's column in deltas and summaries.
func qualified(t *catalog.Table, c *catalog.Column) string {
	for t.Base != nil && c.Base != nil {
		t, c = t.Base, c.Base
	}
	return t.SQL() + "." + c.SQL()
}
