package submission

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/source/table"
	"github.com/pgpour/pgpour/internal/spec"
)

// An input is an uploaded file as a load may see it: with the dataset's
// fields under their own names and nothing else, and with Excel's row numbers.
type input struct {
	source.Input
	sub     *Submission
	dataset *dataset.Dataset
	limits  Limits
	memory  memory
	mending mending

	options source.Options // with which the file is opened
	opened  *reader        // by prepare, for the load to take
	failure error          // or why it could not be

	expansion spec.Options // those of the load, if it expands the file's records

	repeated sharedKeys // the rows to refuse for their keys

	// These are the reader's until the load ends.
	keys    keys // as written
	layout  layout
	binding *binding   // the latest, which has the most columns
	samples [][]string // by column, some values of the first rows
	leftOut []string   // the first such headings

	reading Reading // once it has ended

	stream atomic.Pointer[source.Stream]
	ended  atomic.Bool

	bindings sync.Map // each *binding, by its renamed header
}

// prepare opens the file, and returns the options of its load: the dataset's, under
// what the file's headings and its sender say. The input must then be closed.
func (in *input) prepare(ctx context.Context) spec.Options {
	o := in.dataset.OptionsFor(in.sub.Org)
	o.PlainValues = true
	if in.dataset.HasLayout() && in.isOwnFile(ctx, o) {
		o = dataset.WithoutLayout(o)
	}
	in.sub.Answers.applyTo(in.dataset, &o)
	in.options = in.sourceOptions(o)
	o.SkipBelowHeader = nil // the load has no use for it, and may have been told of no header
	in.openFirst(ctx)
	if encoding := in.encodingShown(); encoding != "" {
		in.options.Encoding = encoding
		in.openFirst(ctx)
	}
	if in.failure == nil {
		in.opened.sampling = true
		in.failure = in.opened.bindFirst()
	}
	if in.failure == nil {
		in.binding.declared(in.sub.Answers).applyTo(in.dataset, &o)
		in.reshape(&o)
	}
	return o
}

func (in *input) sourceOptions(o spec.Options) source.Options {
	return source.Options{
		Options: o, Columns: in.dataset.Fields.Names(), Places: shape.Places(o), ErrorHeadings: errorHeadings(),
		MaxRecord:   maxRowSize,
		MaxUnpacked: 2 * (maxUnpacked*in.limits.Bytes + maxRowSize), // rows that are too many or too long are told first
	}
}

// openFirst reads down to the header, as if nothing were known of the file.
func (in *input) openFirst(ctx context.Context) {
	in.layout, in.binding, in.samples = layout{}, nil, nil
	in.placeHeader(ctx)
	in.opened, in.failure = in.open(ctx)
}

// encodingShown returns the encoding that the headings of a file which is not UTF-8
// show, or "" if they do not, or one is given.
func (in *input) encodingShown() string {
	e, ok := errors.AsType[*report.Error](in.failure)
	if !ok || e.Code != report.InvalidEncoding || in.options.Encoding != "" || in.layout.Declared {
		return ""
	}
	cells, _ := accentedCells(e)
	return encodingOfLabels(cells, in.dataset.Fields)
}

// placeHeader has the header taken from the rows that the sender chose, if she did.
func (in *input) placeHeader(ctx context.Context) {
	first, last, err := parseRows(in.sub.Answers.Settings[nameOf(headerTopic, "")])
	if err != nil {
		return
	}
	o := &in.options
	o.SkipRows, o.HeaderRows, o.Names, o.Columns, o.NoHeader = nil, 0, nil, nil, first == 0
	if o.NoHeader {
		return
	}
	if r, err := in.start(ctx, true); err == nil { // for the rows at the top, whatever it makes of them
		_ = r.Close() // it was only read
	}
	filled := slices.DeleteFunc(in.layout.rows(in.layout.Top), func(e Example) bool { return e.Row < first || e.Row > last })
	o.SkipRows, o.HeaderRows = new(int(in.layout.lineOf(first)-1)), max(len(filled), 1)
}

// Open returns the reader that prepare has opened, and after that new ones.
func (in *input) Open(ctx context.Context, _ source.Options, _ int) (_ record.Reader, err error) {
	r := in.opened
	if in.failure != nil {
		return nil, in.failure
	} else if r == nil {
		if r, err = in.open(ctx); err != nil {
			return nil, err
		}
	}
	in.opened = nil
	in.keys.discard()
	in.stream.Store(r.Stream)
	return r, nil
}

// close lets go of the file, unless a load has taken it.
func (in *input) close() {
	if in.opened != nil {
		_ = in.opened.Close() // it was only read
	}
	in.opened = nil
}

func (in *input) open(ctx context.Context) (*reader, error) {
	r, err := in.start(ctx, true)
	if e, ok := errors.AsType[*report.Error](err); ok && e.Code == report.UnknownHeader {
		return in.start(ctx, false) // and ask what its names mean
	}
	return r, err
}

// start reads down to the header, which it finds by its names or else by its shape.
func (in *input) start(ctx context.Context, byNames bool) (_ *reader, err error) {
	r := &reader{input: in, matcher: in.dataset.Matcher(), used: shape.Known(in.dataset.Table, in.options.Options), outline: new(table.Outline)}
	opts := in.options
	opts.Outline = r.outline
	if byNames {
		opts.Known = func(heading string) bool {
			name, _ := cutNotation(heading)
			return r.matcher.Match(name) != nil || in.sub.Answers.Columns[heading] != "" || r.used(heading)
		}
	}
	r.Stream = source.NewStream(ctx, []source.Input{in.Input}, opts)
	r.first, err = r.Stream.Next()
	r.noteLayout()
	if err != nil {
		_ = r.Close() // it was only read
		if e, ok := errors.AsType[*report.Error](err); ok && e.Line > 0 {
			r.hidden = in.layout.hiddenAbove(e.Line)
		}
		return nil, r.failure(err)
	}
	r.hidden, r.legacy = in.layout.hiddenAboveData(), legacyNamed(in.layout.Encoding)
	r.overlay = in.mending.log.Over(in.layout.Sheet)
	return r, nil
}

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
