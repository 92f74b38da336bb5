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
	return in.open(ctx, opts, index, func(s *Snapshot) (*Rows, error) { return s.Query(ctx, s.Name, in.sql) })
}

// open takes a snapshot, and reads the rows that ask gets from it.
func (in input) open(ctx context.Context, opts source.Options, index int, ask func(*Snapshot) (*Rows, error)) (record.Reader, error) {
	snapshot, err := Open(ctx, in.address)
	if err != nil {
		return nil, err
	}
	rows, err := ask(snapshot)
	if err != nil {
		snapshot.Close()
		return nil, err
	}
	rows.Header.Input = index
	reader := &record.Rows{Header: rows.Header, Read: rows.Next, Done: snapshot.Close}
	if opts.Columns == nil {
		reader.Read = rows.nextToInferFrom
	}
	return reader, nil
}

// nextToInferFrom is Next for when types are to be inferred, and text must stay
// text. An existing column reads it as it would a cell, so that JSON kept as text,
// which is how MariaDB keeps it, fills jsonb.
func (r *Rows) nextToInferFrom() (*record.Record, error) {
	rec, err := r.Next()
	for i := 0; err == nil && i < len(rec.Values); i++ {
		if v := &rec.Values[i]; v.Kind == record.Cell && r.cursor.isText(i) {
			v.Kind = record.String
		}
	}
	return rec, err
}
