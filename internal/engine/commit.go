package engine

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"slices"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/rejects"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/write"
)

// A committer does what goes with each batch's commit: it moves the journal, sets
// the bad rows aside, and tells those who asked.
type committer struct {
	load    *Load
	at      *record.Checkpoint // where the last writer ended, or nil
	rejects *rejects.File      // or nil
	told    []int64            // the sorted positions of the uncommitted rows that OnReject was given
	ends    bool               // the latest Advance has also finished the run
}

// OpenRejects opens a rejects file for one load alone.
func OpenRejects(path string, style rejects.Style) (*rejects.File, error) {
	file, err := rejects.Open(path, style)
	if errors.Is(err, rejects.ErrInUse) {
		return nil, &report.Error{Message: "another load is setting rows aside in " + path + ", so this one stopped", Err: ledger.ErrFenced,
			Hint: "let it finish, or give each load a file of its own, as with --rejects 'bad-{file}.csv'"}
	}
	return file, err
}

// open opens the rejects file, before the load has a place in the ledger.
func (c *committer) open() (err error) {
	if job := c.load.job; job.Rejects != "" {
		c.rejects, err = OpenRejects(job.Rejects, job.Journal.Traits().Rejects)
	}
	return err
}

// resume finds where the load's bad rows go in the rejects file.
func (c *committer) resume() (err error) {
	path, entry := c.load.job.Rejects, &c.load.entry
	if c.rejects == nil {
		return nil
	}
	from := &entry.From
	if _, err := os.Stat(path); os.IsNotExist(err) && from.Counts.Rejected > 0 && from.RejectsSize > 0 {
		c.load.result.Warn(report.Warning{Code: "rejects_restarted",
			Message: fmt.Sprintf("the rows that the earlier run rejected are not in %s, which starts anew", path)})
	}
	kept, err := c.rejects.Resume(entry.OutdatedRejects)
	if kept != (rejects.State{Size: from.RejectsSize, Sum: from.RejectsSum}) {
		from.RejectsStart, from.RejectsSize, from.RejectsSum = kept.Size, kept.Size, kept.Sum
	}
	return err
}

func (c *committer) close() {
	if c.rejects != nil {
		c.rejects.Close()
	}
}

// Advance writes the rejects file once the journal has shown that the batch is
// this process's. The next try overwrites what a failed commit leaves there.
func (c *committer) Advance(ctx context.Context, tx *session.Tx, from record.Checkpoint, o write.Outcome) (record.Checkpoint, error) {
	if c.load.job.KeepsRejects() && o.Tables == nil { // of several tables, the writer has found them
		if err := o.FindOtherMistakes(ctx, tx); err != nil {
			return o.Checkpoint, err
		}
	}
	var text []byte
	if c.rejects != nil && len(o.Problems) > 0 {
		var bad []*record.Record
		for _, rec := range o.Rejected {
			bad = append(bad, rec)
		}
		text = c.rejects.Render(bad, from.RejectsSize)
	}
	o.Checkpoint.RejectsSize += int64(len(text))
	o.Checkpoint.RejectsSum = crc32.Update(from.RejectsSum, crc32.IEEETable, text)
	if o.Tables == nil {
		o.Checkpoint.LeftOut = from.LeftOut + o.LeftOut()
	}

	err := c.load.job.Journal.Advance(ctx, tx, from.Position, o)
	c.ends = err == nil && len(o.Problems) == 0 && c.load.endsAt(o.Checkpoint)
	if c.ends {
		err = c.load.finishWithBatch(ctx, tx, o.Checkpoint)
	}
	if err == nil && len(o.Problems) > 0 {
		err = tx.Flush(ctx)
	}
	if err == nil && len(text) > 0 {
		err = c.rejects.Store(text, from.RejectsSize)
	}
	if err == nil && c.load.job.OnReject != nil {
		err = c.tellRejected(o)
	}
	return o.Checkpoint, err
}

// tellRejected gives each bad row once, however often its batch is tried.
func (c *committer) tellRejected(o write.Outcome) error {
	committed, _ := slices.BinarySearch(c.told, o.Batch.Start)
	c.told = c.told[committed:]
	for row, rec := range o.Rejected {
		position := o.Batch.Start + int64(row)
		if at, told := slices.BinarySearch(c.told, position); !told {
			c.told = slices.Insert(c.told, at, position)
			if err := c.load.job.OnReject(rejectedRow(rec)); err != nil {
				// Wrapped so, a network error of the caller's own is not taken for ours.
				return &report.Error{Message: "set a bad row aside: " + err.Error(), File: rec.Header.File, Line: rec.Line, Err: err}
			}
		}
	}
	return nil
}

func rejectedRow(rec *record.Record) spec.RejectedRow {
	bad := rec.Bad
	row := spec.RejectedRow{File: rec.Header.File, Line: rec.Line, Column: bad.Column, Message: bad.Message, Hint: bad.Hint, Raw: string(rec.Raw)}
	for _, other := range bad.Others {
		row.Others = append(row.Others, other.Cause())
	}
	for i, v := range rec.Values {
		row.Fields, row.Values = append(row.Fields, rec.Header.Fields[i]), append(row.Values, nil)
		if v.Kind > record.Blank {
			row.Values[i] = new(string(v.Data))
		}
	}
	return row
}

// Recover asks the journal's entry.
func (c *committer) Recover(ctx context.Context, tx *session.Tx, at record.Checkpoint) (record.Checkpoint, error) {
	return c.load.entry.Recover(ctx, tx, at)
}

// Committed takes note of a batch that the table now holds.
func (c *committer) Committed(ctx context.Context, o write.Outcome) error {
	l := c.load
	l.job.meter.count(o.Checkpoint.Position)
	l.job.pace.observe(o)
	for _, rec := range o.Rejected {
		if len(l.result.BadRows) == shownBadRows {
			break
		}
		l.result.BadRows = append(l.result.BadRows, rec.Bad)
	}
	for _, d := range l.tables {
		for _, rows := range o.Of(d.place) {
			if err := d.committed(ctx, rows); err != nil {
				return err
			}
		}
	}
	return l.job.Journal.Committed(ctx, o)
}
