package shape

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source"
)

// mostColumns is PostgreSQL's limit for a table.
const mostColumns = 1600

// A survey learns which columns an input needs, and what they must hold.
type survey struct {
	opts       Options
	rules      convert.Rules
	cleaner    *cleaner
	table      *catalog.Table // with no columns, if it is to be created
	columns    *nameIndex
	directives []directive
	directed   *nameIndex // of the directives' columns

	candidates []*candidate
	byLabel    map[string]*candidate
	widening   []*convert.Guess // by column of the table; nil for those that cannot widen

	unread *report.Error // about the first row that could not be parsed

	header   *record.Header
	input    *convert.Input
	samplers []sampler
	backlog  backlog
	mismatch *report.Error // about the names in header
}

// A candidate is a field or directive that has no column yet.
type candidate struct {
	label    string
	guess    *convert.Guess
	unnamed  bool
	needed   bool // by more than JSON records that give no row to write
	collides bool // with the usual name of another field of the same input
}

// A sampler takes one value of each record to a guess.
type sampler struct {
	input
	guess *convert.Guess
	place int // of the guess in the backlog

	candidate *candidate // that is needed if a row has the value, or nil
}

func newSurvey(opts Options, table *catalog.Table) (*survey, error) {
	if err := Check(opts); err != nil {
		return nil, err
	}
	if table == nil {
		table = &catalog.Table{}
	}
	s := &survey{opts: opts, cleaner: newCleaner(opts), table: table, columns: indexNames(columnNames(table)), byLabel: map[string]*candidate{}}
	s.backlog.places = map[*convert.Guess]int{}
	s.rules, _ = rulesOf(opts)
	s.directives, _ = directivesOf(opts)
	var directed []string
	for _, d := range s.directives {
		directed = append(directed, d.column)
	}
	s.directed = indexNames(directed)
	s.widening = make([]*convert.Guess, len(table.Columns))
	for i, c := range table.Columns {
		if c.Type.Integer() && !c.Domain && !c.Generated {
			s.widening[i] = convert.NewNumberGuess(rulesFor(s.rules, opts, s.subjectsOf(c.Name)...))
		}
	}
	return s, nil
}

func (s *survey) read(ctx context.Context, stream *source.Stream) error {
	defer s.backlog.observing.Wait()
	for ctx.Err() == nil {
		rec, err := stream.Next()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure
			for _, d := range s.directives {
				s.guessFor(d)
			}
			return s.endInput()
		}
		if err == nil && rec.Header != s.header {
			err = s.adopt(rec)
		}
		if err == nil && s.opts.Strict {
			err = Refusal(rec.Warnings)
		}
		if err != nil {
			return err
		}
		if s.unread == nil {
			s.unread = rec.Bad
		}
		if !rec.IsRow() || rec.Skipped || rec.Bad != nil {
			continue
		}
		s.input.Line = rec.Line
		for i := range s.samplers {
			v, err := s.cleaner.value(rec, &s.samplers[i].input)
			if c := s.samplers[i].candidate; c != nil && v.Kind != record.Absent {
				c.needed = true
			}
			if err == nil {
				s.backlog.add(s.samplers[i].place, v, s.input)
			} else if bad, ok := errors.AsType[*report.Error](err); ok && bad.Code == report.SpoiledCell && s.unread == nil {
				bad.At(rec.Header.File, rec.Line).Column = rec.Header.Fields[s.samplers[i].field]
				s.unread = bad
			}
		}
	}
	return ctx.Err()
}

func (s *survey) adopt(rec *record.Record) error {
	if s.header != nil && !s.header.SameFile(rec.Header) {
		if err := s.endInput(); err != nil {
			return err
		}
	}
	if s.header == nil || !s.header.SameFile(rec.Header) {
		s.input = &convert.Input{Header: rec.Header}
	}
	s.header, s.samplers, s.mismatch = rec.Header, nil, nil
	fault := s.bind(newFieldSet(rec.Header, s.opts))
	if fault == nil && len(s.candidates)+len(s.table.Columns) > mostColumns {
		fault = report.Usagef("the input has more fields than the %d columns that a table can have", mostColumns).
			Try("leave some out with --ignore, or make the table yourself")
	}
	if s.mismatch != nil {
		s.mismatch.At(rec.Header.File, headerLine(rec))
	}
	if fault != nil {
		return fault.At(rec.Header.File, headerLine(rec))
	}
	return nil
}

