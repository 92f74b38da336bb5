package shape

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
)

// A Shaper converts the records of a stream for one table.
type Shaper struct {
	table         *catalog.Table
	stream        *source.Stream
	opts          Options
	relatives     []Relative
	keepOriginals bool
	parser        convert.Parser
	columns       *nameIndex
	tested        *nameIndex // the fields that --where may read
	fillers       []*filler  // one for each of the table's columns
	cleaner       *cleaner
	layouts       map[string]*layout
	readsTarget   bool // a lookup does

	settlesResults bool // some expression yields text for a column with conventions
	// reading is held by Next, and by a draft that looks ahead to settle those.
	reading sync.Mutex
	last    *Draft // that Next returned, when it settles results

	// These speak of the current input.
	input        *convert.Input
	binding      *binding
	layout       *layout
	settled      bool  // the encoders have observed all of it
	stop         error // what they then found in doubt
	matchedLater bool  // a record still to come has a field that fills a column

	held      *record.Record // read, but left for the next draft
	err       error          // what Next returns once the rows before it are out
	rows      int64
	converted bool // some row was, and so was not skipped
	digest    uint64
	digested  *layout       // that of the last row
	bad       *report.Error // the current row's mistakes
	absent    []byte        // the current row's absent columns, in 16 bits each
	scratch   []byte

	distinct  distinct
	childless childless
	// converts, unless nil, says which columns get their values. The others are NULL.
	converts func(*filler) bool

	warnings   report.Warnings
	omitted    omissions       // by the bindings before the current one
	readings   report.Readings // of the inputs before the current one
	sawRejects bool
	// unmetFields are the names of --fields that no header has had.
	unmetFields []string

	// These belong to Complete.
	spare          []byte // to build a batch's data in
	resultReadings report.Readings
}

// A Limit bounds a draft, but never parts the rows of one record. Zero is no bound.
type Limit struct {
	Rows int
	// Bytes bounds all that the draft holds. Its last row may go beyond.
	Bytes int
}

