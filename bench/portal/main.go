// Command portal times the upload portal, as real processes on a PostgreSQL of
// its own, and fails if a target is missed or a row is not stored exactly once.
//
//	go run ./bench/portal [-only single,preview,crowd,kill-server,kill-worker]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	"github.com/pgpour/pgpour/internal/localdb"
)

// A size says how large the scenarios are.
type size struct {
	singleRows, runs    int
	uploads, orgs, rows int
	takeover            time.Duration // 0 for the default
}

func main() {
	var s size
	only := flag.String("only", "single,preview,crowd,kill-server,kill-worker", "the `scenarios` to run")
	program := flag.String("pgpour", "", "the `program` to time; by default it is built")
	flag.IntVar(&s.singleRows, "single-rows", 170_000, "rows in the single upload")
	flag.IntVar(&s.runs, "runs", 3, "how often it is timed")
	flag.IntVar(&s.uploads, "uploads", 100, "simultaneous uploads")
	flag.IntVar(&s.orgs, "orgs", 25, "organisations that send them")
	flag.IntVar(&s.rows, "rows", 16_581, "rows in each")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, *program, strings.Split(*only, ","), s)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, program string, scenarios []string, s size) error {
	dir, err := os.MkdirTemp("", "pgpour-portal-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if program == "" {
		if program, err = build(ctx, dir); err != nil {
			return err
		}
	}
	server, err := localdb.StartTemporary(ctx, "shared_buffers=2GB", "max_wal_size=8GB", "autovacuum=off")
	if err != nil {
		return err
	}
	defer server.Close()
	url, err := server.URL("postgres")
	if err != nil {
		return err
	}

	var missed error
	for _, name := range scenarios {
		r := &rig{program: program, dir: dir, url: url, size: s}
		line, met, err := r.scenario(ctx, name)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		fmt.Printf("%-12s %s\n", name, line)
		if !met {
			missed = errors.Join(missed, fmt.Errorf("%s missed its target", name))
		}
	}
	return missed
}

// scenario returns a line of figures, and whether they meet the targets.
func (r *rig) scenario(ctx context.Context, name string) (line string, met bool, err error) {
	if err := r.open(ctx); err != nil {
		return "", false, err
	}
	defer r.close()
	switch name {
	case "single":
		return r.single(ctx)
	case "preview":
		return r.preview(ctx)
	case "crowd", "kill-server", "kill-worker":
		return r.crowd(ctx, strings.TrimPrefix(name, "kill-"))
	}
	return "", false, errors.New("there is no such scenario")
}

func build(ctx context.Context, dir string) (string, error) {
	program := filepath.Join(dir, "pgpour")
	return program, execute(ctx, "go", "build", "-o", program, "github.com/pgpour/pgpour/cmd/pgpour")
}

// execute runs a program to its end.
func execute(ctx context.Context, program string, args ...string) error {
	if out, err := exec.CommandContext(ctx, program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s %s: %w\n%s", filepath.Base(program), args[0], err, out)
	}
	return nil
}
