package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

type command struct {
	args    []string
	stdin   string   // a path, or empty
	dir     string   // empty for our own
	env     []string // beside our own
	rejects bool     // it may exit with pgpour's code for rejected rows
}

// A cost is what some commands took from the first start to the last exit.
type cost struct {
	wall time.Duration
	peak int64 // resident bytes, of the largest
}

// execute runs commands side by side.
func execute(ctx context.Context, commands ...command) (cost, error) {
	group, ctx := errgroup.WithContext(ctx)
	peaks := make([]int64, len(commands))
	start := time.Now()
	for i, c := range commands {
		group.Go(func() (err error) {
			peaks[i], err = c.run(ctx)
			return err
		})
	}
	err := group.Wait()
	return cost{time.Since(start), slices.Max(peaks)}, err
}

func (c command) run(ctx context.Context) (peak int64, err error) {
	cmd := exec.CommandContext(ctx, c.args[0], c.args[1:]...)
	cmd.Dir, cmd.Env = c.dir, append(os.Environ(), c.env...)
	if c.stdin != "" {
		f, err := os.Open(c.stdin)
		if err != nil {
			return 0, err
		}
		defer f.Close()
		cmd.Stdin = f
	}
	const doneWithRejects = 3
	if output, err := cmd.CombinedOutput(); err != nil && !(c.rejects && cmd.ProcessState.ExitCode() == doneWithRejects) {
		return 0, fmt.Errorf("%s: %w\n%s", filepath.Base(c.args[0]), err, output)
	}
	return peakMemory(cmd.ProcessState), nil
}
