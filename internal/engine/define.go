package engine

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/spec"
)

// define reads all of the reader's inputs, and creates or alters the table to fit them.
func (l *Load) define(ctx context.Context) error {
	job, creating := l.job, l.table.Table == nil
	job.meter.enter(spec.Inferring)
	name, err := catalog.ParseName(job.Table)
	if err != nil {
		return err
	}
	if !creating {
		name.Folded = pgx.Identifier{l.table.Schema, l.table.Name}
	}
	started := time.Now()
	ddl, warnings, err := shape.Define(ctx, l.reader.stream, name.Folded, job.Options, l.table.Table)
	addSince(&l.result.Phases.Read, started)
	if err != nil || len(ddl) == 0 {
		return err
	}
	l.result.Warn(warnings...)
	if job.explains && !creating {
		l.result.Statements = ddl // running them would lock a live table, and might rewrite it
		return nil
	}

	// The application queues behind our wait for the table's lock, so it is short.
	prelude := session.Locking(fmt.Sprintf("hashtextextended(%s, 0)", session.Literal("pgpour "+name.Folded.Sanitize())))
	prelude.Queued = true
	if !creating {
		prelude.Settings = []session.Setting{{Name: "lock_timeout", Value: "2s"}}
	}
	defined := l.table
	err = l.sess.TransactWith(ctx, prelude, func(tx *session.Tx) error {
		if creating {
			// Another copy of the command may have created it meanwhile.
			if exists, err := catalog.Exists(ctx, tx, name); exists || err != nil {
				ddl = nil
				return cmp.Or(err, defined.describe(ctx, tx, job.Table))
			}
		}
		if err := tx.Script(ctx, strings.Join(ddl, ";\n")); err != nil {
			return explainDDL(err, name.Folded, creating)
		}
		if err := defined.describe(ctx, tx, job.Table); err != nil {
			return err
		}
		// Wrong usage leaves nothing behind.
		if err := defined.aim(ctx, tx.Session(), job); err != nil {
			return err
		}
		_, err := shape.New(ctx, tx.Session(), defined.Table, l.reader.stream, job.Options)
		return err
	})
	if err != nil {
		return err
	}
	if l.opened {
		defined.empty = l.table.empty
	}
	l.table, l.planned = defined, false
	l.result.Table, l.result.Statements = defined.String(), append(l.result.Statements, ddl...)
	return nil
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
