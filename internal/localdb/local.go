package localdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/adrg/xdg"
	"github.com/gofrs/flock"

	"github.com/pgpour/pgpour/internal/report"
)

const (
	homeVariable  = "PGPOUR_HOME"
	localDatabase = "postgres"
)

// bulkSettings make checkpoints rare and index builds quick. Commits stay durable.
var bulkSettings = []string{
	"shared_buffers=512MB", "maintenance_work_mem=256MB", "work_mem=32MB",
	"max_wal_size=4GB", "checkpoint_timeout=15min", "wal_level=minimal", "max_wal_senders=0",
}

// Home returns the directory under which the local database is kept:
// PGPOUR_HOME, or else pgpour in the user's data directory.
func Home() string {
	return cmp.Or(os.Getenv(homeVariable), filepath.Join(xdg.DataHome, "pgpour"))
}

// URL returns the local database's connection URL, which holds its password.
// It first fetches, creates and starts whatever is missing, and says so on log.
// For a server that is running it only reads a few small files.
func URL(ctx context.Context, log io.Writer) (string, error) {
	s, err := running(ctx, log)
	if err != nil {
		return "", err
	}
	return s.URL(localDatabase)
}

// PsqlCommand is URL for psql: it returns that program, with args, ready to
// connect. The password travels in the environment, which others cannot read.
func PsqlCommand(ctx context.Context, log io.Writer, args []string) (*exec.Cmd, error) {
	s, err := running(ctx, log)
	if err != nil {
		return nil, err
	}
	bin, _ := provide(ctx, s.Major(), log) // failing that, any psql on PATH will do
	psql, err := Psql(bin)
	if err != nil {
		return nil, err
	}
	password, err := os.ReadFile(s.passwordFile())
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(psql, args...)
	// Either of these would send psql to another server, whatever PGHOST says.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "PGSERVICE=") || strings.HasPrefix(v, "PGHOSTADDR=")
	})
	cmd.Env = append(cmd.Env, "PGHOST="+host, "PGPORT="+strconv.Itoa(readInt(s.portFile())),
		"PGUSER="+superuser, "PGPASSWORD="+string(password), "PGDATABASE="+localDatabase, "PGSSLMODE=disable")
	return cmd, nil
}

// Stop shuts the local database down, and reports whether it was running.
func Stop(ctx context.Context) (stopped bool, err error) {
	s, err := local()
	if err != nil || !s.inUse() {
		return false, err
	}
	return true, s.exclusively(ctx, func() error { return s.Stop(ctx) })
}

// Reset stops the local database and deletes it, and reports whether there was one.
func Reset(ctx context.Context) (deleted bool, err error) {
	s, err := local()
	if err != nil {
		return false, err
	}
	if _, err := os.Stat(s.clusterDir()); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return true, s.exclusively(ctx, func() error {
		if err := s.Crash(ctx); err != nil {
			return err
		}
		// The rename makes sure that an interruption leaves no half of a database.
		doomed := filepath.Join(s.Dir, "deleted-"+strconv.FormatInt(time.Now().UnixNano(), 10))
		if err := os.Rename(s.clusterDir(), doomed); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return os.RemoveAll(s.Dir)
	})
}

// local returns the server behind --db local, which need not exist yet.
func local() (*Server, error) {
	dir, err := filepath.Abs(filepath.Join(Home(), "localdb"))
	if err != nil {
		return nil, err
	}
	s := &Server{Dir: dir, Settings: bulkSettings}
	return s, s.checkPrivate()
}

// checkPrivate refuses a directory in which someone else could have put a
// server of their own, or could read the password.
func (s *Server) checkPrivate() error {
	if info, err := os.Stat(s.Dir); err == nil && !private(info) {
		return report.Failuref("%s belongs to another user, or is open to others", s.Dir).
			Try("if it is yours, run chmod 700 on it; otherwise set %s to another directory", homeVariable)
	}
	return nil
}

func running(ctx context.Context, log io.Writer) (*Server, error) {
	s, err := local()
	if err != nil || s.Running() {
		return s, err
	}
	return s, s.exclusively(ctx, func() error { return s.bringUp(ctx, log) })
}

func (s *Server) bringUp(ctx context.Context, log io.Writer) (err error) {
	if err := errors.Join(os.MkdirAll(s.Dir, 0o700), s.checkPrivate()); err != nil || s.Running() {
		return err
	}
	if s.Bin, err = provide(ctx, s.Major(), log); err != nil {
		return err
	}
	if s.Major() == 0 {
		fmt.Fprintf(log, "Creating the local database in %s\n", s.Dir)
		if err := s.Create(ctx); err != nil {
			return err
		}
	}
	fmt.Fprintf(log, "Starting the local database (PostgreSQL %d); `pgpour db stop` stops it\n", s.Major())
	return s.Start(ctx)
}

// exclusively runs change while no other command changes the server.
func (s *Server) exclusively(ctx context.Context, change func() error) error {
	lock := flock.New(s.Dir + ".lock") // beside the directory, since Reset deletes that
	err := os.MkdirAll(filepath.Dir(s.Dir), 0o700)
	if err == nil {
		_, err = lock.TryLockContext(ctx, 10*time.Millisecond)
	}
	switch {
	case err == nil:
		return errors.Join(change(), lock.Unlock())
	case ctx.Err() != nil:
		return ctx.Err()
	default:
		return report.Failuref("cannot keep the local database in %s: %v", Home(), err).
			Try("set %s to a directory that you can write to", homeVariable)
	}
}
