package migrate

import (
	"cmp"
	"context"
	"io"
	"math"
	"slices"
	"time"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/write"
)

// A change is a source row on its way to the table.
type change struct {
	line          int64
	warnings      []report.Warning
	old, new      []byte      // its content, with the source's ids and with the table's
	was, now      ledger.Item // before and after it is written
	verdict       write.Verdict
	failure       *report.Error // why it has to wait
	keepsTheTable bool          // the target's version is preferred
}

// apply tries to write the pending rows of a kind. Those that fail are pending again.
func (f *follower) apply(ctx context.Context, kind changeKind) error {
	rows := f.pending[kind]
	f.pending[kind], f.chunked = queue{}, map[ledger.ItemKey]bool{}
	defer f.run.discard(rows)
	var chunk []*change
	size := 0
	flush := func() error {
		err := f.applyChunk(ctx, kind, chunk)
		chunk, size = nil, 0
		clear(f.chunked)
		return err
	}
	t := translator{stream: f.stream}
	err := rows.each(func(rec *record.Record) error {
		c, err := f.newChange(rec, &t)
		if err != nil {
			return err
		}
		if c.failure != nil {
			return f.putOff(kind, c)
		}
		f.chunked[c.now.Key] = true
		if chunk, size = append(chunk, c), size+len(c.new); len(chunk) < f.chunkLimit() && size < mostChunkBytes {
			return nil
		}
		return flush()
	})
	if err != nil {
		return err
	}
	return flush()
}

// newChange gives a pending row its id, and translates it in place.
func (f *follower) newChange(rec *record.Record, t *translator) (*change, error) {
	c := &change{line: rec.Line, warnings: slices.Clone(rec.Warnings), old: rec.AppendContent(nil)}
	c.now, _ = f.itemizer.item(rec, c.old)
	c.was = f.index.Get(c.now.Key).Item
	if f.supply != nil && c.was.State == ledger.Awaited && c.was.Target == 0 {
		c.was.Target = f.supply.Take(c.was.Key)
		f.put(&c.was, true)
	}
	c.now.State, c.now.Target, c.now.Kept = ledger.Awaited, c.was.Target, c.was.Kept
	rec.Bad = nil
	if err := t.translateAs(rec, c.now.Target); err != nil {
		return nil, err
	}
	c.new, c.failure = rec.AppendContent(nil), rec.Bad
	return c, nil
}

func (f *follower) putOff(kind changeKind, c *change) error {
	rec := &record.Record{Header: f.header, Line: c.line, Warnings: c.warnings}
	rec.SetContent(c.old)
	failure := *c.failure
	_ = f.explain(&failure) // which it returns
	if session.State(&failure) == session.UniqueViolation {
		failure.Code = clash
		if len(f.match) > 0 || f.ID == "" || kind == changedRow {
			failure.Hint = "another row of the table has this value: change one of them, and add --prefer source if that is a migrated row"
		}
	}
	failure.Message += ", in the row with " + f.name(rec)
	rec.Bad = failure.At(f.Name, c.line)
	return f.pending[kind].add(rec)
}

// applyChunk writes some changes in one transaction.
func (f *follower) applyChunk(ctx context.Context, kind changeKind, chunk []*change) error {
	if len(chunk) == 0 {
		return nil
	}
	defer f.pace(len(chunk), time.Now())
	var load engine.Result
	done, err := f.commit(ctx, func(tx *session.Tx) (_ result, err error) {
		for _, c := range chunk {
			c.failure, c.keepsTheTable = nil, false
		}
		if kind == changedRow {
			if err := f.findConflicts(ctx, tx, chunk); err != nil {
				return result{}, err
			}
		}
		load, err = f.write(ctx, tx, kind, slices.DeleteFunc(slices.Clone(chunk), func(c *change) bool { return c.failure != nil || c.keepsTheTable }))
		return f.tally(chunk), err
	})
	if err != nil {
		return f.explain(err)
	}
	load.Counts, load.BadRows, load.RowByRow = done.Counts, nil, nil
	f.result.Add(load)
	f.run.source.show(f.Name, spec.Loading, f.result.Read, f.scanned)
	for i := range done.items {
		f.put(&done.items[i], true)
		f.claim(&done.items[i])
	}
	for _, c := range chunk {
		if c.failure == nil && kind == changedRow {
			mark(f.claims.unsettled, c.was.Target, ledger.Gone)
		} else if c.failure != nil {
			err = cmp.Or(err, f.putOff(kind, c))
		}
	}
	return err
}

// claim notes that a row which the stream did not insert stands for one of its rows.
func (f *follower) claim(it *ledger.Item) {
	if it.State.Borrows() && f.fills() == nil {
		mark(f.claims.needed, it.Target, ledger.Awaited)
	}
}

