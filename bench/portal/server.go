package main

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/localdb"
	"github.com/pgpour/pgpour/internal/session"
)

// startServer starts a PostgreSQL that is deleted when it stops, unless it is to be kept in dir.
// One that already runs there is left running.
func startServer(ctx context.Context, dir string) (server *localdb.Server, stop func() error, err error) {
	settings := []string{"shared_buffers=2GB", "max_wal_size=8GB", "autovacuum=off"}
	if dir == "" {
		temporary, err := localdb.StartTemporary(ctx, settings...)
		if err != nil {
			return nil, nil, err
		}
		return &temporary.Server, temporary.Close, nil
	}
	server = &localdb.Server{Settings: settings}
	if server.Dir, err = filepath.Abs(dir); err != nil {
		return nil, nil, err
	}
	if server.Running() {
		return server, func() error { return nil }, nil
	}
	if server.Bin, err = localdb.Installed(ctx, server.Major()); err != nil {
		return nil, nil, err
	}
	if server.Major() == 0 {
		if err := server.Create(ctx); err != nil {
			return nil, nil, err
		}
	}
	return server, func() error { return server.Stop(context.WithoutCancel(ctx)) }, server.Start(ctx)
}

// databaseURL returns that of a database, which it creates if the server lacks it.
func databaseURL(ctx context.Context, server *localdb.Server, name string) (string, error) {
	const duplicateDatabase = "42P04"
	url, err := server.URL("postgres")
	if err != nil {
		return "", err
	}
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return "", err
	}
	if _, err = conn.Exec(ctx, "CREATE DATABASE "+name); session.State(err) == duplicateDatabase {
		err = nil
	}
	if err := errors.Join(err, conn.Close(ctx)); err != nil {
		return "", err
	}
	return server.URL(name)
}