// New checks the options against the table, and returns a shaper that starts
// at the stream's next record. It uses the session only for --compute,
// --lookup, and a --const that we cannot read ourselves.
func New(ctx context.Context, sess *session.Session, table *catalog.Table, stream *source.Stream, opts Options, relatives ...Relative) (*Shaper, error) {
	if err := Check(opts); err != nil {
		return nil, err
	}
	s := unconfigured(sess, table, stream, opts)
	s.relatives, s.keepOriginals = relatives, s.keepOriginals && len(relatives) == 0 // or else the group has them
	if err := s.configure(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// unconfigured returns a shaper that has no fillers yet.
func unconfigured(sess *session.Session, table *catalog.Table, stream *source.Stream, opts Options) *Shaper {
	rules, _ := rulesOf(opts)
	return &Shaper{
		table: table, stream: stream, opts: opts, keepOriginals: opts.KeepsRejects(), unmetFields: slices.Clone(opts.Fields),
		parser:  convert.Parser{Session: sess, Rules: rules.OnServer(table.Server.TimeZone)},
		columns: indexNames(columnNames(table)),
		tested:  indexNames(conditionWords(opts)),
		cleaner: newCleaner(opts),
		layouts: map[string]*layout{},
	}
}

// Continue has the shaper go on with another stream, once it has read the last.
func (s *Shaper) Continue(stream *source.Stream) {
	s.omitted = s.omitted.with(s.binding)
	s.stream, s.binding, s.err, s.distinct = stream, nil, nil, distinct{}
}

// Next returns the next rows, at least one, or io.EOF after the last. The rows
// before a fatal error come first, less those of its own record, and the error on the
// following call. Next uses the session only by Aside.
func (s *Shaper) Next(ctx context.Context, limit Limit) (*Draft, error) {
	s.reading.Lock()
	defer s.reading.Unlock()
	if s.err == nil {
		s.err = ctx.Err()
	}
	d := &Draft{Batch: record.NewBatch(), shaper: s}
	d.Start = s.rows
	for more := false; s.err == nil && (more || !d.full(limit)); {
		rec, err := s.nextRow(ctx)
		s.err = err
		if err != nil {
			break
		}
		if !s.fits(d) {
			s.held = rec
			break
		}
		more = rec.More
		s.err = s.put(ctx, d, rec)
		if len(d.Rows) == sampleRows {
			d.reserve(limit)
		}
	}
	s.rows -= int64(d.dropOpenRecord())
	if len(d.Rows) == 0 {
		d.Release()
		return nil, s.err
	}
	s.chain(d)
	return d, nil
}

// fits reports whether the row that nextRow has returned can go into the draft.
func (s *Shaper) fits(d *Draft) bool {
	return len(d.Rows) == 0 || d.layout == s.layout && (!s.settlesResults || d.input == s.input)
}

// put adds that row to a draft which it fits.
func (s *Shaper) put(ctx context.Context, d *Draft, rec *record.Record) error {
	if len(d.Rows) == 0 {
		d.setLayout(s.layout)
		d.input = s.input
	}
	more, file, line := rec.More, rec.Header.File, rec.Line
	err := s.add(ctx, d, rec)
	if more && err == nil && d.size() > mostRecordBytes {
		return report.Failuref("the rows of this record come to over %d MB, and must be committed together", mostRecordBytes>>20).
			At(file, line).Try("split the record, or leave its long fields out with --ignore")
	}
	return err
}

// chain notes a draft that is handed out, for an earlier one that may look ahead.
func (s *Shaper) chain(d *Draft) {
	if !s.settlesResults {
		return
	}
	if s.last != nil {
		s.last.next = d
	}
	s.last = d
}

// nextRow returns the next record that is a row, having bound its header.
func (s *Shaper) nextRow(ctx context.Context) (*record.Record, error) {
	if rec := s.held; rec != nil {
		s.held = nil
		return rec, nil
	}
	for {
		rec, err := s.stream.Next()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure
			return nil, cmp.Or(s.distinct.finish(), s.childless.flush(ctx), err)
		} else if err != nil {
			return nil, err
		}
		for _, w := range rec.Warnings {
			s.warnings.Add(w)
		}
		if s.binding == nil || rec.Header != s.binding.header {
			rec, err = s.adopt(ctx, rec)
			if err != nil {
				return nil, err
			}
		}
		if s.opts.Strict && (rec.HeaderOnly || len(rec.Warnings) > 0) {
			if err := s.refuseWarnings(); err != nil {
				return nil, err
			}
		}
		if rec.IsRow() {
			return rec, nil
		}
		if rec.Childless && !rec.Skipped {
			if err := s.addChildless(ctx, rec); err != nil {
				return nil, err
			}
		}
	}
}

// adopt makes rec's header the current one. It returns rec, or a copy of it.
func (s *Shaper) adopt(ctx context.Context, rec *record.Record) (*record.Record, error) {
	h := rec.Header
	if old := s.binding; old == nil || !old.header.SameFile(h) {
		s.startInput(h)
	} else if slices.Equal(old.header.Fields, h.Fields) { // the same header, read again after a look ahead
		old.header = h
		return rec, nil
	}
	s.sawRejects = s.sawRejects || h.Rejects
	b, fault := s.bind(h)
	if fault == nil && b.mismatch != nil && !h.Tabular {
		rec = detach(rec)
		if err := s.seekFields(ctx, b); err != nil {
			return nil, err
		}
		b, fault = s.bind(h)
	}
	if fault == nil {
		fault = cmp.Or(b.mismatch, s.missingRequired(b))
	}
	if fault != nil {
		if s.rows > 0 {
			fault.Kind = report.Failure
		}
		return nil, fault.At(h.File, headerLine(rec))
	}
	for _, m := range b.mappings {
		m.filled = m.filled || !h.Tabular && m.fed()
	}
	s.omitted = s.omitted.with(s.binding)
	s.binding, s.layout = b, s.layoutOf(b)
	return rec, nil
}

func (s *Shaper) startInput(h *record.Header) {
	if s.input != nil {
		for _, f := range s.fillers {
			s.readings.Add(f.readings(f.encoders...)...)
		}
	}
	s.input, s.settled, s.stop, s.matchedLater = &convert.Input{Header: h}, false, nil, false
	for _, f := range s.fillers {
		f.filledLater = false
		for _, e := range f.encoders {
			e.Start(s.input)
		}
	}
}

// headerLine returns the line that brought rec's header.
func headerLine(rec *record.Record) int64 {
	if rec.Header.Tabular || rec.Line == 0 {
		return rec.Header.Line
	}
	return rec.Line
}

// ReadsTarget reports whether a lookup's parent is the target itself. A draft
// may then be completed only once all earlier ones are written.
func (s *Shaper) ReadsTarget() bool { return s.readsTarget }

// Readings returns how the numbers and dates of the rows so far were read. It must
// not be called beside Next or Complete.
func (s *Shaper) Readings() report.Readings {
	all := slices.Clone(s.readings)
	all.Add(s.resultReadings...)
	for _, f := range s.fillers {
		all.Add(f.readings(f.encoders...)...)
		if f.compute != nil {
			all.Add(f.readings(f.result)...)
		}
	}
	return all
}

// SawRejects reports whether any input so far was a rejects file. Like
// Warnings, it must not be called beside Next.
func (s *Shaper) SawRejects() bool { return s.sawRejects }
