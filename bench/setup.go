package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/pgpour/pgpour/internal/localdb"
)

const module = "github.com/pgpour/pgpour"

// A bench is the generated files, the servers and the programs of one run.
type bench struct {
	options
	tuned, stock localdb.Server
	server       *localdb.Server // the one that the current workload uses
	psqlPath     string
	built        map[string]bool
}

func newBench(o options) *bench {
	b := &bench{
		options: o, built: map[string]bool{},
		tuned: localdb.Server{Dir: filepath.Join(o.dir, "server"), Settings: serverSettings},
		stock: localdb.Server{Dir: filepath.Join(o.dir, "stock-server")},
	}
	b.server = &b.tuned
	return b
}

// file returns the path of a generated file, named as SET/FILE, or as FILE alone in the reference set.
func (b *bench) file(name string) string {
	set, base := path.Split(name)
	return filepath.Join(b.dir, strings.TrimSuffix("data-"+path.Dir(set), "-."), base)
}

func (b *bench) scriptDir() string { return filepath.Join(b.dir, "scripts") }

// workDir is where commands run. It is emptied before each.
func (b *bench) workDir() string { return filepath.Join(b.dir, "work") }

func emptyDir(dir string) error { return errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755)) }

// setUp readies what all workloads need.
func (b *bench) setUp() (err error) {
	if err := errors.Join(os.RemoveAll(b.scriptDir()), os.CopyFS(b.scriptDir(), scripts)); err != nil {
		return err
	}
	if b.pgpour == "" {
		b.pgpour, err = b.build("cmd/pgpour")
	} else if filepath.Base(b.pgpour) != b.pgpour {
		b.pgpour, err = filepath.Abs(b.pgpour)
	}
	return err
}

// setUpFor readies the files, the server and the templates of some workloads.
func (b *bench) setUpFor(ctx context.Context, workloads ...workload) error {
	for _, w := range workloads {
		b.server = &b.tuned
		if w.stock {
			b.server = &b.stock
		}
		if err := b.generate(ctx, path.Dir(w.input)); err != nil {
			return err
		}
		if err := b.startServer(ctx); err != nil {
			return err
		}
		if err := b.prepare(ctx, w.start); err != nil {
			return err
		}
	}
	return nil
}

// build compiles one of the module's programs, once, and returns its path.
func (b *bench) build(pkg string) (string, error) {
	program := filepath.Join(b.dir, path.Base(pkg))
	if b.built[pkg] {
		return program, nil
	}
	_, err := execute(context.Background(), command{args: []string{"go", "build", "-o", program, module + "/" + pkg}})
	b.built[pkg] = err == nil
	return program, err
}

// generate writes a set of files, where "." is the reference set, unless an
// earlier run has. That takes a process of its own, since it holds whole files in memory.
func (b *bench) generate(ctx context.Context, set string) error {
	data := b.file(set + "/")
	if _, err := os.Stat(data); err == nil {
		return nil
	}
	if set == "." {
		set = "reference"
	}
	log.Printf("generating the files of %s", set)
	gen, err := b.build("bench/gen")
	if err != nil {
		return err
	}
	draft := data + ".draft"
	if _, err := execute(ctx, command{args: []string{
		gen, "-set", set, "-out", draft, "-seed", fmt.Sprint(b.seed), "-scale", fmt.Sprint(b.scale),
	}}); err != nil {
		return err
	}
	return os.Rename(draft, data)
}

func (b *bench) startServer(ctx context.Context) (err error) {
	if b.server.Bin, err = localdb.Installed(ctx, b.server.Major()); err != nil {
		return err
	}
	if b.psqlPath, err = localdb.Psql(b.server.Bin); err != nil {
		return err
	}
	if b.server.Major() == 0 {
		if err := b.server.Create(ctx); err != nil {
			return err
		}
	}
	return b.server.Start(ctx)
}

func (b *bench) stop(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	return errors.Join(b.tuned.Stop(ctx), b.stock.Stop(ctx))
}
