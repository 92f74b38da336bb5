package engine

import (
	"context"
	"errors"
	"flag"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/write"
)

func TestMain(m *testing.M) {
	// Defaults, which -rapid.seed and -rapid.checks overrule.
	if err := errors.Join(flag.Set("rapid.seed", "2027"), flag.Set("rapid.checks", "120"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	pgtest.Main(m)
}

func TestLoadsEqualTheRowAtATimeModel(t *testing.T) {
	t.Parallel()
	o := newOracle(t)

	rapid.Check(t, func(t *rapid.T) {
		m := &model{shape: drawShape(t, o.hasICU)}
		o.db.Exec(t, m.shape.ddl())
		for range 3 {
			o.compareLoad(t, m)
		}
	})

	t.Logf("batches by fast path: %v; row by row: %d", o.taken, o.rowWise)
	for path := range write.Paths {
		if path == write.BlockReadBack && o.db.Version < 140000 || path == write.KeyMap { // the test of triggers has row security
			continue
		}
		if o.taken[path] == 0 && (path != write.LZ4 || o.db.Rows(t, `SELECT count(*) FROM pg_settings WHERE 'lz4' = ANY (enumvals)`)[0] != "0") {
			t.Errorf("no batch took the path %q", path)
		}
	}
	if o.rowWise == 0 {
		t.Error("no batch went row by row")
	}
}

type oracle struct {
	db      *pgtest.DB
	rejects string
	taken   map[write.Path]int
	rowWise int
	hasICU  bool
}

func newOracle(t *testing.T) *oracle {
	// Two batches that insert the same second key wait for each other.
	db := pgtest.New(t, shapesSQL+`; DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET deadlock_timeout = 20', current_database()); END $$`)
	db.Pool.Reset()
	o := &oracle{db: db, rejects: filepath.Join(t.TempDir(), "rejects"), taken: map[write.Path]int{}}
	o.hasICU = db.Rows(t, `SELECT count(*) FROM pg_collation WHERE collprovider = 'i'`)[0] != "0"
	if o.hasICU {
		db.Exec(t, caselessSQL)
	}
	return o
}

func (o *oracle) drawConfig(t *rapid.T, s tableShape) (cfg Job, budget int) {
	cfg.Options = drawMerge(t, s).With(spec.Options{
		Table: "t", Reload: true,
		BatchRows: pick(t, "batch rows", 7, 0, 2, 19, 1), Connections: pick(t, "connections", 3, 1, 2, 4),
		Atomic: oneIn(t, 12, "atomic"), DryRun: oneIn(t, 12, "dry run"), LockTable: oneIn(t, 15, "lock table"),
	})
	cfg.RowByRow = oneIn(t, 12, "row-wise only")
	if s.Code != "" {
		cfg.Lookup = map[string]string{"p": "t." + s.Code + ":p"}
	}
	if s.Sorted {
		cfg.BatchRows = 0
	}
	if len(cfg.Key) > 0 && s.SelfRef == "" && oneIn(t, 8, "delete missing") {
		cfg.DeleteMissing, cfg.MaxDelete = true, new(int64(math.MaxInt64))
	}
	s.drawKeeping(t, &cfg.Options)
	// Without a rejects file, --lock-table finds an orphan only at the end.
	if oneIn(t, 3, "no rejects") && !cfg.LockTable {
		return cfg, 0
	}
	cfg.Rejects, budget = o.rejects, math.MaxInt
	if oneIn(t, 5, "max rejects") {
		budget = pick(t, "how many", 2, 0, 5)
		cfg.MaxRejects = new(int64(budget))
	}
	return cfg, budget
}

// compareLoad runs one random load on the server and on the model.
func (o *oracle) compareLoad(t *rapid.T, m *model) {
	cfg, budget := o.drawConfig(t, m.shape)
	if err := os.RemoveAll(o.rejects); err != nil {
		t.Fatal(err)
	}
	write, sparse := asCSV, oneIn(t, 3, "sparse")
	if cfg.Format = "csv"; sparse || oneIn(t, 4, "json") {
		write, cfg.Format = asJSONLines, "jsonl"
	}
	input := drawInput(t, m.shape, sparse, oneIn(t, 2, "dirty"))
	text, firstLine := write(m.shape, input)
	if !slices.ContainsFunc(input, func(in inputRow) bool { return in.namesScope(cfg.DeleteWithin) }) {
		cfg.DeleteWithin = nil
	}
	o.beginLoad(t, m)
	var inserted []string
	if oneIn(t, 10, "report keys") {
		cfg.Inserted = func(key []string) { inserted = append(inserted, key[0]) }
	}
	t.Logf("%s\n%+v\n%s", m.shape.ddl(), cfg, text)

	cfg.Inputs = []source.Input{source.FromReader("in", strings.NewReader(text))}
	got, err := Run(context.Background(), session.OnPool(o.db.Pool), cfg)

	before := slices.Clone(m.rows)
	m.merge = cfg.Options
	want := m.load(input, budget)
	rejected := want.badLines[:want.counts.Rejected]
	if cfg.DeleteMissing && len(want.badLines) == 0 {
		want.counts.Deleted = m.deleteMissing(input)
	}
	if undone := want.stopped && (cfg.Atomic || cfg.LockTable); undone || cfg.DryRun {
		if m.rows = before; !cfg.DryRun {
			want.counts = report.Counts{}
		}
	}

	bad, _ := errors.AsType[*report.Error](err)
	if !want.stopped && err != nil {
		t.Fatalf("Run: %v", err)
	}
	if want.stopped && (bad == nil || bad.Kind != report.BadRow || bad.Line != firstLine+want.badLines[len(rejected)]) {
		t.Fatalf("Run error = %v, want a bad row at line %d", err, firstLine+want.badLines[len(rejected)])
	}
	table := o.db.Rows(t, m.shape.query())
	if !m.shape.SerialID {
		slices.Sort(table)
	}
	same(t, "table", m.table(), table)
	same(t, "counts", want.counts, got.Counts)
	if len(want.badLines) == 0 && staysFast(m.shape, cfg) && m.keepsFast(before) {
		same(t, "batches row by row", 0, got.RowWise)
	}
	if cfg.Inserted != nil {
		same(t, "inserted keys", want.inserted, inserted)
	}
	// A load that stores nothing and rejects nothing leaves an earlier load's file alone.
	if cfg.Rejects != "" && (len(rejected) > 0 || got.Read > 0 && !cfg.DryRun) {
		same(t, "rejected rows", rejected, rejectedRows(t, cfg.Rejects, firstLine))
	}
	o.count(got)
}

func (o *oracle) count(got Result) {
	o.rowWise += got.RowWise
	for path, n := range got.Taken {
		o.taken[path] += n
	}
}

// staysFast reports whether a load of good rows has no cause to take the row-wise
// path, which would put right what a broken fast path did, and so hide it.
func staysFast(s tableShape, cfg Job) bool {
	fewRepeats := s.Sorted || cfg.BatchRows > 0 && cfg.BatchRows <= 7
	return fewRepeats && !cfg.RowByRow && s.SecondUnique == "" && !(s.SelfRef == "k" && s.spelled())
}

func same[T any](t *rapid.T, what string, want, got T) {
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-model +server):\n%s", what, diff)
	}
}

// rejectedRows returns, from 0, the rows that a rejects file names.
func rejectedRows(t *rapid.T, path string, firstLine int64) (rows []int64) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if _, place, ok := strings.Cut(line, "in:"); ok {
			digits, _, _ := strings.Cut(place, ":")
			rows = append(rows, int64(number(digits))-firstLine)
		}
	}
	return rows
}
