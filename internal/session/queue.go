package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// A Statement waits in a transaction's queue, and costs no round trip of its own: it
// travels with the next statement that is awaited, or else with the transaction's end.
//
// Its error is returned by that call and by all later ones. The server skips what
// follows a statement that it refuses, the commit too. An error in reading Rows comes
// too late for that, so what must stop a commit has to fail in SQL, or go by QueueBinary.
type Statement struct {
	sql    string
	args   []any   // as for Exec
	params []Param // or as for Binary

	read    func(*Tx, *pgconn.ResultReader) error
	vetoes  bool // read may stop the commit
	explain func(error) error
	ran     func() // called if the server ran it, also after an error in reading an earlier one
}

// Queue is Exec for a statement that is not awaited.
func (tx *Tx) Queue(sql string, args ...any) *Statement {
	return tx.enqueue(&Statement{sql: sql, args: args})
}

// QueueBinary is Binary for a statement that is not awaited. Done is given the
// number of rows that it affected, and the commit waits for what it says.
func (tx *Tx) QueueBinary(sql string, params []Param, each func(values [][]byte), done func(affected int64) error) *Statement {
	return tx.enqueue(&Statement{sql: sql, params: params, vetoes: true, read: func(_ *Tx, result *pgconn.ResultReader) error {
		affected, err := readBinary(result, each)
		if err != nil {
			return err
		}
		return done(affected)
	}})
}

func (tx *Tx) enqueue(s *Statement) *Statement {
	tx.queue = append(tx.queue, s)
	return s
}

// then has ran called once the server has run what is queued now.
func (tx *Tx) then(ran func()) { tx.queue[len(tx.queue)-1].ran = ran }

// Rows has read called with the statement's rows when they arrive. It must not use the transaction.
func (s *Statement) Rows(read func(pgx.Rows) error) *Statement {
	s.read = func(tx *Tx, result *pgconn.ResultReader) error { return read(tx.rowsOf(result)) }
	return s
}

// Scan has the statement's one row stored in dest when it arrives.
func (s *Statement) Scan(dest ...any) *Statement {
	return s.Rows(func(rows pgx.Rows) error { return firstRow{rows}.Scan(dest...) })
}

// Explain has the statement's error, if any, replaced by what explain makes of it.
func (s *Statement) Explain(explain func(error) error) *Statement {
	s.explain = explain
	return s
}

// To has the statement's error start with the step that failed, unless it is in our own words.
func (s *Statement) To(step string) *Statement {
	return s.Explain(func(err error) error {
		if final(err) {
			return err
		}
		return fmt.Errorf("%s: %w", step, err)
	})
}

// Flush sends the queued statements, and waits for their results.
func (tx *Tx) Flush(ctx context.Context) error {
	if len(tx.queue) == 0 || tx.failed != nil {
		return tx.failed
	}
	pipeline, err := tx.send(ctx)
	if err == nil {
		tx.failed = pipeline.Close()
	}
	return tx.failed
}

// await sends the queued statements and last, and returns the result of that.
// Unless it fails, the caller must close the pipeline.
func (tx *Tx) await(ctx context.Context, last *Statement) (*pgconn.ResultReader, *pgconn.Pipeline, error) {
	pipeline, err := tx.send(ctx, last)
	if err != nil {
		return nil, nil, err
	}
	result, err := nextResult(pipeline)
	if err != nil {
		_ = pipeline.Close() // it has no more to tell
	}
	return result, pipeline, err
}

// send is one round trip: it sends the queued statements and then the awaited ones,
// and reads the results of the queued ones.
func (tx *Tx) send(ctx context.Context, awaited ...*Statement) (*pgconn.Pipeline, error) {
	if tx.failed != nil {
		return nil, tx.failed
	}
	queued := tx.queue
	tx.queue = nil
	started := time.Now()
	pipeline, err := tx.write(ctx, slices.Concat(queued, awaited))
	if err != nil {
		if len(queued) > 0 {
			tx.failed = err
		}
		return nil, err
	}
	for _, s := range queued {
		result, err := nextResult(pipeline)
		if err == nil && tx.stage == unsent {
			tx.opened(time.Since(started))
		}
		var readErr error
		if err == nil {
			if s.read != nil && tx.failed == nil {
				readErr = s.read(tx, result)
			}
			_, err = result.Close()
		}
		tx.failed = cmp.Or(tx.failed, s.explained(cmp.Or(err, readErr)))
		if err != nil {
			break
		}
		if s.ran != nil {
			s.ran()
		}
	}
	if tx.failed != nil {
		_ = pipeline.Close() // the first error counts
	}
	return pipeline, tx.failed
}

// write sends statements as one request, of which the server runs none after an error.
func (tx *Tx) write(ctx context.Context, statements []*Statement) (*pgconn.Pipeline, error) {
	conn := tx.conn.PgConn()
	texts := make([]pgx.ExtendedQueryBuilder, len(statements))
	for i, s := range statements {
		args, err := escapeArgs(ctx, conn, s.args)
		if err == nil {
			err = texts[i].Build(tx.conn.TypeMap(), nil, args)
		}
		if err != nil {
			return nil, err
		}
	}
	pipeline, inBinary := conn.StartPipeline(ctx), []int16{pgx.BinaryFormatCode}
	for i, s := range statements {
		values, formats := texts[i].ParamValues, texts[i].ParamFormats
		var oids []uint32
		for _, p := range s.params {
			values, oids, formats = append(values, p.Data), append(oids, p.OID), inBinary
		}
		pipeline.SendQueryParams(s.sql, values, oids, formats, inBinary)
		if i == 0 && tx.stage == unsent {
			pipeline.SendFlushRequest() // so that the answer to BEGIN does not wait for the rest
		}
	}
	return pipeline, pipeline.Sync()
}

func nextResult(pipeline *pgconn.Pipeline) (*pgconn.ResultReader, error) {
	next, err := pipeline.GetResults()
	if result, ok := next.(*pgconn.ResultReader); ok && err == nil {
		return result, nil
	}
	return nil, cmp.Or(err, errors.New("the server sent no result for a statement"))
}

func (s *Statement) explained(err error) error {
	if err == nil || s.explain == nil {
		return err
	}
	return s.explain(err)
}

func readBinary(result *pgconn.ResultReader, each func(values [][]byte)) (affected int64, err error) {
	for each != nil && result.NextRow() {
		each(result.Values())
	}
	tag, err := result.Close()
	return tag.RowsAffected(), err
}
