// Package journal keeps a load's place in the ledger. Each kind of source has its
// own way to tell whether an earlier run's rows are this one's: Files by their
// converted rows, a List by what its last run saw, and a Stream by its source
// rows. None remembers nothing.
package journal

import (
	"context"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/rejects"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/write"
)

// A Journal follows one load. The engine calls its methods in this order, and
// again from Select if it retries a load that is one transaction. In a dry run
// a journal only reads the ledger.
type Journal interface {
	Traits() Traits
	// Select returns the inputs that are to be read. The table may not exist yet.
	Select(ctx context.Context, l Load, inputs []source.Input) ([]source.Input, error)
	// Start decides whether the load resumes, starts afresh or is refused, and
	// leaves the input where it goes on.
	Start(ctx context.Context, l Load, in Input) (Entry, error)
	// Advance moves the entry from a position to the outcome's checkpoint, in the
	// batch's transaction. What it queues goes with the commit, which may still fail.
	Advance(ctx context.Context, tx *session.Tx, from int64, o write.Outcome) error
	// Committed follows each commit. The next batch's Advance may run beside it.
	Committed(ctx context.Context, o write.Outcome) error
	// Finish is called once all rows are committed, as far as at. It returns what
	// the load's last transaction must record, which may be nil.
	Finish(ctx context.Context, at record.Checkpoint) (func(*session.Tx) error, error)
}

// Traits are what the engine must know of a journal.
type Traits struct {
	// Ledger has the engine set the ledger up, if the role may, and erase the
	// history of a table that was emptied.
	Ledger bool
	// Resumes is true if, given the ledger, a rerun goes on after the rows that are committed.
	Resumes bool
	// EndsWithRows is true if Finish may be called in the last batch's transaction, after
	// its Advance. It is called again if that is not committed.
	EndsWithRows bool
	// Rejects is how a rejects file follows such reruns.
	Rejects rejects.Style
}

// A Load is what a journal knows of its load.
type Load struct {
	spec.Options
	Session *session.Session
	// Tables are the options of each table, and Targets the tables, with nil for one that is yet to be made.
	Tables  spec.Tables
	Targets []*catalog.Table
	Target  *catalog.Table // the first, under which the ledger keeps the load
	Empty   bool           // the tables had no rows
	Ledger  bool           // the engine has set it up
	Warn    func(...report.Warning)
}

// Repeatable reports whether loading the same rows again leaves all of the tables the same.
func (l Load) Repeatable() bool { return l.Tables.Repeatable() }

// Fingerprint returns that of all the tables' options.
func (l Load) Fingerprint() spec.Fingerprint { return l.Tables.Fingerprint() }

// targetNames returns the names of the tables, in a list.
func (l Load) targetNames() string { return phrase.List(l.Targets, (*catalog.Table).String) }

// identify returns what the ledger knows the load by, as far as its tables tell.
func (l Load) identify(kind ledger.Kind) ledger.Load {
	id := ledger.Load{Kind: kind, Target: l.Target.OID, TargetName: l.targetNames()}
	for i := 0; len(l.Targets) > 1 && i < len(l.Targets); i++ {
		id.TableNames = append(id.TableNames, l.Targets[i].String())
	}
	return id
}

// An Input is a load's converted rows, before any is written.
type Input interface {
	// Peek returns the rows that come next, or nil at the end.
	Peek(ctx context.Context) (*record.Batch, error)
	// Rewind goes back to the first row.
	Rewind(ctx context.Context) error
	// SkipTo passes over the rows up to a position, and returns their digest. It
	// keeps what Holds needs to know of them for the runs.
	SkipTo(ctx context.Context, position int64, runs []*ledger.Run) (digest uint64, reached bool, err error)
	// Holds reports whether the table still has the rows of an unfinished run, which
	// are those that were passed over.
	Holds(ctx context.Context, run *ledger.Run) (bool, error)
}

// None is the journal of a load whose caller knows what is loaded. The load
// neither resumes nor refuses a repeat. Other journals embed it for the steps
// in which they have nothing to do.
type None struct{}

// Traits asks for nothing.
func (None) Traits() Traits { return Traits{} }

// Select returns all of the inputs.
func (None) Select(_ context.Context, _ Load, inputs []source.Input) ([]source.Input, error) {
	return inputs, nil
}

// Start starts at the first row.
func (None) Start(context.Context, Load, Input) (Entry, error) { return Entry{}, nil }

// Advance does nothing.
func (None) Advance(context.Context, *session.Tx, int64, write.Outcome) error { return nil }

// Committed does nothing.
func (None) Committed(context.Context, write.Outcome) error { return nil }

// Finish has nothing to record.
func (None) Finish(context.Context, record.Checkpoint) (func(*session.Tx) error, error) {
	return nil, nil
}

// An Observer is None, but is shown each batch that is committed.
func Observer(see func(context.Context, write.Outcome) error) Journal { return observer{see: see} }

type observer struct {
	None
	see func(context.Context, write.Outcome) error
}

func (o observer) Committed(ctx context.Context, batch write.Outcome) error { return o.see(ctx, batch) }
