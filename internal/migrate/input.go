package migrate

import (
	"context"
	"io"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source"
)

// An input gives the engine a stream's rows, once.
type input struct {
	source.Once
	header *record.Header
	next   func() (*record.Record, error) // nil for no rows

	announced bool
}

func (in *input) Name() string { return in.header.File }

func (in *input) Open(context.Context, source.Options, int) (record.Reader, error) { return in, nil }

func (in *input) Next() (*record.Record, error) {
	switch {
	case !in.announced:
		in.announced = true
		return &record.Record{Header: in.header, HeaderOnly: true}, nil
	case in.next == nil:
		return nil, io.EOF
	}
	return in.next()
}

func (*input) Close() error { return nil }
