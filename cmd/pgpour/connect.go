package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pgpour/pgpour/internal/flags"
	"github.com/pgpour/pgpour/internal/localdb"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

const (
	connectTimeout  = 15 * time.Second
	invalidPassword = "28P01" // an SQLSTATE
)

// commonFlags returns the flags of every command that reaches a database.
func commonFlags(db *string, out *output) flags.Group {
	g := flags.NewGroup("Connection and output")
	g.StringVar(db, "db", "", "a `URL`, key=value pairs, or local; by default DATABASE_URL, else the PG* variables")
	g.BoolVar(&out.json, "json", out.json, "print the result as JSON")
	g.Lookup("json").DefValue = "false"
	return g
}

// runFlags returns the common flags of the commands that write rows.
func runFlags(db *string, out *output) flags.Group {
	g := commonFlags(db, out)
	g.BoolVar(&out.quiet, "quiet", false, "print only errors")
	return g
}

// jobFlags returns the common flags of the commands that are one job.
func jobFlags(db, job *string, out *output) flags.Group {
	g := runFlags(db, out)
	g.StringVar(job, "job", "", "the `NAME` by which pgpour status, the alarm and the metrics know this work")
	return g
}

// misplacedAt finds a URL whose password has a / ? # or @ that is not escaped. The
// rest of the password would pass for a host's or database's name, and show in errors.
var misplacedAt = regexp.MustCompile(`^postgres(ql)?://([^@/?#]*[/?#][^=]*|[^@/?#]*@[^=]*)@`)

// locateLocal puts the local database's URL in place of its name, if that is the source of a query.
func locateLocal(ctx context.Context, inputs []string, query string, out *output) (err error) {
	if query != "" && slices.Equal(inputs, []string{"local"}) {
		inputs[0], err = localdb.URL(ctx, out.stderr)
	}
	return err
}

// connect returns a pool of up to size connections, of which one is open.
func connect(ctx context.Context, db string, size int, out *output, configure ...func(*pgxpool.Config)) (*pgxpool.Pool, error) {
	target := cmp.Or(db, os.Getenv("DATABASE_URL"))
	if target == "local" {
		var err error
		if target, err = localdb.URL(ctx, out.stderr); err != nil {
			return nil, err
		}
	}
	config, err := pgxpool.ParseConfig(target)
	if file, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, report.Usagef("the database's settings name a file that cannot be read: %v", file)
	}
	if err != nil || misplacedAt.MatchString(target) {
		// The parser's own message may quote part of a password.
		return nil, report.Usagef("cannot make sense of --db, DATABASE_URL or the PG* variables").
			Try("write local, or postgres://USER:PASSWORD@HOST:PORT/DATABASE with / ? # @ %% in the password as %%2F %%3F %%23 %%40 %%25")
	}
	config.MaxConns = int32(size)
	c := config.ConnConfig
	c.ConnectTimeout = cmp.Or(c.ConnectTimeout, connectTimeout)
	c.DialFunc = (&net.Dialer{KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 20 * time.Second, Interval: 10 * time.Second, Count: 4}}).DialContext
	c.RuntimeParams["client_encoding"] = "UTF8"
	c.RuntimeParams["application_name"] = cmp.Or(c.RuntimeParams["application_name"], "pgpour")
	for _, change := range configure {
		change(config)
	}

	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	conn, err := pool.Acquire(ctx)
	if err != nil {
		pool.Close()
		return nil, cannotConnect(&c.Config, err, target == "")
	}
	conn.Release()
	return pool, nil
}

func cannotConnect(c *pgconn.Config, err error, byDefault bool) error {
	cause := session.Describe(err)
	if op, ok := errors.AsType[*net.OpError](err); ok && session.State(err) == "" {
		cause = op.Err.Error()
	} else if _, after, ok := strings.Cut(cause, "`:"); ok {
		cause = strings.TrimSpace(after)
	}
	e := &report.Error{Message: fmt.Sprintf("cannot connect to %s port %d as %s: %s", c.Host, c.Port, c.User, cause), Err: err}
	switch refused := session.State(err) == invalidPassword; {
	case refused && c.Password == "":
		e.Hint = "no password was given; put it in the URL, in PGPASSWORD or in ~/.pgpass"
	case refused:
		e.Hint = "check the user and the password; in a URL, % is written %25"
	case byDefault:
		e.Hint = "name a database with --db URL or DATABASE_URL, or use a private one with --db local"
	}
	return e
}

// disconnect closes the pool, but does not wait long for a server that is gone.
func disconnect(pool *pgxpool.Pool) {
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		pool.Close()
	}()
	select {
	case <-closed:
	case <-time.After(time.Second):
	}
}
