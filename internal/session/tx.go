package session

import (
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// A Tx is a transaction or savepoint.
type Tx struct {
	// RoundTrip is how long it took to begin, which is mostly the link's delay.
	// It is zero until then.
	RoundTrip time.Duration

	session *Session
	conn    *pgx.Conn
	dry     bool
	line    *line
	depth   int // how many of the line's transactions are open with this one

	queue  []*Statement
	failed error // of a queued statement

	stage   stage
	onOpen  func()
	ended   bool
	durable bool      // its commit must reach the disk
	restore []Setting // what a savepoint found
}

// Session returns a session whose transactions are savepoints of tx.
func (tx *Tx) Session() *Session {
	s := *tx.session
	s.pool, s.conn, s.outer, s.nested, s.dry = nil, tx.conn, tx, true, tx.dry
	s.line, s.depth, s.aside = tx.line, tx.depth, false
	return &s
}

// Script runs statements that have no parameters, in one round trip. Like Results,
// Copy and Prepare it cannot take queued statements along, so those go first in another.
func (tx *Tx) Script(ctx context.Context, sql string) error {
	if err := tx.Flush(ctx); err != nil {
		return err
	}
	return tx.conn.PgConn().Exec(ctx, sql).Close()
}

// A Param is a statement's parameter in binary form. Nil Data is NULL.
type Param struct {
	OID  uint32
	Data []byte
}

// Binary runs one statement with binary parameters and results, and returns
// the number of rows that it affected. It calls each, unless nil, with every
// row as it arrives, so also with those that precede an error. The values are
// valid during the call.
func (tx *Tx) Binary(ctx context.Context, sql string, params []Param, each func(values [][]byte)) (int64, error) {
	result, pipeline, err := tx.await(ctx, &Statement{sql: sql, params: params})
	if err != nil {
		return 0, err
	}
	affected, err := readBinary(result, each)
	return affected, cmp.Or(err, pipeline.Close())
}

// Copy sends tuples, in COPY's binary format but without its header and
// trailer, into target, a table's quoted name and list of columns.
func (tx *Tx) Copy(ctx context.Context, target string, tuples io.Reader) (int64, error) {
	if err := tx.Flush(ctx); err != nil {
		return 0, err
	}
	const header, trailer = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00", "\xff\xff"
	data := io.MultiReader(strings.NewReader(header), tuples, strings.NewReader(trailer))
	tag, err := tx.conn.PgConn().CopyFrom(ctx, data, "COPY "+target+" FROM STDIN (FORMAT binary)")
	return tag.RowsAffected(), err
}

// Results runs statements that have no parameters, in one round trip, and
// returns each one's rows as text.
func (tx *Tx) Results(ctx context.Context, sql string) ([]*pgconn.Result, error) {
	if err := tx.Flush(ctx); err != nil {
		return nil, err
	}
	return tx.conn.PgConn().Exec(ctx, sql).ReadAll()
}

// ArrayHeader appends to dst the start of a one-dimensional array of n
// elements in binary form. The elements follow as fields of a COPY tuple do.
func ArrayHeader(dst []byte, element uint32, n int) []byte {
	const dimensions, mayHaveNulls, lowerBound = 1, 1, 1
	for _, word := range [...]uint32{dimensions, mayHaveNulls, element, uint32(n), lowerBound} {
		dst = binary.BigEndian.AppendUint32(dst, word)
	}
	return dst
}

// Literal quotes s as an SQL string, for the few statements that take no
// parameters. It means the same under any standard_conforming_strings.
func Literal(s string) string {
	return "E'" + strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(s) + "'"
}

// Identifier quotes name as an SQL identifier.
func Identifier(name string) string { return pgx.Identifier{name}.Sanitize() }

// Prepare has the server check a statement without running it.
func (tx *Tx) Prepare(ctx context.Context, sql string) error {
	if err := tx.Flush(ctx); err != nil {
		return err
	}
	_, err := tx.conn.PgConn().Prepare(ctx, "", sql, nil)
	return err
}
