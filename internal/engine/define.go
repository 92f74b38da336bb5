package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/shape"
	"github.com/pgpour/pgpour/internal/spec"
)

func (d *destination) missing() bool { return d.table.Table == nil }
func (d *destination) evolves() bool { return d.job.Evolve }

// A definition is what makes one table fit the inputs.
type definition struct {
	*destination
	name    catalog.Name
	ddl     []string
	defined table // as the statements leave it
}

// define reads all of the reader's inputs, and creates or alters the tables that are to fit them.
func (l *Load) define(ctx context.Context) error {
	if err := l.needRows(); err != nil {
		return err
	}
	var changes []*definition
	err := l.each(func(d *destination) error {
		if !d.missing() && !d.evolves() {
			return nil
		}
		change, err := d.infer(ctx)
		if change != nil {
			changes = append(changes, change)
		}
		return err
	})
	if err != nil || len(changes) == 0 {
		return err
	}

	// The application queues behind our wait for a table's lock, so it is short.
	prelude := session.Locking(fmt.Sprintf("hashtextextended(%s, 0)", session.Literal("pgpour "+changes[0].name.Folded.Sanitize())))
	prelude.Queued = true
	if slices.ContainsFunc(changes, func(c *definition) bool { return !c.missing() }) {
		prelude.Settings = []session.Setting{{Name: "lock_timeout", Value: "2s"}}
	}
	err = l.sess.TransactWith(ctx, prelude, func(tx *session.Tx) error {
		for _, c := range changes {
			if err := c.run(ctx, tx); err != nil {
				return c.job.blame(err)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, c := range changes {
		if l.opened {
			c.defined.empty = c.table.empty
		}
		c.table, c.planned = c.defined, false
		c.result.Statements, l.defined = append(c.result.Statements, c.ddl...), l.defined || len(c.ddl) > 0
	}
	l.nameTables()
	return nil
}

// infer returns what is to be done to the table, or nil.
func (d *destination) infer(ctx context.Context) (*definition, error) {
	l := d.load
	l.job.meter.enter(spec.Inferring)
	name, err := catalog.ParseName(d.job.Table)
	if err != nil {
		return nil, err
	}
	if !d.missing() {
		name.Folded = pgx.Identifier{d.table.Schema, d.table.Name}
	}
	started := time.Now()
	ddl, warnings, err := shape.Define(ctx, d.stream, name.Folded, d.job.Options, d.table.Table)
	addSince(&l.result.Phases.Read, started)
	if err != nil || len(ddl) == 0 {
		return nil, err
	}
	d.result.Warn(warnings...)
	if l.job.explains && !d.missing() {
		d.result.Statements = ddl // running them would lock a live table, and might rewrite it
		return nil, nil
	}
	return &definition{d, name, ddl, d.table}, nil
}

// run creates or alters the table.
func (c *definition) run(ctx context.Context, tx *session.Tx) error {
	job := c.job
	if c.missing() {
		// Another copy of the command may have created it meanwhile.
		if exists, err := catalog.Exists(ctx, tx, c.name); exists || err != nil {
			c.ddl = nil
			return cmp.Or(err, c.defined.describe(ctx, tx, job.Table))
		}
	}
	if err := tx.Script(ctx, strings.Join(c.ddl, ";\n")); err != nil {
		return explainDDL(err, c.name.Folded, c.missing())
	}
	if err := c.defined.describe(ctx, tx, job.Table); err != nil {
		return err
	}
	if len(job.run.tables) > 1 && c.missing() && job.run.ledger && !job.run.pretends() {
		ledger.Forget(tx, c.defined.Table, "true") // what an earlier table of its name held
	}
	// Wrong usage leaves nothing behind.
	if err := c.defined.aim(ctx, tx.Session(), job); err != nil {
		return err
	}
	_, err := shape.New(ctx, tx.Session(), c.defined.Table, c.stream, job.Options)
	return err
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
