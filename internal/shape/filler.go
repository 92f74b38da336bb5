package shape

import (
	"cmp"
	"context"
	"errors"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// A filler is how one column gets its values, throughout a load.
type filler struct {
	column *catalog.Column
	directive
	// encoders has one encoder for each origin, or one for the field that
	// matches by name. They belong to the reading goroutine.
	encoders []*convert.Encoder
	nulls    []nullSet // one for each encoder

	key, required, keepEmpty bool
	scopes                   bool // it is of --delete-within
	filled                   bool // by some JSON record so far
	filledLater              bool // by one that is still to come in this input

	constant record.Field
	deferred bool // the constant is text for the server
	compute  *compute
	lookup   *lookup

	// The rest belongs to the goroutine that completes drafts.
	result      *convert.Encoder // of what a compute or lookup yields
	resultsOf   *convert.Input   // the drafts' input, of which result has evidence
	resultInput *convert.Input   // its own copy of that
	cache       map[string][]byte
	cacheBytes  int
}

// configure applies the options to the table's fillers.
func (s *Shaper) configure(ctx context.Context) error {
	for _, c := range s.table.Columns {
		s.fillers = append(s.fillers, &filler{column: c, encoders: []*convert.Encoder{convert.NewEncoder(c.Type, s.parser.Rules)}})
	}
	err := cmp.Or(
		s.eachFiller(s.opts.Key, func(f *filler) { f.key = true }),
		s.eachFiller(required(s.opts), func(f *filler) { f.required = true }),
		s.eachFiller(s.opts.DeleteWithin, func(f *filler) { f.scopes = true }),
		s.eachFiller(s.opts.KeepEmpty, func(f *filler) { f.keepEmpty = true }),
	)
	if err != nil {
		return err
	}
	for _, f := range s.fillers {
		if f.keepEmpty && f.column.Type.Category != 'S' {
			return report.Usagef("--keep-empty is for text columns, and %q is %s", f.column.Name, f.column.Declared)
		}
	}
	directives, err := directivesOf(s.opts)
	for i := 0; i < len(directives) && err == nil; i++ {
		err = s.direct(ctx, directives[i])
	}
	if err != nil {
		return err
	}
	return s.checkNamed(s.applyNamed())
}

func (s *Shaper) eachFiller(names []string, do func(*filler)) error {
	for _, name := range names {
		i, err := findName(s.table.String(), columnNames(s.table), name)
		if err != nil {
			return err
		}
		do(s.fillers[i])
	}
	return nil
}

func (s *Shaper) direct(ctx context.Context, d directive) error {
	var f *filler
	if err := s.eachFiller([]string{d.column}, func(found *filler) { f = found }); err != nil {
		return within(d, err)
	}
	if f.flag != "" {
		return report.Usagef("%s and %s both fill column %q", f.directive, d, f.column.Name).Try("keep one of them")
	}
	if f.column.Generated {
		return report.Usagef("%s: column %q is generated, so only the server fills it", d, f.column.Name)
	}
	f.directive, f.result = d, convert.NewEncoder(f.column.Type, rulesFor(s.parser.Rules, s.opts, subject{f.column.Name, s.columns}))
	if f.key {
		f.result.AsKey()
	}
	switch d.flag {
	case ConstFlag:
		return within(d, s.setConstant(ctx, f))
	case ComputeFlag:
		return within(d, s.setCompute(ctx, f))
	case LookupFlag:
		return within(d, s.setLookup(ctx, f))
	}
	return nil
}

// within makes a report into a usage error that names the option at fault.
func within(d directive, err error) error {
	var fault *report.Error
	if !errors.As(err, &fault) {
		return err
	}
	return &report.Error{Kind: report.Usage, Message: d.String() + ": " + fault.Message, Hint: fault.Hint, Err: fault.Err}
}

func (s *Shaper) setConstant(ctx context.Context, f *filler) error {
	value, err := f.result.AppendAlone([]byte{}, record.Value{Kind: record.Cell, Data: []byte(f.value)})
	if errors.Is(err, convert.ErrEmpty) {
		value, err = nil, nil
	}
	f.constant, f.deferred = record.AppendField(nil, value), errors.Is(err, convert.ErrPending)
	if !f.deferred {
		return err
	}
	// Rows keep the text, so that their digests stay the same for a value such as
	// 'now', and find the result in the cache.
	results, err := s.parse(ctx, f.result, [][]byte{value})
	if err != nil {
		return err
	}
	if results[0].Err != nil {
		return results[0].Err
	}
	f.cache = map[string][]byte{string(value): results[0].Value}
	return nil
}

// conclude settles the conventions of one of f's encoders.
func (f *filler) conclude(e *convert.Encoder) error {
	fault := e.Conclude()
	if fault == nil {
		return nil
	}
	fault.Column = f.column.Name
	return fault
}

// readings returns how some of f's encoders have read their current input.
func (f *filler) readings(encoders ...*convert.Encoder) (all []report.Reading) {
	for _, e := range encoders {
		for _, r := range e.Readings() {
			r.Column = f.column.Name
			all = append(all, r)
		}
	}
	return all
}
