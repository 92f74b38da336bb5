package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"net/url"
	"os"

	"github.com/jackc/pgx/v5"
)

var serverSettings = []string{"shared_buffers=2GB", "max_wal_size=8GB", "fsync=on", "autovacuum=off"}

// plainRole has rights on the tables, and may create pgpour's ledger schema.
const plainRole = "plain"

// sql runs statements one by one as the superuser, and returns the first value
// of the last one's result, if it has one.
func (b *bench) sql(ctx context.Context, database string, statements ...string) (value string, err error) {
	address, err := b.server.URL(database)
	if err != nil {
		return "", err
	}
	conn, err := pgx.Connect(ctx, address)
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	for _, statement := range statements {
		results, err := conn.PgConn().Exec(ctx, statement).ReadAll()
		if err != nil {
			return "", fmt.Errorf("%s: %w", statement, err)
		}
		value = ""
		if len(results[0].Rows) > 0 {
			value = string(results[0].Rows[0][0])
		}
	}
	return value, nil
}

// recreate replaces a database with a copy of another.
func (b *bench) recreate(ctx context.Context, database, template string) error {
	create := "CREATE DATABASE " + database + " TEMPLATE " + template
	if b.server == &b.stock {
		create += " STRATEGY file_copy" // its tables do not fit its buffers anyway
	}
	_, err := b.sql(ctx, "postgres", "DROP DATABASE IF EXISTS "+database+" WITH (FORCE)", create)
	return err
}

// prepare builds a fixture's template, unless an earlier run has.
func (b *bench) prepare(ctx context.Context, f fixture) error {
	found, err := b.sql(ctx, "postgres", "SELECT 1 FROM pg_database WHERE datname = '"+f.name+"'")
	if err != nil || found != "" {
		return err
	}
	log.Printf("building the template %s", f.name)
	const draft = "draft"
	if err := b.recreate(ctx, draft, "template0"); err != nil {
		return err
	}
	for _, step := range f.steps {
		if _, err := b.do(ctx, step, draft, workload{}); err != nil {
			return err
		}
	}
	if _, err := b.sql(ctx, draft, "VACUUM ANALYZE"); err != nil {
		return err
	}
	_, err = b.sql(ctx, "postgres", "ALTER DATABASE "+draft+" RENAME TO "+f.name)
	return err
}

// database is where the workload is timed.
func (w workload) database() string {
	if w.start.restore != "" {
		return w.start.name
	}
	return scratch
}

// fresh puts the workload's database in its starting state.
func (b *bench) fresh(ctx context.Context, w workload) error {
	if w.start.restore == "" {
		return b.recreate(ctx, scratch, w.start.name)
	}
	_, err := b.sql(ctx, w.start.name, w.start.restore, "DROP SCHEMA IF EXISTS pgpour CASCADE")
	return err
}

// address returns the URL by which the superuser, or else plainRole, reaches a
// database. The password goes to the environment of the commands to come, since
// every user of the machine can read their arguments.
func (b *bench) address(ctx context.Context, database string, plain bool) (*url.URL, error) {
	address, urlErr := b.server.URL(database)
	u, err := url.Parse(address)
	if err = cmp.Or(urlErr, err); err != nil {
		return nil, err
	}
	password, _ := u.User.Password()
	u.User = url.User(u.User.Username())
	if plain {
		u.User = url.User(plainRole)
		_, err = b.sql(ctx, database, fmt.Sprintf(`
			DO $$ BEGIN
				IF to_regrole('%[1]s') IS NULL THEN CREATE ROLE %[1]s LOGIN PASSWORD '%[2]s'; END IF;
			END $$;
			GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO %[1]s;
			GRANT CREATE ON DATABASE %[3]s TO %[1]s`, plainRole, password, database))
	}
	return u, cmp.Or(err, os.Setenv("PGPASSWORD", password))
}

// digest sums up the workload's table, whatever the order of its rows.
func (b *bench) digest(ctx context.Context, w workload) (string, error) {
	return b.sql(ctx, w.database(), fmt.Sprintf(`
		SELECT format('%%s rows with checksum %%s', count(*), sum(hashtextextended(ROW(%s)::text, 0)))
		FROM %s AS t`, cmp.Or(w.columns, "t.*"), cmp.Or(w.compared, w.table)))
}
