package submission

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"strconv"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/portal/mend"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/source/table"
)

const (
	maxUnpacked = 20      // times the largest upload
	maxRowSize  = 4 << 20 // the stages would hold several copies of it

	sampledRows = 200
)

// A reader is one reading of an input, from its top.
type reader struct {
	*source.Stream
	input    *input
	matcher  *dataset.Matcher
	used     func(heading string) bool // by the table or the options
	outline  *table.Outline
	legacy   legacy
	overlay  *mend.Overlay
	sampling bool

	first   *record.Record
	source  *record.Header
	binding *binding
	hidden  int64 // lines so far that are not rows in Excel
	index   int64 // of the next row, from 0
	size    int64 // of the rows so far, as they would be in a CSV file
	names   int   // in the headers so far
	rec     record.Record
	values  []record.Value

	otherPeriod bool // some row so far has named one that is not the chosen one
}

func (r *reader) Next() (*record.Record, error) {
	for {
		if rec, err := r.next(); !errors.Is(err, errLeftOut) {
			return rec, err
		}
	}
}

func (r *reader) next() (rec *record.Record, err error) {
	rec, r.first = r.first, nil
	if rec == nil {
		if rec, err = r.Stream.Next(); err != nil {
			r.noteLayout()
			if err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure
				r.input.mending.applied = r.overlay.Applied
			}
			return nil, r.failure(err)
		}
	}
	if rec.Header != r.source {
		if err := r.bind(rec.Header); err != nil {
			return nil, r.failure(err)
		}
	}
	r.rec = *rec
	r.rec.Header, r.rec.Line = r.binding.renamed, rec.Line-r.hidden
	if rec.HeaderOnly {
		return &r.rec, nil
	}
	r.binding.unguard(rec.Values)
	if rec.Header.Delimiter != 0 {
		r.hidden += breaksWithin(rec)
	}
	if r.sampling && r.index < sampledRows {
		r.sample(rec)
	}
	if rec, err = r.mend(rec); err != nil {
		return nil, err
	}
	if rec.Bad != nil {
		r.rec.Bad = r.binding.unparsed(rec.Bad)
	} else if r.binding.given != nil || r.input.sub.Period != "" {
		r.values = append(append(r.values[:0], r.binding.given...), rec.Values...)
		r.rec.Values = r.values
		r.fillPeriod()
	}
	switch repeated := r.input.repeated; {
	case rec.Bad != nil, r.input.dataset.Options.Reshapes():
	case repeated == nil && r.binding.key != nil:
		r.input.keys.addWritten(rec.Values, r.binding.key, r.index)
	case repeated.of(r.index) != 0:
		r.rec.Flaw = report.BadRowf("another row has the same key").Because(repeatedKey).At(rec.Header.File, r.rec.Line)
		r.rec.Flaw.Examples = []string{strconv.Itoa(int(repeated.of(r.index)))} // for sharedKeyOf
	}
	return &r.rec, r.check(rec)
}

// fillPeriod gives the chosen period to a record that has no such key, although others in its
// file do. An empty cell gets it too, unless it may stand for another period further up.
func (r *reader) fillPeriod() {
	b, period := r.binding, r.input.sub.Period
	at, ok := b.at[r.input.dataset.PeriodField]
	if !ok || period == "" {
		return
	}
	value := &r.values[len(b.given)+at]
	if value.Kind == record.Absent || len(bytes.TrimSpace(value.Data)) == 0 && !r.otherPeriod {
		*value = record.Value{Kind: record.Cell, Data: []byte(period)}
	}
	r.notePeriod(*value)
}

// notePeriod takes in a row's cell for the period.
func (r *reader) notePeriod(value record.Value) {
	written := bytes.TrimSpace(value.Data)
	r.otherPeriod = r.otherPeriod || len(written) > 0 && string(written) != r.input.sub.Period
}

