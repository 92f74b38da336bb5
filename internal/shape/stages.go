package shape

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/transform"
)

// Stages are what comes before a shaper, for all streams of one load: --explode or
// --unpivot, and then --where. They know no table.
type Stages struct {
	opts      Options
	condition *condition // nil until Check, and without --where
	// read and found say whether there was a record, and one that had what is expanded.
	read, found atomic.Bool
}

// NewStages returns the stages of options that have passed Check. The caller must close them.
func NewStages(opts Options) *Stages { return &Stages{opts: opts} }

// Check has the server check --where. It must succeed before a stream is read.
func (s *Stages) Check(ctx context.Context, sess *session.Session) (err error) {
	if s.opts.Where == "" || s.condition != nil {
		return nil
	}
	return sess.Retry(ctx, func() error {
		s.condition, err = newCondition(ctx, sess, s.opts)
		return err
	})
}

// Install has a stream with these options pass through the stages.
func (s *Stages) Install(o *source.Options) {
	if s.opts.Expands() {
		o.Expand = s.Expand
	}
	if s.opts.Where != "" {
		o.Filter = func(ctx context.Context, rows *source.Stream) record.Reader { return s.condition.filter(ctx, rows) }
	}
}

// Expand returns the rows that --explode or --unpivot makes of r's records.
func (s *Stages) Expand(r record.Reader) record.Reader {
	parents := transform.NoParents
	if len(s.opts.DeleteWithin) > 0 {
		parents = transform.ChildlessParents
	}
	if len(s.opts.DeleteWithin) > 0 && filtersChildren(s.opts) { // it may leave out all rows of any parent
		parents = transform.AllParents
	}
	return transform.Expand(r, s.expander, parents)
}

// filtersChildren reports whether --where may tell apart the rows of one record.
func filtersChildren(o Options) bool {
	made := madeFields(o)
	return slices.ContainsFunc(conditionWords(o), func(word string) bool { return made.has(strings.Trim(word, `"`)) })
}

// madeFields returns the fields in which the rows of one record differ.
func madeFields(o Options) *nameIndex {
	unpivot, _ := ParseUnpivot(o.Unpivot) // a mistake is Check's to report
	return indexNames([]string{ExplodedField(o), unpivot.Name, unpivot.Value})
}

// expansion returns the flag that makes several rows of a record.
func expansion(o Options) directive {
	if o.Explode != "" {
		return directive{flag: explodeFlag, value: o.Explode}
	}
	return directive{flag: unpivotFlag, value: o.Unpivot}
}

// checkMadeFields returns a usage error if nothing reads what tells a record's rows apart,
// so that they would be copies of one another. Used is by field.
func (s *Shaper) checkMadeFields(b *binding, used []bool) *report.Error {
	if !s.opts.Expands() || filtersChildren(s.opts) {
		return nil
	}
	var unread []string
	made := madeFields(s.opts)
	for i, label := range b.labels {
		if unnamed(label) || !made.has(label) {
			continue
		}
		if used[i] || b.ignored[i] {
			return nil
		}
		unread = append(unread, label)
	}
	if len(unread) == 0 {
		return nil
	}
	return report.Usagef("%s would only repeat each record, since no column of %s takes %s", expansion(s.opts), s.table, listNames(unread)).
		Try("fill one with --map COL=FIELD, or COL=PATH for a part of an element; the columns are %s", listNames(columnNames(s.table)))
}

// Expanded returns the header of the rows that Expand makes of h's records.
func (s *Stages) Expanded(h *record.Header) (*record.Header, error) {
	expander, err := s.expander(h)
	if err != nil {
		return nil, err
	}
	return expander.Header(), nil
}

func (s *Stages) expander(h *record.Header) (transform.Expander, error) {
	bind := s.unpivot
	if s.opts.Explode != "" {
		bind = s.explode
	}
	s.read.Store(s.read.Load() || len(h.Fields) > 0)
	expander, fault := bind(newFieldSet(h, s.opts))
	if fault != nil {
		s.found.Store(true) // the error says all
		return nil, fault.At(h.File, h.Line)
	}
	return expander, nil
}

// Warnings tell of fields that no record has had so far.
func (s *Stages) Warnings() (warnings report.Warnings) {
	if s.read.Load() && !s.found.Load() {
		warnings.Add(report.Warning{Code: "missing_field", Message: fmt.Sprintf("%s: no record has such a field", expansion(s.opts))})
	}
	if s.condition != nil {
		warnings = append(warnings, s.condition.warnings()...)
	}
	return warnings
}

// Close frees a temporary file.
func (s *Stages) Close() {
	if s.condition != nil {
		s.condition.close()
	}
}

// checkStages returns a usage error if --explode or --unpivot is wrong for any input.
func checkStages(o Options) (err error) {
	if o.Explode != "" {
		_, _, err = parseExplode(o.Explode)
	}
	if o.Unpivot != "" && err == nil {
		_, err = ParseUnpivot(o.Unpivot)
	}
	return err
}

// stagedFields returns a function that reports whether a stage may read a field.
func stagedFields(o Options) func(field string) bool {
	unpivot, _ := ParseUnpivot(o.Unpivot) // a mistake is Check's to report
	named := indexNames(append(conditionWords(o), ExplodedField(o)))
	return func(field string) bool { return field != "" && named.has(field) || unpivot.Takes(field) }
}

// isNull returns a function that reports whether --null makes NULL of the values that
// some columns or fields stand for.
func isNull(o Options, names ...string) func(record.Value) bool {
	var subjects []subject
	for _, name := range names {
		subjects = append(subjects, subjectAlone(name))
	}
	nulls := nullsFor(o, subjects...)
	for _, text := range o.Null {
		nulls.add(text)
	}
	return func(v record.Value) bool { return nulls.has(v, false) }
}
