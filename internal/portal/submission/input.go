package submission

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/spec"
)

// An input is an uploaded file as a load may see it: with the dataset's
// fields under their own names and nothing else, and with Excel's row numbers.
type input struct {
	source.Input
	sub     *Submission
	dataset *dataset.Dataset
	limits  Limits

	repeated []bool   // by index, whether to refuse a row for its key
	keys     keys     // as written; the reader's until the load ends
	leftOut  []string // the first such headings; likewise

	readings report.Readings

	stream atomic.Pointer[source.Stream]
	ended  atomic.Bool

	bindings sync.Map // each *binding, by its renamed header
}

// prepare returns the options of the file's load, with the sender's answers in them.
func (in *input) prepare(context.Context) spec.Options {
	o := in.dataset.OptionsFor(in.sub.Org)
	for topic, setting := range settings(&o) {
		*setting = cmp.Or(in.sub.Answers.Settings[topic], *setting)
	}
	return o
}

// conclude takes note of how a load read the file, and returns what it ends with.
func (in *input) conclude(readings report.Readings, err error) error {
	in.readings = readings
	return err
}

// close lets go of the file.
func (in *input) close() { in.stream.Store(nil) }

// percent goes by the rows that the check counted, or else by bytes.
func (in *input) percent(rows int64) int {
	done, total := rows, in.sub.Result.Counts.Read
	stream := in.stream.Load()
	if total == 0 && stream != nil {
		done, total = stream.BytesRead(), in.Size()
	}
	return int(min(100*done/max(total, 1), 99))
}

func (in *input) bindingOf(renamed *record.Header) *binding {
	b, _ := in.bindings.Load(renamed)
	return b.(*binding)
}

func (in *input) Open(ctx context.Context, opts source.Options, _ int) (record.Reader, error) {
	r := &reader{input: in, matcher: in.dataset.Matcher(), used: opts.Known}
	opts.Known = func(heading string) bool {
		return r.matcher.Match(heading) != nil || in.sub.Answers.Columns[heading] != "" || r.used(heading)
	}
	opts.Columns = in.dataset.Fields.Names()
	opts.MaxUnpacked = 2 * (maxUnpacked*in.limits.Bytes + maxRowSize) // rows that are too many or too long are told first
	err := r.start(ctx, opts)
	if e, ok := errors.AsType[*report.Error](err); ok && e.Code == report.UnknownHeader {
		opts.Known = nil // find the header by its shape, and ask what its names mean
		err = r.start(ctx, opts)
	}
	if err != nil {
		return nil, err
	}
	if r.first.Header.Delimiter != 0 {
		r.hidden = hiddenUpTo(ctx, in.Input, opts, r.first.Header)
	}
	in.keys = in.keys[:0]
	in.stream.Store(r.Stream)
	return r, nil
}

type reader struct {
	*source.Stream
	input   *input
	matcher *dataset.Matcher
	used    func(heading string) bool // by the table or the options

	first   *record.Record
	source  *record.Header
	binding *binding
	hidden  int64 // lines so far that are not rows in Excel
	index   int64 // of the next row, from 0
	size    int64 // of the rows so far, as they would be in a CSV file
	names   int   // in the headers so far
	rec     record.Record
	values  []record.Value
}

func (r *reader) start(ctx context.Context, opts source.Options) (err error) {
	r.Stream = source.NewStream(ctx, []source.Input{r.input.Input}, opts)
	if r.first, err = r.Stream.Next(); err != nil {
		_ = r.Close() // it was only read
	}
	return err
}

func (r *reader) Next() (rec *record.Record, err error) {
	rec, r.first = r.first, nil
	if rec == nil {
		if rec, err = r.Stream.Next(); err != nil {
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
	if rec.Header.Delimiter != 0 {
		r.hidden += breaksWithin(rec)
	}
	if rec.Bad != nil {
		r.rec.Bad = r.binding.unparsed(rec.Bad)
	} else if r.binding.owner != nil {
		r.values = append(append(r.values[:0], r.binding.owner...), rec.Values...)
		r.rec.Values = r.values
	}
	switch repeated := r.input.repeated; {
	case repeated == nil && rec.Bad == nil && r.binding.key != nil:
		r.input.keys.addWritten(rec.Values, r.binding.key, r.index)
	case r.index < int64(len(repeated)) && repeated[r.index]:
		r.rec.Bad = report.BadRowf("another row has the same key").Because(repeatedKey)
	}
	return &r.rec, r.count(rec)
}

const (
	maxUnpacked = 20      // times the largest upload
	maxRowSize  = 4 << 20 // the stages would hold several copies of it
)

// count bounds the rows that a compressed file can unpack to.
func (r *reader) count(rec *record.Record) error {
	var size int64
	if len(rec.Values) == 0 {
		size = int64(len(rec.Raw))
	}
	for _, v := range rec.Values {
		size += int64(len(v.Data)) + 1
	}
	if size > maxRowSize {
		return stopFor(Problem{Code: longRow, Examples: []Example{{Row: r.rec.Line}}})
	}
	r.index, r.size = r.index+1, r.size+size
	if r.index > r.input.limits.Rows || r.size/maxUnpacked > r.input.limits.Bytes {
		return stopFor(Problem{Code: tooManyRows, Examples: []Example{{Row: r.rec.Line}}})
	}
	return nil
}

func (r *reader) failure(err error) error {
	if e, ok := errors.AsType[*report.Error](err); ok {
		placed := *e
		return placed.At(e.File, max(e.Line-r.hidden, 0))
	}
	r.input.ended.Store(err == io.EOF) //nolint:errorlint // a wrapped EOF is a failure
	return err
}

func (r *reader) bind(h *record.Header) error {
	const maxLeftOut = 20
	const maxNames = 1 << 20 // each new key of JSON brings a header with all the keys so far
	r.names += len(h.Fields)
	if r.names > maxNames {
		return stopFor(Problem{Code: unreadable})
	}
	if r.source != nil && (h.Tabular || r.source.Tabular || !h.SameFile(r.source)) {
		return stopFor(Problem{Code: severalFiles}) // a row's number would not say where it is
	}
	b := r.match(h)
	if err := r.check(b); err != nil {
		return err
	}
	r.source, r.binding = h, b
	r.input.leftOut = b.leftOut[:min(len(b.leftOut), maxLeftOut)]
	r.input.bindings.Store(b.renamed, b)
	return nil
}
