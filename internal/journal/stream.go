package journal

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/rejects"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/write"
)

// A Stream is the journal of one query of a Migration. It resumes if the query
// still gives the committed rows, and the options make the same of them. With each
// batch it records the rows that were not stored under their own new ids, and the inventory.
type Stream struct {
	None
	Name, Query string
	Fields      []string
	IDField     int // or -1
	Target      *catalog.Table
	Renumbered  *catalog.Column // whose values are replaced by fresh ids, or nil
	Options     spec.Options
	Reader      StreamReader
	Tracking    ledger.Tracking // as the stream is now

	// Entry has the checkpoint of the runs before this one. Admit makes sure of it.
	Entry *ledger.Stream
	Clock int64 // as in ledger.Stream

	migration *Migration
	earlier   *ledger.Stream // that Entry is, or replaces
	entry     Entry
	items     []ledger.Item // of the batch whose turn it is

	mu sync.Mutex
	// open has the last row that is committed, and those that are read since.
	open  []sourceRow
	first int64 // how many rows are committed
	// exceptions has those of the batches that are being committed, by their start.
	exceptions map[int64]ledger.Exceptions
}

// A sourceRow is kept for each row of the open batches, so it has no more of the row's item than is known by then.
type sourceRow struct {
	slot   int64
	digest uint64

	key     ledger.ItemKey
	target  int64
	source  uint64
	version uint32
	state   ledger.State
}

func (r *sourceRow) item() ledger.Item {
	return ledger.Item{Key: r.key, State: r.state, Target: r.target, Source: r.source, Version: r.version}
}

// A StreamReader reads a stream's rows from the source.
type StreamReader interface {
	// Rewind goes to the first row, with the exceptions that the entry has.
	Rewind(ctx context.Context) error
	// SkipTo passes over the rows up to a position, and returns their digest.
	SkipTo(position int64) (digest uint64, reached bool, err error)
	// Convert returns a digest of what the options and a server's TimeZone make of the
	// first n rows that are no exceptions. It must be followed by Rewind.
	Convert(ctx context.Context, o spec.Options, serverZone string, n int64) (uint64, error)
	// Describe fills in the items of a batch's rows, which has none if the stream is not tracked. It
	// calls matched with the id of the stored row that a skipped row matched, if any.
	Describe(ctx context.Context, tx *session.Tx, o write.Outcome, items []ledger.Item, skipped []int, matched func(row int, id []byte)) error
	// Committed is told how many rows are committed, and the exceptions among the latest.
	Committed(position int64, more ledger.Exceptions)
}

// identity tells the stream from the others that fill its table.
func (s *Stream) identity() uint64 { return ledger.Hash(s.Query, s.Options.Const) }

// layout covers what decides which column a value goes to.
func (s *Stream) layout() uint64 {
	o := s.Options
	return ledger.Hash(s.Fields, s.IDField, o.Map, o.Const, o.Compute, o.Lookup, o.Ignore)
}

// Admit keeps the entry that was recalled, or refuses it, or makes a new one. Fits
// says whether that entry has reserved an id for each of the source's rows.
func (s *Stream) Admit(fits func(ledger.Reservation) bool) error {
	m, e := s.migration, s.Entry
	var refusal error
	switch {
	case e == nil, e.Position == 0 && !e.Same(s.Tracking):
	case e.Head != s.layout():
		refusal = m.changed("plan or the source's schema", e, "its fields, id, map, const, compute, lookup or ignore are not the same")
	case e.Merge != nil && uint64(*e.Merge) != s.Options.Fingerprint().Merge:
		refusal = m.changed("plan", e, "its timezone, or its options for merging, are not the same")
	case s.Renumbered != nil && !fits(e.Reservation):
		refusal = m.changed("source", e, "it now has ids beyond the range that was reserved")
	case !s.convertsOtherwise() || e.Finished || !s.Options.Repeatable():
		return nil
	}
	if refusal != nil && e.Position > 0 && (e.Finished || !s.Options.Repeatable()) {
		return refusal
	}
	load := ledger.Load{
		Kind: ledger.OfStream, Target: s.Target.OID, TargetName: s.Target.String(), Settings: s.identity(), Head: s.layout(),
		Reload: m.Reload, Inputs: []string{fmt.Sprintf("%s (%s)", m.Name, s.Name)},
	}
	s.Entry = &ledger.Stream{Run: &ledger.Run{Load: load}, Source: m.Database, Name: s.Name, Clock: s.Clock, Tracking: s.Tracking}
	return nil
}