// tally returns the items and counts of the changes that have not failed.
func (f *follower) tally(chunk []*change) (r result) {
	counts := map[write.Verdict]*int64{
		write.Inserted: &r.Inserted, write.Updated: &r.Updated, write.Unchanged: &r.Unchanged, write.Stale: &r.Stale, write.Skipped: &r.Skipped,
	}
	for _, c := range chunk {
		if c.keepsTheTable {
			c.verdict = write.Stale
		}
		if c.failure != nil || counts[c.verdict] == nil {
			continue
		}
		it := c.now
		if c.was.State != ledger.Awaited && c.verdict != write.Inserted {
			if it.State = ledger.Inserted; c.was.State == ledger.Merged {
				it.State = ledger.Merged
			}
			if c.verdict == write.Stale || c.verdict == write.Skipped {
				it.Stored = c.was.Stored
			}
		}
		r.items, r.Read = append(r.items, it), r.Read+1
		*counts[c.verdict]++
	}
	return r
}

// findConflicts locks the changes' rows, and deals with those that someone else has changed too.
func (f *follower) findConflicts(ctx context.Context, tx *session.Tx, chunk []*change) error {
	items := make([]*ledger.Item, len(chunk))
	for i, c := range chunk {
		items[i] = &c.was
	}
	stored, err := f.digester.lock(ctx, tx, items, "NO KEY UPDATE")
	if err != nil || f.run.Prefer == PreferSource {
		return err
	}
	var conflicts []*change
	var theirs []storedRow
	for i, c := range chunk {
		if stored[i].changedSince(&c.was) {
			conflicts, theirs = append(conflicts, c), append(theirs, stored[i])
		}
	}
	ours, err := f.digests(ctx, tx.Session(), conflicts)
	for i := 0; err == nil && i < len(conflicts); i++ {
		switch c := conflicts[i]; {
		case theirs[i].digest != 0 && theirs[i].digest == ours[i]: // both made the same change
		case f.run.Prefer == PreferTarget:
			c.keepsTheTable = true
		case theirs[i].digest == 0:
			c.failure = conflict("the source has changed it, and the target has deleted it")
		default:
			c.failure = conflict("both the source and the target have changed it")
		}
	}
	return err
}

func conflict(cause string) *report.Error {
	return report.BadRowf("a conflict: %s", cause).Try("say whose version holds, with --prefer source or --prefer target")
}

// digests returns those that the table would have for the changes, with 0 for a bad row.
func (f *follower) digests(ctx context.Context, sess *session.Session, changes []*change) (sums []uint32, err error) {
	if len(changes) == 0 {
		return nil, nil
	}
	err = convertRows(ctx, sess, f.table, f.options, f.inputOf(changes), math.MaxInt64, func(draft *shape.Draft) error {
		b, err := draft.Complete(ctx)
		for row := 0; err == nil && row < len(b.Rows); row++ {
			var sum uint32
			if f.digester.turnTo(b); b.Good(row) {
				sum = f.digester.sumRow(b, row)
			}
			sums = append(sums, sum)
		}
		return err
	})
	return sums, err
}

func (f *follower) inputOf(changes []*change) *input {
	rec := &record.Record{Header: f.header}
	return &input{header: f.header, next: func() (*record.Record, error) {
		if len(changes) == 0 {
			return nil, io.EOF
		}
		rec.SetContent(changes[0].new)
		rec.Line, rec.Warnings, changes = changes[0].line, changes[0].warnings, changes[1:]
		return rec, nil
	}}
}

// write has the engine load the changes as a part of tx, and notes in each what became of it.
func (f *follower) write(ctx context.Context, tx *session.Tx, kind changeKind, changes []*change) (engine.Result, error) {
	if len(changes) == 0 {
		return engine.Result{}, nil
	}
	o := f.optionsFor(kind == newRow)
	if kind == changedRow {
		o.Key, o.OnConflict = f.key.names(), ""
	}
	o.Rejects, o.MaxRejects, o.OnReject, o.BatchRows = "", nil, func(spec.RejectedRow) error { return nil }, 0
	j := &chunkJournal{follower: f, changes: changes, matching: kind == newRow}
	return engine.Run(ctx, tx.Session(), engine.Job{Options: o, Inputs: []source.Input{f.inputOf(changes)}, Journal: j, Samples: 1})
}

// A chunkJournal learns what became of each change.
type chunkJournal struct {
	journal.None
	follower *follower
	changes  []*change
	matching bool
}

func (j *chunkJournal) Advance(ctx context.Context, tx *session.Tx, from int64, o write.Outcome) error {
	f, changes := j.follower, j.changes[from:][:len(o.Verdicts)]
	items := make([]ledger.Item, len(changes))
	var skipped []int
	for row, c := range changes {
		items[row] = ledger.Item{Key: c.now.Key, State: ledger.Awaited, Target: c.was.Target, Source: c.now.Source, Version: c.now.Version}
		c.verdict, c.failure = o.Verdicts[row], o.Problems[row]
		if c.verdict == write.Skipped && j.matching {
			skipped = append(skipped, row)
		}
	}
	if err := f.digester.describe(ctx, tx, o, items); err != nil {
		return err
	}
	err := f.matches(ctx, tx, o.Batch, skipped, func(row int, id []byte, target int64) {
		if f.setMatched(&items[row], id, target); marked(f.claims.unsettled, target) {
			changes[row].failure = report.BadRowf("it matches the row of %s with id %s, which the source has changed or deleted, and which could not follow", f.table, id).Because(clash)
			changes[row].failure.Column = f.match[0].Name
		}
	})
	for row, c := range changes {
		c.now = items[row]
	}
	return err
}
