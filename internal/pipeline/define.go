package pipeline

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/write"
)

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
		Script: fmt.Sprintf("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", session.Literal("pgpour "+name.Folded.Sanitize())),
	}
	if l.table != nil {
		prelude.Settings = []session.Setting{{Name: "lock_timeout", Value: "2s"}}
	}
	creating := l.table == nil
	return l.sess.TransactWith(ctx, prelude, func(tx *session.Tx) error {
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
