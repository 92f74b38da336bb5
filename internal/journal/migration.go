package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/schema"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/write"
)

// ErrChanged is wrapped by the refusal to go on from rows that the source and
// the plan no longer give, or the target no longer has.
var ErrChanged = errors.New("the source has changed")

// ErrMoved is the ErrChanged of a stream whose committed rows the source no longer gives.
var ErrMoved = fmt.Errorf("%w", ErrChanged)

// CatchUp is the advice for a finished migration whose source has changed.
const CatchUp = "to carry the changes over, add --catch-up"

// A Migration holds the journals of streams that start together, and share a
// rejects file. Call Open, Recall, each stream's Admit, and Record.
type Migration struct {
	Session *session.Session
	// Database is what the ledger knows the source by, and Name what people do.
	Database, Name  string
	Reload, CatchUp bool
	// Restart, unless "", says how to start over in place of --reload.
	Restart string
	// Ledger is false only in a dry run, which does without if there is none.
	Ledger bool

	streams []*Stream
	latest  int64             // the newest run that Recall saw
	rejects record.Checkpoint // of the latest commit, for the file's size and sum
}

// Open makes the ledger ready.
func (m *Migration) Open(ctx context.Context) error {
	var state schema.State
	err := m.Session.RetryPeek(ctx, func(tx *session.Tx) (err error) {
		state, err = ledger.Schema.Inspect(ctx, tx)
		return err
	})
	m.Ledger = state == schema.Ready || state == schema.Outdated || !m.Session.InDryRun()
	if err != nil || state == schema.Ready || !m.Ledger {
		return err
	}
	return m.Session.Retry(ctx, func() error { return ledger.Schema.Require(ctx, m.Session) })
}

// Recall gives each stream the entry that it may go on from, if there is one, and
// its clock: that entry's, or else now.
func (m *Migration) Recall(ctx context.Context, streams []*Stream, now int64) error {
	m.streams = streams
	known, err := m.known(ctx)
	if err != nil {
		return err
	}
	if len(known) > 0 {
		m.latest = known[len(known)-1].ID
	}
	m.pair(known)
	anew, err := m.startsAnew(ctx)
	for _, s := range streams {
		s.migration, s.Clock = m, now
		if !anew && s.earlier != nil {
			s.Entry, s.Clock = s.earlier, s.earlier.Clock
		}
	}
	return err
}

// known returns the ledger's streams from this source. A table that has been
// emptied has none.
func (m *Migration) known(ctx context.Context) (known []*ledger.Stream, err error) {
	if !m.Ledger {
		return nil, nil
	}
	err = m.Session.RetryTransact(ctx, session.Prelude{}, func(tx *session.Tx) (err error) {
		for _, s := range m.streams {
			ledger.Forget(tx, s.Target, write.EmptySQL(s.Target))
		}
		known, err = ledger.Streams(ctx, tx, m.Database)
		return err
	})
	return known, err
}

// pair finds the streams' earlier entries: by name or, if that was changed, by
// query. A stream that is new in both takes over one that stopped halfway in its
// table, whose rows it would otherwise add again. In a catch-up, so it does one with its fields.
func (m *Migration) pair(unclaimed []*ledger.Stream) {
	for _, same := range []func(*Stream, *ledger.Stream) bool{
		func(s *Stream, e *ledger.Stream) bool { return e.Name == s.Name },
		func(s *Stream, e *ledger.Stream) bool { return e.Settings == s.identity() },
		func(_ *Stream, e *ledger.Stream) bool { return !m.Reload && !e.Finished && e.Position > 0 },
		func(s *Stream, e *ledger.Stream) bool { return m.CatchUp && e.Position > 0 && e.Head == s.layout() },
	} {
		for _, s := range m.streams {
			at := slices.IndexFunc(unclaimed, func(e *ledger.Stream) bool { return e.Target == s.Target.OID && same(s, e) })
			if at >= 0 && s.earlier == nil {
				s.earlier = unclaimed[at]
				unclaimed = slices.Delete(unclaimed, at, at+1)
			}
		}
	}
}

