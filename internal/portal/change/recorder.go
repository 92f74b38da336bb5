package change

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"slices"
	"time"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/portal/dataset"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source/temp"
	"github.com/pgpour/pgpour/internal/write"
)

// A Recorder notes what one load does. It must be closed.
//
// It reads the overwritten rows on a second connection, after they are written.
// The load has them locked by then and has not committed, so that connection
// sees just the versions that were overwritten, whoever wrote them and however
// late. It works beside the load's next batch.
type Recorder struct {
	dataset         *dataset.Dataset
	org             string
	before, after   write.Projection
	inside, outside *session.Session

	spool   spool
	parts   [parts]blockWriter
	digests [parts]digest
	unsure  map[string]bool // by column
	shown   []uint64        // as in Set
	periods [parts]byPeriod

	parents       []NewParents
	parentsDigest digest

	reading errgroup.Group
	batch   *record.Batch // a copy of the one that is being read
}

// A digest sums up hashes, so that their order does not count.
type digest struct{ high, low uint64 }

func (d *digest) add(data []byte) {
	hash := xxh3.Hash128(data)
	d.high, d.low = d.high+hash.Hi, d.low+hash.Lo
}

// NewRecorder returns a recorder for a load by org in the session inside, which
// must be a transaction's. Outside is one that is not.
func NewRecorder(d *dataset.Dataset, org string, inside, outside *session.Session) (*Recorder, error) {
	file, err := temp.New()
	if err != nil {
		return nil, fmt.Errorf("keep the changes: %w", err)
	}
	r := &Recorder{dataset: d, org: org, inside: inside, outside: outside, unsure: map[string]bool{}, shown: make([]uint64, len(d.Fields))}
	r.spool = spool{set: rand.Text(), file: file, buffer: bufio.NewWriter(file)}
	shown := d.Projection(org)
	r.before, r.after = d.WithPeriod(d.WithOverwritten(shown), org), d.WithPeriod(shown, org)
	for p := range parts {
		r.parts[p], r.periods[p] = blockWriter{spool: &r.spool, part: p}, byPeriod{}
	}
	return r, nil
}

// KeepDeleted returns what the load's job must have under that name.
func (r *Recorder) KeepDeleted() []string {
	names := append([]string{}, r.before.Columns...)
	for _, c := range r.dataset.Key() {
		names = append(names, c.Name)
	}
	return names
}

// Close waits for what is being read, and frees the recorder's file.
func (r *Recorder) Close() {
	_ = r.wait()             // Finish has told of an error, or nobody asks
	_ = r.spool.file.Close() // nothing in it is needed
}

func (r *Recorder) wait() error {
	err := r.reading.Wait()
	if r.batch != nil {
		r.batch.Release()
		r.batch = nil
	}
	return err
}

// Add notes a batch that the load has written.
func (r *Recorder) Add(ctx context.Context, o write.Outcome) error {
	if err := r.wait(); err != nil {
		return err
	}
	var rows [write.Rejected + 1][]int32
	for row, v := range o.Verdicts {
		rows[v] = append(rows[v], int32(row))
	}
	for _, row := range rows[write.Rejected] {
		r.digests[rejected].add(r.parts[rejected].add(o.Batch.Rows[row].Line, nil))
	}
	if len(rows[write.Inserted])+len(rows[write.Updated]) == 0 {
		return nil
	}
	r.addParents(o)
	for _, verdict := range []write.Verdict{write.Inserted, write.Updated} {
		if len(rows[verdict]) > 0 {
			r.addUnsure(o, verdict)
		}
	}
	r.batch = o.Batch.Part(0, len(o.Verdicts))
	w := written{r, o.Plan, r.batch, rows[write.Inserted], rows[write.Updated], o.Located}
	if err := w.insertRevived(ctx); err != nil {
		return err
	}
	version := write.Foreseen
	if len(w.updated) < len(rows[write.Updated]) || len(o.Plan.Key) > 0 && !o.Plan.Foresees(w.batch, r.after) {
		version = write.Actual
	}
	inside := version == write.Actual || r.dataset.WritesParents()
	r.reading.Go(func() error {
		if inside && len(w.updated) == 0 {
			return nil
		}
		return r.readOutside(ctx, func(tx *session.Tx) error {
			if err := w.readBefore(ctx, tx); err != nil || inside {
				return err
			}
			return w.readAfter(ctx, tx, version)
		})
	})
	if !inside {
		return nil
	}
	return r.inside.PeekWith(ctx, write.Reading, func(tx *session.Tx) error { return w.readAfter(ctx, tx, version) })
}

