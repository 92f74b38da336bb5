package upload

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/source/text"
)

// An input is an uploaded file as the pipeline may see it: with the dataset's
// fields under their own names and nothing else, and with Excel's row numbers.
type input struct {
	source.Input
	run         *run
	hiddenLines int64          // at its start, which Excel does not show
	repeated    map[int64]bool // the places of rows to refuse for their key

	stream atomic.Pointer[source.Stream]
	ended  atomic.Bool

	mu       sync.Mutex
	bindings []*binding
}

// hiddenLines counts the line that only tells Excel the separator.
func hiddenLines(file io.Reader) int64 {
	head, _ := io.ReadAll(io.LimitReader(file, 16)) // a failure shows again on loading
	if bytes.HasPrefix(bytes.ToLower(bytes.TrimLeft(head, text.BOM+`"`)), []byte("sep=")) {
		return 1
	}
	return 0
}

// percent goes by the rows that the check counted, or else by bytes.
func (in *input) percent(rows int64) int {
	done, total := rows, in.run.Findings.Counts.Read
	if stream := in.stream.Load(); total == 0 && stream != nil {
		done, total = stream.BytesRead(), in.Size()
	}
	return int(min(100*done/max(total, 1), 99))
}

func (in *input) bindingOf(h *record.Header) *binding {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.bindings[slices.IndexFunc(in.bindings, func(b *binding) bool { return b.renamed == h })]
}

func (in *input) leftOut() []string {
	const most = 20
	in.mu.Lock()
	defer in.mu.Unlock()
	headings := in.bindings[len(in.bindings)-1].leftOut
	return headings[:min(len(headings), most)]
}

func (in *input) Open(ctx context.Context, opts source.Options, _ int) (record.Reader, error) {
	r := &reader{input: in, matcher: in.run.dataset.Matcher(), used: opts.Known, hidden: in.hiddenLines}
	opts.Known = func(heading string) bool {
		return r.matcher.Match(heading) != nil || in.run.Answers.Columns[heading] != "" || r.used(heading)
	}
	opts.Columns = nil
	for _, f := range in.run.dataset.Fields {
		opts.Columns = append(opts.Columns, f.Name)
	}
	err := r.start(ctx, opts)
	if e, ok := errors.AsType[*report.Error](err); ok && e.Code == report.UnknownHeader {
		opts.Known = nil // find the header by its shape, and ask what its names mean
		err = r.start(ctx, opts)
	}
	if err != nil {
		return nil, err
	}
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
	place   int64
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
	if rec, r.first = r.first, nil; rec == nil {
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
	} else if r.binding.hasOwner {
		r.values = append(append(r.values[:0], r.binding.owner), rec.Values...)
		r.rec.Values = r.values
	}
	if len(r.input.repeated) > 0 && r.input.repeated[r.place] {
		r.rec.Bad = report.BadRowf("another row has the same key").Because(repeatedKey)
	}
	if r.place++; r.place > r.input.run.maxRows {
		return nil, &stop{Findings{Problems: []Problem{{Code: tooManyRows, Examples: []Example{{Row: r.rec.Line}}}}}}
	}
	return &r.rec, nil
}

func (r *reader) failure(err error) error {
	if e, ok := errors.AsType[*report.Error](err); ok {
		placed := *e
		return placed.At(e.File, max(e.Line-r.hidden, 0))
	}
	r.input.ended.Store(err == io.EOF) //nolint:errorlint // a wrapped EOF is a failure
	return err
}

// breaksWithin counts the line breaks in a row's cells.
func breaksWithin(rec *record.Record) (n int64) {
	if len(rec.Values) == 0 {
		return text.Lines(rec.Raw)
	}
	for _, v := range rec.Values {
		if bytes.IndexByte(v.Data, '\n') >= 0 {
			n += text.Lines(v.Data)
		}
	}
	return n
}

func (r *reader) bind(h *record.Header) error {
	b := r.match(h)
	if err := r.check(b); err != nil {
		return err
	}
	if h.Delimiter != 0 {
		r.hidden += text.Lines([]byte(strings.Join(h.Fields, " ")))
	}
	r.source, r.binding = h, b
	r.input.mu.Lock()
	defer r.input.mu.Unlock()
	r.input.bindings = append(r.input.bindings, b)
	return nil
}
