package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// scratch is the database in which jobs are timed.
const scratch = "scratch"

// A result is the median times of a workload, and pgpour's highest peak of memory.
type result struct {
	workload
	against      string // the name of the fastest rival
	theirs, took time.Duration
	peak         int64
}

// measure runs the other way and pgpour in turns. Of several other ways the
// first run tries all, and the rest keep to the fastest. It fails if any run
// leaves another table than the first did.
func (b *bench) measure(ctx context.Context, w workload) (result, error) {
	other, rivals := w, b.rivalsOf(w)
	if w.yardstick != nil {
		other = *w.yardstick
	}
	if err := b.setUpFor(ctx, w, other); err != nil {
		return result{}, err
	}
	var want string
	checked := func(w workload, r rival) (cost, error) {
		c, got, err := b.turn(ctx, w, r.way)
		if want == "" {
			want = got
		}
		if err == nil && got != want {
			err = fmt.Errorf("the tables differ: %s left %s, %s %s", r.name, got, rivals[0].name, want)
		}
		return c, err
	}

	r := result{workload: w}
	var theirs, ours []time.Duration
	for run := 1; run <= b.runs; run++ {
		var times []time.Duration
		for _, rival := range rivals {
			c, err := checked(other, rival)
			if err != nil {
				return result{}, err
			}
			times = append(times, c.wall)
		}
		their := slices.Min(times)
		if fastest := rivals[slices.Index(times, their)]; len(rivals) > 1 {
			log.Printf("%s: of %v, %s is the fastest", w.name, times, fastest.name)
			rivals = []rival{fastest}
			if err := os.WriteFile(b.choiceFile(w), []byte(fastest.name), 0o644); err != nil {
				return result{}, err
			}
		}
		our, err := checked(w, rival{"pgpour", w.load})
		if err != nil {
			return result{}, err
		}
		log.Printf("%s, run %d: baseline %.3f s, pgpour %.3f s", w.name, run, their.Seconds(), our.wall.Seconds())
		theirs, ours, r.peak = append(theirs, their), append(ours, our.wall), max(r.peak, our.peak)
	}
	r.against, r.theirs, r.took = rivals[0].name, median(theirs), median(ours)
	return r, nil
}

// choiceFile remembers the fastest of a workload's rivals for later runs in the same -dir.
func (b *bench) choiceFile(w workload) string { return filepath.Join(b.dir, "fastest-"+w.name) }

func (b *bench) rivalsOf(w workload) []rival {
	switch {
	case w.yardstick != nil:
		return []rival{{"pgpour, " + w.yardstick.name, w.yardstick.load}}
	case w.baseline != nil:
		return []rival{{"psql", w.baseline}}
	}
	chosen, _ := os.ReadFile(b.choiceFile(w)) // without the file, all are tried
	if i := slices.IndexFunc(w.rivals, func(r rival) bool { return r.name == string(chosen) }); i >= 0 {
		return w.rivals[i : i+1]
	}
	return w.rivals
}

// load is pgpour's way to do the workload.
func (w workload) load(b *bench, url string) ([]command, error) {
	if w.ours != nil {
		return w.ours(b, url)
	}
	args := []string{b.pgpour, "load", b.file(w.input), "--db", url, "--into", w.table}
	return []command{{
		args: slices.Concat(args, strings.Fields(w.flags), b.extraFlags), dir: b.workDir(), rejects: strings.Contains(w.flags, "--rejects"),
	}}, nil
}

// turn times one way of doing a workload from its starting state, and sums up the table that it leaves.
func (b *bench) turn(ctx context.Context, w workload, way baseline) (cost, string, error) {
	if err := b.fresh(ctx, w); err != nil {
		return cost{}, "", err
	}
	c, err := b.do(ctx, way, w.database(), w)
	if err != nil {
		return cost{}, "", err
	}
	digest, err := b.digest(ctx, w)
	return c, digest, err
}

// do times a way in a database, as the workload's role and over its link.
func (b *bench) do(ctx context.Context, way baseline, database string, w workload) (cost, error) {
	url, err := b.address(ctx, database, w.plain)
	if err != nil {
		return cost{}, err
	}
	if w.link != (link{}) {
		var hangUp func()
		if url.Host, hangUp, err = w.link.open(url.Host); err != nil {
			return cost{}, err
		}
		defer hangUp()
	}
	if err := emptyDir(b.workDir()); err != nil {
		return cost{}, err
	}
	commands, err := way(b, url.String())
	if err != nil {
		return cost{}, err
	}
	if _, err := b.sql(ctx, "postgres", "CHECKPOINT"); err != nil {
		return cost{}, err
	}
	return execute(ctx, commands...)
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return (times[(len(times)-1)/2] + times[len(times)/2]) / 2
}
