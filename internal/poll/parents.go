package poll

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/source/json"
	"github.com/pgpour/pgpour/internal/source/query"
	"github.com/pgpour/pgpour/internal/source/spool"
)

// parents are the rows of the query of --for-each, each of which stands for a list. They are kept
// in a temporary file, so that no transaction stays open while the lists are read.
type parents struct {
	columns []string
	rows    spool.File
}

const parentsName = "--for-each"

// parentColumns returns the names of the query's columns, and reads none of its rows.
func parentColumns(ctx context.Context, sess *session.Session, sql string) (columns []string, err error) {
	err = sess.RetryPeek(ctx, func(tx *session.Tx) error {
		rows := tx.Query(ctx, "SELECT * FROM "+query.Subquery(sql)+" LIMIT 0")
		if columns = nil; rows.Err() != nil {
			return rows.Err()
		}
		for _, field := range rows.FieldDescriptions() {
			columns = append(columns, field.Name)
		}
		rows.Close()
		return rows.Err()
	})
	for i, name := range columns {
		if slices.Index(columns, name) < i {
			return nil, report.Usagef("the query of --for-each has two columns named %s", name).Try("give each a name of its own, with AS")
		}
	}
	return columns, explainQuery(err)
}

func explainQuery(err error) error {
	state := session.State(err)
	if state == "" || session.Lost(err) {
		return err
	}
	e := &report.Error{Message: "the query of --for-each failed: " + session.Describe(err), Err: err}
	if strings.HasPrefix(state, "42") { // syntax, names and rights
		e.Kind, e.Hint = report.Usage, "write one SELECT on the database that the rows go to"
	}
	return e
}

// read runs the query. The caller closes the rows, also after an error.
func (p *parents) read(ctx context.Context, sess *session.Session, sql string) error {
	err := sess.Retry(ctx, func() error {
		_ = p.rows.Close() // those of an earlier try
		parser := json.NewLineReader(nil, record.Header{File: parentsName})
		var n int64
		var keepErr error
		err := sess.PeekWith(ctx, session.Portable, func(tx *session.Tx) error {
			_, err := tx.Binary(ctx, "SELECT row_to_json(q.*)::text FROM "+query.Subquery(sql), nil, func(values [][]byte) {
				if n++; keepErr == nil {
					keepErr = p.add(parser.Parse(values[0], n))
				}
			})
			return err
		})
		return cmp.Or(err, keepErr)
	})
	p.rows.Seek(spool.Offset{})
	return explainQuery(err)
}

func (p *parents) add(row *record.Record, err error) error {
	switch {
	case err != nil:
		return err
	case row.Bad != nil:
		row.Bad.Kind = report.Failure
		return row.Bad
	}
	return p.rows.Add(row)
}

// next returns a copy of the next row with its number, or nil after the last.
func (p *parents) next() (values []record.Value, n int64, err error) {
	row, err := p.rows.Next()
	if errors.Is(err, io.EOF) {
		return nil, 0, nil
	} else if err != nil {
		return nil, 0, err
	}
	for _, v := range row.Values {
		values = append(values, record.Value{Kind: v.Kind, Data: slices.Clone(v.Data)})
	}
	return values, row.Line, nil
}

// where returns, as an input, the rows for whose numbers keep is true.
func (p *parents) where(keep func(row int64) bool) source.Input {
	return someParents{parents: p, keep: keep}
}

type someParents struct {
	source.Once
	*parents
	keep func(int64) bool
}

func (someParents) Name() string { return parentsName }

func (someParents) Reopens() bool { return true }

func (s someParents) Open(_ context.Context, _ source.Options, index int) (record.Reader, error) {
	header := &record.Header{Input: index, File: parentsName, Fields: s.columns}
	s.rows.Seek(spool.Offset{})
	return &record.Rows{Header: header, Read: func() (*record.Record, error) {
		for {
			row, err := s.rows.Next()
			if err != nil {
				return nil, err
			}
			if s.keep(row.Line) {
				row.Header = header
				return row, nil
			}
		}
	}}, nil
}
