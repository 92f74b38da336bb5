package shape

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source"
)

// A filter reads one input's rows a chunk ahead, and marks as skipped those for which a
// condition is not true. Its chunks end at the same rows each time that the input is read.
type filter struct {
	ctx       context.Context
	stop      context.CancelFunc
	condition *condition
	shaper    *Shaper
	// overlaps is true if the server answers for one chunk while another is handed out.
	overlaps bool

	current, ahead *chunk
	answering      sync.WaitGroup // for ahead
	next           int            // in current
	read           int            // records in all chunks so far
	rec            record.Record
}

// A chunk is a copy of some records, with the arguments of the condition for each.
type chunk struct {
	records   []held
	contents  []byte
	arguments []byte
	seed      uint64 // tells it from others with the same arguments
	end       error  // what follows the records, if not another chunk

	notes   map[int]record.Record // the Bad, Flaw and Warnings of the records that have any
	truths  []truth
	errs    map[int]*report.Error
	failure error // to get those
}

// A held record is what a chunk keeps of one, and where its bytes end there.
type held struct {
	header                      *record.Header
	line, ordinal               int64
	content, arguments          uint32
	part                        int32
	headerOnly, more, childless bool
}

// Chunks start small, so that the first batch need not wait.
const (
	leastChunkRows = 4 << 10
	mostChunkRows  = 32 << 10
	mostChunkBytes = 2 << 20
)

func (c *condition) filter(ctx context.Context, rows *source.Stream) record.Reader {
	f := &filter{condition: c, shaper: c.shaper(rows), current: new(chunk), overlaps: c.sess.Capacity() > 1 && c.opts.BatchRows == 0}
	f.ctx, f.stop = context.WithCancel(ctx)
	return f
}

func (f *filter) Close() error {
	f.stop()
	f.answering.Wait()
	return f.shaper.stream.Close()
}

func (f *filter) Next() (*record.Record, error) {
	for f.next == len(f.current.records) {
		if f.current.end != nil {
			return nil, f.current.end
		}
		f.turn()
	}
	f.current.restore(f.next, &f.rec, f.condition.ofChildren)
	f.next++
	return &f.rec, nil
}

// turn makes the next chunk the current one.
func (f *filter) turn() {
	next, more := f.current, f.ahead == nil || f.ahead.end == nil
	if more {
		f.fill(next)
	}
	answer := func() { next.failure = f.condition.answer(f.ctx, f.shaper, next) }
	if f.overlaps {
		f.answering.Wait()
		f.current, f.ahead = cmp.Or(f.ahead, new(chunk)), next
	} else {
		answer()
	}
	if f.current.failure != nil {
		f.current.records, f.current.end = nil, f.current.failure
	} else if f.overlaps && more {
		f.answering.Go(answer)
	}
	f.next = 0
}

// fill reads the next records.
func (f *filter) fill(ch *chunk) {
	*ch = chunk{records: ch.records[:0], contents: ch.contents[:0], arguments: ch.arguments[:0], truths: ch.truths[:0],
		notes: map[int]record.Record{}, errs: map[int]*report.Error{}}
	rows, anyRow := min(max(f.read, leastChunkRows), mostChunkRows, cmp.Or(f.condition.opts.BatchRows, mostChunkRows)), false
	for counted := 0; counted < rows && len(ch.contents) < mostChunkBytes && ch.end == nil; {
		var rec *record.Record
		if rec, ch.end = f.shaper.stream.Next(); ch.end == nil {
			if !rec.HeaderOnly {
				counted, anyRow = counted+1, true
			}
			ch.end = f.add(ch, rec)
		}
	}
	if len(ch.records) > 0 {
		ch.seed = xxh3.HashStringSeed(ch.records[0].header.File, uint64(f.read)) + uint64(len(ch.records))
	}
	ch.truths = append(ch.truths, make([]truth, len(ch.records))...)
	f.read += len(ch.records)
	if anyRow {
		f.condition.noteFields(f.shaper)
	}
}

func (f *filter) add(ch *chunk, rec *record.Record) (err error) {
	s := f.shaper
	if s.binding == nil || rec.Header != s.binding.header {
		if rec, err = s.adopt(f.ctx, rec); err != nil {
			return err
		}
	}
	bad := rec.Bad
	if !rec.HeaderOnly && bad == nil {
		if rec, bad, err = f.addArguments(ch, rec); err != nil {
			return err
		}
	}
	if bad != nil || rec.Flaw != nil || len(rec.Warnings) > 0 {
		ch.notes[len(ch.records)] = record.Record{Bad: bad, Flaw: rec.Flaw, Warnings: slices.Clone(rec.Warnings)}
	}
	ch.contents = rec.AppendContent(ch.contents)
	ch.records = append(ch.records, held{rec.Header, rec.Line, rec.Ordinal, uint32(len(ch.contents)), uint32(len(ch.arguments)), rec.Part, rec.HeaderOnly, rec.More, rec.Childless})
	return nil
}

// addArguments adds those of a row, unless they make it a bad one. It returns rec, or a copy of it.
func (f *filter) addArguments(ch *chunk, rec *record.Record) (_ *record.Record, bad *report.Error, err error) {
	for s := f.shaper; ; {
		s.input.Line = rec.Line
		arguments, err := s.appendArguments(ch.arguments, rec, &s.binding.mappings[0])
		if err == convert.ErrPending { //nolint:errorlint // as in finishField
			ch.arguments = arguments
			return rec, nil, nil
		}
		if fault, ok := errors.AsType[*report.Error](err); ok && fault.At(rec.Header.File, rec.Line).Kind == report.BadRow {
			return rec, fault, nil
		}
		if !errors.Is(err, convert.ErrUnsettled) {
			return nil, nil, err
		}
		rec = detach(rec)
		if err := s.settle(f.ctx, rec, 0); err != nil {
			return nil, nil, err
		}
	}
}

// tuple returns the arguments for record i, which are empty if it needs no answer.
func (ch *chunk) tuple(i int) []byte {
	return ch.arguments[ch.before(i).arguments:ch.records[i].arguments]
}

func (ch *chunk) before(i int) *held {
	if i == 0 {
		return new(held)
	}
	return &ch.records[i-1]
}

// restore makes rec the chunk's record i, as the condition leaves it.
func (ch *chunk) restore(i int, rec *record.Record, ofChildren bool) {
	h, values := &ch.records[i], rec.Values
	*rec = ch.notes[i]
	rec.Header, rec.Line, rec.Part, rec.HeaderOnly, rec.More, rec.Childless, rec.Values = h.header, h.line, h.part, h.headerOnly, h.more, h.childless, values
	rec.Ordinal = h.ordinal
	rec.SetContent(ch.contents[ch.before(i).content:h.content])
	switch t := ch.truths[i]; {
	case rec.Childless: // that it lacks the element is no reason to leave it out
		rec.Skipped, rec.Bad = t != isTrue && (t != isUnknown || !ofChildren), nil
	case t == fails:
		placed := *ch.errs[i]
		rec.Bad = placed.At(h.header.File, h.line)
	default:
		rec.Skipped = t == isFalse || t == isUnknown
	}
}