// CheckServer refuses an entry whose rows came from another server.
func (s *Stream) CheckServer() error {
	if e := s.Entry; e != nil && e.Position > 0 && e.Server != nil && *e.Server != *s.Tracking.Server {
		return s.migration.changed("source's server", e, "this is another server's database of the same name").
			Try("if it is the same database, as on a replica or after a move, add --source-moved")
	}
	return nil
}

// CheckTracking refuses to go on from an inventory that was made of other types, or with other references.
func (s *Stream) CheckTracking() error {
	m, e := s.migration, s.Entry
	switch {
	case e == nil || e.Position == 0 || e.Head != s.layout(): // which Admit deals with
	case e.Name != s.Name && e.Settings != s.identity():
		return m.changed("plan", e, "stream "+s.Name+" has both another name and another select").
			Try("if it is the same stream, change one of them at a time; if it is a new one, put the earlier one back beside it")
	case e.Types != s.Tracking.Types:
		return m.changed("source's schema", e, "its fields have other types").
			Try("%s%s", phrase.When(m.Restart == "", "CAST them to the types that they had; or "), m.restart(e))
	case e.Links != s.Tracking.Links:
		return m.changed("plan", e, "it has other parents, or its key has other types")
	}
	return nil
}

// Update gives the entry the stream's present name, query, clock and server, for a pass that is about to begin.
func (s *Stream) Update() {
	s.Entry.Name, s.Entry.Settings, s.Entry.Clock, s.Entry.Server = s.Name, s.identity(), s.Clock, s.Tracking.Server
}

// CheckOptions is for a stream that goes by its inventory. It allows, and records, other
// options for reading values where they make the same of the rows that are stored.
func (s *Stream) CheckOptions(ctx context.Context) error {
	if !s.convertsOtherwise() {
		return nil
	}
	if err := s.checkConversion(ctx, math.MaxInt64); err != nil || s.migration.Session.InDryRun() {
		return err
	}
	return s.migration.Session.RetryTransact(ctx, session.Prelude{}, func(tx *session.Tx) error {
		return s.Entry.SetOptions(ctx, tx, s.Options, s.Target.Server.TimeZone)
	})
}

// Fresh reports whether Admit made a new entry.
func (s *Stream) Fresh() bool { return s.Entry != s.earlier }

// convertsOtherwise reports whether a setting that shows in the values has changed.
func (s *Stream) convertsOtherwise() bool {
	earlier := s.Entry.Conversion
	return earlier != nil && (earlier.Fingerprint().Values != s.Options.Fingerprint().Values || s.Entry.ServerZone != s.Target.Server.TimeZone)
}

// Traits leaves the ledger to the Migration.
func (*Stream) Traits() Traits { return Traits{Resumes: true, Rejects: rejects.JSONLines} }

// Start reads the committed rows again, which shows whether they have changed.
func (s *Stream) Start(ctx context.Context, l Load, _ Input) (Entry, error) {
	m, e := s.migration, s.Entry
	s.entry, s.first, s.exceptions = Entry{From: e.Checkpoint}, e.Position, make(map[int64]ledger.Exceptions)
	s.open = []sourceRow{{digest: e.Digest}}
	s.entry.From.RejectsSize, s.entry.From.RejectsSum = m.rejects.RejectsSize, m.rejects.RejectsSum
	if !l.DryRun && !e.Finished {
		s.entry.run = e.Run
	}
	if err := s.checkConversion(ctx, e.Position-e.Counts.Rejected-e.Counts.Skipped); err != nil {
		return s.entry, err
	}
	if err := s.replay(ctx); err != nil || l.DryRun || s.Fresh() || s.isRecorded() {
		return s.entry, err
	}
	e.Name, e.Settings = s.Name, s.identity() // the same rows have shown that it is the same stream
	return s.entry, m.Session.RetryTransact(ctx, session.Prelude{}, func(tx *session.Tx) error {
		e.SaveIdentity(tx)
		e.Retrack(tx, s.Tracking)
		return e.SetOptions(ctx, tx, s.Options, s.Target.Server.TimeZone)
	})
}

// isRecorded reports whether the entry describes the stream as it is now.
func (s *Stream) isRecorded() bool {
	e := s.Entry
	return e.Name == s.Name && e.Settings == s.identity() && e.Conversion != nil && !s.convertsOtherwise() && (e.Server == nil || e.Same(s.Tracking))
}

