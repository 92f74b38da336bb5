package shape

import (
	"context"
	"slices"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// A record that expands to no row still names its scope for --delete-within. It has no
// place among the rows, so it goes into a draft of its own, which the reading goroutine completes.

type childless struct {
	each     func(*record.Batch) error
	resolver *Shaper // whose fillers and session complete the drafts
	draft    *Draft
	of       *layout // the draft's, as the reading shaper knows it
}

var childlessLimit = Limit{Rows: 20_000, Bytes: 1 << 20}

// OnChildless has Next call each with the records that expand to no row, in batches where
// only constants and the columns of --delete-within have their values.
func (s *Shaper) OnChildless(ctx context.Context, each func(*record.Batch) error) (err error) {
	s.childless.each = each
	s.childless.resolver, err = New(ctx, s.parser.Session.Aside(), s.table, nil, s.opts, s.relatives...)
	return err
}

func (s *Shaper) addChildless(ctx context.Context, rec *record.Record) error {
	c := &s.childless
	if c.each == nil || s.binding.lacksScope(rec) {
		return nil
	}
	if c.draft != nil && (c.of != s.layout || c.draft.input != s.input || c.draft.full(childlessLimit)) {
		if err := c.flush(ctx); err != nil {
			return err
		}
	}
	if c.draft == nil {
		own := &layout{Layout: s.layout.Layout}
		for _, f := range s.layout.fillers {
			own.fillers = append(own.fillers, c.resolver.fillers[slices.Index(s.fillers, f)])
		}
		c.draft, c.of = &Draft{Batch: record.NewBatch(), shaper: c.resolver, input: s.input}, s.layout
		c.draft.setLayout(own)
	}
	rec, err := s.convert(ctx, c.draft, rec, func(f *filler) bool { return f.scopes || f.constant != nil })
	if err != nil {
		return err
	}
	if len(s.absent) > 0 {
		s.bad = report.BadRowf("it lacks a value of its scope")
	}
	if s.bad != nil { // no stored row can have such a value
		c.draft.setBad(len(c.draft.Rows), s.bad)
	}
	c.draft.endRow(rec, 0, false)
	return nil
}

// lacksScope reports whether rec lacks a field from which a column of --delete-within is filled.
func (b *binding) lacksScope(rec *record.Record) bool {
	return slices.ContainsFunc(b.mappings, func(m mapping) bool {
		return m.scopes && slices.ContainsFunc(m.inputs, func(in input) bool { return in.field != none && rec.Values[in.field].Kind == record.Absent })
	})
}

func (c *childless) flush(ctx context.Context) error {
	d := c.draft
	if c.draft = nil; d == nil {
		return nil
	}
	return d.completeFor(ctx, c.each)
}
