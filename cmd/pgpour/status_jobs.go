package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// A jobState is one job, as --check --json shows it.
type jobState struct {
	Job       string     `json:"job"`
	Tables    []string   `json:"tables"`
	State     string     `json:"state"` // ok, failed or late
	Stopped   string     `json:"stopped,omitempty"`
	Ended     time.Time  `json:"ended_at"`
	Succeeded *time.Time `json:"succeeded_at"`
}

// checkJobs lists the jobs, and returns an error unless all are well.
func checkJobs(ctx context.Context, pool *pgxpool.Pool, o statusOptions, out *output) error {
	var now time.Time // by the clock that the ledger goes by
	var pooled bool
	err := pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) error {
		sess, ownID := session.OnConn(conn.Conn()), int64(conn.Conn().PgConn().PID())
		return sess.Peek(ctx, func(tx *session.Tx) error {
			return tx.QueryRow(ctx, `SELECT now(), pg_backend_pid() <> $1::int8`, ownID).Scan(&now, &pooled)
		})
	})
	if err != nil {
		return err
	}
	jobs, err := readJobs(ctx, session.OnPool(pool), o, o.jobs, pooled)
	if err != nil {
		return err
	}
	states, unwell := []jobState{}, 0
	for _, j := range jobs {
		s := jobState{j.Name, j.Tables, "ok", j.Failure, j.Ended, j.Succeeded}
		if j.Failure != "" {
			s.State = "failed"
		} else if o.since > 0 && now.Sub(*j.Succeeded) > o.since {
			s.State = "late"
		}
		if states = append(states, s); s.State != "ok" {
			unwell++
		}
	}
	if unwell > 0 {
		err = report.Failuref("%s failed%s", phrase.Count(int64(unwell), "job has", "jobs have"),
			phrase.When(o.since > 0, " or not succeeded within "+o.since.String())).Try("for a job that is no longer meant to run, pgpour status --forget NAME")
	} else if len(jobs) == 0 && o.since > 0 {
		err = report.Failuref("no job has run")
	}
	out.printAs(struct {
		Jobs  []jobState    `json:"jobs"`
		Error *report.Error `json:"error,omitempty"`
	}{states, describe(err)}, func(o *output) {
		if o.print("%s", describeJobs(states)); err != nil {
			o.printError(err)
		}
	})
	return err
}

// readJobs returns the jobs of --into that have one of the names, or with no names all.
func readJobs(ctx context.Context, sess *session.Session, o statusOptions, names []string, pooled bool) (jobs []ledger.JobState, err error) {
	err = sess.Peek(ctx, func(tx *session.Tx) error {
		target, exists, err := openLedger(ctx, tx, o)
		if exists {
			jobs, err = ledger.Jobs(ctx, tx, pooled)
		}
		jobs = slices.DeleteFunc(jobs, func(j ledger.JobState) bool {
			return target != nil && !slices.Contains(j.Tables, target.String()) || len(names) > 0 && !slices.Contains(names, j.Name)
		})
		return err
	})
	for _, name := range names {
		if err == nil && !slices.ContainsFunc(jobs, func(j ledger.JobState) bool { return j.Name == name }) {
			err = report.Failuref("no job %q has run", name).Try("pgpour status --check lists the jobs")
		}
	}
	return jobs, err
}

func describeJobs(states []jobState) string {
	if len(states) == 0 {
		return "No jobs yet."
	}
	var table strings.Builder
	w := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "JOB\tLAST RUN\tLAST SUCCESS\tSTATE")
	for _, s := range states {
		succeeded, state := "never", s.State
		if s.Succeeded != nil {
			succeeded = s.Succeeded.Local().Format(time.DateTime)
		}
		if s.Stopped != "" {
			state = s.Stopped
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", s.Job, s.Ended.Local().Format(time.DateTime), succeeded, state)
	}
	_ = w.Flush() // into memory
	return strings.TrimSpace(table.String())
}

func forgetJobs(ctx context.Context, sess *session.Session, o statusOptions, out *output) error {
	jobs, err := readJobs(ctx, sess, o, o.forget, false)
	if err == nil {
		err = ledger.Schema.Require(ctx, sess)
	}
	if err != nil {
		return err
	}
	err = sess.Transact(ctx, func(tx *session.Tx) error {
		for _, j := range jobs {
			j.Forget(tx)
		}
		return nil
	})
	if err == nil {
		out.printAs(struct {
			Forgotten int `json:"forgotten"`
		}{len(jobs)}, func(o *output) { o.print("Forgot %s.", plural(int64(len(jobs)), "job")) })
	}
	return err
}
