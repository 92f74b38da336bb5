package shape

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// An example is some input for table t, and what must come of it.
type example struct {
	name string
	// table is t's columns, or whole statements. With none, t is created.
	table string
	// input is the text of file f1, and after each form feed that of the next.
	input  string
	opts   Options
	evolve bool
	// want is a pattern for the outcome, in which … stands for any text: t's
	// columns if it was created or evolved, its rows, then bad rows and warnings,
	// or else the error.
	want string
}

type cols = map[string]string

// check runs each example with one row to a batch and with many, which must not show.
func check(t *testing.T, setup string, examples []example) {
	t.Helper()
	t.Parallel()
	db := pgtest.New(t, setup)
	for _, e := range examples {
		pattern := regexp.MustCompile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(e.want), "…", ".*") + "$")
		for _, rows := range []int{1, 1000} {
			err := session.OnPool(db.Pool).Peek(t.Context(), func(tx *session.Tx) error {
				got, err := e.run(t.Context(), tx, rows)
				if err != nil {
					got = "error " + err.Error()
				}
				if !pattern.MatchString(got) {
					t.Errorf("%s, in batches of %d:\n got %s\nwant %s", e.name, rows, got, e.want)
				}
				return nil
			})
			if err != nil {
				t.Fatal(err)
			}
		}
	}
}

func streamOf(ctx context.Context, text string, opts source.Options) *source.Stream {
	var inputs []source.Input
	for i, file := range strings.Split(text, "\f") {
		inputs = append(inputs, source.FromReader(fmt.Sprintf("f%d", i+1), strings.NewReader(file)))
	}
	opts.SkipRows = new(int)
	return source.NewStream(ctx, inputs, opts)
}

func (e example) run(ctx context.Context, tx *session.Tx, batchRows int) (string, error) {
	stream := streamOf(ctx, e.input, source.Options{})
	defer stream.Close()
	table, outcome, err := e.prepare(ctx, tx, stream)
	if err != nil {
		return "", err
	}
	shaper, err := New(ctx, tx.Session(), table, stream, e.opts)
	if err != nil {
		return "", err
	}
	bad, err := insertAll(ctx, tx, shaper, batchRows)
	if err != nil {
		return "", err
	}
	results, err := tx.Results(ctx, session.PortableSQL+"SET LOCAL TimeZone = UTC; SELECT * FROM t")
	if err != nil {
		return "", err
	}
	for _, row := range results[len(results)-1].Rows {
		for i := range row {
			if row[i] == nil {
				row[i] = []byte("NULL")
			}
		}
		outcome = append(outcome, string(bytes.Join(row, []byte("|"))))
	}
	outcome = append(outcome, bad...)
	for _, w := range shaper.Warnings() {
		outcome = append(outcome, fmt.Sprintf("%s×%d: %s", w.Code, w.Count, w.Message))
	}
	return strings.Join(outcome, "; "), nil
}

func (e example) prepare(ctx context.Context, tx *session.Tx, stream *source.Stream) (table *catalog.Table, outcome []string, err error) {
	if sql := e.table; sql != "" {
		if !strings.Contains(sql, "CREATE") {
			sql = "CREATE TABLE t (" + sql + ")"
		}
		if err := tx.Script(ctx, sql); err != nil {
			return nil, nil, err
		}
		if table, err = catalog.Load(ctx, tx, "t"); err != nil || !e.evolve {
			return table, nil, err
		}
	}
	ddl, _, err := Define(ctx, stream, pgx.Identifier{"t"}, e.opts, table)
	if err == nil {
		err = tx.Script(ctx, strings.Join(ddl, ";"))
	}
	if err == nil {
		table, err = catalog.Load(ctx, tx, "t")
	}
	if err != nil {
		return nil, nil, err
	}
	var columns []string
	for _, c := range table.Columns {
		columns = append(columns, c.Name+" "+c.Type.Name)
	}
	return table, []string{strings.Join(columns, ", ")}, nil
}

// insertAll copies each good row into t, and returns the errors of the bad ones.
func insertAll(ctx context.Context, tx *session.Tx, shaper *Shaper, batchRows int) (bad []string, err error) {
	for {
		draft, err := shaper.Next(ctx, Limit{Rows: batchRows})
		if errors.Is(err, io.EOF) {
			return bad, nil
		} else if err != nil {
			return nil, err
		}
		batch, err := draft.Complete(ctx)
		if err == nil {
			batch, err = lookUp(ctx, tx, batch)
		}
		for i := 0; err == nil && i < len(batch.Rows); i++ {
			if fault := batch.Bad[i]; fault != nil {
				bad = append(bad, "bad "+fault.Error())
			} else {
				err = insertRow(ctx, tx, batch, i)
			}
		}
		if err != nil {
			return nil, err
		}
	}
}

// lookUp settles the lookups that are left for a batch's transaction.
func lookUp(ctx context.Context, tx *session.Tx, batch *record.Batch) (*record.Batch, error) {
	var parents []map[string]record.Parent
	for i, l := range batch.Lookups {
		parents = append(parents, map[string]record.Parent{})
		for row, code := range l.Codes {
			if code == nil || batch.Bad[row] != nil {
				continue
			}
			found, err := l.Parents.Find(ctx, tx, [][]byte{code}, true)
			if err != nil {
				return nil, err
			}
			parents[i][string(code)] = found[0]
			l.Parents.Keep()
		}
	}
	return batch.Filled(func(i, row int) (record.Parent, bool) {
		parent, sought := parents[i][string(batch.Lookups[i].Codes[row])]
		return parent, sought
	}), nil
}

func insertRow(ctx context.Context, tx *session.Tx, batch *record.Batch, row int) error {
	var names []string
	tuple := []byte{0, 0}
	for c, field := range batch.Tuple(row).Fields(nil) {
		if !batch.Absent(row).Has(c) {
			names, tuple = append(names, batch.Layout.Columns[c].SQL()), append(tuple, field...)
			tuple[1]++
		}
	}
	if len(names) == 0 {
		return tx.Script(ctx, "INSERT INTO t DEFAULT VALUES")
	}
	_, err := tx.Copy(ctx, "t ("+strings.Join(names, ", ")+")", bytes.NewReader(tuple))
	return err
}
