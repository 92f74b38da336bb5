package engine

import (
	"context"
	"errors"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/write"
)

// A tableJob is one table's part in a job. Like the runner, it lasts from one try to the next.
type tableJob struct {
	spec.Options
	run   *runner
	given int // its place among the job's Tables

	lineage Lineage // if the job has several tables
	found   table   // as inspect found it
	ids     ids
}

// blame says which table an error is about, if the job lists its tables.
func (j *tableJob) blame(err error) error {
	if _, blamed := errors.AsType[*spec.TableError](err); blamed || err == nil || len(j.run.Tables) == 0 {
		return err
	}
	return spec.InTable(j.given, j.Options, err)
}

// A destination is one of a load's tables, with all that the load keeps for that table alone.
type destination struct {
	load   *Load
	job    *tableJob
	place  int     // among the load's tables, which have parents first
	result *Result // the load's own, if it has no other table

	table   table
	planned bool
	written map[uint32]bool // the table's members that may hold the load's rows

	stream   *source.Stream // of the records as they are for this table
	position int64          // how many rows of the table come before the reader's next draft, if there are several
	stages   *shape.Stages  // that it passes through
	shaper   *shape.Shaper
	choice   *choice // nil until --distinct has one

	keys     *write.InputKeys // of all rows so far, when missing ones are to be deleted
	scopes   *write.InputKeys // that findScopes has found, or nil
	evidence evidence         // of the rows that were skipped
	sampler  sampler
}

// each calls do with each of the load's tables, parents first, up to the first error.
func (l *Load) each(do func(*destination) error) error {
	for _, d := range l.tables {
		if err := do(d); err != nil {
			return d.job.blame(err)
		}
	}
	return nil
}

// rowsOf returns the table's rows in a batch of the load, or nil if it has none.
func (d *destination) rowsOf(b *record.Batch) *record.Batch {
	if b.Shares == nil {
		return b
	}
	return b.Shares[d.place].Batch
}

// writable returns the names of the columns that an input can fill.
func (d *destination) writable() (names []string) {
	for _, c := range d.table.Columns {
		if !c.Generated {
			names = append(names, c.Name)
		}
	}
	return names
}

// prepare plans anew if the table or the options have changed.
func (d *destination) prepare(ctx context.Context) error {
	if d.planned {
		return d.findScopes(ctx)
	}
	l := d.load
	if d.job.LockTable && !l.job.pretends() && !d.table.locked {
		if err := d.table.lock(ctx, l.sess, d.job, l.reader.stream.Size()); err != nil {
			return err
		}
	}
	l.retireWriter()
	if err := d.plan(ctx); err != nil {
		return err
	}
	return d.findScopes(ctx)
}

// plan checks the options against the table, and makes the stages that depend on both.
func (d *destination) plan(ctx context.Context) error {
	if err := d.table.aim(ctx, d.load.sess, d.job); err != nil {
		return err
	}
	if err := d.claim(ctx); err != nil {
		return err
	}
	d.planned = true
	return d.startShaping(ctx)
}

// startShaping replaces the shaper, which goes on at the stream's next record.
func (d *destination) startShaping(ctx context.Context) (err error) {
	if d.job.Deletes() && !d.job.DeletesAll() && d.keys == nil {
		if d.keys, err = write.NewInputKeys(); err != nil {
			return err
		}
	}
	d.dropShaper()
	sess := d.load.sess
	err = sess.Retry(ctx, func() (err error) {
		d.shaper, err = shape.New(ctx, sess, d.table.Table, d.stream, d.job.Options, d.relatives()...)
		if err != nil {
			return err
		}
		return d.noteChildless(ctx, d.shaper, d.keys)
	})
	if err == nil && d.shaper.ReadsTarget() {
		d.table.target.LooksUpItself = true
		d.table.target.Connections = 1 // each batch's lookups must see the batch before it
	}
	return err
}

// forWriter returns the table as a writer takes it that starts at a checkpoint of the load.
func (d *destination) forWriter(at record.Checkpoint) write.Table {
	return write.Table{
		Target: d.table.target, IDs: &d.job.ids.IDs, Follow: d.follow, Written: d.written,
		Empty: d.table.empty && at.Table(d.place).Position == 0,
	}
}

// committed takes note of some rows that the table now holds.
func (d *destination) committed(ctx context.Context, o write.Outcome) error {
	for _, key := range o.InsertedKeys {
		d.job.Inserted(key)
	}
	if d.keys != nil {
		if err := d.keys.Add(o.Plan, o.Batch, len(o.Verdicts)); err != nil {
			return err
		}
	}
	if d.job.DryRun {
		return d.sampler.take(ctx, d, o)
	}
	return nil
}

func (d *destination) dropShaper() {
	if d.shaper != nil {
		d.load.warnOnce(d.shaper.Warnings())
		d.result.Readings.Add(d.shaper.Readings()...)
	}
	d.shaper = nil
}

func (d *destination) closeKeys() {
	if d.keys != nil {
		_ = d.keys.Close() // a temporary file
	}
	d.keys = nil
	d.evidence.close()
}

func (d *destination) close() {
	d.dropShaper()
	d.load.warnOnce(d.stages.Warnings())
	d.stages.Close()
	d.dropChoice()
	d.closeKeys()
	if d.scopes != nil {
		_ = d.scopes.Close() // a temporary file
	}
}
