package mysqltest

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"database/sql"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	_ "github.com/go-sql-driver/mysql" // registers the driver

	"github.com/pgpour/pgpour/internal/localdb"
)

// User is the account that may do everything. It has the server's default
// authentication.
const User = "tester"

// A Server is a temporary MariaDB or MySQL on loopback. It offers TLS.
type Server struct {
	Port        int
	Password    string
	Certificate string // the path of its self-signed certificate, for 127.0.0.1
	MariaDB     bool

	dir  string
	stop func() error
}

// Program returns the path of the first of the named programs that is in
// $PGPOUR_MYSQL_BIN or, if that is not set, is installed.
func Program(names ...string) (string, error) {
	dirs := []string{"", "/usr/sbin"}
	if bin := os.Getenv("PGPOUR_MYSQL_BIN"); bin != "" {
		dirs = []string{bin}
	}
	for _, name := range names {
		for _, dir := range dirs {
			if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
				return filepath.Abs(path)
			}
		}
	}
	return "", fmt.Errorf("%s is not installed: install mariadb-server, or set PGPOUR_MYSQL_BIN", names[0])
}

// Start creates and starts a server, with further options for mysqld.
func Start(ctx context.Context, options ...string) (_ *Server, err error) {
	program, err := Program("mariadbd", "mysqld")
	if err != nil {
		return nil, err
	}
	s := &Server{Password: rand.Text(), MariaDB: filepath.Base(program) == "mariadbd"}
	if s.dir, err = os.MkdirTemp("", "pgpour-mysql-"); err != nil {
		return nil, err
	}
	s.stop = func() error { return os.RemoveAll(s.dir) }
	defer func() {
		if err != nil {
			log, _ := os.ReadFile(s.file("log"))
			err = errors.Join(fmt.Errorf("start %s: %w\n%s", program, err, log), s.Close())
		}
	}()
	if s.Port, err = localdb.FreePort(0); err != nil {
		return nil, err
	}
	common := []string{"--no-defaults", "--datadir=" + s.file("data"), "--log-error=" + s.file("log"), "--innodb-flush-log-at-trx-commit=0"}
	if os.Getuid() == 0 {
		common = append(common, "--user=root")
	}
	if err := errors.Join(s.create(ctx, program, common), s.writeCertificate()); err != nil {
		return nil, err
	}
	args := append(common, "--bind-address=127.0.0.1", fmt.Sprint("--port=", s.Port), "--socket="+s.file("socket"), "--skip-name-resolve",
		"--init-file="+s.file("init.sql"), "--ssl-cert="+s.Certificate, "--ssl-key="+s.file("key.pem"),
		"--character-set-server=utf8mb4", "--skip-log-bin", "--performance-schema=off", "--loose-mysqlx=off")
	stop, err := localdb.RunTemporary(s.dir, slices.Concat([]string{program}, args, options)...)
	if err != nil {
		return nil, err
	}
	s.stop = stop
	return s, s.await(ctx)
}

func (s *Server) file(name string) string { return filepath.Join(s.dir, name) }

func (s *Server) create(ctx context.Context, program string, args []string) (err error) {
	if s.MariaDB {
		args = append(args, "--skip-test-db", "--skip-name-resolve")
		if program, err = Program("mariadb-install-db"); err != nil {
			return err
		}
	} else {
		args = append(args, "--initialize-insecure")
	}
	if output, err := exec.CommandContext(ctx, program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	const grants = "CREATE USER %[1]s IDENTIFIED BY '%[2]s';\nGRANT ALL ON *.* TO %[1]s WITH GRANT OPTION;\n"
	return os.WriteFile(s.file("init.sql"), fmt.Appendf(nil, grants, User, s.Password), 0o600)
}

func (s *Server) writeCertificate() error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(0, 0, 7),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	template.Subject.CommonName = "pgpour test"
	certificate, certificateErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, keyErr := x509.MarshalPKCS8PrivateKey(key)
	s.Certificate = s.file("certificate.pem")
	return errors.Join(certificateErr, keyErr,
		os.WriteFile(s.Certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600),
		os.WriteFile(s.file("key.pem"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600))
}

func (s *Server) await(ctx context.Context) (err error) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline) && ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		if err = s.Exec(ctx, "", "DO 1"); err == nil {
			return nil
		}
	}
	return errors.Join(err, ctx.Err())
}

// Exec runs statements in a database, on a connection of their own.
func (s *Server) Exec(ctx context.Context, database string, statements ...string) error {
	db, err := sql.Open("mysql", fmt.Sprintf("%s:%s@tcp(127.0.0.1:%d)/%s?multiStatements=true", User, s.Password, s.Port, database))
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.ExecContext(ctx, strings.Join(statements, ";\n"))
	return err
}

// URL returns the address of a database.
func (s *Server) URL(database string) string {
	return fmt.Sprintf("mysql://%s:%s@127.0.0.1:%d/%s", User, s.Password, s.Port, database)
}

// Close ends the server and removes its files.
func (s *Server) Close() error { return s.stop() }
