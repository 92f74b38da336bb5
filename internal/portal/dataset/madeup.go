package dataset

import (
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/spec"
)

// A madeUpFile has all of a dataset's fields, and one row that its table is likely to take.
type madeUpFile struct {
	org              string // its sender's
	headings, values []string
}

func (f madeUpFile) input() source.Input {
	var text bytes.Buffer
	_ = csv.NewWriter(&text).WriteAll([][]string{f.headings, f.values}) // a buffer takes all
	return plainCSV{source.FromReader("a file", &text)}
}

// A plainCSV is read as what it is, whatever the dataset expects of real files.
type plainCSV struct{ source.Input }

func (in plainCSV) Open(ctx context.Context, opts source.Options, index int) (record.Reader, error) {
	opts.Options = spec.Options{Format: "csv", Delimiter: ",", SkipRows: new(0), SkipBelowHeader: new(0), Footer: new(0)}
	return in.Input.Open(ctx, opts, index)
}

func (d *Dataset) makeUpFile(ctx context.Context, tx *session.Tx, senders []string) (file madeUpFile, err error) {
	if len(senders) > 0 {
		file.org = senders[0]
	} else if d.owner != nil {
		file.org = (&Field{Type: d.owner.Type}).likelyValue()
	}
	add := func(heading, value string) {
		if !slices.Contains(file.headings, heading) {
			file.headings, file.values = append(file.headings, heading), append(file.values, value)
		}
	}
	for _, f := range d.Fields {
		value := f.likelyValue()
		if query := d.anyParentSQL(f, file.org); query != "" {
			if err := tx.QueryRow(ctx, "SELECT coalesce(("+query+"), '')").Scan(&value); err != nil {
				return file, err
			}
		}
		add(f.Name, value)
	}
	if d.NeedsOwnerField {
		add(OwnerField, file.org)
	}
	for _, name := range shape.FieldsNamed(shape.Options{Map: d.Options.Map, Lookup: d.Options.Lookup}) { // in which paths start
		if name != record.FileField && name != record.LineField {
			add(name, "{}")
		}
	}
	return file, nil
}

// anyParentSQL selects a value of f that has a parent, or is "" if f needs none or the role cannot look.
func (d *Dataset) anyParentSQL(f *Field, org string) string {
	if f.Column == nil {
		return ""
	}
	if l := d.lookups[f.Column]; l != nil {
		key, scope := l.keys[slices.Index(l.fields, f.Name)], "true"
		if !key.CanSelect || l.owner != nil && !l.owner.CanSelect {
			return ""
		}
		if l.owner != nil {
			scope = l.owner.SQL() + "::text = " + session.Literal(org)
		}
		return fmt.Sprintf("SELECT %s::text FROM %s WHERE %s LIMIT 1", key.SQL(), l.parent.SQL(), scope)
	}
	for _, fk := range d.Table.ForeignKeys {
		if at := slices.Index(fk.Columns, f.Column.Number); at >= 0 && fk.CanSearch {
			return fmt.Sprintf("SELECT %s::text FROM %s LIMIT 1", session.Identifier(fk.ParentColumns[at]), fk.Parent)
		}
	}
	return ""
}

// likelyValue returns a value of the field's type within the first of its bounds.
func (f *Field) likelyValue() string {
	for _, r := range f.rules {
		for _, c := range r.conditions {
			bound, err := strconv.ParseInt(c.operand, 10, 64)
			switch {
			case c.id == "rule.choice":
				first, _, _ := strings.Cut(c.operand, ", ")
				return first
			case c.id == "rule.>=":
				return c.operand
			case c.id == "rule.>" && err == nil:
				return strconv.FormatInt(bound+1, 10)
			}
		}
	}
	switch {
	case len(f.Type.Labels) > 0:
		return f.Type.Labels[0]
	case f.Type.OID == pgtype.TimeOID:
		return "12:00"
	case f.Type.OID == pgtype.UUIDOID:
		return "00000000-0000-4000-8000-000000000001"
	case f.Type.Category == 'D':
		return time.Now().Format(time.DateOnly)
	case f.Type.Category == 'A':
		return "{}"
	}
	return "1"
}
