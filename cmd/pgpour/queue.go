package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/queue"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/spec"
)

// runQueued has the workers load the inputs, and waits for them.
func runQueued(ctx context.Context, inputs []string, o loadOptions, out *output) error {
	explains := report.Refuse(o.explain, "--explain loads nothing, so there is nothing to queue", "leave out --queue")
	if err := cmp.Or(queue.Check(o.Options), explains); err != nil {
		return err
	}
	pool, err := connectQueue(ctx, o.db, 2, out)
	if err != nil {
		return err
	}
	defer disconnect(pool)
	// A wrong table or key is one error here, and not one for each file.
	plan, err := engine.ExplainNamed(ctx, session.OnPool(pool), inputs, engine.Job{Options: o.Options})
	if e := describe(err); e != nil && e.File == "" {
		return err
	}

	started := time.Now()
	load, err := queue.Submit(ctx, pool, inputs, o.Options)
	if err != nil {
		return err
	}
	progress, alone := newProgress(out), false
	res, failures, err := queue.Wait(ctx, pool, load, func(p queue.Progress) {
		if p.Workers == 0 && !alone {
			out.note("no worker is running; the files wait for one to be started with: pgpour worker")
		}
		alone = p.Workers == 0
		progress.show(spec.Progress{Phase: "loading", Rows: p.Rows, Bytes: p.Bytes, Size: p.Size})
	})
	progress.end()
	res.Table, res.Seconds = cmp.Or(plan.Table, res.Table, o.Table), float64(time.Since(started).Milliseconds())/1000
	return printQueued(res, failures, err, o.Options, out)
}

func printQueued(res engine.Result, failures []*report.Error, err error, opts spec.Options, out *output) error {
	if extension := filepath.Ext(opts.Rejects); opts.Rejects != "" {
		opts.Rejects = fmt.Sprintf("%s.*%s", strings.TrimSuffix(opts.Rejects, extension), extension)
	}
	if err == nil && len(failures) == 0 {
		return out.printResult(res, nil)
	}
	// The table has a prefix of each file, which is not what printResult would say.
	if err == nil {
		err = failures[0]
		if res.Read > 0 && failures[0].Kind == report.Usage {
			failures[0].Kind = report.Failure // wrong usage promises that nothing was written
		}
		failures = failures[1:]
	}
	out.told = true
	if out.json {
		out.printJSON(summary{res, describe(err)})
	} else if res.Read > 0 {
		out.printCounts(res)
	}
	out.printError(err)
	const shown = 9
	for _, failure := range failures[:min(len(failures), shown)] {
		out.printError(failure)
	}
	if len(failures) > shown {
		out.say("  %s failed.", phrase.Count(len(failures)-shown, "more file", "more files"))
	}
	if res.Read == 0 {
		out.say("  No row was loaded.")
	} else {
		out.say("  The table has the first rows of each unfinished file; the same command with --skip-loaded finishes them.")
	}
	return err
}
