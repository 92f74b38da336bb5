package migrate

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/order"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/source/query"
	"github.com/pgpour/pgpour/internal/spec"
)

// checkPlan binds the streams to both databases, and finds every mistake that
// can be found without their rows. It writes nothing.
func (m *migration) checkPlan(ctx context.Context) error {
	var streams []*stream
	for _, planned := range m.Plan.Streams {
		streams = append(streams, &stream{Stream: planned, idField: none, changedField: none, copied: m.copy != nil})
	}
	for _, check := range []func(*stream) error{
		func(s *stream) error { return m.bind(ctx, s) },
		func(s *stream) error { return s.bindRefs(streams) },
		(*stream).checkFilled,
		func(s *stream) error { return m.checkLoad(ctx, s) },
	} {
		for _, s := range streams {
			if err := check(s); err != nil {
				return m.inPlan(s, err)
			}
		}
	}
	// A stream follows those that it refers to and, where that allows, those that
	// fill its table's parents.
	ordered, stuck := order.ParentsFirst(streams,
		waitsFor(func(s, other *stream) bool { return s.refersTo(other) || s.hasParent(other.table) }), waitsFor((*stream).refersTo))
	if len(stuck) > 0 {
		return report.Usagef("the streams refer to each other in a cycle: %s", strings.Join(findCycle(stuck), " → ")).At(m.Plan.File, 0).
			Try("leave one reference out, and fill it from a further stream that has key: and on_missing: skip")
	}
	m.streams = ordered
	return nil
}

func waitsFor(needs func(s, other *stream) bool) order.Rule[*stream] {
	return func(s *stream, waiting []*stream) bool {
		return slices.ContainsFunc(waiting, func(other *stream) bool { return other != s && needs(s, other) })
	}
}

// findCycle follows references among streams that each refer to another.
func findCycle(streams []*stream) (names []string) {
	for s := streams[0]; ; {
		if at := slices.Index(names, s.Name); at >= 0 {
			return append(names[at:], s.Name)
		}
		names = append(names, s.Name)
		s = streams[slices.IndexFunc(streams, func(other *stream) bool { return other != s && s.refersTo(other) })]
	}
}

// inPlan places an error at its stream in the plan's file.
func (m *migration) inPlan(s *stream, err error) error {
	e, ok := errors.AsType[*report.Error](err)
	if ok && m.copy == nil {
		e.Kind, e.Message = report.Usage, "stream "+s.Name+": "+e.Message
		return e.At(m.Plan.File, s.Line)
	}
	return err
}

func (m *migration) bind(ctx context.Context, s *stream) (err error) {
	switch {
	case s.Select == "" || s.Load.Table == "":
		return report.Usagef("it needs both select and into").Try("select is a query of the source, and into a table of the target; settle any TODO of a draft")
	case len(s.Load.Key) > 0 && (s.ID != "" || len(s.Match) > 0):
		return report.Usagef("key cannot go with id or match").Try("use match to keep the rows that exist already")
	case s.Load.Expands() && (s.ID != "" || len(s.Match) > 0):
		return report.Usagef("id and match speak of a source row, of which explode and unpivot make several").
			Try("give those rows a stream of their own, with refs to this one, and key: to merge them")
	case s.Load.Expands() && s.Changed != "":
		return report.Usagef("changed cannot go with explode or unpivot").Try("leave it out, and a catch-up reads all of the stream's rows")
	case len(s.Match) > 0 && s.Load.OnConflict == spec.Update:
		return report.Usagef("match never updates a row").Try("update the matched rows from a further stream that has key:")
	case (s.ID != "" || len(s.Refs) > 0) && slices.ContainsFunc(s.Load.Null, isNumber):
		return report.Usagef("a number under null would apply to the new ids too").Try("use NULLIF in the SELECT")
	}
	if err := m.configure(s); err != nil {
		return err
	}
	rows, err := m.source.Query(ctx, s.Name, "SELECT * FROM "+query.Subquery(s.Select)+" LIMIT 0")
	if err != nil {
		return err
	}
	if s.header, err = s.expanded(rows.Header); err != nil {
		return err
	}
	s.fields, s.types = s.header.Fields, rows.Types()
	if s.Changed != "" {
		if s.changedField, err = s.field("changed", s.Changed); err != nil {
			return err
		}
	}
	err = m.sess.RetryPeek(ctx, func(tx *session.Tx) (err error) {
		s.table, err = catalog.Load(ctx, tx, s.options.Table)
		return err
	})
	if errors.Is(err, catalog.ErrNoTable) {
		return report.Usagef("table %s does not exist", s.options.Table).Try("a plan fills existing tables; migrate without --plan creates them")
	} else if err != nil {
		return err
	}
	s.sources = shape.Sources(s.table, s.fields, s.options)
	return cmp.Or(s.bindID(), s.bindMatch())
}

// expanded returns the header of the rows that the stream makes of its query's.
func (s *stream) expanded(h *record.Header) (*record.Header, error) {
	if !s.options.Expands() {
		return h, nil
	}
	return shape.NewStages(s.options).Expanded(h)
}

// isNumber reports whether an entry of null, which may name a column, is a number.
func isNumber(entry string) bool {
	text := []byte(entry[strings.IndexByte(entry, '=')+1:])
	return convert.SameNumber(text, text)
}

func (m *migration) configure(s *stream) error {
	s.options = s.Load.With(m.Options.Options)
	if name, err := catalog.ParseName(s.Load.Table); err == nil && len(name.Exact) == 1 && m.Schema != "" {
		s.options.Table = session.Identifier(m.Schema) + "." + s.Load.Table
	}
	return engine.Check(s.options)
}

