package source

import (
	"context"

	"github.com/pgpour/pgpour/internal/record"
)

// A transformed input yields what the options make of its records.
type transformed struct {
	Input
	opts  Options
	index int
}

// Open keeps to the input's own options and place, whichever stream it is read in.
func (t transformed) Open(ctx context.Context, _ Options, _ int) (record.Reader, error) {
	reader, err := t.Input.Open(ctx, t.opts, t.index)
	if err != nil {
		return nil, err
	}
	if counted, ok := t.Input.(*byteInput); ok {
		reader = &rowCounter{Reader: reader, in: counted}
	}
	if t.opts.Transform != nil {
		reader = t.opts.Transform().Apply(reader)
	}
	if t.opts.Expand != nil {
		reader = t.opts.Expand(reader)
	}
	return reader, nil
}

// filtered is Open, followed by the options' Filter.
func (t transformed) filtered(ctx context.Context) (record.Reader, error) {
	if t.opts.Filter == nil {
		return t.Open(ctx, t.opts, t.index)
	}
	rows := NewStream(ctx, []Input{t}, Options{})
	if err := rows.open(); err != nil { // only then is it known whether the input reopens
		return nil, err
	}
	return t.opts.Filter(ctx, rows), nil
}
