package migrate

import (
	"context"
	"hash/crc32"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/migrate/idmap"
	"github.com/pgpour/pgpour/internal/pipeline"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/write"
)

// A pass is one load of a feed's rows. In each batch's transaction it moves the
// stream's checkpoint, and records the rows that were matched or left out.
type pass struct {
	*stream
	migration *migration
	from      ledger.Checkpoint

	first     *record.Record // read already, and not yet handed on
	firstSlot int64
	ended     bool // all of its rows are handed on

	rejected []byte           // what the batch being committed adds to the rejects file
	found    idmap.Exceptions // in the committed batches

	mu sync.Mutex
	// open has the rows from position dropped on, which are not committed yet.
	open    []openRow
	dropped int64
	// ends has, by position, what follows from committing a batch that ends there.
	ends map[int64]batchEnd
}

type openRow struct {
	slot   int64
	digest uint64
}

type batchEnd struct {
	ledger.Checkpoint
	exceptions ledger.Exceptions
}

func newPass(m *migration, s *stream, first *record.Record, slot int64) *pass {
	p := &pass{stream: s, migration: m, from: s.at, first: first, firstSlot: slot}
	p.from.RejectsSize, p.from.RejectsSum = m.aside.size, m.aside.sum
	p.ends = map[int64]batchEnd{0: {Checkpoint: p.from}}
	return p
}

func (p *pass) next() (rec *record.Record, err error) {
	rec, slot := p.first, p.firstSlot
	if p.first = nil; rec == nil {
		if rec, slot, err = p.feed.next(); err != nil {
			p.ended = err == io.EOF //nolint:errorlint // a wrapped EOF is a failure, not the end
			return nil, err
		}
	}
	p.mu.Lock()
	p.open = append(p.open, openRow{slot, p.feed.digest})
	p.mu.Unlock()
	return rec, p.feed.translate(rec, slot)
}

func (p *pass) committing(ctx context.Context, tx *session.Tx, o write.Outcome) error {
	end, skipped := p.endOf(o)
	if len(skipped) > 0 && p.ids != nil && len(p.match) > 0 && p.feed.matching() {
		rows := slices.Sorted(maps.Keys(skipped))
		err := fetch(ctx, tx, p.table, p.match, o.Batch, rows, "t."+p.idColumn.SQL()+"::text", func(row int, id [][]byte) {
			end.exceptions[skipped[row]] = slices.Clone(id[0])
		})
		if err != nil {
			return err
		}
	}
	if !p.migration.DryRun {
		if err := p.entry.Advance(ctx, tx, p.from.Position+o.Batch.Start, end.Checkpoint); err != nil {
			return err
		}
		if err := p.entry.AddExceptions(ctx, tx, end.exceptions); err != nil {
			return err
		}
	}
	// The file is only written once the checkpoint has shown that the batch is ours.
	if n := int64(len(p.rejected)); n > 0 {
		return p.migration.aside.file.Store(p.rejected, end.RejectsSize-n)
	}
	return nil
}

// endOf works out what committing a batch comes to, with its skipped rows as
// left out. It returns the slots of those too, by row.
func (p *pass) endOf(o write.Outcome) (end batchEnd, skipped map[int]int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	before := p.ends[o.Batch.Start]
	end, skipped = batchEnd{before.Checkpoint, ledger.Exceptions{}}, map[int]int64{}
	end.Position, end.Counts, end.InputsBegun = p.from.Position+o.Checkpoint.Position, p.from.Counts, 1
	end.Counts.Add(o.Checkpoint.Counts)
	if end.RejectsSize = p.from.RejectsSize + o.Checkpoint.RejectsSize; end.RejectsSize == before.RejectsSize {
		p.rejected = nil
	}
	end.RejectsSum = crc32.Update(before.RejectsSum, crc32.IEEETable, p.rejected)
	for i, verdict := range o.Verdicts {
		row := p.open[o.Batch.Start-p.dropped+int64(i)]
		if end.Digest = row.digest; row.slot != none && (verdict == write.Rejected || verdict == write.Skipped) {
			if end.exceptions[row.slot] = nil; verdict == write.Skipped {
				skipped[i] = row.slot
			}
		}
	}
	p.ends[o.Checkpoint.Position] = end
	return end, skipped
}

func (p *pass) committed(o write.Outcome) error {
	p.mu.Lock()
	position := o.Checkpoint.Position
	end := p.ends[position]
	maps.DeleteFunc(p.ends, func(at int64, _ batchEnd) bool { return at < position })
	p.open, p.dropped = slices.Delete(p.open, 0, int(position-p.dropped)), position
	p.mu.Unlock()

	m := p.migration
	p.found.AddAll(end.exceptions)
	p.at, m.aside.size, m.aside.sum = end.Checkpoint, end.RejectsSize, end.RejectsSum
	m.show(p.Name, pipeline.Loading, p.at.Position, p.extent.Rows)
	return nil
}

// Render writes bad rows as JSON Lines, since those of all streams share a file.
func (p *pass) Render(rows []*record.Record, offset int64) []byte {
	header := &record.Header{File: p.Name, Fields: p.fields}
	for _, row := range rows {
		row.Header = header
	}
	return p.migration.aside.file.Render(rows, p.from.RejectsSize+offset)
}

// Store leaves the writing to committing.
func (p *pass) Store(data []byte, _ int64) error {
	p.rejected = data
	return nil
}