// addUnsure notes the columns whose values, in the rows that got a verdict, no other load can be held to.
func (r *Recorder) addUnsure(o write.Outcome, verdict write.Verdict) {
	for _, c := range o.Plan.Unforeseen(o.Batch, verdict, r.after) {
		r.unsure[c.Name] = len(o.Plan.Key) == 0 || !r.dataset.Fields.Of(c.Name)[0].Steady
	}
}

var errNoConnection = errors.New("no second connection came free for reading the changes; a pooler needs one more than there are jobs")

// readOutside calls read on the second connection. The load waits for that, which
// neither a pooler nor the server can tell. So it gives up if loads have all the
// pooler's connections, or a statement that waits to alter the table is in the way.
func (r *Recorder) readOutside(ctx context.Context, read func(*session.Tx) error) error {
	const patience = 4 * time.Second
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(patience+mathrand.N(patience), func() { cancel(errNoConnection) }) // two loads do not both give up
	defer timer.Stop()
	prelude := session.Prelude{Settings: append([]session.Setting{{Name: "lock_timeout", Value: "1s"}}, write.Reading.Settings...)}
	err := r.outside.PeekWith(ctx, prelude, func(tx *session.Tx) error {
		timer.Stop()
		return read(tx)
	})
	if err != nil {
		return fmt.Errorf("read the changes: %w", cmp.Or(context.Cause(ctx), err))
	}
	return nil
}

// written is the rows that one batch wrote.
type written struct {
	*Recorder
	plan              *write.Plan
	batch             *record.Batch
	inserted, updated []int32
	located           write.Located
}

// insertRevived takes the rows that were soft-deleted for new ones, as they are to those who see only the others.
func (w *written) insertRevived(ctx context.Context) error {
	if w.plan.SoftDelete == nil || len(w.updated) == 0 {
		return nil
	}
	return w.readOutside(ctx, func(tx *session.Tx) error {
		revived, err := w.plan.Revived(ctx, tx, w.batch, w.updated)
		w.inserted = slices.Sorted(slices.Values(slices.Concat(w.inserted, revived)))
		w.updated = slices.DeleteFunc(w.updated, func(row int32) bool {
			_, found := slices.BinarySearch(revived, row)
			return found
		})
		return err
	})
}

func (w *written) readBefore(ctx context.Context, tx *session.Tx) error {
	if len(w.updated) == 0 {
		return nil
	}
	return w.plan.ReadOverwritten(ctx, tx, w.batch, w.updated, w.located, w.before, func(row int, values [][]byte) {
		values = w.notePeriod(overwritten, w.batch.Start+int64(row), values)
		w.digests[overwritten].add(w.parts[overwritten].add(w.batch.Rows[row].Line, values))
	})
}

func (w *written) readAfter(ctx context.Context, tx *session.Tx, version write.Version) error {
	if len(w.inserted) > 0 {
		if err := w.plan.ReadWritten(ctx, tx, w.batch, w.inserted, write.Inserted, version, w.after, w.noteAfter(inserted)); err != nil {
			return err
		}
	}
	if len(w.updated) == 0 {
		return nil
	}
	return w.plan.ReadWritten(ctx, tx, w.batch, w.updated, write.Updated, version, w.after, w.noteAfter(updated))
}

