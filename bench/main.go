// Bench times pgpour beside the fastest other way to do each of its workloads.
//
//	go run ./bench [flags] [-- more flags for pgpour load]
//
// Whole commands run in turns on one private server, each from a fresh copy of
// the database, and the tables that they leave are compared. It exits with 1 if
// a command fails or the tables differ; a missed target is only printed.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

type options struct {
	only, dir, pgpour string
	markdown, chart   string
	seed              int64
	scale             float64
	runs              int
	keep              bool
	extraFlags        []string
}

func main() {
	var o options
	flag.StringVar(&o.only, "only", "", "run only these workloads or groups (reference, catch-ups, applications, wide, corners, modes, shaping, formats), separated by commas")
	flag.StringVar(&o.markdown, "markdown", "", "write the results to this file too, as a Markdown table")
	flag.StringVar(&o.chart, "chart", "", "draw the reference workloads' ratios in this SVG file")
	flag.Int64Var(&o.seed, "seed", 1, "seed of the generated data")
	flag.Float64Var(&o.scale, "scale", 1, "multiplier of the row counts")
	flag.IntVar(&o.runs, "runs", 3, "timed runs of each command")
	flag.StringVar(&o.dir, "dir", "", "keep the generated files and the templates here, for later runs")
	flag.StringVar(&o.pgpour, "pgpour", "", "the binary to time (default: build it)")
	flag.BoolVar(&o.keep, "keep", false, "leave the server in -dir running, until a run without -keep, and print how to reach it")
	flag.Parse()
	o.extraFlags = flag.Args()
	log.SetFlags(0)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o, os.Stdout)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, o options, out io.Writer) (err error) {
	chosen, err := o.check()
	if err != nil {
		return err
	}
	if o.dir == "" {
		if o.dir, err = os.MkdirTemp("", "pgpour-bench-"); err != nil {
			return err
		}
		defer os.RemoveAll(o.dir)
	}
	if o.dir, err = filepath.Abs(filepath.Join(o.dir, fmt.Sprintf("seed-%d-scale-%g", o.seed, o.scale))); err != nil {
		return err
	}
	b := newBench(o)
	if !o.keep {
		defer func() { err = errors.Join(err, b.stop(ctx)) }()
	}
	if err := b.setUp(); err != nil {
		return err
	}
	err = b.measureAll(ctx, chosen, out)
	if o.keep {
		err = errors.Join(err, b.printAccess(out, chosen[len(chosen)-1]))
	}
	return err
}

// check returns the workloads that valid options choose.
func (o options) check() ([]workload, error) {
	switch {
	case o.runs < 1 || o.scale < 0.001:
		return nil, errors.New("-runs must be at least 1, and -scale at least 0.001")
	case o.keep && o.dir == "":
		return nil, errors.New("-keep needs -dir")
	case o.only == "":
		return workloads, nil
	}
	var names []string
	for _, w := range workloads {
		names = append(names, w.name)
	}
	var chosen []workload
	for name := range strings.SplitSeq(o.only, ",") {
		before := len(chosen)
		for _, w := range workloads {
			if name == w.name || name == w.group {
				chosen = append(chosen, w)
			}
		}
		if len(chosen) == before {
			return nil, fmt.Errorf("no workload or group is named %q; there are reference, catch-ups, applications, wide, corners, modes, shaping and formats, with %s", name, strings.Join(names, ", "))
		}
	}
	return chosen, nil
}

// measureAll goes on past a workload that fails, and prints the results together.
func (b *bench) measureAll(ctx context.Context, chosen []workload, out io.Writer) (failures error) {
	var results []result
	for _, w := range chosen {
		r, err := b.measure(ctx, w)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", w.name, err))
			continue
		}
		results = append(results, r)
	}
	conditions := fmt.Sprintf("PostgreSQL %d, %d cores, seed %d, scale %g, median of %d",
		b.server.Major(), runtime.NumCPU(), b.seed, b.scale, b.runs)
	return errors.Join(failures, printTable(out, conditions, results),
		save(b.markdown, markdown(conditions, results)), save(b.chart, chart(conditions, results)))
}

// save writes a file, if one is named.
func save(path, text string) error {
	if path == "" {
		return nil
	}
	return os.WriteFile(path, []byte(text), 0o644)
}

func (b *bench) printAccess(out io.Writer, last workload) error {
	url, err := b.server.URL(last.database())
	fmt.Fprintf(out, "\nThe last load is in %s\nThe other databases are the templates, and its input is %s\n", url, b.file(last.input))
	return err
}
