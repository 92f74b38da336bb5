package migrate

import (
	"context"
	"io"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source"
)

// An input gives the pipeline a stream's rows, once.
type input struct {
	source.Once
	header *record.Header
	next   func() (*record.Record, error) // nil for no rows
	closed func()                         // may be nil

	announced bool
}

func (in *input) alone() []source.Input { return []source.Input{in} }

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

func (in *input) Close() error {
	if in.closed != nil {
		in.closed()
	}
	return nil
}