// noteAfter returns the function that adds rows to a part. Its digest is given the
// values that came from the file, with a parent by its code, since a new one has
// another id each time, and those that steady fields were filled with.
func (w *written) noteAfter(p part) func(row int, values [][]byte) {
	fields, places := w.dataset.Fields, make([]int, len(w.dataset.Fields)) // in the layout, or -1
	for i, f := range fields {
		places[i] = slices.IndexFunc(w.batch.Layout.Columns, func(c *catalog.Column) bool { return f.Column != nil && c.Name == f.Column.Name })
	}
	var given []byte
	var tuple []record.Field
	return func(row int, values [][]byte) {
		values = w.notePeriod(p, w.batch.Start+int64(row), values)
		line := w.batch.Rows[row].Line
		given, tuple = binary.AppendUvarint(given[:0], uint64(line)), w.batch.Tuple(row).Fields(tuple)
		for i, f := range fields {
			switch {
			case f.Column == nil:
				values[i] = cell(w.batch.Original(row), f.Name)
				given = appendValue(given, values[i])
			case f.Lookup || f.Steady:
				given = appendValue(given, values[i])
			case places[i] >= 0:
				given = append(binary.AppendUvarint(given, uint64(i)), tuple[places[i]]...)
			}
			if values[i] != nil {
				w.shown[i] += xxh3.HashSeed(values[i], uint64(line))
			}
		}
		w.digests[p].add(given)
		w.parts[p].add(line, values)
	}
}

func cell(rec *record.Record, field string) []byte {
	at := slices.Index(rec.Header.Fields, field)
	if at < 0 || rec.Values[at].Kind <= record.Blank {
		return nil
	}
	return rec.Values[at].Data
}

// Finish returns the changes of a load that has ended well.
// It must be called before the load is committed or rolled back.
func (r *Recorder) Finish(ctx context.Context, res engine.Result) (*Set, error) {
	if err := r.wait(); err != nil {
		return nil, err
	}
	if res.Deleted > 0 {
		whole := session.Prelude{Settings: slices.Concat(session.Indivisible.Settings, session.Portable.Settings)}
		err := r.inside.TransactWith(ctx, whole, func(tx *session.Tx) error {
			return write.ReadDeleted(ctx, tx, r.before, r.dataset.Key(), func(values [][]byte) {
				values = r.notePeriod(deleted, r.parts[deleted].count, values)
				r.digests[deleted].add(r.parts[deleted].add(0, values))
			})
		})
		if err != nil {
			return nil, err
		}
	}
	for p := range parts {
		r.parts[p].flush()
	}
	s := &Set{ID: r.spool.set, Fields: fieldsOf(r.dataset), Size: r.spool.size, Counts: map[Action]int64{
		Insert: r.parts[inserted].count, Update: r.parts[updated].count, Delete: r.parts[deleted].count, reject: r.parts[rejected].count,
	}}
	s.Expanded, s.Related = r.dataset.Options.Expands(), max(res.Deleted-s.Counts[Delete], 0)
	for _, c := range res.Cascades {
		s.Related += c.Deleted + c.Updated
	}
	s.Parents, s.Touched, s.Periods = r.parents, r.touched(), map[string]int64{}
	for _, t := range s.Touched {
		s.Periods[t.Period] = t.Left.Count()
	}
	s.Unsure = r.dataset.Fields.Where(func(f *dataset.Field) bool { return f.Column != nil && r.unsure[f.Column.Name] }).Names()
	o := r.dataset.Options
	s.Basis = digestOf(r.digests, r.parentsDigest, s.Fields, s.Related, o.Fingerprint(), o.Table, r.dataset.Owner)
	s.Shown = r.shown
	s.seal()
	return s, r.addReached(ctx, s)
}

// Store stores the set that Finish returned.
func (r *Recorder) Store(ctx context.Context, tx *session.Tx) error { return r.spool.store(ctx, tx) }