// startsAnew reports whether --reload sets the earlier entries aside. It does,
// unless they are of a --reload that stopped short and can be finished.
func (m *Migration) startsAnew(ctx context.Context) (bool, error) {
	unfinished := slices.ContainsFunc(m.streams, func(s *Stream) bool { return s.earlier != nil && !s.earlier.Finished })
	reloaded := !slices.ContainsFunc(m.streams, func(s *Stream) bool { return s.earlier == nil || !s.earlier.Reload })
	if !unfinished || m.Reload && !reloaded {
		return m.Reload, nil
	}
	for _, s := range m.streams {
		switch gone, err := m.rowsAreGone(ctx, s); {
		case err != nil, gone && m.Reload:
			return true, err
		case gone:
			return true, m.changed("target", s.earlier, "the table has none of them any more").Try("to start again, add --reload")
		}
	}
	return false, nil
}

// rowsAreGone reports whether all the rows that got an earlier entry's ids were deleted.
func (m *Migration) rowsAreGone(ctx context.Context, s *Stream) (gone bool, err error) {
	entry, id := s.earlier, s.Renumbered
	if entry == nil || entry.Slots == 0 || entry.Counts.Inserted == 0 || id == nil || s.Target.RowSecurity {
		return false, nil
	}
	err = m.Session.RetryPeek(ctx, func(tx *session.Tx) error {
		return tx.QueryRow(ctx, fmt.Sprintf(`
			SELECT NOT EXISTS (
				SELECT FROM unnest($1::int8[], $2::int8[]) AS reserved (first, count),
				LATERAL (SELECT FROM %s AS t WHERE t.%s BETWEEN SYMMETRIC reserved.first AND reserved.first + (reserved.count - 1) * $3::int8 LIMIT 1) AS found)`,
			s.Target.SQL(), id.SQL()), entry.FirstIDs, entry.IDCounts, id.Sequence.Increment).Scan(&gone)
	})
	return gone, err
}

// Record starts the new entries' runs, unless another process has started any
// since Recall.
func (m *Migration) Record(ctx context.Context) error {
	var latest time.Time
	for _, s := range m.streams {
		if s.Entry.Position > 0 && s.Entry.Updated.After(latest) {
			latest, m.rejects = s.Entry.Updated, s.Entry.Checkpoint
		}
	}
	fresh := slices.DeleteFunc(slices.Clone(m.streams), func(s *Stream) bool { return !s.Fresh() })
	if len(fresh) == 0 || m.Session.InDryRun() {
		return nil
	}
	return m.Session.Transact(ctx, func(tx *session.Tx) error {
		if err := ledger.LockMigration(ctx, tx, m.Database); err != nil {
			return err
		}
		now, err := ledger.Streams(ctx, tx, m.Database)
		if len(now) > 0 && now[len(now)-1].ID > m.latest {
			return &report.Error{Message: "another process is running this migration, so this one stopped", Hint: "let it finish", Err: ledger.ErrFenced}
		}
		for _, s := range fresh {
			if err == nil {
				err = s.Entry.Start(ctx, tx, s.earlier, s.Options, s.Target.Server.TimeZone)
			}
		}
		return err
	})
}

// changed refuses to go on from an entry, because of the source, plan or target.
func (m *Migration) changed(what string, entry *ledger.Stream, how string) *report.Error {
	e := &report.Error{
		Message: fmt.Sprintf("the %s has changed since the migration of %s of stream %s into %s on %s: %s",
			what, phrase.Count(entry.Position, "row", "rows"), entry.Name, entry.TargetName, entry.Updated.Format(time.DateTime), how),
		Hint: m.Restart, Err: ErrChanged,
	}
	if what == "source" {
		e.Err = ErrMoved
	}
	switch {
	case what == "source" && entry.Tracked():
		e.Hint = CatchUp
	case what == "source" && entry.Server != nil:
		e.Try("the stream has no key, so its changes cannot be followed; %s", m.restart(entry))
	case e.Hint == "":
		e.Try("undo the change%s; or %s", phrase.When(what == "source", ", which may also be in the stream's select or refs"), m.restart(entry))
	}
	return e
}

func (m *Migration) restart(entry *ledger.Stream) string {
	if m.Restart == "" && entry.Tracked() {
		return "take the migrated rows out with --undo, and start again"
	}
	return cmp.Or(m.Restart, "delete all the migrated rows and add --reload")
}
