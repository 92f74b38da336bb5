package shape

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/record"
)

// detach returns a copy of rec that stays valid while the stream moves on.
func detach(rec *record.Record) *record.Record {
	own := *rec
	own.Values = nil
	own.SetContent(rec.AppendContent(nil))
	return &own
}

// lookAhead shows visit the rows that follow in b's input until it returns
// false, and then goes back. It reports whether it came to the input's end.
func (s *Shaper) lookAhead(ctx context.Context, b *binding, visit func(*record.Record, *binding) bool) (ended bool, err error) {
	mark := s.stream.Mark()
	defer func() { err = cmp.Or(err, s.stream.Rewind(mark)) }()
	for ctx.Err() == nil {
		rec, err := s.stream.Next()
		if err == io.EOF || err == nil && !rec.Header.SameFile(b.header) { //nolint:errorlint // a wrapped EOF is a failure
			return true, nil
		} else if err != nil {
			return false, err
		}
		if rec.Header != b.header {
			next, fault := s.bind(rec.Header)
			if fault != nil {
				return true, nil // the load will end there
			}
			b = next
		}
		if !rec.HeaderOnly && rec.Bad == nil && !visit(rec, b) {
			return false, nil
		}
	}
	return false, ctx.Err()
}

// seekProof feeds the encoders from rec on, until no column has an ambiguous
// value that is still unexplained. So no row is looked ahead at twice.
func (s *Shaper) seekProof(ctx context.Context, rec *record.Record) error {
	waiting := map[*convert.Encoder]*convert.Ambiguity{}
	learn := func(rec *record.Record, b *binding) bool {
		for _, m := range b.mappings {
			for i := range m.inputs {
				if ambiguity := s.learnFrom(rec, &m.inputs[i]); ambiguity != nil {
					waiting[m.inputs[i].encoder] = ambiguity
				}
			}
		}
		maps.DeleteFunc(waiting, (*convert.Encoder).Settled)
		return len(waiting) > 0
	}
	learn(rec, s.binding)
	ended, err := s.lookAhead(ctx, s.binding, learn)
	if !ended {
		return err
	}
	var encoders []*convert.Encoder
	for _, f := range s.fillers {
		encoders = append(encoders, f.encoders...)
	}
	commas := mayHaveDecimalCommas(rec.Header) || slices.ContainsFunc(encoders, (*convert.Encoder).DecimalComma)
	for _, e := range encoders {
		e.Conclude(commas)
	}
	s.concluded = true
	return err
}

// mayHaveDecimalCommas reports whether a file is of a kind in which 12.000 may
// be twelve thousand. A rejects file has lost the rows that showed it.
func mayHaveDecimalCommas(h *record.Header) bool { return h.Delimiter == ';' || h.Rejects }

// learnFrom shows a value to its encoder, for what that may learn from it.
func (s *Shaper) learnFrom(rec *record.Record, in *input) *convert.Ambiguity {
	if !in.encoder.Learning() {
		return nil
	}
	v, err := s.cleaner.value(rec, in)
	if err != nil || v.Kind < record.Cell {
		return nil
	}
	s.scratch, err = in.encoder.Append(s.scratch[:0], v)
	ambiguity, _ := errors.AsType[*convert.Ambiguity](err)
	return ambiguity
}

// seekFields looks for JSON records that clear up a mismatch of b's names, and
// notes the columns that they will fill.
func (s *Shaper) seekFields(ctx context.Context, b *binding) error {
	last := b
	_, err := s.lookAhead(ctx, b, func(_ *record.Record, b *binding) bool {
		if b != last {
			last = b
			for _, m := range b.mappings {
				m.filledLater = m.filledLater || m.fed()
				s.matchedLater = s.matchedLater || m.fed() && m.constant == nil
			}
		}
		return b.mismatch != nil
	})
	return err
}
