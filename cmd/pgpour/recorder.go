package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/poll"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/schedule"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/spec"
)

// recordTimeout keeps a database that is down from holding up the alarm.
const recordTimeout = 5 * time.Second

// mostFailures is how many of a drop folder's failed files one round records. The ledger keeps no more.
const mostFailures = 100

// A recorder notes in the ledger how each run of one job ended, for pgpour status.
type recorder struct {
	name   string      // by default that of the tables, and of a poll's list
	tables spec.Tables // of which there may be none
	inputs []string    // which hold no secret
	polls  bool
	// oneOff is for work that nobody expects to succeed again, so only its failure is kept.
	oneOff bool
}

func loadRecorder(name string, tables spec.Tables, patterns []string) recorder {
	r := recorder{name: name, tables: tables}
	for _, pattern := range patterns {
		r.inputs = append(r.inputs, source.Label(pattern))
	}
	return r
}

func pollRecorder(name string, o *poll.Options) recorder {
	return recorder{name: name, tables: o.Each(), inputs: []string{o.API.Name()}, polls: true}
}

// on returns the function that records in a session's database. Where it cannot, nothing is recorded.
func (r recorder) on(sess *session.Session, out *output) func(context.Context, schedule.Outcome) bool {
	return func(ctx context.Context, o schedule.Outcome) (failedBefore bool) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
		defer cancel()
		failedBefore, err := r.record(ctx, sess, o)
		if err != nil && o.Err == nil {
			out.note("warning: pgpour status will not know of this run: %s", describe(err).Cause())
		}
		return failedBefore
	}
}

// connecting is on, before there is a connection. It makes one only to a database that was named and needs no starting.
func (r recorder) connecting(db string, out *output) func(context.Context, schedule.Outcome) bool {
	if target := cmp.Or(db, os.Getenv("DATABASE_URL"), os.Getenv("PGSERVICE"), os.Getenv("PGDATABASE")); target == "" || target == "local" {
		return nil
	}
	return func(ctx context.Context, o schedule.Outcome) bool {
		ctx, cancel := context.WithTimeout(ctx, recordTimeout)
		defer cancel()
		pool, err := connect(ctx, db, 1, out)
		if err != nil {
			return false
		}
		defer disconnect(pool)
		return r.on(session.OnPool(pool), out)(ctx, o)
	}
}

func (r recorder) record(ctx context.Context, sess *session.Session, o schedule.Outcome) (failedBefore bool, err error) {
	var tables []string
	var target uint32
	if o.Err == nil && o.Result.RunID != 0 { // the usual case, in one round trip
		for _, table := range o.Result.Each() {
			tables = append(tables, table.Table)
		}
	} else {
		// Wrong usage leaves nothing behind, and a success may have had no need of a ledger.
		if ready, err := ledger.Ready(ctx, sess, !report.IsUsage(o.Err) && (o.Err != nil || !r.oneOff)); !ready {
			return false, err
		}
		if tables, target, err = r.findTables(ctx, sess); err != nil {
			return false, err
		}
	}
	slices.Sort(tables)
	names := strings.Join(tables, ", ")
	job := ledger.Job{Name: cmp.Or(r.name, names+phrase.When(r.polls, " from "+strings.Join(r.inputs, ", "))), Tables: tables}
	if job.Name == "" {
		return false, nil
	}
	err = sess.RetryTransact(ctx, session.Bookkeeping, func(tx *session.Tx) error {
		switch {
		case o.Err != nil:
			for _, f := range r.failures(o.Result, o.Err) {
				f.Target, f.TargetName = target, cmp.Or(names, job.Name)
				f.Record(tx)
			}
			job.End(tx, ledger.Reason(o.Err), &failedBefore)
		case r.oneOff:
			job.Forget(tx)
		default:
			job.End(tx, "", &failedBefore)
		}
		return nil
	})
	return failedBefore, err
}

// failures returns the runs that make up one which ended with err.
func (r recorder) failures(res engine.Result, err error) (all []ledger.Failure) {
	for _, f := range res.Files {
		if f.Error != nil && len(all) < mostFailures {
			all = append(all, ledger.Failure{Inputs: []string{f.File}, Reason: ledger.Reason(f.Error)})
		}
	}
	if errors.Is(err, engine.ErrFilesFailed) {
		return all
	}
	return append(all, ledger.Failure{Run: res.RunID, Inputs: r.inputs, Reason: ledger.Reason(err)})
}

// findTables returns the names that the tables have, or would get, and the id of the first that exists.
func (r recorder) findTables(ctx context.Context, sess *session.Session) (names []string, first uint32, err error) {
	for _, o := range r.tables {
		name, wrong := catalog.ParseName(o.Table)
		if wrong != nil {
			continue
		}
		var table *catalog.Table
		err := sess.RetryPeek(ctx, func(tx *session.Tx) (err error) {
			table, err = catalog.Load(ctx, tx, o.Table)
			return err
		})
		if err == nil {
			names, first = append(names, table.String()), cmp.Or(first, table.OID)
			continue
		}
		if _, ours := errors.AsType[*report.Error](err); !ours && session.State(err) != session.InsufficientPrivilege && !errors.Is(err, catalog.ErrNoTable) {
			return nil, 0, err
		}
		if len(name.Folded) == 1 {
			name.Folded = slices.Insert(name.Folded, 0, "")
			err = sess.RetryPeek(ctx, func(tx *session.Tx) error {
				return tx.QueryRow(ctx, `SELECT coalesce(current_schema(), 'public')::text`).Scan(&name.Folded[0])
			})
			if err != nil {
				return nil, 0, err
			}
		}
		names = append(names, strings.Join(name.Folded, "."))
	}
	return names, first, nil
}