// checkConversion allows other options for reading values, such as a further
// marker of NULL, where they make the same of the rows that are stored.
func (s *Stream) checkConversion(ctx context.Context, stored int64) error {
	e := s.Entry
	if stored == 0 || !s.convertsOtherwise() {
		return nil
	}
	before, err := s.Reader.Convert(ctx, s.Options.Only(spec.Merges).With(*e.Conversion), e.ServerZone, stored)
	if err != nil {
		return err
	}
	now, err := s.Reader.Convert(ctx, s.Options, s.Target.Server.TimeZone, stored)
	if err != nil || now == before {
		return err
	}
	undo := e.Conversion.Differences(s.Options.Only(spec.Selects, spec.Converts))
	if e.ServerZone != s.Target.Server.TimeZone {
		undo = append(undo, "with PGTZ="+e.ServerZone)
	}
	refusal := s.migration.changed("way of reading values", e, "it would store those rows differently")
	return refusal.Try("run it as before, %s; or %s", strings.Join(undo, " and "), s.migration.restart(e))
}

func (s *Stream) replay(ctx context.Context) error {
	m, e := s.migration, s.Entry
	if err := s.Reader.Rewind(ctx); err != nil {
		return err
	}
	switch digest, reached, err := s.Reader.SkipTo(e.Position); {
	case err != nil:
		return err
	case !reached:
		return m.changed("source", e, "it has fewer rows now")
	case digest != e.Digest:
		return m.changed("source", e, "those rows now have other values, other parents or another order")
	case !e.Finished:
		return nil
	}
	_, more, err := s.Reader.SkipTo(e.Position + 1)
	if more {
		return m.changed("source", e, "it has more rows now")
	}
	return err
}

// Read notes the next row on its way to the table: its slot among the stream's
// ids, which is negative for none, the digest of the source's rows so far, and its item,
// whose state is Unknown if it has none.
func (s *Stream) Read(slot int64, digest uint64, item *ledger.Item) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open = append(s.open, sourceRow{slot, digest, item.Key, item.Target, item.Source, item.Version, item.State})
}

// Advance moves the checkpoint, and records the rows that were matched or left out.
func (s *Stream) Advance(ctx context.Context, tx *session.Tx, from int64, o write.Outcome) error {
	exceptions, skipped := ledger.Exceptions{}, map[int]int64{} // slots by row
	s.mu.Lock()
	s.exceptions[from] = exceptions
	o.Checkpoint.Digest = s.open[o.Checkpoint.Position-s.first].digest
	tracked, rows := s.Entry.Tracked() && s.entry.Recorded(), s.open[from-s.first+1:][:len(o.Verdicts)]
	items := slices.Grow(s.items[:0], len(rows))
	for i := range rows {
		row := &rows[i]
		if tracked {
			items = append(items, row.item())
		}
		if verdict := o.Verdicts[i]; row.slot >= 0 && verdict == write.Rejected {
			exceptions[row.slot] = nil
		} else if row.slot >= 0 && verdict == write.Skipped {
			exceptions[row.slot], skipped[i] = nil, row.slot
		}
	}
	s.items = items
	s.mu.Unlock()
	err := s.Reader.Describe(ctx, tx, o, items, slices.Sorted(maps.Keys(skipped)), func(row int, id []byte) { exceptions[skipped[row]] = id })
	if err != nil || !s.entry.Recorded() {
		return err
	}
	s.entry.advance(tx, from, o.Checkpoint)
	if tracked && len(items) > 0 {
		s.Entry.AddItems(tx, from, slices.DeleteFunc(items, func(it ledger.Item) bool { return it.State == ledger.Unknown }))
	}
	return s.Entry.AddExceptions(ctx, tx, exceptions)
}

// Committed hands a batch's exceptions to the reader.
func (s *Stream) Committed(_ context.Context, o write.Outcome) error {
	s.mu.Lock()
	exceptions := s.exceptions[s.first]
	delete(s.exceptions, s.first)
	s.open, s.first = slices.Delete(s.open, 0, len(o.Verdicts)), o.Checkpoint.Position
	s.mu.Unlock()
	s.Reader.Committed(o.Checkpoint.Position, exceptions)
	return nil
}

// Finish leaves the rejects file to the next stream.
func (s *Stream) Finish(_ context.Context, at record.Checkpoint) (func(*session.Tx) error, error) {
	s.migration.rejects = at
	if s.earlier == nil || !s.Fresh() || !s.entry.Recorded() {
		return nil, nil
	}
	return func(tx *session.Tx) error {
		ledger.Prune(tx, s.Target.OID, ledger.OfStream)
		return nil
	}, nil
}

// RejectsOnly is the journal of a load that only sets a stream's bad rows aside.
type RejectsOnly struct{ None }

// Traits has them written as a Stream's are.
func (RejectsOnly) Traits() Traits { return Traits{Rejects: rejects.JSONLines} }