// check bounds the rows that a compressed file can unpack to, and refuses text
// that its encoding garbles.
func (r *reader) check(rec *record.Record) error {
	var size int64
	if len(rec.Values) == 0 {
		size = int64(len(rec.Raw))
	}
	garbled := false
	for _, v := range rec.Values {
		size, garbled = size+int64(len(v.Data))+1, garbled || r.legacy.garbled(v.Data)
	}
	r.index, r.size = r.index+1, r.size+size
	var code report.Code
	switch {
	case size > maxRowSize:
		code = report.LongRecord
	case r.index > r.input.limits.Rows || r.size/maxUnpacked > r.input.limits.Bytes:
		code = tooManyRows
	case garbled:
		code = mixedEncodings
	default:
		return nil
	}
	return stopFor(Problem{Code: code, Examples: []Example{{Row: r.rec.Line}}})
}

// sample keeps the first few distinct values of each column.
func (r *reader) sample(rec *record.Record) {
	const maxSamples = 20
	in := r.input
	in.samples = append(in.samples, make([][]string, max(min(len(rec.Values), maxColumns)-len(in.samples), 0))...)
	for i, v := range rec.Values[:min(len(rec.Values), maxColumns)] {
		if len(v.Data) == 0 || len(in.samples[i]) == maxSamples {
			continue
		}
		if value := shorten(string(v.Data)); !slices.Contains(in.samples[i], value) {
			in.samples[i] = append(in.samples[i], value)
		}
	}
}

// noteLayout tells the input what this reading has found of the table's bounds. What an
// earlier one found beyond that stays: the rows above a chosen header, and the end.
func (r *reader) noteLayout() {
	known := r.input.layout
	l := layout{*r.outline, r.hidden}
	if len(known.Top) > 0 && r.input.options.SkipRows != nil {
		l.Top = known.Top
	}
	if l.Footer == nil && known.Footer != nil && r.input.binding != nil {
		l.Footer, l.hiddenAtEnd = known.Footer, known.hiddenAtEnd
	}
	r.input.layout = l
}

func (r *reader) failure(err error) error {
	if e, ok := errors.AsType[*report.Error](err); ok {
		placed := *e
		return placed.At(e.File, max(e.Line-r.hidden, 0))
	}
	r.input.ended.Store(err == io.EOF) //nolint:errorlint // a wrapped EOF is a failure
	return err
}

// bindFirst binds the header that the file starts with.
func (r *reader) bindFirst() error { return r.bind(r.first.Header) }

func (r *reader) bind(h *record.Header) error {
	const maxLeftOut = 20
	const maxNames = 1 << 20 // each new key of JSON brings a header with all the keys so far
	r.names += len(h.Fields)
	if r.names > maxNames {
		return stopFor(Problem{Code: unreadable})
	}
	if old := r.source; old != nil && (!h.SameFile(old) || h.Tabular != old.Tabular || h.Tabular && h.Line != old.Line) {
		return stopFor(Problem{Code: severalFiles}) // a row's number would not say where it is
	}
	in := r.input
	b := r.match(h, in.sub.Answers.Columns)
	b = cmp.Or(r.recalled(h, b), b)
	if in.binding == nil || len(h.Fields) >= len(in.binding.original.Fields) {
		in.binding, in.leftOut = b, b.leftOut[:min(len(b.leftOut), maxLeftOut)]
	}
	if s := r.refusal(b); s != nil {
		r.sampleOn()
		if s.question != nil {
			s.question.Columns = in.columns(b.unmatched)
			in.suggest(s.question, b)
		}
		return s
	}
	r.source, r.binding = h, b
	in.bindings.Store(b.renamed, b)
	return nil
}

// sampleOn reads on after a stop, for values to show beside the headings.
func (r *reader) sampleOn() {
	for range sampledRows {
		rec, err := r.Stream.Next()
		if err != nil {
			return // a failure shows again once the columns are settled
		}
		r.sample(rec)
	}
}
