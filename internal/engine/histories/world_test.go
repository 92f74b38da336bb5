// Package histories_test runs random histories of loads in a world that changes
// between and during them. After each load, either its error says otherwise or the
// table is the model's.
package histories_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/spec"
	"github.com/pgpour/pgpour/internal/write"
)

var (
	histories = flag.Uint64("histories", 6, "how many histories to run")
	firstSeed = flag.Uint64("seed", 2027, "of the first history")
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// A model is one table and its sources. A step changes them, or loads and checks.
type model interface{ step() }

func TestAfterEachLoadEitherTheErrorSaysOtherwiseOrTheTableIsTheModels(t *testing.T) {
	const steps = 150
	var total tally
	t.Cleanup(func() {
		t.Logf("%d of %d loads succeeded, and %d resumed", total.succeeded.Load(), total.loads.Load(), total.resumed.Load())
		// A pgpour that refused everything would otherwise pass.
		if !t.Failed() && (total.succeeded.Load() < total.loads.Load()/2 || total.resumed.Load() == 0) {
			t.Error("that is too few")
		}
	})
	for i := range *histories {
		seed := *firstSeed + i
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			w := &world{T: t, Rand: rand.New(rand.NewPCG(seed, 0)), db: pgtest.New(t, ""), dir: t.TempDir(), tally: &total}
			stock, logs := newStock(w), newLogs(w)
			models := []model{stock, stock, stock, logs, logs, logs, newList(w)}
			for range steps {
				models[w.IntN(len(models))].step()
			}
		})
	}
}

type tally struct{ loads, succeeded, resumed atomic.Int64 }

// A world is what the models of one history share.
type world struct {
	*testing.T
	*rand.Rand
	*tally
	db   *pgtest.DB
	dir  string
	last int // of the numbers that are used once
}

func (w *world) oneIn(n int) bool { return w.IntN(n) == 0 }

func (w *world) fresh() int {
	w.last++
	return w.last
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// An event is something that happens between loads or during one.
type event struct {
	name string
	do   func()
}

func (w *world) happen(e event) {
	w.Log(e.name)
	e.do()
}

func (w *world) oneOf(events ...event) event { return events[w.IntN(len(events))] }

// A disturbance is what becomes of a load, after so many commits. 0 is never.
type disturbance struct {
	event
	eventAt, stopAt int
}

func (w *world) disturb(events ...event) (d disturbance) {
	if w.oneIn(2) {
		d.event, d.eventAt = w.oneOf(events...), 1+w.IntN(2)
	}
	if w.oneIn(4) {
		d.stopAt = 1 + w.IntN(3)
	}
	return d
}

var errStopped = errors.New("stopped on purpose")

// A disturbed journal is that of files, with a disturbance between its batches.
type disturbed struct {
	journal.Files
	disturbance
	world   *world
	commits int
	ending  bool // the run ends with the latest commit, so it is too late to stop it
}

func (d *disturbed) Finish(ctx context.Context, at record.Checkpoint) (func(*session.Tx) error, error) {
	d.ending = true
	return d.Files.Finish(ctx, at)
}

func (d *disturbed) Committed(context.Context, write.Outcome) error {
	d.commits++
	if d.commits == d.eventAt {
		d.world.happen(event{"  meanwhile, " + d.name, d.do})
	}
	if d.commits == d.stopAt && !d.ending {
		return errStopped
	}
	return nil
}

// load loads a file or glob.
func (w *world) load(pattern string, o spec.Options, d disturbance) (succeeded, resumed bool) {
	o.BatchRows, o.Connections = 3, 1
	inputs, err := engine.Inputs(w.Context(), []string{pattern}, o)
	w.must(err)
	w.Logf("load %s with skip-loaded=%v delete-missing=%v", pattern[len(w.dir)+1:], o.SkipLoaded, o.DeleteMissing)
	job := engine.Job{Options: o, Inputs: inputs, Journal: &disturbed{disturbance: d, world: w}}
	res, err := engine.Run(w.Context(), session.OnPool(w.db.Pool), job)
	return w.ended(res.Counts, err), res.Resumed > 0
}

func (w *world) ended(counts report.Counts, err error) (succeeded bool) {
	w.Logf("  %+v, error %v", counts, err)
	w.loads.Add(1)
	if counts.Resumed > 0 {
		w.resumed.Add(1)
	}
	if _, explained := errors.AsType[*report.Error](err); err == nil {
		w.succeeded.Add(1)
	} else if !explained && !errors.Is(err, errStopped) {
		w.Error("that error names no cause")
	}
	return err == nil
}

// save writes a file in place, as if a while ago, so that no load waits for it to settle.
func (w *world) save(path, content string) {
	long := time.Now().Add(-time.Hour).Add(time.Duration(w.fresh()) * time.Millisecond)
	w.must(errors.Join(os.WriteFile(path, []byte(content), 0o600), os.Chtimes(path, long, long)))
}

// grow adds to a file, and never truncates it.
func (w *world) grow(path, more string) {
	file, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
	w.must(err)
	_, err = file.WriteString(more)
	long := time.Now().Add(-time.Hour)
	w.must(errors.Join(err, file.Close(), os.Chtimes(path, long, long)))
}

// pairs returns the two columns of a query as a map.
func (w *world) pairs(sql string) map[int]string {
	rows := map[int]string{}
	for _, row := range w.db.Rows(w, sql) {
		var id int
		var value string
		_, err := fmt.Sscanf(row, "%d|%s", &id, &value)
		w.must(err)
		rows[id] = value
	}
	return rows
}
