package journal

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/rejects"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/write"
)

// A Stream is the journal of one query of a Migration. It resumes if the query
// still gives the committed rows, and the options make the same of them. With each
// batch it records the rows that were not stored under their own new ids.
type Stream struct {
	None
	Name, Query string
	Fields      []string
	IDField     int // or -1
	Target      *catalog.Table
	Renumbered  *catalog.Column // whose values are replaced by fresh ids, or nil
	Options     spec.Options
	Reader      StreamReader

	// Entry has the checkpoint of the runs before this one. Admit makes sure of it.
	Entry *ledger.Stream
	Clock int64 // as in ledger.Stream

	migration *Migration
	earlier   *ledger.Stream // that Entry is, or replaces
	entry     Entry

	mu sync.Mutex
	// open has the last row that is committed, and those that are read since.
	open  []sourceRow
	first int64 // how many rows are committed
	// exceptions has those of the batches that are being committed, by their start.
	exceptions map[int64]ledger.Exceptions
}

type sourceRow struct {
	slot   int64
	digest uint64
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
	// Match calls each with the id of the stored row that a skipped row matched, if any.
	Match(ctx context.Context, tx *session.Tx, b *record.Batch, skipped []int, each func(row int, id []byte)) error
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
	case e == nil:
	case e.Head != s.layout():
		refusal = m.changed("plan", e, "its fields, id, map, const, compute, lookup or ignore are not the same")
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
	s.Entry = &ledger.Stream{Run: &ledger.Run{Load: load}, Source: m.Database, Name: s.Name, Clock: s.Clock}
	return nil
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
	if err := s.checkConversion(ctx); err != nil {
		return s.entry, err
	}
	if err := s.replay(ctx); err != nil || l.DryRun || s.Fresh() || e.Conversion != nil && !s.convertsOtherwise() {
		return s.entry, err
	}
	return s.entry, m.Session.RetryTransact(ctx, session.Prelude{}, func(tx *session.Tx) error {
		return e.SetOptions(ctx, tx, s.Options, s.Target.Server.TimeZone)
	})
}

// checkConversion allows other options for reading values, such as a further
// marker of NULL, where they make the same of the rows that are stored.
func (s *Stream) checkConversion(ctx context.Context) error {
	e := s.Entry
	stored := e.Position - e.Counts.Rejected - e.Counts.Skipped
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
	return refusal.Try("run it as before, %s; or %s", strings.Join(undo, " and "), s.migration.restart())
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
// ids, which is negative for none, and the digest of the source's rows so far.
func (s *Stream) Read(slot int64, digest uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open = append(s.open, sourceRow{slot, digest})
}

// Advance moves the checkpoint, and records the rows that were matched or left out.
func (s *Stream) Advance(ctx context.Context, tx *session.Tx, from int64, o write.Outcome) error {
	exceptions, skipped := ledger.Exceptions{}, map[int]int64{} // slots by row
	s.mu.Lock()
	s.exceptions[from] = exceptions
	o.Checkpoint.Digest = s.open[o.Checkpoint.Position-s.first].digest
	for i, row := range s.open[from-s.first+1:][:len(o.Verdicts)] {
		if verdict := o.Verdicts[i]; row.slot >= 0 && verdict == write.Rejected {
			exceptions[row.slot] = nil
		} else if row.slot >= 0 && verdict == write.Skipped {
			exceptions[row.slot], skipped[i] = nil, row.slot
		}
	}
	s.mu.Unlock()
	err := s.Reader.Match(ctx, tx, o.Batch, slices.Sorted(maps.Keys(skipped)), func(row int, id []byte) { exceptions[skipped[row]] = id })
	if err != nil || !s.entry.Recorded() {
		return err
	}
	s.entry.advance(tx, from, o.Checkpoint)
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
