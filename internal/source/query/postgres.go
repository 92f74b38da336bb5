package query

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"io"
	"net/url"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// postgresSetup takes the snapshot, and fixes how values are written. The scan
// settings give rows in the same order each time, so a load can resume. Only
// PostgreSQL 17 and later have transaction_timeout.
const postgresSetup = `
	BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
	SET LOCAL client_encoding = UTF8; SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; SET LOCAL TimeZone = UTC;
	SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex;
	SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0;
	SET LOCAL synchronize_seqscans = off; SET LOCAL max_parallel_workers_per_gather = 0;
	SELECT set_config(name, '0', true) FROM pg_settings WHERE name = 'transaction_timeout'`

type postgresServer struct {
	conn   *pgconn.PgConn
	result *pgconn.ResultReader // of the latest query
}

func connectPostgres(ctx context.Context, u *url.URL) (server, string, error) {
	config, err := pgconn.ParseConfig(u.String())
	if err != nil {
		return nil, "", report.Usagef("cannot make sense of the URL's parameters") // the parser's message may quote a password
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	s := new(postgresServer)
	s.conn, err = pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, "", cmp.Or(errors.Unwrap(err), err)
	}
	if err := s.conn.Exec(ctx, postgresSetup).Close(); err != nil {
		s.close()
		return nil, "", err
	}
	return s, cmp.Or(config.Database, config.User), nil
}

func (s *postgresServer) endQuery() (err error) {
	if s.result != nil {
		_, err = s.result.Close()
	}
	s.result = nil
	return err
}

func (s *postgresServer) renew(ctx context.Context) error {
	if err := s.endQuery(); err != nil {
		return err
	}
	return s.conn.Exec(ctx, "ROLLBACK;"+postgresSetup).Close()
}

func (s *postgresServer) query(ctx context.Context, sql string) (fields []string, _ cursor, err error) {
	if err := s.endQuery(); err != nil {
		return nil, nil, err
	}
	s.result = s.conn.ExecParams(ctx, sql, nil, nil, nil, nil)
	c := &postgresCursor{result: s.result}
	for _, field := range s.result.FieldDescriptions() {
		kind, listed := postgresKinds[field.DataTypeOID]
		if !listed {
			kind = record.String
		}
		fields, c.kinds, c.oids = append(fields, field.Name), append(c.kinds, kind), append(c.oids, field.DataTypeOID)
	}
	if len(fields) == 0 {
		_, err = s.result.Close()
	}
	return fields, c, err
}

func (s *postgresServer) quote(name string) string { return session.Identifier(name) }

func (s *postgresServer) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = s.conn.Close(ctx) // nothing was written
}

// postgresKinds has the types whose values are not strings.
var postgresKinds = map[uint32]record.Kind{
	pgtype.Int2OID: record.Number, pgtype.Int4OID: record.Number, pgtype.Int8OID: record.Number,
	pgtype.NumericOID: record.Number, pgtype.Float4OID: record.Number, pgtype.Float8OID: record.Number,
	pgtype.JSONOID: record.JSON, pgtype.JSONBOID: record.JSON,
	pgtype.DateOID: record.Date, pgtype.TimeOID: record.Time, pgtype.TimestampOID: record.Timestamp, pgtype.TimestamptzOID: record.TimestampTZ,
	pgtype.BoolOID: record.Bool, pgtype.ByteaOID: record.Bytes, pgtype.UUIDOID: record.Cell,
}

type postgresCursor struct {
	result *pgconn.ResultReader
	kinds  []record.Kind
	oids   []uint32
	buffer []byte // the current row's values that had to be rewritten
}

func (c *postgresCursor) isText(field int) bool { return c.kinds[field] == record.String }

func (c *postgresCursor) typeName(field int) string { return strconv.Itoa(int(c.oids[field])) }

func (c *postgresCursor) sets() []int { return nil }

func (c *postgresCursor) next(rec *record.Record) (err error) {
	if !c.result.NextRow() {
		_, err := c.result.Close()
		return cmp.Or(err, io.EOF)
	}
	c.buffer = c.buffer[:0]
	for i, text := range c.result.Values() {
		v, start := record.Value{Kind: c.kinds[i], Data: text}, len(c.buffer)
		switch {
		case text == nil:
			v.Kind = record.Null
		case v.Kind == record.String, v.Kind >= record.Date && v.Kind != record.Time && !isOrdinaryDate(text):
			v.Kind = record.Cell
		case v.Kind == record.JSON:
			v = jsonValue(bytes.TrimSpace(text))
		case v.Kind == record.Bool:
			c.buffer = strconv.AppendBool(c.buffer, text[0] == 't')
		case v.Kind == record.TimestampTZ:
			c.buffer = append(append(c.buffer, text...), ":00"...)
		case v.Kind == record.Bytes:
			c.buffer, err = hex.AppendDecode(c.buffer, text[len(`\x`):])
			if err != nil {
				return err
			}
			v.Data = nil
		}
		if len(c.buffer) > start {
			v.Data = c.buffer[start:]
		}
		rec.Values[i] = v
	}
	return nil
}

// isOrdinaryDate reports whether text starts with a year from 1 to 9999 AD.
func isOrdinaryDate(text []byte) bool { return text[4] == '-' && text[len(text)-1] != 'C' }
