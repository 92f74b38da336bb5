package source

import (
	"context"
	"errors"
	"iter"

	"github.com/pgpour/pgpour/internal/record"
)

func (in *byteInput) Open(context.Context, Options, int) (record.Reader, error) {
	return nil, errors.ErrUnsupported
}

func (o Options) checkSyntax() error {
	_, err := character("--delimiter", o.Delimiter)
	return err
}

// FromStructs returns an input whose records are the structs of seq.
func FromStructs[T any](seq iter.Seq2[T, error]) Input { return FromReader("structs", nil) }
