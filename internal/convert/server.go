package convert

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// A Result is what the server made of one row of a Query: a value, which is nil for
// NULL, or an error without a place.
type Result struct {
	Value []byte
	Err   *report.Error
}

// A Parser has the server read pending values.
type Parser struct {
	Session *session.Session
	Rules   Rules
}

// Parse returns each text in the form in which type t travels, as the type's
// input function reads it.
func (p Parser) Parse(ctx context.Context, t *catalog.Type, texts [][]byte) ([]Result, error) {
	query := Query{SQL: parseSQL(t, p.Rules.exact), Arguments: [][][]byte{texts}, Rows: len(texts)}
	if !t.Binary {
		query.Setup = session.PortableSQL
	}
	if zone := p.Rules.zoneOf(t); zone != p.Rules.serverZone {
		query.Setup += zone.setSQL() + ";"
	}
	if p.Rules.orders != anyOrder {
		query.Setup += p.Rules.dateStyleSQL()
	} else if t.Category == 'D' {
		query.Setup += dayBeforeYearSQL
	}
	query.Refuse = func(row int, cause *pgconn.PgError) *report.Error {
		if t.OID == moneyOID && cause.Code == divisionByZero {
			return wouldRound(texts[row], t)
		}
		return report.BadRowf("%s is not a valid %s: %s", report.Quote(texts[row]), t.SQL, Reason(cause)).
			Because(report.InvalidValue, string(texts[row])).Try(mendHint)
	}
	return query.Run(ctx, p.Session)
}

const divisionByZero = "22012"

// dayBeforeYearSQL has 15-Jan-24 read alike on every server.
const dayBeforeYearSQL = `SELECT set_config('DateStyle', 'ISO, MDY', true) WHERE current_setting('DateStyle') LIKE '%YMD'`

func parseSQL(t *catalog.Type, exact bool) string {
	value, from := t.FromText("u.v"), ""
	switch {
	case t.OID == pgtype.TimestampOID:
		// The two readings differ only if the text has an offset other than the zone's.
		value = `CASE WHEN u.v::timestamp::timestamptz = u.v::timestamptz THEN u.v::timestamp
			ELSE u.v::timestamptz::timestamp END::` + t.SQL
	case t.OID == moneyOID:
		// Only the server knows how many decimals its currency has. It divides by zero where it would round.
		amount := "u.v::numeric::money" + phrase.When(exact, " / (u.v::numeric::money::numeric = u.v::numeric)::int")
		value = `CASE WHEN u.v ~ '^[-+]?[0-9]*[.]?[0-9]*([eE][-+]?[0-9]+)?$' THEN ` + amount + ` ELSE u.v::money END`
	case t.Mod >= 0 && t.Named():
		// A cast would cut a value short where the input function refuses it.
		value, from = "r.v", fmt.Sprintf(", json_to_record(json_build_object('v', u.v)) AS r(v %s)", t.SQL)
	}
	if !t.Binary {
		value += "::text"
	}
	return fmt.Sprintf("SELECT %s FROM unnest($1::text[]) AS u(v)%s", value, from)
}

// zoneOf returns the zone in which values of type t are read.
func (r Rules) zoneOf(t *catalog.Type) *zone {
	switch {
	case r.zone != nil:
		return r.zone
	case t.OID == pgtype.TimestampOID:
		return utc
	}
	return r.serverZone
}

func (z *zone) setSQL() string { return "SET LOCAL TimeZone = " + session.Literal(z.setting) }

// SetupSQL returns the statements after which a transaction reads times in the
// load's zone, and writes values as text that an Encoder reads exactly.
func (r Rules) SetupSQL() string {
	sql := session.PortableSQL + r.dateStyleSQL()
	if r.zone != nil {
		sql += "; " + r.zone.setSQL()
	}
	return sql
}

func (r Rules) dateStyleSQL() string {
	return "SET LOCAL DateStyle = ISO" + map[readingSet]string{dmy: ", DMY", mdy: ", MDY", ymd: ", YMD"}[r.orders]
}

// A Query is a statement that takes arrays of text, and returns one value for
// each of their rows, in order.
type Query struct {
	Setup     string // run first, and undone afterwards
	SQL       string
	Arguments [][][]byte // by parameter, then by row; nil is NULL
	Rows      int
	// Refuse makes the error of a row that the server fails on.
	Refuse func(row int, cause *pgconn.PgError) *report.Error
}

// Run returns a result for each row. The values that arrive before an error
// tell which row caused it, and the rest are then sent in chunks that start
// small, so that the work stays in proportion to rows plus errors.
func (q Query) Run(ctx context.Context, sess *session.Session) ([]Result, error) {
	const chunkAfterError = 128
	results := make([]Result, 0, q.Rows)
	for chunk, largest := q.Rows, q.Rows; len(results) < q.Rows; {
		start := len(results)
		end := min(start+min(chunk, largest), q.Rows)
		cause, err := q.try(ctx, sess, start, end, func(values [][]byte) {
			results = append(results, Result{Value: bytes.Clone(values[0])})
		})
		switch {
		case session.TimedOut(err) != "" && end > start+1:
			results, largest = results[:start], (end-start+3)/4
		case err != nil:
			return nil, err
		case cause == nil && len(results) == end:
			chunk = max(min(chunk*4, q.Rows), chunkAfterError)
		case cause == nil || len(results) >= end:
			return nil, fmt.Errorf("the server gave %d values for %d rows", len(results)-start, end-start)
		case len(results) == start && end > start+1:
			chunk = 1 // the fault may be in any argument, as when the server's encoding lacks a character
		default:
			results = append(results, Result{Err: q.Refuse(len(results), cause)})
			chunk = chunkAfterError
		}
	}
	return results, nil
}

func (q Query) try(ctx context.Context, sess *session.Session, start, end int, each func([][]byte)) (cause *pgconn.PgError, err error) {
	params := make([]session.Param, len(q.Arguments))
	for i, texts := range q.Arguments {
		params[i] = TextArray(texts[start:end])
	}
	err = sess.Peek(ctx, func(tx *session.Tx) error {
		if q.Setup != "" {
			if err := tx.Script(ctx, q.Setup); err != nil {
				return err
			}
		}
		_, err := tx.Binary(ctx, q.SQL, params, each)
		cause = ValueFault(err)
		if cause != nil {
			return nil
		}
		return err
	})
	return cause, err
}

// TextArray returns texts as a parameter of type text[].
func TextArray(texts [][]byte) session.Param {
	data := session.ArrayHeader(nil, pgtype.TextOID, len(texts))
	for _, text := range texts {
		data = record.AppendField(data, text)
	}
	return session.Param{OID: pgtype.TextArrayOID, Data: data}
}

// ValueFault returns err as the server's error if a value may have caused it,
// and nil if the fault lies with the connection, the server or the role.
func ValueFault(err error) *pgconn.PgError {
	var cause *pgconn.PgError
	if !errors.As(err, &cause) || cause.SeverityUnlocalized != "ERROR" || cause.Code == "42501" {
		return nil
	}
	switch cause.Code[:2] {
	// Input functions also raise syntax errors (tsquery), limits (jsonb), missing
	// objects (regclass) and internal errors (PostGIS).
	case "22", "23", "21", "42", "54", "0A", "3F", "P0", "XX":
		return cause
	}
	return nil
}

// Reason returns the server's words, cut short where they quote a long value.
func Reason(cause *pgconn.PgError) string {
	reason := cause.Message
	if cause.Detail != "" {
		reason += ": " + cause.Detail
	}
	return fmt.Sprintf("%.300s", reason)
}