// field returns the position of the field that a key of the plan names.
func (s *stream) field(key, name string) (int, error) {
	at := slices.Index(s.fields, name)
	if at < 0 {
		at = slices.IndexFunc(s.fields, func(field string) bool { return strings.EqualFold(field, name) })
	}
	if at < 0 {
		return none, report.Usagef("%s names %q, which the SELECT does not return", key, name).Try("its fields are %s", strings.Join(s.fields, ", "))
	}
	return at, nil
}

func (s *stream) bindID() (err error) {
	if s.ID == "" {
		return nil
	}
	if s.idField, err = s.field("id", s.ID); err != nil {
		return err
	}
	if s.idColumn = s.columnOf(s.idField); s.idColumn == nil {
		return report.Usagef("the id, %q, fills no column of %s", s.ID, s.table).Try("name it after the table's id column with AS")
	}
	if s.idColumn.Type.Integer() && s.idColumn.Sequence == nil {
		return report.Usagef("column %q of %s has no sequence to take fresh ids from", s.idColumn.Name, s.table).
			Try("make it an identity column; or, to keep the ids, leave out id and the refs to this stream")
	}
	return nil
}

func (s *stream) bindMatch() error {
	for _, name := range s.Match {
		c, err := shape.FindColumn(s.table, name)
		if err != nil {
			return err
		}
		if c == s.idColumn && s.renumbers() {
			return report.Usagef("match names the id, which is new and so matches nothing").Try("match on columns such as an email address")
		}
		if field := s.sources[c].Field; field != none && !c.NotNull {
			s.nullable = append(s.nullable, field)
		}
		s.match = append(s.match, c)
	}
	if len(s.match) > 0 && !slices.ContainsFunc(s.table.UniqueKeys(), func(key []*catalog.Column) bool {
		return len(key) == len(s.match) && !slices.ContainsFunc(key, func(c *catalog.Column) bool { return !slices.Contains(s.match, c) })
	}) {
		return report.Usagef("match needs a unique index on %s (%s)", s.table, strings.Join(s.Match, ", ")).
			Try("create one, with CREATE UNIQUE INDEX CONCURRENTLY")
	}
	return nil
}

func (s *stream) bindRefs(streams []*stream) (err error) {
	for _, ref := range s.Refs {
		r := reference{by: none, to: map[string]*stream{}}
		if r.field, err = s.field("refs", ref.Field); err == nil && ref.By != "" {
			r.by, err = s.field("by", ref.By)
		}
		if err != nil {
			return err
		}
		if r.field == s.idField {
			return report.Usagef("%q is both the id and a reference", ref.Field).Try("for a row that shares its parent's id, keep only refs")
		}
		for _, value := range slices.Sorted(maps.Keys(ref.To)) {
			at := slices.IndexFunc(streams, func(other *stream) bool { return other.Name == ref.To[value] })
			if at < 0 || streams[at].ID == "" {
				return report.Usagef("%s refers to %q, which is not a stream with an id", ref.Field, ref.To[value]).
					Try("name a stream of this plan, not a table, and give that stream id: FIELD")
			}
			r.to[value] = streams[at]
		}
		if r.by == none {
			r.only = r.to[""]
		}
		s.refs = append(s.refs, r)
	}
	return s.checkForeignKeys(streams)
}

// checkForeignKeys refuses ids that would pass a foreign key and yet point at
// the wrong rows: untranslated ones, and those of another table.
func (s *stream) checkForeignKeys(streams []*stream) error {
	for _, k := range s.table.ForeignKeys {
		for i, number := range k.Columns {
			field := s.sources[s.table.Numbered(number)].Field
			fillsParent := func(p *stream) bool { return p.table.OID == k.ParentOID }
			parent := slices.IndexFunc(streams, func(p *stream) bool {
				return fillsParent(p) && p.renumbers() && p.idColumn.Name == k.ParentColumns[i]
			})
			ref := slices.IndexFunc(s.refs, func(r reference) bool { return r.field == field })
			switch {
			case field == none:
			case ref < 0 && parent >= 0:
				return report.Usagef("%s points at %s, whose rows get new ids, and is not in refs", s.fields[field], streams[parent].table).
					Try("add refs: {%s: %s}; for an id of the target's own, use const, compute or lookup", s.fields[field], streams[parent].Name)
			case ref < 0 || s.refs[ref].only == nil:
			case fillsParent(s.refs[ref].only):
				s.refs[ref].guarded = len(k.Columns) == 1 && parent >= 0
			case parent >= 0:
				return report.Usagef("%s refers to stream %s, but its foreign key points at %s", s.fields[field], s.refs[ref].only.Name, streams[parent].table).
					Try("refer to stream %s", streams[parent].Name)
			}
		}
	}
	return nil
}

// checkFilled refuses a stream of which no row could be inserted.
func (s *stream) checkFilled() error {
	if s.table.UserTriggers || s.table.Rules || len(s.Load.Key) > 0 || !s.options.Inserts() {
		return nil
	}
	for _, c := range s.table.Columns {
		if c.Required() && !s.sources[c].Fills() {
			return report.Usagef("nothing fills column %q of %s, which is NOT NULL and has no default", c.Name, s.table).
				Try("select a value AS %s, or give it one with const; the fields are %s", c.Name, strings.Join(s.fields, ", "))
		}
	}
	return nil
}

// checkLoad has the engine check the stream's fields and options.
func (m *migration) checkLoad(ctx context.Context, s *stream) error {
	if m.copy != nil {
		return nil
	}
	empty := &input{header: s.header, next: func() (*record.Record, error) { return nil, io.EOF }}
	_, err := engine.Explain(ctx, m.sess, engine.Job{Options: s.optionsFor(true), Inputs: []source.Input{empty}, Journal: journal.None{}})
	return err
}
