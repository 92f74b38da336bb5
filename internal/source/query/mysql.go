package query

import (
	"bufio"
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/pgpour/pgpour/internal/report"
)

// mysqlSetup fixes how values are read, and takes the snapshot. The server gives
// up on a client that does not read for net_write_timeout, or is silent for
// wait_timeout, and a target can keep us waiting longer than either default. Its
// sql_select_limit would cut a result short without a word.
var mysqlSetup = []string{
	"SET NAMES utf8mb4, time_zone = '+00:00', net_write_timeout = 2000000, wait_timeout = 2000000",
	"SET sql_select_limit = 18446744073709551615, sql_big_selects = 1",
	"SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
	mysqlBegin,
}

// mysqlBegin also ends the transaction before it.
const mysqlBegin = "START TRANSACTION WITH CONSISTENT SNAPSHOT"

// mysqlOptional are settings that only one of MySQL and MariaDB has.
var mysqlOptional = []string{
	"SET max_execution_time = 0, information_schema_stats_expiry = 0",
	"SET max_statement_time = 0, idle_transaction_timeout = 0, idle_readonly_transaction_timeout = 0",
}

type mysqlServer struct {
	link      net.Conn
	conn      driver.Conn
	statement driver.Stmt // of the latest query
	rows      driver.Rows
}

func connectMySQL(ctx context.Context, u *url.URL) (server, string, error) {
	config, err := mysqlConfig(u)
	if err != nil {
		return nil, "", err
	}
	s := new(mysqlServer)
	config.DialFunc = func(ctx context.Context, network, address string) (_ net.Conn, err error) {
		s.link, err = (&net.Dialer{}).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return bufferedConn{s.link, bufio.NewReaderSize(s.link, 256<<10)}, nil
	}
	if s.conn, err = logIn(ctx, config); err != nil {
		return nil, "", err
	}
	for _, statement := range mysqlOptional {
		_ = s.exec(ctx, statement) // a broken connection shows below
	}
	for _, statement := range mysqlSetup {
		if err := s.exec(ctx, statement); err != nil {
			s.close()
			return nil, "", err
		}
	}
	return s, config.DBName, nil
}

// logIn gives the password itself, which IAM, PAM and LDAP ask for, only over
// TLS, unless config allows it already.
func logIn(ctx context.Context, config *mysql.Config) (driver.Conn, error) {
	conn, err := dialMySQL(ctx, config)
	wantsCleartext := errors.Is(err, mysql.ErrCleartextPassword)
	if wantsCleartext && config.TLS != nil {
		config.AllowCleartextPasswords, config.AllowFallbackToPlaintext = true, false
		conn, err = dialMySQL(ctx, config)
	}
	if wantsCleartext && (config.TLS == nil || errors.Is(err, mysql.ErrNoTLS)) {
		return nil, report.Failuref("cannot connect: the server asks for the password in clear text, and the connection has no TLS").
			Try("use TLS or, where nobody can listen in, add allowCleartextPasswords=true to the URL")
	}
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok && string(refusal.SQLState[:]) == "28000" {
		return nil, report.Failuref("cannot connect: %s", refusal.Message).Try("check the user, and put the password in the URL or in MYSQL_PWD")
	}
	return conn, err
}

func dialMySQL(ctx context.Context, config *mysql.Config) (driver.Conn, error) {
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	return connector.Connect(ctx)
}

func mysqlConfig(u *url.URL) (*mysql.Config, error) {
	config := mysql.NewConfig()
	password, _ := u.User.Password()
	config.User, config.Passwd = u.User.Username(), cmp.Or(password, os.Getenv("MYSQL_PWD"))
	host := cmp.Or(u.Hostname(), "localhost")
	config.Net, config.Addr = "tcp", net.JoinHostPort(host, cmp.Or(u.Port(), "3306"))
	config.Logger = &mysql.NopLogger{}
	config.DBName = strings.TrimPrefix(u.Path, "/")
	if config.DBName == "" {
		return nil, report.Usagef("the URL names no database").Try("end it with /DATABASE")
	}
	params := u.Query()
	for name := range params {
		switch name {
		case "socket":
			config.Net, config.Addr = "unix", params.Get(name)
		case "allowCleartextPasswords":
			config.AllowCleartextPasswords = params.Get(name) == "true" || params.Get(name) == "1"
		case "ssl-mode", "tls", "ssl-ca", "ssl-cert", "ssl-key":
		default:
			return nil, report.Usagef("the URL has a parameter that is none of ssl-mode, ssl-ca, ssl-cert, ssl-key, tls, socket and allowCleartextPasswords")
		}
	}
	return config, errors.Join(configureTLS(config, host, params), config.Apply(mysql.TinyInt1IsBool(false)))
}

// A bufferedConn spares the driver a system call for each 4 kB.
type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }

func (s *mysqlServer) exec(ctx context.Context, sql string) error {
	if err := s.endQuery(); err != nil {
		return err
	}
	_, err := s.conn.(driver.ExecerContext).ExecContext(ctx, sql, nil)
	return err
}

func (s *mysqlServer) renew(ctx context.Context) error { return s.exec(ctx, mysqlBegin) }

// query prepares the statement, because only then does a FLOAT come with all of
// its digits.
func (s *mysqlServer) query(ctx context.Context, sql string) (_ []string, _ cursor, err error) {
	if err := s.endQuery(); err != nil {
		return nil, nil, err
	}
	s.statement, err = s.conn.(driver.ConnPrepareContext).PrepareContext(ctx, sql)
	if err != nil {
		s.statement = nil
		return nil, nil, err
	}
	rows, err := s.statement.(driver.StmtQueryContext).QueryContext(ctx, nil)
	if err != nil {
		return nil, nil, err
	}
	s.rows = rows
	return rows.Columns(), newMySQLCursor(rows), nil
}

func (s *mysqlServer) endQuery() (err error) {
	if s.rows != nil {
		err = s.rows.Close()
	}
	if s.statement != nil {
		err = cmp.Or(err, s.statement.Close())
	}
	s.rows, s.statement = nil, nil
	return err
}

func (s *mysqlServer) quote(name string) string {
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

func (s *mysqlServer) close() {
	_ = s.conn.Close() // nothing was written
	_ = s.link.Close()
}
