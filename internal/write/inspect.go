package write

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
)

// EmptySQL returns a condition that holds only if the table surely has no
// rows. A role that cannot see them all goes by the table's size.
func EmptySQL(t *catalog.Table) string {
	switch {
	case t.Kind == catalog.View || t.Kind == catalog.Foreign:
		return "false"
	case t.CanSelect && !t.Restricted:
		return fmt.Sprintf("NOT EXISTS (SELECT FROM %s)", t.SQL())
	case t.HasChildren:
		return "false"
	}
	return fmt.Sprintf("pg_relation_size(%d) = 0", t.OID)
}

// IsEmpty reports whether the table surely has no rows.
func IsEmpty(ctx context.Context, tx *session.Tx, t *catalog.Table) (empty bool, err error) {
	err = tx.QueryRow(ctx, "SELECT "+EmptySQL(t)).Scan(&empty)
	return empty, err
}

// A Key is the values of one row's key, in the binary form of a batch.
type Key [][]byte

// Equal reports whether two keys have the same bytes.
func (k Key) Equal(other Key) bool { return slices.EqualFunc(k, other, bytes.Equal) }

// KeyOf returns a copy of a row's key.
func (p *Plan) KeyOf(b *record.Batch, row int) Key {
	var key Key
	for _, at := range p.keyAt {
		key = append(key, bytes.Clone(b.Tuple(row).Field(at).Value()))
	}
	return key
}

// A Stored row is the values, as text, of the columns that the role may read.
type Stored = map[string]*string

// Find returns the stored row that has key, or nil.
func (t *Target) Find(ctx context.Context, tx *session.Tx, key Key) (Stored, error) {
	columns := slices.DeleteFunc(slices.Clone(t.table.Columns), func(c *catalog.Column) bool { return !c.CanSelect })
	from, params := bindRow(t.Key, key)
	return readRow(ctx, tx, columns, fmt.Sprintf("%s AS old, %s WHERE %s", t.table.SQL(), from, t.keysMatch()), "old", params)
}

// Show returns a row of a batch as the table would show its values.
func (p *Plan) Show(ctx context.Context, tx *session.Tx, b *record.Batch, row int) (Stored, error) {
	var columns []*catalog.Column
	var values [][]byte
	for at, field := range b.Tuple(row).Fields(nil) {
		if !b.Absent(row).Has(at) {
			columns, values = append(columns, p.layout.Columns[at]), append(values, field.Value())
		}
	}
	from, params := bindRow(columns, values)
	return readRow(ctx, tx, columns, from, "new", params)
}

// bindRow returns the subquery new for one row of values.
func bindRow(columns []*catalog.Column, values [][]byte) (from string, params []session.Param) {
	var items []string
	for i, c := range columns {
		items = append(items, c.Type.FromWire(fmt.Sprintf("$%d", i+1))+" AS "+c.SQL())
		params = append(params, session.Param{OID: c.Wire().OID, Data: values[i]})
	}
	return "(SELECT " + strings.Join(items, ", ") + ") AS new", params
}

func readRow(ctx context.Context, tx *session.Tx, columns []*catalog.Column, from, alias string, params []session.Param) (Stored, error) {
	items := phrase.List(columns, func(c *catalog.Column) string { return alias + "." + c.SQL() + "::text" })
	var row Stored
	_, err := tx.Binary(ctx, fmt.Sprintf("SELECT %s FROM %s", items, from), params, func(values [][]byte) {
		row = make(Stored)
		for i, c := range columns {
			row[c.Name] = nil
			if values[i] != nil {
				row[c.Name] = new(string(values[i]))
			}
		}
	})
	return row, err
}

// CheckSQL has the server plan the user's --on-update and --update-if, so that
// a mistake in them shows before any row is written. It also notes whether they
// may read the table, so call it before Plan.
func (t *Target) CheckSQL(ctx context.Context, tx *session.Tx) error {
	s := statements{plan: &Plan{Target: t, layout: new(record.Layout)}}
	for _, a := range t.OnUpdate {
		s.plan.layout.Columns = append(s.plan.layout.Columns, a.Column)
	}
	from := s.incoming(func(i int) string { return s.plan.layout.Columns[i].Wire().Cast("NULL") }, "0 AS pgpour_row", "")
	sql := s.update(from, s.verdict(nil)+" = 0")
	if sql == "" {
		sql = fmt.Sprintf("SELECT %s FROM %s AS old, %s", s.verdict(nil), t.table.SQL(), from)
	}
	if err := tx.Prepare(ctx, sql); err != nil {
		return err
	}
	return t.findReaders(ctx, tx, from)
}

// findReaders has the server resolve the functions behind the user's SQL, those
// of operators and casts too, by making a view of it. Tx must be rolled back.
func (t *Target) findReaders(ctx context.Context, tx *session.Tx, from string) error {
	expressions := []string{cmp.Or(t.UpdateIf, "true")}
	for _, a := range t.OnUpdate {
		expressions = append(expressions, a.SQL)
	}
	// Of the built-in functions, those that write are unsafe for parallel workers,
	// and the XML exports read tables.
	results, err := tx.Results(ctx, fmt.Sprintf(`
		CREATE VIEW pg_temp.pgpour_sql AS SELECT FROM %s AS old, %s WHERE ROW(%s) IS NULL;
		SELECT FROM pg_rewrite, regexp_matches(ev_action::text, ':(?:op)?funcid ([0-9]+)', 'g') AS called,
			LATERAL (SELECT * FROM pg_proc WHERE oid = called[1]::oid OFFSET 0) AS p
		WHERE ev_class = 'pg_temp.pgpour_sql'::regclass AND provolatile <> 'i'
		  AND (p.oid >= 16384 OR proparallel = 'u' OR proname ~ '_to_xml')`,
		t.table.SQL(), from, phrase.List(expressions, func(sql string) string { return "(" + sql + "\n)" })))
	t.callsReader = err == nil && len(results[1].Rows) > 0
	return err
}
