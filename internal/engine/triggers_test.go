package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"pgregory.net/rapid"

	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/write"
)

// No model in Go can say what any trigger does. So here it only decides what to do with each
// row, and does that, by a statement of its own, to a twin of the table in another database.
func TestTriggersDoWhatTheyWouldIfEachRowCameAlone(t *testing.T) {
	t.Parallel()
	o, twin := newOracle(t), newOracle(t).db
	plain, plainTwin := *o, twin.Role(t, grantsSQL)
	plain.db = o.db.Role(t, grantsSQL)

	rapid.Check(t, func(t *rapid.T) {
		s, ddl, harmless := drawCode(t, o.hasICU)
		loader, twinLoader := o, twin
		if oneIn(t, 5, "row security") {
			policy := pick(t, "policy", policies...)
			ddl += fmt.Sprintf("ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY shown ON t USING (%s) WITH CHECK (true)", policy)
			// The planner may scan such small partitions, which then passes for the policy's reading.
			loader, twinLoader, harmless = &plain, plainTwin, harmless && policy == policies[0] && !s.Partitioned
		}
		t.Log(ddl)
		o.db.Exec(t, ddl)
		twin.Exec(t, ddl)
		for range 2 {
			loader.compareWithTwin(t, twinLoader, s, harmless)
			compareTables(t, twin, o.db)
		}
	})

	t.Logf("batches by fast path: %v; row by row: %d", o.taken, o.rowWise)
	for _, path := range []write.Path{write.Observe, write.Sift, write.Parallel, write.ClientDrops, write.KeyMap} {
		if o.taken[path] == 0 {
			t.Errorf("no batch took the path %q", path)
		}
	}
}

func (o *oracle) compareWithTwin(t *rapid.T, twin *pgtest.DB, s tableShape, harmless bool) {
	cfg, budget := o.drawConfig(t, s)
	cfg.DeleteMissing, cfg.MaxDelete, cfg.LockTable, cfg.Format = false, nil, false, "jsonl"
	cfg.BatchRows, cfg.RowByRow = pick(t, "longer batches", 7, 4, 19, 0), false
	if err := os.RemoveAll(o.rejects); err != nil {
		t.Fatal(err)
	}
	input := drawInput(t, s, oneIn(t, 4, "sparse"), oneIn(t, 4, "dirty"))
	text, _ := asJSONLines(s, input)
	t.Logf("%+v\n%s", cfg, text)
	cfg.Inputs = []source.Input{source.FromReader("in", strings.NewReader(text))}

	got, err := Run(context.Background(), session.OnPool(o.db.Pool), cfg)

	want := loadTwin(t, twin, s, cfg, input, budget)
	if bad, _ := errors.AsType[*report.Error](err); want.stopped != (err != nil) || err != nil && (bad == nil || bad.Kind != report.BadRow) {
		t.Fatalf("Run error = %v, with bad rows %v", err, want.badLines)
	}
	same(t, "counts", want.counts, got.Counts)
	if harmless && len(want.badLines) == 0 && staysFast(s, cfg) {
		same(t, "batches row by row", 0, got.RowWise)
	}
	o.count(got)
}

func compareTables(t *rapid.T, twin, db *pgtest.DB) {
	for name, query := range map[string]string{
		"table":  "SELECT to_jsonb(t) - 'id' - 'serial', rank() OVER (ORDER BY serial) FROM t ORDER BY to_jsonb(t) -> 'id', k, k2",
		"totals": "SELECT * FROM total ORDER BY id",
		"chain":  "TABLE chain",
		"log":    "SELECT entry FROM log ORDER BY k, id", // a key's entries are in input order
	} {
		same(t, name, twin.Rows(t, query), db.Rows(t, query))
	}
}

// loadTwin is model.load for a table on the server.
func loadTwin(t *rapid.T, twin *pgtest.DB, s tableShape, cfg Job, input []inputRow, budget int) (r modelResult) {
	ctx, undo := context.Background(), errors.New("undo")
	err := pgx.BeginFunc(ctx, twin.Pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "SET CONSTRAINTS ALL IMMEDIATE"); err != nil {
			return err
		}
		r = loadRows(input, budget, func(in modelRow, r *modelResult) (count *int64) {
			err := pgx.BeginFunc(ctx, tx, func(tx pgx.Tx) (err error) {
				count, err = applyToTwin(ctx, tx, &model{shape: s.unconstrained(), merge: cfg.Options}, in, r)
				return err
			})
			if refused, ok := errors.AsType[*pgconn.PgError](err); ok && (refused.Code[:2] != "42" || refused.Code == session.InsufficientPrivilege) {
				return &r.counts.Rejected
			} else if err != nil {
				t.Fatalf("the twin: %v", err)
			}
			return count
		})
		if r.stopped && cfg.Atomic && !cfg.DryRun {
			r.counts = report.Counts{}
			return undo
		}
		return map[bool]error{true: undo}[cfg.DryRun]
	})
	if err != nil && !errors.Is(err, undo) {
		t.Fatal(err)
	}
	return r
}

// unconstrained returns the shape of a table that refuses nothing but a missing key.
func (s tableShape) unconstrained() tableShape {
	return tableShape{KeyType: s.KeyType, Composite: s.Composite, Default: s.Default}
}

// applyToTwin gives m, which is empty, the stored row that has in's key, and writes what m makes of that.
func applyToTwin(ctx context.Context, tx pgx.Tx, m *model, in modelRow, r *modelResult) (*int64, error) {
	const given = "jsonb_populate_record(NULL::t, $1::text::jsonb)"
	columns, key := strings.Join(m.shape.columns(), ", "), strings.Join(m.shape.key(), ", ")
	match := fmt.Sprintf("(%s) = (SELECT %[1]s FROM %s)", key, given)
	if len(m.merge.Key) > 0 {
		var stored modelRow
		err := tx.QueryRow(ctx, fmt.Sprintf(`
			SELECT jsonb_object_agg(name, coalesce(value, 'NULL')) FROM t, unnest('{%s}'::text[], ARRAY[%s::text]) AS field (name, value) WHERE %s`,
			columns, strings.Join(m.shape.columns(), "::text, "), match), in.json()).Scan(&stored)
		if err != nil {
			return nil, err
		}
		if stored != nil {
			m.rows = []modelRow{stored}
		}
	}
	count := m.apply(in, r)
	sql := map[*int64]string{
		&r.counts.Inserted: fmt.Sprintf("INSERT INTO t (%s) SELECT %[1]s FROM %s", columns, given),
		&r.counts.Updated:  fmt.Sprintf("UPDATE t SET (%s) = (SELECT %[1]s FROM %s) WHERE %s", columns, given, match),
	}[count]
	if sql == "" {
		return count, nil
	}
	tag, err := tx.Exec(ctx, sql, m.rows[0].json())
	if tag.RowsAffected() == 0 {
		return &r.counts.Skipped, err
	}
	return count, err
}

func (row modelRow) json() string {
	var members []string
	for column, v := range row {
		if v != null {
			members = append(members, fmt.Sprintf("%q:%q", column, v))
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}
