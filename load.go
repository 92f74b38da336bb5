package pgpour

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pgpour/pgpour/internal/pipeline"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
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
	res, err := run(ctx, db, src, opts, false)
	return Result(res.Summary), err
}

// Explain returns how Load would write src, and why it would decline each fast
// path that it would not take. It reads the start of src and changes nothing.
func Explain(ctx context.Context, db DB, src Source, opts Options) (Plan, error) {
	res, err := run(ctx, db, src, opts, true)
	if err != nil {
		return Plan{}, err
	}
	return newPlan(res), nil
}

func run(ctx context.Context, db DB, src Source, opts Options, explain bool) (pipeline.Result, error) {
	cfg, err := pipeline.Options(opts).Config()
	nothing := pipeline.NewResult(cfg)
	if err = cmp.Or(err, cfg.Check()); err != nil {
		return nothing, err
	}
	cfg.Patterns, cfg.Explain = src.patterns, explain
	sess, err := sessionOn(db)
	if err != nil {
		return nothing, err
	}
	inputs, err := src.inputs(ctx, cfg)
	if err != nil {
		return nothing, err
	}
	return pipeline.Run(ctx, sess, inputs, cfg)
}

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
