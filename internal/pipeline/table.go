package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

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

// define reads the whole input, and creates or alters the table to fit it.
func (l *load) define(ctx context.Context) error {
	l.meter.enter(Inferring)
	name, err := catalog.ParseName(l.Table)
	if err != nil {
		return err
	}
	if l.table != nil {
		name.Folded = pgx.Identifier{l.table.Schema, l.table.Name}
	}
	started := time.Now()
	ddl, warnings, err := shape.Define(ctx, l.stream, name.Folded, l.shapeOptions(), l.table, l.keepsRejects())
	addSince(&l.result.Phases.Read, started)
	if err != nil || len(ddl) == 0 {
		return err
	}
	l.result.Warn(warnings...)
	if l.Explain && l.table != nil {
		l.result.Statements = ddl // running them would lock a live table, and might rewrite it
		return nil
	}

	// The application queues behind our wait for the table's lock, so it is short.
	prelude := session.Prelude{
		Script:   fmt.Sprintf("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", session.Literal("pgpour "+name.Folded.Sanitize())),
		Settings: []session.Setting{{Name: "jit", Value: "off"}},
	}
	if l.table != nil {
		prelude.Settings = append(prelude.Settings, session.Setting{Name: "lock_timeout", Value: "2s"})
	}
	creating := l.table == nil
	err = l.sess.TransactWith(ctx, prelude, func(tx *session.Tx) error {
		if creating {
			// Another copy of the command may have created it meanwhile.
			if err := l.describe(ctx, tx); !errors.Is(err, catalog.ErrNoTable) {
				return err
			}
		}
		if err := tx.Script(ctx, strings.Join(ddl, ";\n")); err != nil {
			return explainDDL(err, name.Folded, creating)
		}
		if err := l.describe(ctx, tx); err != nil {
			return err
		}
		if err := l.within(tx).checkOptions(ctx); err != nil {
			return err // wrong usage leaves nothing behind
		}
		l.result.Statements = ddl
		return nil
	})
	return err
}

// checkOptions has every stage check the options against the table.
func (l *load) checkOptions(ctx context.Context) error {
	opts, err := l.mergeOptions()
	if err == nil {
		l.target, err = write.NewTarget(l.table, opts)
	}
	if err == nil {
		_, err = shape.New(ctx, l.sess, l.table, l.stream, l.shapeOptions())
	}
	if err != nil {
		return err
	}
	return l.checkSQL(ctx)
}

func explainDDL(err error, name pgx.Identifier, creating bool) error {
	e := &report.Error{Message: fmt.Sprintf("alter table %s: %s", strings.Join(name, "."), session.Describe(err)), Err: err}
	if creating {
		e.Message = "create" + strings.TrimPrefix(e.Message, "alter")
	}
	switch state := session.State(err); {
	case state == session.LockNotAvailable:
		e.Hint = "another transaction is using the table; try again when it has ended"
	case state == session.InsufficientPrivilege && creating:
		schema := "public"
		if len(name) > 1 {
			schema = name[0]
		}
		e.Try("GRANT CREATE ON SCHEMA %s TO the role", session.Identifier(schema))
	case state == session.InsufficientPrivilege:
		e.Hint = "--evolve needs the table's owner"
	case state == "42704": // undefined_object
		e.Kind, e.Hint = report.Usage, "check --type"
	}
	return e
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
	opts.ReportKeys, opts.GeneralOnly, opts.DryRun, opts.CallersTx = l.Inserted != nil, l.GeneralOnly, l.DryRun, l.sess.Callers()
	if opts.Connections = min(Connections(l.Connections), l.capacity); l.oneTx() {
		opts.Connections = 1
	}
	opts.Spare = l.Connections == 0 && opts.Connections > runtime.NumCPU()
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
