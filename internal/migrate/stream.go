package migrate

import (
	"slices"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/migrate/idmap"
	"github.com/pgpour/pgpour/internal/migrate/plan"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/spec"
)

// none stands for no slot, field or column.
const none = idmap.None

// A stream is a Stream that is bound to both databases, and its progress.
type stream struct {
	*plan.Stream
	options spec.Options // the plan's and the whole migration's
	table   *catalog.Table
	header  *record.Header // of its rows, after explode or unpivot
	fields  []string
	sources map[*catalog.Column]shape.Source

	idField  int // or none
	idColumn *catalog.Column
	refs     []reference
	match    []*catalog.Column
	// nullable lists the fields of the match columns that may be NULL.
	nullable []int
	extent   idmap.Extent

	copied       bool     // its table is a copy
	types        []string // the source's, of its query's fields
	changedField int      // or none
	key          *rowKey  // nil if its rows are not tracked, and keyLack then says why
	keyLack      string
	follower     *follower // nil unless it goes by its inventory
	mark         uint64    // tells its new ids from those of another stream or run
	tally        tally     // of the latest reading to the end, if the migration is verified

	journal    *journal.Stream
	reader     *reader
	exceptions idmap.Exceptions // of the passes that have ended
	feed       *feed
	ids        *idmap.Map // nil without an id
	result     *Table     // nil until the journal has admitted it
}

// A reference is a Ref, bound to fields and streams.
type reference struct {
	field, by int // by may be none
	only      *stream
	to        map[string]*stream
	// guarded is true when a foreign key has the server check it.
	guarded bool
}

func (s *stream) refersTo(other *stream) bool {
	return slices.ContainsFunc(s.refs, func(r reference) bool { return r.leadsTo(other) })
}

// awaitsParents reports whether a pass must be committed before the next is read. A row
// could otherwise be stored with the new id of a parent that was matched or left out.
func (s *stream) awaitsParents() bool {
	leavesOut := s.options.KeepsRejects() || s.table.UserTriggers || s.table.Rules || s.table.Kind == catalog.View || s.table.Kind == catalog.Foreign
	return len(s.match) > 0 || leavesOut && slices.ContainsFunc(s.refs, func(r reference) bool {
		return !r.guarded && r.leadsTo(s)
	})
}

func (s *stream) hasParent(t *catalog.Table) bool {
	return slices.ContainsFunc(s.table.ForeignKeys, func(k catalog.ForeignKey) bool { return !k.SelfRef && k.ParentOID == t.OID })
}

// renumbers reports whether the stream's rows get fresh ids. Ids that are not
// integers, such as UUIDs, are kept.
func (s *stream) renumbers() bool {
	return s.idColumn != nil && s.idColumn.Sequence != nil && s.idColumn.Type.Integer()
}

// columnOf returns the column that a field fills as it is, or nil.
func (s *stream) columnOf(field int) *catalog.Column {
	if at := slices.IndexFunc(s.table.Columns, func(c *catalog.Column) bool { return s.sources[c].Field == field }); at >= 0 {
		return s.table.Columns[at]
	}
	return nil
}

func (s *stream) close() {
	if s.closeFeed(); s.follower != nil {
		s.follower.close()
	}
	s.follower = nil
}

func (s *stream) closeFeed() {
	if s.feed != nil {
		s.feed.close()
		s.ids.Close()
	}
	s.feed, s.ids = nil, nil
}

// optionsFor returns those of a pass whose rows are to be matched, or not.
func (s *stream) optionsFor(matching bool) spec.Options {
	if matching && len(s.Match) > 0 {
		return s.options.With(spec.Options{Key: s.Match, OnConflict: spec.Skip})
	}
	return s.options
}
