package migrate

import (
	"slices"
	"time"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/migrate/idmap"
	"github.com/pgpour/pgpour/internal/migrate/plan"
	"github.com/pgpour/pgpour/internal/pipeline"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/shape"
)

// none stands for no slot, field or column.
const none = idmap.None

// A stream is a Stream that is bound to both databases, and its progress.
type stream struct {
	*plan.Stream
	config  pipeline.Config
	table   *catalog.Table
	fields  []string
	sources map[*catalog.Column]shape.Source

	idField  int // or none
	idColumn *catalog.Column
	refs     []reference
	match    []*catalog.Column
	// nullable lists the fields of the match columns that may be NULL.
	nullable []int
	extent   idmap.Extent
	clock    int64 // as in ledger.Stream

	entry      *ledger.Stream    // with the checkpoint of the runs before this one
	at         ledger.Checkpoint // what is committed now
	exceptions idmap.Exceptions  // of the passes that have ended
	feed       *feed
	ids        *idmap.Map // nil without an id

	summary      pipeline.Summary // without the counts
	spent        time.Duration
	verification *Verification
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
	return slices.ContainsFunc(s.refs, func(r reference) bool { return r.reaches(other) })
}

func (r reference) reaches(s *stream) bool {
	for _, to := range r.to {
		if to == s {
			return true
		}
	}
	return false
}

func (s *stream) hasParent(t *catalog.Table) bool {
	return slices.ContainsFunc(s.table.ForeignKeys, func(k catalog.ForeignKey) bool { return !k.SelfRef && k.ParentOID == t.OID })
}

// renumbers reports whether the stream's rows get fresh ids. Ids that are not
// integers, such as UUIDs, are kept.
func (s *stream) renumbers() bool { return s.idColumn != nil && s.idColumn.Sequence != nil }

func (s *stream) closeFeed() {
	if s.feed != nil {
		s.feed.close()
		s.ids.Close()
	}
	s.feed, s.ids = nil, nil
}

// tally returns what this run did, which is how far it moved the checkpoint.
func (s *stream) tally() *Table {
	t := &Table{Stream: s.Name, Summary: s.summary, Matches: len(s.match) > 0, Verification: s.verification}
	now, before := s.at.Counts, s.entry.Counts
	t.Table, t.RejectedEarlier = s.table.String(), before.Rejected
	t.Counts = report.Counts{
		Read: s.at.Position, Resumed: s.entry.Position,
		Inserted: now.Inserted - before.Inserted, Updated: now.Updated - before.Updated, Unchanged: now.Unchanged - before.Unchanged,
		Stale: now.Stale - before.Stale, Skipped: now.Skipped - before.Skipped, Rejected: now.Rejected - before.Rejected,
	}
	t.Took(s.spent)
	return t
}
