// Command portal times the upload portal, as real processes on a PostgreSQL of
// its own, and fails if a target is missed or a row is not stored exactly once.
//
//	go run ./bench/portal [-only SCENARIO,...] [-data DIR]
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
	"slices"
	"strings"
	"time"
)

// A size says how large the scenarios are.
type size struct {
	singleRows, runs    int
	uploads, orgs, rows int
	seasons, seasonRows int           // of the survey
	people, saves       int           // in the crowd that fills in forms, and by one alone
	pause               time.Duration // on average, between one person's forms
	takeover            time.Duration // 0 for the default
}

// A scenario's run returns a line of figures, and whether they meet the targets.
type scenario struct {
	name     string
	onSurvey bool // and not on the example portal with no rows
	run      func(*rig, context.Context) (line string, met bool, err error)
}

var scenarios = []scenario{
	{"single", false, (*rig).single},
	{"preview", false, (*rig).preview},
	{"trail", false, (*rig).trail},
	{"crowd", false, crowdKilling("crowd")},
	{"kill-server", false, crowdKilling("server")},
	{"kill-worker", false, crowdKilling("worker")},
	{"survey", true, (*rig).surveySize},
	{"rows", true, (*rig).storedRows},
	{"save", true, (*rig).saveAlone},
	{"save-crowd", true, (*rig).saveInCrowd},
	{"progress", true, (*rig).progress},
	{"reports", true, (*rig).reports},
}

func scenarioNamed(name string) (scenario, error) {
	at := slices.IndexFunc(scenarios, func(s scenario) bool { return s.name == name })
	if at < 0 {
		return scenario{}, fmt.Errorf("there is no scenario %s", name)
	}
	return scenarios[at], nil
}

func main() {
	var s size
	var all []string
	for _, scenario := range scenarios {
		all = append(all, scenario.name)
	}
	only := flag.String("only", strings.Join(all, ","), "the `scenarios` to run")
	data := flag.String("data", "", "a `directory` that keeps the database, and so the survey's rows, for the next run")
	program := flag.String("pgpour", "", "the `program` to time; by default it is built")
	flag.IntVar(&s.singleRows, "single-rows", 170_000, "rows in the single upload")
	flag.IntVar(&s.runs, "runs", 3, "how often it is timed")
	flag.IntVar(&s.uploads, "uploads", 100, "simultaneous uploads")
	flag.IntVar(&s.orgs, "orgs", 25, "organisations that send them")
	flag.IntVar(&s.rows, "rows", 16_581, "rows in each")
	flag.IntVar(&s.seasons, "seasons", 80, "seasons that the survey has stored")
	flag.IntVar(&s.seasonRows, "season-rows", 170_000, "rows in each season")
	flag.IntVar(&s.saves, "saves", 400, "forms that one person saves")
	flag.IntVar(&s.people, "people", 75, "people who save forms while each organisation uploads")
	flag.DurationVar(&s.pause, "pause", 3*time.Second, "the mean time between one person's forms")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, *program, *data, strings.Split(*only, ","), s)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, program, data string, names []string, s size) error {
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
	server, stop, err := startServer(ctx, data)
	if err != nil {
		return err
	}
	defer stop() //nolint:errcheck // the figures stand

	var missed error
	for _, name := range names {
		scenario, err := scenarioNamed(name)
		if err != nil {
			return err
		}
		r := &rig{program: program, dir: dir, size: s}
		if r.url, err = databaseURL(ctx, server, map[bool]string{false: "example", true: "survey"}[scenario.onSurvey]); err != nil {
			return err
		}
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

// scenario runs one on the rig's database.
func (r *rig) scenario(ctx context.Context, name string) (line string, met bool, err error) {
	scenario, err := scenarioNamed(name)
	if err != nil {
		return "", false, err
	}
	open := r.open
	if scenario.onSurvey {
		open = r.openSurvey
	}
	if err := open(ctx); err != nil {
		return "", false, err
	}
	defer r.close()
	return scenario.run(r, ctx)
}

func crowdKilling(victim string) func(*rig, context.Context) (string, bool, error) {
	return func(r *rig, ctx context.Context) (string, bool, error) { return r.crowd(ctx, victim) }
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
