package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"strings"
	"time"
)

// scratch is the database in which jobs are timed.
const scratch = "scratch"

// A result is the median times of a workload, and pgpour's highest peak of memory.
type result struct {
	baseline, pgpour time.Duration
	peak             int64
}

// measure runs the baseline and pgpour in turns. It fails if any of pgpour's
// runs leaves another table than the baseline does.
func (b *bench) measure(ctx context.Context, w workload) (result, error) {
	if err := b.prepare(ctx, w.start); err != nil {
		return result{}, err
	}
	var (
		theirs, ours []time.Duration
		peak         int64
		want         string
	)
	for run := 1; run <= b.runs; run++ {
		their, err := b.turn(ctx, w, w.baseline)
		if err == nil && want == "" {
			want, err = b.digest(ctx, w, scratch)
		}
		if err != nil {
			return result{}, err
		}
		our, err := b.turn(ctx, w, w.load)
		if err != nil {
			return result{}, err
		}
		got, err := b.digest(ctx, w, scratch)
		if err != nil {
			return result{}, err
		}
		if got != want {
			return result{}, fmt.Errorf("the tables differ: pgpour left %s, the baseline %s", got, want)
		}
		log.Printf("%s, run %d: baseline %.3f s, pgpour %.3f s", w.name, run, their.wall.Seconds(), our.wall.Seconds())
		theirs, ours, peak = append(theirs, their.wall), append(ours, our.wall), max(peak, our.peak)
	}
	return result{median(theirs), median(ours), peak}, nil
}

// load is pgpour's way to do the workload.
func (w workload) load(b *bench, url string) ([]command, error) {
	args := []string{b.pgpour, "load", b.file(w.input), "--db", url, "--into", w.table}
	return []command{{args: slices.Concat(args, strings.Fields(w.flags), b.extraFlags)}}, nil
}

// turn times one way of doing a workload, from a fresh copy of its database.
func (b *bench) turn(ctx context.Context, w workload, way baseline) (cost, error) {
	url, err := b.fresh(ctx, w, scratch)
	if err != nil {
		return cost{}, err
	}
	return b.do(ctx, way, url)
}

func (b *bench) do(ctx context.Context, way baseline, url string) (cost, error) {
	url, err := hidePassword(url)
	if err != nil {
		return cost{}, err
	}
	commands, err := way(b, url)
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
