package pgpour

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/folder"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/spec"
)

// A DB is a *pgxpool.Pool, a *pgxpool.Conn, a *pgx.Conn or a pgx.Tx.
//
// Only with a pool does a load use several connections, and go on after losing
// one. Inside a transaction a load is all or nothing, leaves the transaction
// usable and its settings as they were, and keeps no ledger.
type DB interface {
	Begin(context.Context) (pgx.Tx, error)
}

// Load merges the rows of src into a table.
//
// The result is meaningful after an error too: it counts the rows that are
// committed. An error that a person can act on is an [*Error]. When ctx ends,
// Load stops promptly and returns ctx's error.
func Load(ctx context.Context, db DB, src Source, opts Options) (Result, error) {
	return LoadTables(ctx, db, src, opts)
}

// LoadTables is Load for several tables, which it fills from one reading of src: parents
// first, whatever their order here, and all rows of a record in one commit. A record that has a
// bad row in one table is rejected in all.
//
// Each of the tables names its Table, and has what it adds to opts. What opts has holds for
// each table that leaves that field at its zero value, and its Ignore and Where hold for all. The
// options about the source, the rejects file and the run belong in opts alone.
func LoadTables(ctx context.Context, db DB, src Source, opts Options, tables ...Options) (Result, error) {
	sess, job, err := prepare(db, src, opts, tables)
	res := engine.NewResult(job.Options, job.Tables...)
	switch {
	case err != nil:
	case job.Inputs == nil || job.HasFolder():
		res, err = folder.Load(ctx, sess, src.patterns, job)
	default:
		res, err = engine.Run(ctx, sess, job)
	}
	return newResult(res), public(err)
}

// Explain returns how Load would write src, and why it would decline each fast
// path that it would not take. It reads the start of src and changes nothing.
func Explain(ctx context.Context, db DB, src Source, opts Options) (Plan, error) {
	return ExplainTables(ctx, db, src, opts)
}

// ExplainTables is Explain for LoadTables.
func ExplainTables(ctx context.Context, db DB, src Source, opts Options, tables ...Options) (Plan, error) {
	sess, job, err := prepare(db, src, opts, tables)
	if err == nil && job.Inputs == nil {
		job.Inputs, err = engine.Inputs(ctx, src.patterns, job.Options, job.Tables...)
	}
	if err != nil {
		return Plan{}, public(err)
	}
	plan, err := engine.Explain(ctx, sess, job)
	return newPlan(plan), public(err)
}

// prepare leaves the job without inputs if the source's patterns are to name them.
func prepare(db DB, src Source, opts Options, tables []Options) (sess *session.Session, job engine.Job, err error) {
	job.Options, job.Tables = spec.Options(opts), internalTables(tables)
	if src.input != nil && opts.Query == "" {
		job.Inputs = []source.Input{src.input}
	}
	sess, err = sessionOn(db)
	return sess, job, cmp.Or(engine.Check(job.Options, job.Tables...), err)
}

func internalTables(tables []Options) (all []spec.Options) {
	for _, o := range tables {
		all = append(all, spec.Options(o))
	}
	return all
}

// Check returns a usage error if the options are wrong for any input and table.
// Load checks this too.
func (o Options) Check() error { return public(engine.Check(spec.Options(o))) }

// An Action is what becomes of a row, as OnConflict and OnMissing say.
type Action = spec.Action

// The actions, which are the strings "insert", "update", "skip" and "reject".
const (
	Insert = spec.Insert
	Update = spec.Update
	Skip   = spec.Skip
	Reject = spec.Reject
)

// A Phase is a string, such as "loading".
type Phase = spec.Phase

func sessionOn(db DB) (*session.Session, error) {
	switch db := db.(type) {
	case *pgxpool.Pool:
		return session.OnPool(db), nil
	case *pgx.Conn:
		return session.OnConn(db), nil
	case interface{ Conn() *pgx.Conn }:
		return session.OnConn(db.Conn()), nil
	}
	return nil, report.Usagef("cannot load through a %T", db).Try("pass a *pgxpool.Pool, a *pgx.Conn or a pgx.Tx")
}

// Keep says which of the rows that share a key is loaded.
type Keep = spec.Keep

// The choices for Options.Distinct.
const (
	First      Keep = spec.First
	Last       Keep = spec.Last
	NoneOfThem Keep = spec.NoneOfThem // the flag's "error"
)
