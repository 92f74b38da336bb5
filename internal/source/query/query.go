// Package query reads the rows of SELECT statements from MySQL, MariaDB or
// PostgreSQL as records. It streams them from one read-only snapshot.
package query

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

const connectTimeout = 15 * time.Second

// A Snapshot is a source database as it was at one moment. It runs one query
// at a time: starting another passes over the rest of the one before.
type Snapshot struct {
	// Name is the source's URL without its user, password and parameters.
	Name     string
	Database string
	server   server
}

// A server is one kind of database, inside its read-only transaction.
type server interface {
	query(ctx context.Context, sql string) (fields []string, rows cursor, err error)
	renew(ctx context.Context) error
	quote(name string) string
	close()
}

// A cursor fills in the values and warnings of a result's next row, or returns
// io.EOF. It gives text as cells.
type cursor interface {
	next(*record.Record) error
	isText(field int) bool
	typeName(field int) string
	sets() (fields []int)
}

// IsURL reports whether text names a database that Open can read.
func IsURL(text string) bool {
	scheme, _, found := strings.Cut(text, "://")
	return found && connectors[scheme] != nil
}

var connectors = map[string]func(context.Context, *url.URL) (server, string, error){
	"mysql": connectMySQL, "mariadb": connectMySQL, "postgres": connectPostgres, "postgresql": connectPostgres,
}

// parse never quotes the URL, which may hold a password.
func parse(address string) (u *url.URL, name string, err error) {
	u, err = url.Parse(address)
	if err != nil || !IsURL(address) || strings.Contains(u.Path+u.Fragment, "@") || (u.User == nil || u.Path == "") && strings.Contains(u.RawQuery, "@") {
		return nil, "", report.Usagef("cannot make sense of the source's URL").
			Try("write mysql://USER:PASSWORD@HOST:PORT/DATABASE or postgres://…, with / ? # @ %% in the password as %%2F %%3F %%23 %%40 %%25")
	}
	return u, u.Scheme + "://" + u.Host + u.Path, nil
}

// Open connects to a mysql:// or postgres:// URL and takes a snapshot.
func Open(ctx context.Context, address string) (*Snapshot, error) {
	u, name, err := parse(address)
	if err != nil {
		return nil, err
	}
	s := &Snapshot{Name: name}
	s.server, s.Database, err = connectors[u.Scheme](ctx, u)
	if err != nil {
		return nil, failure(ctx, name, "cannot connect", err)
	}
	return s, nil
}

// Renew moves the snapshot to the present.
func (s *Snapshot) Renew(ctx context.Context) error {
	if err := s.server.renew(ctx); err != nil {
		return failure(ctx, s.Name, "cannot take a new snapshot", err)
	}
	return nil
}

// Close disconnects, without waiting for a query under way.
func (s *Snapshot) Close() { s.server.close() }

// IsMySQL reports whether the source is MySQL or MariaDB.
func (s *Snapshot) IsMySQL() bool {
	_, is := s.server.(*mysqlServer)
	return is
}

// Set assigns to variables of a MySQL source's session.
func (s *Snapshot) Set(ctx context.Context, assignments string) error {
	if err := s.server.(*mysqlServer).exec(ctx, "SET "+assignments); err != nil {
		return failure(ctx, s.Name, "cannot set "+assignments, err)
	}
	return nil
}

// Quote returns name as an identifier of the source's SQL.
func (s *Snapshot) Quote(name string) string { return s.server.quote(name) }

// Subquery returns a SELECT statement as a table to select from.
func Subquery(sql string) string { return "(" + strings.TrimRight(sql, "; \t\r\n") + "\n) AS q" }

// Query starts reading the rows of sql, which messages call name.
func (s *Snapshot) Query(ctx context.Context, name, sql string) (*Rows, error) {
	fields, rows, err := s.server.query(ctx, sql)
	if err == nil && len(fields) == 0 {
		err = errors.New("it is not a SELECT")
	}
	if err != nil {
		return nil, failure(ctx, name, "the query failed", err)
	}
	header := &record.Header{File: name, Fields: fields, Tabular: true, Sets: rows.sets()}
	return &Rows{Header: header, ctx: ctx, cursor: rows, rec: record.Record{Header: header, Values: make([]record.Value, len(fields))}}, nil
}

// Texts returns all rows of a small result, with "" for NULL.
func (s *Snapshot) Texts(ctx context.Context, name, sql string) (all [][]string, err error) {
	rows, err := s.Query(ctx, name, sql)
	for err == nil {
		var rec *record.Record
		rec, err = rows.Next()
		if err == nil {
			texts := make([]string, len(rec.Values))
			for i, v := range rec.Values {
				texts[i] = string(v.Data)
			}
			all = append(all, texts)
		}
	}
	if errors.Is(err, io.EOF) {
		return all, nil
	}
	return nil, err
}

// Rows are the result of a query.
type Rows struct {
	Header *record.Header
	ctx    context.Context
	cursor cursor
	rec    record.Record
}

// Types returns the source's name or number for the type of each field.
func (r *Rows) Types() (types []string) {
	for i := range r.Header.Fields {
		types = append(types, r.cursor.typeName(i))
	}
	return types
}

// Next returns the next row, whose Line is its number, or io.EOF. Until the
// following call, the caller may keep the record and replace its values.
func (r *Rows) Next() (*record.Record, error) {
	r.rec.Line++
	r.rec.Bad, r.rec.Warnings = nil, r.rec.Warnings[:0]
	switch err := r.cursor.next(&r.rec); {
	case err == nil:
		return &r.rec, nil
	case err == io.EOF: //nolint:errorlint // a wrapped EOF is a failure, not the end
		return nil, err
	default:
		return nil, failure(r.ctx, r.Header.File, fmt.Sprintf("reading the source failed at row %d", r.rec.Line), err)
	}
}

// failure words an error of the source. It does not wrap the cause, which
// could pass for an error of the target.
func failure(ctx context.Context, name, step string, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if known, ok := errors.AsType[*report.Error](err); ok {
		return known.At(name, 0)
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	}
	return report.Failuref("%s: %v", step, err).At(name, 0)
}

// jsonValue returns a JSON document as a value.
func jsonValue(text []byte) record.Value {
	if len(text) > 0 && (text[0] == '{' || text[0] == '[') {
		return record.Value{Kind: record.JSON, Data: text}
	}
	return record.Value{Kind: record.Cell, Data: text}
}
