package pipeline

import (
	"context"
	"maps"
	"runtime"
	"slices"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/sequence"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/write"
)

func (l *load) sourceOptions() source.Options {
	opts := l.Source
	if l.table != nil {
		opts.Known = shape.Known(l.table, l.shapeOptions())
		for _, c := range l.table.Columns {
			if !c.Generated {
				opts.Columns = append(opts.Columns, c.Name)
			}
		}
	}
	return opts
}

func (l *load) shapeOptions() shape.Options {
	opts := l.Shape
	opts.Key, opts.DryRun, opts.KeepOriginals = l.Merge.Key, l.DryRun, l.keepsRejects()
	opts.Required = slices.Concat(l.Merge.Key, l.Merge.UpdateColumns)
	if l.Merge.Newer != "" {
		opts.Required = append(opts.Required, l.Merge.Newer)
	}
	opts.Required = slices.DeleteFunc(opts.Required, func(name string) bool { return l.Merge.OnUpdate[name] != "" })
	return opts
}

// prepareTable makes the table ready for the first row: created, evolved or
// locked as the options ask, and with the options checked against it.
func (l *load) prepareTable(ctx context.Context) error {
	if l.table == nil || l.Evolve {
		if err := l.define(ctx); err != nil {
			return err
		}
	}
	if l.LockTable && !l.DryRun && !l.Explain {
		if err := l.lockTable(ctx); err != nil {
			return err
		}
	}
	opts, err := l.writeOptions(ctx)
	if err != nil {
		return err
	}
	if l.target, err = write.NewTarget(l.table, opts); err != nil {
		return err
	}
	return l.checkSQL(ctx)
}

// lockTable locks the table and drops what is cheaper to build afterwards.
func (l *load) lockTable(ctx context.Context) error {
	return l.sess.Transact(ctx, func(tx *session.Tx) error {
		if err := write.LockTable(ctx, tx, l.table); err != nil {
			return err
		}
		if err := l.describe(ctx, tx); err != nil {
			return err
		}
		// Building an index reads the whole table, which a small input cannot repay.
		if size := l.stream.Size(); size >= 0 && size < l.table.Bytes/10 {
			return nil
		}
		l.rebuild = write.PlanRebuild(l.table, !l.keepsRejects() && !l.DeleteMissing && !l.Replace)
		l.table = l.rebuild.Table
		return l.rebuild.Drop(ctx, tx)
	})
}

// mergeOptions finds the columns that the options name.
func (l *load) mergeOptions() (write.Options, error) {
	var firstErr error
	find := func(names ...string) (columns []*catalog.Column) {
		for _, name := range names {
			c, err := shape.FindColumn(l.table, name)
			if firstErr == nil {
				firstErr = err
			}
			if !slices.Contains(columns, c) {
				columns = append(columns, c)
			}
		}
		return columns
	}
	m := l.Merge
	opts := write.Options{
		Key: find(m.Key...), UpdateColumns: find(m.UpdateColumns...),
		SkipKnown: m.SkipKnown, OnMissing: m.OnMissing, UpdateIf: m.UpdateIf,
	}
	if m.Newer != "" {
		opts.Newer = find(m.Newer)[0]
	}
	for _, name := range slices.Sorted(maps.Keys(m.OnUpdate)) {
		opts.OnUpdate = append(opts.OnUpdate, write.Assignment{Column: find(name)[0], SQL: m.OnUpdate[name]})
	}
	return opts, firstErr
}

func (l *load) writeOptions(ctx context.Context) (write.Options, error) {
	opts, err := l.mergeOptions()
	if err != nil {
		return opts, err
	}
	opts.ReportKeys, opts.RowWiseOnly, opts.DryRun, opts.CallersTx = l.Inserted != nil, l.RowWiseOnly, l.DryRun, l.sess.Callers()
	if opts.Connections = min(Connections(l.Connections), l.capacity); l.oneTx() {
		opts.Connections = 1
	}
	opts.Spare = l.Connections == 0 && opts.Connections > runtime.NumCPU() && l.pace.roundTrip < farAway
	if len(l.table.ForeignKeys) > 0 && !opts.CallersTx {
		err = l.sess.Retry(ctx, func() (err error) {
			opts.MayReplicate, err = write.MayReplicate(ctx, l.sess)
			return err
		})
	}
	if err != nil || !l.DryRun {
		return opts, err
	}
	opts.StandIns = make(map[*catalog.Column]string)
	return opts, l.sess.Transact(ctx, func(tx *session.Tx) (err error) {
		for _, c := range l.table.Columns {
			if c.DrawsIDs && err == nil {
				opts.StandIns[c], err = sequence.StandIn(ctx, tx, l.table, c)
			}
		}
		return err
	})
}

// checkSQL finds mistakes in the user's SQL, and missing rights to delete,
// before any row is written.
func (l *load) checkSQL(ctx context.Context) error {
	for _, check := range []struct {
		wanted bool
		flags  string
		run    func(*session.Tx) error
	}{
		{len(l.Merge.OnUpdate) > 0 || l.Merge.UpdateIf != "", "--on-update or --update-if",
			func(tx *session.Tx) error { return l.target.CheckSQL(ctx, tx) }},
		{l.DeleteMissing || l.Replace, "--delete-where",
			func(tx *session.Tx) error { return l.target.CheckDeletion(ctx, tx, l.Deletion) }},
	} {
		if !check.wanted {
			continue
		}
		err := l.sess.Retry(ctx, func() error { return l.sess.Peek(ctx, check.run) })
		if session.State(err) != "" && !session.Lost(err) {
			return report.Usagef("%s: %s", check.flags, session.Describe(err)).
				Try("name the stored row's columns as old.COLUMN, and in an update the incoming row's as new.COLUMN")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// clearTable deletes the rows that a load with no key replaces.
func (l *load) clearTable(ctx context.Context) error {
	if !l.replacesAll() {
		return nil
	}
	return l.sess.Transact(ctx, func(tx *session.Tx) (err error) {
		l.result.Deleted, err = l.target.DeleteAll(ctx, tx, l.Deletion)
		return err
	})
}
