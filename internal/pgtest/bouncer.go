package pgtest

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"

	"github.com/pgpour/pgpour/internal/localdb"
)

const bouncerConfig = `
[databases]
* = host=%s port=%s

[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users.txt
pool_mode = transaction
server_round_robin = 1
default_pool_size = %d
`

// Bouncer returns db as it is reached through a PgBouncer of the test's own, in
// transaction mode, with one server connection and no support for prepared statements.
func Bouncer(t TB, db *DB) *DB {
	t.Helper()
	return WideBouncer(t, db, 1)
}

// WideBouncer is Bouncer with several server connections, which it takes in turn.
func WideBouncer(t TB, db *DB, connections int) *DB {
	t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/pgbouncer")
	}
	check(t, "PgBouncer is not installed", err)
	port, err := localdb.FreePort(0)
	check(t, "start PgBouncer", err)
	dir, err := os.MkdirTemp("", "pgpour-bouncer-")
	check(t, "start PgBouncer", err)
	check(t, "configure PgBouncer", configureBouncer(program, dir, db.address(t), port, connections))

	stop, err := localdb.RunTemporary(dir, program, "pgbouncer.ini")
	check(t, "start PgBouncer", err)
	t.Cleanup(func() { check(t, "stop PgBouncer", stop()) })

	bounced := db.via(t, func(u *url.URL) { u.Host = fmt.Sprint("127.0.0.1:", port) })
	if db.unusual {
		bounced.own = db.own // behind PgBouncer, a SET would stay for others
	}
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	for bounced.Pool.Ping(ctx) != nil {
		if ctx.Err() != nil {
			log, _ := os.ReadFile(filepath.Join(dir, "log"))
			t.Fatalf("PgBouncer does not answer:\n%s", log)
		}
		time.Sleep(5 * time.Millisecond)
	}
	return bounced
}

// Versions before 1.21 cannot track prepared statements, and refuse the setting for it.
var oldBouncer = regexp.MustCompile(`PgBouncer 1\.(1\d|20)\.`)

func configureBouncer(program, dir string, server *url.URL, port, connections int) error {
	version, err := exec.Command(program, "--version").Output()
	config := fmt.Sprintf(bouncerConfig, server.Hostname(), server.Port(), port, connections)
	if !oldBouncer.Match(version) {
		config += "max_prepared_statements = 0\n"
	}
	if os.Geteuid() == 0 {
		config += "user = nobody\n"
	}
	password, _ := server.User.Password()
	return errors.Join(err,
		os.WriteFile(filepath.Join(dir, "pgbouncer.ini"), []byte(config), 0o600),
		os.WriteFile(filepath.Join(dir, "users.txt"), fmt.Appendf(nil, "%q %q\n", server.User.Username(), password), 0o600),
	)
}
