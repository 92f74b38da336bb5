package bench

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/record"
)

// mostHeld bounds the bytes of the rows that are sent at once. A larger batch
// is sent, and committed, in parts.
const mostHeld = 16 << 20

var inBinary = []int16{pgx.BinaryFormatCode}

// inParts calls send with the feed's rows, up to most at a time and never of two batches.
func (s *sender) inParts(most int, send func([]record.Tuple) error) error {
	var rows []record.Tuple
	for s.feed.nextBatch() {
		for s.held, rows = s.held[:0], rows[:0]; len(rows) < most && len(s.held) < mostHeld; {
			row := s.feed.next()
			if row == nil {
				break
			}
			s.held = append(s.held, row...)
			rows = append(rows, s.held[len(s.held)-len(row):])
		}
		if s.feed.err != nil {
			break
		}
		if err := send(rows); err != nil {
			return err
		}
	}
	return s.feed.err
}

// paramsOf returns the values of rows, which are valid until the next call.
func (s *sender) paramsOf(rows ...record.Tuple) [][]byte {
	s.params = s.params[:0]
	for _, row := range rows {
		for _, f := range row.All() {
			s.params = append(s.params, f.Value())
		}
	}
	return s.params
}

// valuesList returns a relation of so many rows of parameters, each followed by its place if numbered.
func valuesList(rows int, types []string, fields string, numbered bool) string {
	var b strings.Builder
	for row := range rows {
		b.WriteString(phrase.When(row > 0, "), ("))
		for i, t := range types {
			fmt.Fprintf(&b, "%s$%d::%s", phrase.When(i > 0, ", "), row*len(types)+i+1, t)
		}
		b.WriteString(phrase.When(numbered, ", "+strconv.Itoa(row)))
	}
	return fmt.Sprintf("(SELECT * FROM (VALUES (%s)) AS v (%s%s))", &b, fields, phrase.When(numbered, ", n"))
}

// fromParams returns the query for so many incoming rows in parameters.
func (s *sender) fromParams(rows int) string {
	fold := s.folds && rows > 1
	return s.incoming(valuesList(rows, s.types(), s.fields(), fold), fold)
}

type statementKey struct {
	purpose string
	rows    int
}

// queue adds a statement over so many rows to a batch. The first few sizes of
// each are prepared, and with that the one that nearly all batches have.
func (s *sender) queue(ctx context.Context, batch *pgconn.Batch, key statementKey, params [][]byte, sql func() string) (err error) {
	const mostPrepared = 16
	if s.prepared[key] == nil && len(s.prepared) == mostPrepared {
		batch.ExecParams(sql(), params, nil, inBinary, nil)
		return nil
	}
	if s.prepared[key] == nil {
		if s.prepared[key], err = s.conn.Prepare(ctx, fmt.Sprint(key.purpose, key.rows), sql(), nil); err != nil {
			return err
		}
	}
	batch.ExecPrepared(s.prepared[key].Name, params, inBinary, nil)
	return nil
}

// sendMerges sends a statement for each so many of rows, in one round trip and one transaction.
func (s *sender) sendMerges(ctx context.Context, rows []record.Tuple, each int) error {
	batch := new(pgconn.Batch)
	sql := func() string { return s.statement(s.fromParams(each)) }
	for part := range slices.Chunk(rows, each) {
		if err := s.queue(ctx, batch, statementKey{"merge", each}, s.paramsOf(part...), sql); err != nil {
			return err
		}
	}
	return s.conn.ExecBatch(ctx, batch).Close()
}

// pipeline sends a prepared statement for each row of a batch.
func (s *sender) pipeline(ctx context.Context) error {
	return s.inParts(math.MaxInt, func(rows []record.Tuple) error { return s.sendMerges(ctx, rows, 1) })
}

func (s *sender) oneTransaction(ctx context.Context) error {
	if err := s.exec(ctx, "BEGIN"); err != nil {
		return err
	}
	if err := s.pipeline(ctx); err != nil {
		return err
	}
	return s.exec(ctx, "COMMIT")
}

// rowsInStatement is how many rows the protocol's limit on parameters allows.
func (s *sender) rowsInStatement() int { return math.MaxUint16 / len(s.types()) }

// multiRow sends each batch as one statement with a VALUES list.
func (s *sender) multiRow(ctx context.Context) error {
	return s.inParts(s.rowsInStatement(), func(rows []record.Tuple) error { return s.sendMerges(ctx, rows, len(rows)) })
}

// lookUp asks which of a batch's keys the table has, and then sends one INSERT
// for the new rows and one UPDATE for the others.
func (s *sender) lookUp(ctx context.Context) error {
	return s.inParts(s.rowsInStatement(), func(rows []record.Tuple) error {
		known, fresh, err := s.sortOut(ctx, rows)
		batch := new(pgconn.Batch)
		queued := false
		for _, part := range []struct {
			purpose string
			wanted  bool
			rows    []record.Tuple
			sql     func(string) string
		}{{"insert", s.opts.Inserts(), fresh, s.insert}, {"update", len(s.updated) > 0, known, s.update}} {
			if n := len(part.rows); err == nil && part.wanted && n > 0 {
				queued = true
				err = s.queue(ctx, batch, statementKey{part.purpose, n}, s.paramsOf(part.rows...), func() string { return part.sql("(" + s.fromParams(n) + ")") })
			}
		}
		if err != nil || !queued {
			return err
		}
		return s.conn.ExecBatch(ctx, batch).Close()
	})
}

// sortOut parts the rows whose keys the table has from the others.
func (s *sender) sortOut(ctx context.Context, rows []record.Tuple) (known, fresh []record.Tuple, err error) {
	var types []string
	var places []int
	for _, c := range s.key {
		types, places = append(types, c.Wire().Bare), append(places, slices.Index(s.columns, c))
	}
	s.params = s.params[:0]
	for _, row := range rows {
		for _, at := range places {
			s.params = append(s.params, row.Field(at).Value())
		}
	}
	batch := new(pgconn.Batch)
	err = s.queue(ctx, batch, statementKey{"find", len(rows)}, s.params, func() string {
		return fmt.Sprintf("SELECT r.n FROM %s AS r JOIN %s AS old ON (%s) = (%s)", valuesList(len(rows), types, phrase.List(s.key, field), true),
			s.table.SQL(), qualified("old", s.key), phrase.List(s.key, func(c *catalog.Column) string { return "r." + typed(c) }))
	})
	if err != nil {
		return nil, nil, err
	}
	results, err := s.conn.ExecBatch(ctx, batch).ReadAll()
	if err != nil {
		return nil, nil, err
	}
	found := make([]bool, len(rows))
	for _, row := range results[0].Rows {
		n, _ := strconv.Atoi(string(row[0])) // one of ours
		found[n] = true
	}
	for i, row := range rows {
		if found[i] {
			known = append(known, row)
		} else {
			fresh = append(fresh, row)
		}
	}
	return known, fresh, nil
}
