package pipeline

import (
	"context"
	"errors"
	"hash/crc32"
	"io"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/rejects"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/write"
)

// shownBadRows is how many rejected rows a result describes.
const shownBadRows = 5

// pour takes the inputs through the stages, in l's session.
func (l *load) pour(ctx context.Context) (err error) {
	if l.feeder != nil {
		return l.feeder.pour(ctx, l)
	}
	if err := l.skipLoadedFiles(ctx); err != nil {
		return err
	}
	reading, stopReading := context.WithCancel(ctx)
	defer stopReading()
	l.stream = source.NewStream(reading, l.inputs, l.sourceOptions())
	l.meter.watch(l.stream)
	defer l.close()

	if err := l.prepareTable(ctx); err != nil {
		return err
	}
	first, err := l.findStart(ctx)
	if err != nil {
		return err
	}
	if l.Explain {
		return l.explain(first)
	}
	if l.shaper.SawRejects() && (l.DeleteMissing || l.Replace) {
		return errRejectsAsWhole()
	}
	var file *rejects.File
	if l.Rejects != "" {
		if file, err = l.openRejects(); err != nil {
			return err
		}
	}
	if first != nil {
		if err := l.clearTable(ctx); err != nil {
			return err
		}
	}

	w := l.newWriter(ctx, file)
	l.meter.enter(Loading)
	drafts := make(chan write.Draft)
	var readErr error
	var reader sync.WaitGroup
	reader.Go(func() {
		defer close(drafts)
		readErr = l.read(reading, first, drafts)
	})
	err = w.Write(ctx, drafts)
	stopReading()
	reader.Wait()
	if err == nil {
		err = readErr
	}
	return l.finish(ctx, w, file, err)
}

func (l *load) close() {
	if l.shaper != nil {
		l.result.Warn(l.shaper.Warnings()...)
	}
	if l.keys != nil {
		_ = l.keys.Close() // a temporary file
	}
	_ = l.stream.Close() // it was only read
}

// next returns the next draft, or nil at the end of the input.
func (l *load) next(ctx context.Context, limit shape.Limit) (*shape.Draft, error) {
	defer addSince(&l.result.Phases.Read, time.Now())
	draft, err := l.shaper.Next(ctx, limit)
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	return draft, err
}

func addSince(total *float64, start time.Time) { *total += time.Since(start).Seconds() }

// read sends draft, and all that follow it, to the writer.
func (l *load) read(ctx context.Context, draft *shape.Draft, drafts chan<- write.Draft) (err error) {
	for n := 1; draft != nil && err == nil; n++ {
		select {
		case drafts <- timedDraft{draft, &l.result.Phases.Lookup}:
		case <-ctx.Done():
			return ctx.Err()
		}
		draft, err = l.next(ctx, l.limit(n))
	}
	return err
}

type timedDraft struct {
	draft *shape.Draft
	total *float64
}

func (d timedDraft) Complete(ctx context.Context) (*record.Batch, error) {
	defer addSince(d.total, time.Now())
	return d.draft.Complete(ctx)
}

func (l *load) newWriter(ctx context.Context, file *rejects.File) *write.Writer {
	j := &committer{l, l.SetAside}
	if file != nil {
		j.rejects = file
	}
	cfg := write.Config{Session: l.sess, Target: l.target, Journal: j, From: l.from, Empty: l.empty}
	if j.rejects != nil {
		cfg.MaxRejects = math.MaxInt64
	}
	if l.MaxRejects != nil {
		cfg.MaxRejects = *l.MaxRejects
	}
	return write.NewWriter(cfg)
}

// committed takes note of a batch that the table now holds.
func (l *load) committed(ctx context.Context, o write.Outcome) error {
	l.meter.count(o.Checkpoint.Position)
	l.pace.observe(o)
	for _, key := range o.InsertedKeys {
		l.Inserted(key)
	}
	for row := 0; len(o.Problems) > 0 && len(l.result.BadRows) < shownBadRows; row++ {
		next := slices.Index(o.Verdicts[row:], write.Rejected)
		if next < 0 {
			break
		}
		row += next
		l.result.BadRows = append(l.result.BadRows, o.Problems[row])
	}
	if l.keys != nil {
		if err := l.keys.Add(o.Plan, o.Batch, len(o.Verdicts)); err != nil {
			return err
		}
	}
	if l.DryRun {
		if err := l.sample(ctx, o); err != nil {
			return err
		}
	}
	if l.Committed == nil {
		return nil
	}
	return l.Committed(o)
}

func errRejectsAsWhole() error {
	return report.Usagef("--delete-missing and --replace need the whole input, and a rejects file is only a part of it").
		Try("load the rejects file without them")
}

// Rejects is where bad rows are set aside.
type Rejects interface {
	Render(rows []*record.Record, offset int64) []byte
	Store(data []byte, offset int64) error
}

type committer struct {
	l       *load
	rejects Rejects
}

func (c *committer) Advance(ctx context.Context, tx *session.Tx, from record.Checkpoint, o write.Outcome) (record.Checkpoint, error) {
	var text []byte
	if o.Checkpoint.Counts.Rejected > from.Counts.Rejected {
		var bad []*record.Record
		for row, v := range o.Verdicts {
			if v == write.Rejected {
				original := o.Batch.Original(row)
				original.Bad = o.Problems[row]
				bad = append(bad, original)
			}
		}
		text = c.rejects.Render(bad, from.RejectsSize)
	}
	o.Checkpoint.RejectsSize += int64(len(text))
	o.Checkpoint.RejectsSum = crc32.Update(from.RejectsSum, crc32.IEEETable, text)
	var err error
	if c.l.run != nil {
		err = c.l.run.Advance(ctx, tx, from.Position, o.Checkpoint)
	}
	if err == nil && len(text) > 0 {
		err = c.rejects.Store(text, from.RejectsSize)
	}
	if err == nil && c.l.Committing != nil {
		err = c.l.Committing(ctx, tx, o)
	}
	return o.Checkpoint, err
}

func (c *committer) Recover(ctx context.Context, tx *session.Tx, at record.Checkpoint) (record.Checkpoint, error) {
	if c.l.run == nil {
		return at, nil
	}
	return c.l.run.Recover(ctx, tx, at.Position)
}

func (c *committer) Committed(ctx context.Context, o write.Outcome) error {
	return c.l.committed(ctx, o)
}
