package query

import (
	"context"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source"
)

// Input returns the rows of sql as the input of a load. It is read once, so
// that all of a load's passes see the same snapshot.
func Input(address, sql string) source.Input { return input{address: address, sql: sql} }

type input struct {
	source.Once
	address, sql string
}

func (in input) Name() string {
	_, name, _ := parse(in.address) // Open reports a mistake
	return name
}

func (in input) Open(ctx context.Context, opts source.Options, index int) (record.Reader, error) {
	snapshot, err := Open(ctx, in.address)
	if err != nil {
		return nil, err
	}
	rows, err := snapshot.Query(ctx, snapshot.Name, in.sql)
	if err != nil {
		snapshot.Close()
		return nil, err
	}
	rows.Header.Input = index
	return &reader{snapshot: snapshot, rows: rows, creating: opts.Columns == nil}, nil
}

type reader struct {
	snapshot *Snapshot
	rows     *Rows
	// creating is true when types are to be inferred, and text must stay text.
	// An existing column reads it as it would a cell, so that JSON kept as text,
	// which is how MariaDB keeps it, fills jsonb.
	creating  bool
	announced bool
}

func (r *reader) Next() (*record.Record, error) {
	if !r.announced {
		r.announced = true
		return &record.Record{Header: r.rows.Header, HeaderOnly: true}, nil
	}
	rec, err := r.rows.Next()
	if err == nil && r.creating {
		for i := range rec.Values {
			if v := &rec.Values[i]; v.Kind == record.Cell && r.rows.cursor.isText(i) {
				v.Kind = record.String
			}
		}
	}
	return rec, err
}

func (r *reader) Close() error {
	r.snapshot.Close()
	return nil
}
