package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/convert"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/sequence"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/write"
)

// A table is a load's target, as it was last read.
type table struct {
	*catalog.Table      // nil until it exists
	empty          bool // it had no rows

	mayReplicate *bool // nil until it is asked

	target  *write.Target // nil until aim
	start   *time.Time    // see clock
	locked  bool
	rebuild write.Rebuild
}

func (t *table) describe(ctx context.Context, tx *session.Tx, name string) error {
	if err := t.queueDescribe(ctx, tx, name); err != nil {
		return err
	}
	return tx.Flush(ctx)
}

// queueDescribe reads the table's definition, and queues the question whether it is empty.
func (t *table) queueDescribe(ctx context.Context, tx *session.Tx, name string) error {
	described, err := catalog.Load(ctx, tx, name)
	if err == nil {
		t.Table = described
		tx.Queue("SELECT " + write.EmptySQL(described)).Scan(&t.empty)
	}
	return err
}

// asksToReplicate reports whether it matters if the role may turn triggers off.
func (t *table) asksToReplicate(sess *session.Session) bool {
	return len(t.ForeignKeys) > 0 && !sess.Callers()
}

// lock locks the table, and drops what is cheaper to build after an input of that size.
func (t *table) lock(ctx context.Context, sess *session.Session, job *tableJob, size int64) error {
	t.locked = true
	return sess.RetryTransact(ctx, session.Prelude{}, func(tx *session.Tx) error {
		if err := write.LockTable(ctx, tx, t.Table); err != nil {
			return err
		}
		if err := t.describe(ctx, tx, job.Table); err != nil {
			return err
		}
		// Building an index reads the whole table, which a small input cannot repay.
		if size >= 0 && size < t.Bytes/10 {
			return nil
		}
		t.rebuild = write.PlanRebuild(t.Table, !job.KeepsRejects() && !job.run.all().Deletes())
		t.Table = t.rebuild.Table
		return t.rebuild.Drop(ctx, tx)
	})
}

// build builds what lock has dropped. The table is still locked, so that is the only change.
func (t *table) build(ctx context.Context, tx *session.Tx) error {
	if t.rebuild.Table == nil {
		return nil
	}
	if err := t.rebuild.Create(ctx, tx); err != nil {
		return err
	}
	return t.Refresh(ctx, tx)
}

// mergeOptions finds the columns that the options name.
func (t *table) mergeOptions(m spec.Options) (write.Options, error) {
	var firstErr error
	find := func(names ...string) (columns []*catalog.Column) {
		for _, name := range names {
			c, err := shape.FindColumn(t.Table, name)
			if firstErr == nil {
				firstErr = err
			}
			if !slices.Contains(columns, c) {
				columns = append(columns, c)
			}
		}
		return columns
	}
	opts := write.Options{
		Key: find(m.Key...), UpdateColumns: find(m.UpdateColumns...), Within: find(m.DeleteWithin...),
		SkipKnown: m.OnConflict == spec.Skip, OnMissing: onMissing[m.OnMissing], UpdateIf: m.UpdateIf,
	}
	if m.Newer != "" {
		opts.Newer = find(m.Newer)[0]
	}
	if m.SoftDelete != "" {
		opts.SoftDelete = find(m.SoftDelete)[0]
	}
	if len(m.History) > 0 {
		opts.History = &write.History{From: find(m.History[0])[0], To: find(m.History[1])[0], Start: t.clock(), Zone: convert.ZoneSetting(m.Timezone)}
		for name := range m.Const {
			if c, _ := shape.FindColumn(t.Table, name); c != nil && c == opts.Newer { // a wrong name is the shaper's to report
				opts.History.Dated = true
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.OnUpdate)) {
		opts.OnUpdate = append(opts.OnUpdate, write.Assignment{Column: find(name)[0], SQL: m.OnUpdate[name]})
	}
	return opts, firstErr
}

var onMissing = map[spec.Action]write.OnMissing{spec.Skip: write.SkipMissing, spec.Reject: write.RejectMissing}

// aim checks the job's options against the table, and makes the writer's target.
func (t *table) aim(ctx context.Context, sess *session.Session, job *tableJob) error {
	opts, err := t.mergeOptions(job.Options)
	if err != nil {
		return err
	}
	opts.ReportKeys, opts.RowWiseOnly, opts.DryRun, opts.CallersTx = job.Inserted != nil, job.RowByRow, job.DryRun, sess.Callers()
	opts.KeepDeleted = job.run.KeepDeleted
	opts.RoundTrip = job.run.pace.delay()
	opts.Connections = job.run.connections()
	if job.run.oneTx() || len(job.run.tables) > 1 {
		opts.Connections = 1
	}
	if t.asksToReplicate(sess) && t.mayReplicate == nil {
		err = sess.RetryPeek(ctx, func(tx *session.Tx) error {
			t.mayReplicate = write.MayReplicate(tx)
			return nil
		})
	}
	opts.MayReplicate = t.mayReplicate != nil && *t.mayReplicate
	if err == nil && job.DryRun {
		err = t.standIn(ctx, sess, &opts)
	}
	if err == nil {
		t.target, err = write.NewTarget(t.Table, opts)
	}
	if err != nil {
		return err
	}
	return t.checkSQL(ctx, sess, job.Options)
}

// standIn gives the options what replaces, in a dry run, the defaults that draw ids.
func (t *table) standIn(ctx context.Context, sess *session.Session, opts *write.Options) error {
	opts.StandIns = make(map[*catalog.Column]string)
	return sess.Transact(ctx, func(tx *session.Tx) (err error) {
		opts.StandInView, err = sequence.StandInView(ctx, tx, t.Table)
		for _, c := range t.Columns {
			if c.DrawsIDs && err == nil {
				opts.StandIns[c], err = sequence.StandIn(ctx, tx, t.Table, c)
			}
		}
		return err
	})
}

// checkSQL finds mistakes in the user's SQL, and missing rights to delete,
// before any row is written.
func (t *table) checkSQL(ctx context.Context, sess *session.Session, o spec.Options) error {
	check := func(flags string, ask func(*session.Tx) error) error {
		err := sess.RetryPeek(ctx, ask)
		if session.State(err) != "" && !session.Lost(err) {
			return report.Usagef("%s: %s", flags, session.Describe(err)).
				Try("name the stored row's columns as old.COLUMN, and in an update the incoming row's as new.COLUMN")
		}
		return err
	}
	if len(o.OnUpdate) > 0 || o.UpdateIf != "" {
		if err := check("--on-update or --update-if", func(tx *session.Tx) error { return t.target.CheckSQL(ctx, tx) }); err != nil {
			return err
		}
	}
	if !o.Deletes() {
		return nil
	}
	return check("--delete-where", func(tx *session.Tx) error { return t.target.CheckDeletion(ctx, tx, deletion(o)) })
}
