package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/pgpour/pgpour/internal/localdb"
)

const module = "github.com/pgpour/pgpour"

// A bench is the generated files, the server and the programs of one run.
type bench struct {
	options
	server   localdb.Server
	psqlPath string
}

func (b *bench) file(name string) string { return filepath.Join(b.dir, "data", name) }
func (b *bench) scriptDir() string       { return filepath.Join(b.dir, "scripts") }

// setUp fills b.dir with what it lacks, and starts the server.
func (b *bench) setUp(ctx context.Context) error {
	if err := errors.Join(os.RemoveAll(b.scriptDir()), os.CopyFS(b.scriptDir(), scripts)); err != nil {
		return err
	}
	if b.pgpour == "" {
		b.pgpour = filepath.Join(b.dir, "pgpour")
		if _, err := execute(ctx, command{args: []string{"go", "build", "-o", b.pgpour, module + "/cmd/pgpour"}}); err != nil {
			return err
		}
	}
	if err := b.generate(ctx); err != nil {
		return err
	}
	return b.startServer(ctx)
}

// generate runs the generator in a process of its own, since it holds whole files in memory.
func (b *bench) generate(ctx context.Context) error {
	data := b.file("")
	if _, err := os.Stat(data); err == nil {
		return nil
	}
	log.Print("generating the input files")
	draft := data + ".draft"
	if _, err := execute(ctx, command{args: []string{
		"go", "run", module + "/bench/gen", "-out", draft, "-seed", fmt.Sprint(b.seed), "-scale", fmt.Sprint(b.scale),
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
