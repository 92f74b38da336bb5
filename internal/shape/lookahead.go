package shape

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// detach returns a copy of rec that stays valid while the stream moves on.
func detach(rec *record.Record) *record.Record {
	own := *rec
	own.Values = nil
	own.SetContent(rec.AppendContent(nil))
	return &own
}

// lookAhead shows visit the rows that follow in b's input until it returns
// false, and then goes back.
func (s *Shaper) lookAhead(ctx context.Context, b *binding, visit func(*record.Record, *binding) bool) (err error) {
	mark := s.stream.Mark()
	defer func() { err = cmp.Or(err, s.stream.Rewind(mark)) }()
	for done := ctx.Done(); ; {
		select {
		case <-done:
			return ctx.Err()
		default:
		}
		rec, err := s.stream.Next()
		if err != nil {
			if fault, ok := errors.AsType[*report.Error](err); err == io.EOF || ok && fault.File != "" && fault.File != b.header.File { //nolint:errorlint // a wrapped EOF is a failure
				return nil // a later input's fault can wait for its turn
			}
			return err
		}
		if rec.Header != b.header {
			if !rec.Header.SameFile(b.header) {
				return nil
			}
			next, fault := s.bind(rec.Header)
			if fault != nil {
				return nil //nolint:nilerr // the load will end there
			}
			b = next
		}
		if !rec.HeaderOnly && !rec.Skipped && rec.Bad == nil && !visit(rec, b) {
			return nil
		}
	}
}

// settle shows the encoders the rest of the input, and has them conclude. It starts
// at a column of rec, which may be nil. One pass serves all columns, so that an
// input is looked ahead at only once.
func (s *Shaper) settle(ctx context.Context, rec *record.Record, column int) error {
	if s.settled {
		return s.stop
	}
	if rec != nil && rec.Bad == nil && !rec.Skipped {
		s.observe(rec, openInputs(s.binding.mappings[column:]))
	}
	last, open := s.binding, openInputs(s.binding.mappings)
	err := s.lookAhead(ctx, s.binding, func(rec *record.Record, b *binding) bool {
		if b != last {
			last, open = b, openInputs(b.mappings)
		}
		s.observe(rec, open)
		return true
	})
	if err != nil {
		return err
	}
	s.input.DecimalCommas = slices.ContainsFunc(s.fillers, func(f *filler) bool {
		return slices.ContainsFunc(f.encoders, (*convert.Encoder).DecimalComma)
	})
	s.settled = true
	for _, f := range s.fillers {
		for _, e := range f.encoders {
			s.stop = cmp.Or(s.stop, f.conclude(e))
		}
	}
	return s.stop
}

// openInputs returns the inputs whose values may have a convention to settle.
func openInputs(mappings []mapping) (open []*input) {
	for _, m := range mappings {
		for i := range m.inputs {
			if m.inputs[i].encoder.Open() {
				open = append(open, &m.inputs[i])
			}
		}
	}
	return open
}

func (s *Shaper) observe(rec *record.Record, inputs []*input) {
	s.input.Line = rec.Line
	for _, in := range inputs {
		if in.field != none && in.alt == none && in.path == nil && !in.split && s.cleaner.idle(in) {
			in.encoder.Observe(rec.Values[in.field])
		} else if v, err := s.cleaner.value(rec, in); err == nil {
			in.encoder.Observe(v)
		}
	}
}

// seekFields looks for JSON records that clear up a mismatch of b's names, and
// notes the columns that they will fill.
func (s *Shaper) seekFields(ctx context.Context, b *binding) error {
	last := b
	return s.lookAhead(ctx, b, func(_ *record.Record, b *binding) bool {
		if b != last {
			last = b
			for _, m := range b.mappings {
				m.filledLater = m.filledLater || m.fed()
				s.matchedLater = s.matchedLater || m.fed() && m.constant == nil
			}
		}
		return b.mismatch != nil
	})
}