func (s *survey) endInput() error {
	s.backlog.drain(s.input)
	if s.mismatch != nil {
		return s.mismatch
	}
	guesses := make([]*convert.Guess, len(s.samplers))
	for i, p := range s.samplers {
		guesses[i] = p.guess
	}
	convert.EndInput(s.input, guesses...)
	return nil
}

func (s *survey) bind(fields *fieldSet) *report.Error {
	isDirected := func(c int) bool { return s.directed.has(s.table.Columns[c].Name) }
	matches, fault := fields.matches(s.table, s.columns, isDirected)
	if fault = cmp.Or(fields.checkListed(s.opts), fault); fault != nil {
		return fault
	}
	taken := slices.Clone(fields.ignored)
	unfilled := make([]bool, len(matches))
	for c, at := range matches {
		for _, field := range []int{at.field, at.alt} {
			if field != none {
				taken[field] = true
			}
		}
		unfilled[c] = at.field == none && !s.table.Columns[c].Generated && !isDirected(c)
		s.addSampler(at, nil, s.widening[c], s.table.Columns[c].Name)
	}
	readers, fault := s.readers(fields, taken)
	if fault != nil {
		return fault
	}
	byName := map[string]*candidate{}
	for i, label := range fields.labels {
		for _, r := range readers[i] {
			if guess := s.guessFor(r.directive); r.flag == MapFlag {
				s.addSampler(match{i, none}, r.path, guess, r.column)
			}
		}
		if taken[i] || fields.unlisted[i] || s.directed.has(label) {
			continue
		}
		c, name := s.candidate(label), usualName(label)
		if other := byName[name]; other != nil {
			c.collides, other.collides = true, true
		}
		byName[name], c.unnamed = c, unnamed(fields.header.Fields[i])
		s.addSampler(match{i, none}, nil, c.guess, label)
		c.needed, s.samplers[len(s.samplers)-1].candidate = c.needed || fields.header.Tabular, c
		if s.mismatch == nil {
			s.mismatch = fields.misspelling(i, s.columns, unfilled)
		}
	}
	return nil
}

// A reader is a directive that reads a field.
type reader struct {
	directive
	path *path
}

// readers lists the directives by field, and marks as taken the fields that
// they use up, which need no column of their own.
func (s *survey) readers(fields *fieldSet, taken []bool) (map[int][]reader, *report.Error) {
	readers := map[int][]reader{}
	for _, d := range s.directives {
		for _, o := range d.origins {
			field, fault := o.locate(fields, d)
			if fault != nil {
				return nil, fault
			}
			if field != none {
				readers[field] = append(readers[field], reader{d, o.path})
				taken[field] = taken[field] || o.path == nil
			}
		}
	}
	return readers, nil
}

// guessFor returns the guess for a directive's column, which is nil if that
// exists and cannot widen.
func (s *survey) guessFor(d directive) *convert.Guess {
	if at := s.columns.find(d.column).at; len(at) > 0 {
		return s.widening[at[0]]
	}
	c := s.candidate(d.column)
	c.needed = true
	return c.guess
}

func (s *survey) candidate(label string) *candidate {
	if s.byLabel[label] == nil {
		s.byLabel[label] = &candidate{label: label, guess: convert.NewGuess(rulesFor(s.rules, s.opts, s.subjectsOf(label)...))}
		if s.opts.Newer != "" && subjectAlone(label).is(s.opts.Newer) {
			s.byLabel[label].guess.ForOrdering()
		}
		s.candidates = append(s.candidates, s.byLabel[label])
	}
	return s.byLabel[label]
}

// subjectsOf returns what an option can call a column, which may be still to make.
func (s *survey) subjectsOf(column string) []subject {
	subjects := []subject{subjectAlone(column)}
	for _, d := range s.directives {
		if d.flag == MapFlag && subjects[0].is(d.column) && !s.directed.has(d.origins[0].field) {
			subjects = append(subjects, subjectAlone(d.origins[0].field))
		}
	}
	return subjects
}

func (s *survey) addSampler(at match, p *path, guess *convert.Guess, column string) {
	if guess != nil && at.field != none {
		s.samplers = append(s.samplers, sampler{input{match: at, path: p, nulls: nullsFor(s.opts, s.subjectsOf(column)...)}, guess, s.backlog.place(guess), nil})
	}
}
