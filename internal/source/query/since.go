package query

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/spec"
)

// Changes is an input of those rows of a query whose value for --since-column has reached a watermark.
type Changes struct {
	input
	opts spec.Options
	// From is the Watermark of the last finished run, or "" for all rows.
	From string

	watermark watermark
}

// NewChanges returns the input for options that have a Query and a SinceColumn.
func NewChanges(address string, o spec.Options) *Changes {
	return &Changes{input: input{address: address, sql: o.Query}, opts: o}
}

// Identity tells the query and its source from others, and holds no password.
func (c *Changes) Identity() string {
	u, name, err := parse(c.address)
	if err != nil {
		return "" // Open reports it
	}
	place := url.Values{}
	for _, param := range []string{"host", "port", "dbname", "user", "service", "options", "search_path", "socket"} {
		place[param] = u.Query()[param]
	}
	return fmt.Sprintf("%q %q %q %q", name, u.User.Username(), place.Encode(), c.sql)
}

// Watermark returns where the next run may start, once all rows are read, or "".
func (c *Changes) Watermark() string { return c.watermark.String() }

// Open starts reading the rows.
func (c *Changes) Open(ctx context.Context, opts source.Options, index int) (record.Reader, error) {
	return c.open(ctx, opts, index, func(s *Snapshot) (*Rows, error) {
		field, column, err := c.findColumn(ctx, s)
		if err != nil {
			return nil, err
		}
		// What begins after the horizon is known may or may not be in the snapshot.
		if err := cmp.Or(c.watermark.setHorizon(ctx, s), s.Renew(ctx)); err != nil {
			return nil, err
		}
		rows, err := s.Query(ctx, s.Name, c.narrowed(s, "q."+s.Quote(column)))
		if err == nil {
			rows.cursor = watchedCursor{rows.cursor, field, &c.watermark}
		}
		return rows, err
	})
}

// findColumn returns the column's place and name, and makes the watermark one of its type.
func (c *Changes) findColumn(ctx context.Context, s *Snapshot) (field int, name string, err error) {
	rows, err := s.Query(ctx, s.Name, "SELECT * FROM "+Subquery(c.sql)+" LIMIT 0")
	if err != nil {
		return 0, "", err
	}
	fields, name := rows.Header.Fields, c.opts.SinceColumn
	if field = slices.Index(fields, name); field < 0 {
		field = slices.IndexFunc(fields, func(f string) bool { return strings.EqualFold(f, name) })
	}
	if field < 0 {
		return 0, "", report.Usagef("--since-column %s is no column of the query", name).Try("its columns are %s", strings.Join(fields, ", "))
	}
	typeName := rows.cursor.typeName(field)
	kind := postgresScale(typeName)
	if s.IsMySQL() {
		kind = mysqlScale(typeName)
	}
	switch {
	case kind == record.Null:
		return 0, "", report.Usagef("--since-column %s is neither a time, a date nor a number", name).Try("name one that grows with each change, or cast it in the query")
	case kind == record.Number && c.opts.Overlap > 0 && c.opts.Epoch == "":
		return 0, "", report.Usagef("--overlap cannot tell what unit of time --since-column %s counts", name).Try("add --epoch s, ms, us or ns")
	}
	c.watermark = newWatermark(kind, c.opts.Epoch, c.From)
	return field, fields[field], nil
}

// narrowed returns the query for the rows from the watermark on. Nothing tells when
// one with no value has changed, so those are read each time.
func (c *Changes) narrowed(s *Snapshot, column string) string {
	from := c.watermark.before(c.opts.Overlap)
	if from.Kind == record.Null {
		return c.sql
	}
	sql := fmt.Sprintf("SELECT * FROM %s WHERE %s >= %s OR %[2]s IS NULL", Subquery(c.sql), column, s.Literal(from))
	if !s.IsMySQL() {
		return sql
	}
	if from.Kind != record.Number {
		sql += " OR " + column + " < '0001-01-01'" // a zero date
	}
	return sql + " ORDER BY " + column // the subquery's own order is dropped, and a key's last row wins
}

// postgresScale returns the kind of a type's values if they can be a watermark, and else Null.
func postgresScale(typeName string) record.Kind {
	oid, _ := strconv.ParseUint(typeName, 10, 32)
	switch kind := postgresKinds[uint32(oid)]; {
	case kind == record.Number, oid == pgtype.DateOID, oid == pgtype.TimestampOID, oid == pgtype.TimestamptzOID:
		return kind
	}
	return record.Null
}

func mysqlScale(typeName string) record.Kind {
	switch class := classOf(typeName); {
	case class == mysqlDate:
		return record.Date
	case class == mysqlDatetime:
		return record.Timestamp
	case class == mysqlTimestamp:
		return record.TimestampTZ
	case class == mysqlNumber, class == mysqlText && (strings.HasSuffix(typeName, "INT") || typeName == "DOUBLE"):
		return record.Number
	}
	return record.Null
}

// A watchedCursor shows a watermark the values of one field.
type watchedCursor struct {
	cursor
	field     int
	watermark *watermark
}

func (c watchedCursor) next(rec *record.Record) error {
	err := c.cursor.next(rec)
	if err == nil {
		c.watermark.observe(rec.Values[c.field])
	}
	return err
}
