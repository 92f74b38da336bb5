package shape

import (
	"context"
	"errors"
	"io"

	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// SettlesResults reports whether an expression's texts are settled as a column's
// values are. Every draft must then be completed, even one that is not written.
func (s *Shaper) SettlesResults() bool { return s.settlesResults }

// resolveCompute returns the column's value for each tuple of arguments, which come
// from those lines of the draft.
func (d *Draft) resolveCompute(ctx context.Context, f *filler, tuples [][]byte, lines []int64) ([]convert.Result, error) {
	s := d.shaper
	results, err := s.evaluate(ctx, f, tuples)
	if err != nil {
		return nil, err
	}
	if f.resultsOf != d.input {
		s.resultReadings.Add(f.readings(f.result)...)
		f.resultsOf, f.resultInput = d.input, &convert.Input{Header: d.Header(0)}
		f.result.Start(f.resultInput)
	}
	return results, s.encodeResults(ctx, f, results, func(i int) ([]byte, error) {
		v := record.Value{Kind: f.compute.kind, Data: results[i].Value}
		f.resultInput.Line = lines[i]
		value, err := f.result.Append([]byte{}, v)
		if errors.Is(err, convert.ErrUnsettled) {
			f.observeResults(results[i:], lines[i:])
			if err := d.settleResults(ctx, f); err != nil {
				return nil, err
			}
			value, err = f.result.Append([]byte{}, v)
		}
		if fault, ok := errors.AsType[*report.Error](err); ok && fault.Kind != report.BadRow {
			fault.At(d.Header(0).File, lines[i]).Column = f.column.Name
		}
		return value, err
	})
}

func (f *filler) observeResults(results []convert.Result, lines []int64) {
	for i, result := range results {
		if result.Value != nil {
			f.resultInput.Line = lines[i]
			f.result.Observe(record.Value{Kind: f.compute.kind, Data: result.Value})
		}
	}
}

// settleResults evaluates f's expression for all rows of the input after the
// draft's, and concludes from the results. Meanwhile nothing else is read.
func (d *Draft) settleResults(ctx context.Context, f *filler) (err error) {
	const chunkRows, chunkBytes = 10_000, 1 << 20
	s := d.shaper
	s.reading.Lock()
	defer s.reading.Unlock()

	var tuples [][]byte
	var lines []int64
	size := 0
	flush := func() {
		var results []convert.Result
		if err == nil {
			results, err = s.evaluate(ctx, f, tuples)
		}
		f.observeResults(results, lines)
		tuples, lines, size = tuples[:0], lines[:0], 0
	}
	add := func(tuple []byte, line int64) bool {
		tuples, lines, size = append(tuples, tuple), append(lines, line), size+len(tuple)
		if len(tuples) == chunkRows || size >= chunkBytes {
			flush()
		}
		return err == nil
	}
	for later := d.next; later != nil && later.input == d.input; later = later.next {
		for c, places := range later.placeholders {
			for i := 0; later.layout.fillers[c] == f && i < len(places); i++ {
				if later.Bad[int(places[i].row)] == nil {
					add(later.field(places[i]).Value(), later.Rows[places[i].row].Line)
				}
			}
		}
	}
	if s.input == d.input {
		if err := s.eachUnreadTuple(ctx, f, add); err != nil {
			return err
		}
	}
	flush()
	if err != nil {
		return err
	}
	f.resultInput.DecimalCommas = d.input.DecimalCommas
	return f.conclude(f.result)
}

// eachUnreadTuple yields f's arguments for the rows of the current input that are
// in no draft yet.
func (s *Shaper) eachUnreadTuple(ctx context.Context, f *filler, yield func(tuple []byte, line int64) bool) error {
	if errors.Is(s.err, io.EOF) {
		return nil
	} else if s.err != nil {
		return s.err
	}
	visit := func(rec *record.Record, b *binding) bool {
		for i := range b.mappings {
			if m := &b.mappings[i]; m.filler == f {
				tuple, err := s.appendArguments(nil, rec, m)
				return rec.Childless || !errors.Is(err, convert.ErrPending) || yield(tuple, rec.Line)
			}
		}
		return true
	}
	if s.held != nil {
		s.held = detach(s.held)
	}
	if err := s.settle(ctx, s.held, 0); err != nil { // the casts' fields come first
		return err
	}
	if s.held != nil && s.held.Bad == nil && !s.held.Skipped {
		visit(s.held, s.binding)
	}
	return s.lookAhead(ctx, s.binding, visit)
}

// encodeResults converts the results that are texts into values of f's column,
// each by encode, which is given its index.
func (s *Shaper) encodeResults(ctx context.Context, f *filler, results []convert.Result, encode func(i int) ([]byte, error)) error {
	var pending [][]byte
	var places []int
	for i := range results {
		if results[i].Value == nil {
			continue
		}
		value, err := encode(i)
		fault, _ := errors.AsType[*report.Error](err)
		switch {
		case err == nil:
			results[i].Value = value
		case errors.Is(err, convert.ErrEmpty):
			results[i].Value = nil
		case errors.Is(err, convert.ErrPending):
			pending, places = append(pending, value), append(places, i)
		case fault != nil && fault.Kind == report.BadRow && fault.File == "":
			results[i] = convert.Result{Err: fault}
		default:
			return err
		}
	}
	parsed, err := s.parse(ctx, f.result, pending)
	for i, result := range parsed {
		results[places[i]] = result
	}
	return err
}

// parse has the server read what an encoder left pending.
func (s *Shaper) parse(ctx context.Context, e *convert.Encoder, texts [][]byte) ([]convert.Result, error) {
	return convert.Parser{Session: s.parser.Session, Rules: e.Rules()}.Parse(ctx, e.Type(), texts)
}
