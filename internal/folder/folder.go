// Package folder loads the files of a drop folder, and moves each out of it.
//
// What must hold after a crash at any point: a file that was committed is not loaded
// again, and one that was not is still in the folder, or in quarantine with its reason.
// So a load commits a receipt with its rows, the file is moved, and only then is the
// receipt dropped. Each round first finishes the moves that receipts are left of.
package folder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/spec"
)

// Connections returns how many a load with these options may use.
func Connections(o spec.Options) int {
	if o.HasFolder() {
		return engine.Connections(o.Connections) + 1 // for the round's lock
	}
	return engine.Connections(o.Connections)
}

// Check returns a usage error if the options cannot apply to what the patterns name.
func Check(patterns []string, o spec.Options) error {
	var folders []string
	for _, pattern := range patterns {
		folders = append(folders, source.Folder(pattern))
	}
	isFolder := func(dir string) bool {
		return dir != "" && slices.ContainsFunc(folders, func(folder string) bool { return sameDirectory(folder, dir) })
	}
	return cmp.Or(
		report.Refuse(o.MovesFiles() && slices.Contains(folders, ""), "--archive and --quarantine move local files", "name a directory, a glob or files"),
		report.Refuse(o.Quarantine != "" && !o.EachFile && (len(patterns) != 1 || !source.NamesOne(patterns[0])),
			"--quarantine would leave a load of several files without one of them", "add --each-file, which makes each a load of its own"),
		report.Refuse(isFolder(o.Archive) || isFolder(o.Quarantine), "--archive and --quarantine cannot be the directory that is loaded", "name another, which may lie within it"),
		report.Refuse(o.Archive != "" && o.Quarantine != "" && sameDirectory(o.Archive, o.Quarantine),
			"--archive and --quarantine are the same directory, so a loaded file could not be told from one that failed", "name two"),
	)
}

// Load is engine.LoadNamed, but also sees to the options EachFile, Archive and Quarantine.
func Load(ctx context.Context, sess *session.Session, patterns []string, job engine.Job) (engine.Result, error) {
	if !job.HasFolder() {
		return engine.LoadNamed(ctx, sess, patterns, job)
	}
	r := &round{sess: sess, job: job, patterns: patterns, result: engine.NewResult(job.Options, job.Tables...)}
	r.job.EachFile = job.EachFile || job.Quarantine != ""
	r.receipts, r.result.Files = ledger.Receipts(r.result.Table), []engine.FileResult{}
	r.moves = job.MovesFiles() && !job.DryRun && !sess.InDryRun()
	started := time.Now()
	err := cmp.Or(engine.Check(job.Options, job.Tables...), Check(patterns, job.Options),
		report.Refuse(len(patterns) == 0, "--each-file, --archive and --quarantine are for files", "name a directory, a glob or files"),
		report.Refuse(r.moves && sess.Nested(), "--archive and --quarantine move a file once its load has ended, which inside a transaction is not known", "load through a pool"))
	if err == nil {
		err = r.start(ctx)
	}
	slices.SortStableFunc(r.result.Files, func(a, b engine.FileResult) int { return strings.Compare(a.File, b.File) })
	r.result.Took(time.Since(started))
	return r.result, cmp.Or(err, r.failures())
}

// A round goes through the files that the folder has at one time.
type round struct {
	sess     *session.Session
	job      engine.Job
	patterns []string
	moves    bool // it has somewhere to move files to, and is no dry run
	receipts ledger.Receipts

	result engine.Result
	stuck  []string // the paths of files that are done with, and could not be moved
}

// start runs the round in its turn, or in a dry run.
func (r *round) start(ctx context.Context) error {
	switch {
	case r.sess.InDryRun() || r.sess.Callers():
		return r.run(ctx)
	case r.job.DryRun:
		outer := r.sess
		err := outer.DryRun(ctx, func(sess *session.Session) error {
			r.sess = sess
			return r.run(ctx)
		})
		return cmp.Or(err, r.result.ReadBefore(ctx, outer))
	}
	turn := &engine.Turn{ID: fmt.Sprint("folder ", ledger.Hash(r.folders())), What: "load"}
	if spare := r.sess.Capacity() - 1; spare > 0 && spare < engine.Connections(r.job.Connections) {
		r.job.Connections = spare
	}
	err := turn.Beside(ctx, r.sess, r.job.Each(r.job.Tables)[0].Table, func() error { return r.run(ctx) })
	if errors.Is(err, engine.ErrOneConnection) {
		turn.Cramped, r.job.Turn = true, turn // so each load takes it, in its one transaction
		return r.run(ctx)
	}
	return err
}

// folders returns the absolute paths of the directories that the patterns are in, in order. A URL stands for itself.
func (r *round) folders() (all []string) {
	for _, pattern := range r.patterns {
		if dir := source.Folder(pattern); dir != "" {
			all = append(all, resolved(dir))
		} else {
			all = append(all, source.Label(pattern))
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (r *round) run(ctx context.Context) error {
	return engine.WithAfter(ctx, r.sess, r.job, &r.result, func() error { return r.loadAll(ctx) })
}

func (r *round) loadAll(ctx context.Context) error {
	res, err := r.loadNothing(ctx)
	r.result.Table = res.Table
	if err == nil && r.moves {
		err = r.finishMoves(ctx)
	}
	if err != nil {
		return err
	}
	files, err := r.list(ctx)
	if err == nil {
		err = settle(ctx, files, cmp.Or(r.job.Settle, defaultSettle))
	}
	if err != nil || len(files) == 0 {
		return err
	}
	if !r.job.EachFile {
		return r.loadTogether(ctx, files)
	}
	for _, f := range files {
		if err := r.loadAlone(ctx, f); err != nil {
			return err
		}
	}
	return nil
}

// loadNothing checks the options against the table.
func (r *round) loadNothing(ctx context.Context) (engine.Result, error) {
	job := r.job
	job.AllowEmpty, job.After, job.Progress = true, "", nil
	return engine.Run(ctx, r.sess, job)
}

// list returns the files to load. With EachFile they are in name order, and a pattern that fails stops no other.
func (r *round) list(ctx context.Context) (files []*file, err error) {
	options := r.job.Options
	options.AllowEmpty = options.AllowEmpty || len(r.result.Files) > 0 // it had some, which a crash had left
	groups := [][]string{r.patterns}
	if r.job.EachFile && len(r.patterns) > 1 {
		groups = slices.Collect(slices.Chunk(r.patterns, 1))
	}
	for _, patterns := range groups {
		inputs, err := engine.Inputs(ctx, patterns, options, r.job.Tables...)
		if err != nil && (len(groups) == 1 || report.IsUsage(err) || ctx.Err() != nil) {
			return nil, err
		} else if err != nil {
			r.note(engine.FileResult{File: source.Label(patterns[0]), State: engine.FileFailed}, err)
		}
		for _, in := range inputs {
			files = append(files, newFile(in))
		}
	}
	if r.job.EachFile {
		slices.SortStableFunc(files, func(a, b *file) int { return strings.Compare(a.Name(), b.Name()) })
	}
	seen := make(map[string]bool)
	for _, path := range r.stuck {
		seen[path] = true
	}
	return slices.DeleteFunc(files, func(f *file) bool {
		again := f.path != "" && seen[f.path]
		seen[f.path] = true
		return again
	}), nil
}

// note adds a file to the result.
func (r *round) note(f engine.FileResult, err error) {
	if f.Error = engine.Describe(err); f.State == engine.FileWaiting {
		r.result.Warn(report.Warning{Code: "waiting_file", File: f.File, Message: "the file is still being written, so it waits for the next round"})
	}
	r.result.Files = append(r.result.Files, f)
}

// failures returns an error if any file has one.
func (r *round) failures() error {
	failed := slices.DeleteFunc(slices.Clone(r.result.Files), func(f engine.FileResult) bool { return f.Error == nil })
	if len(failed) == 0 {
		return nil
	}
	e := report.Failuref("%d of %d files failed", len(failed), len(r.result.Files))
	if len(r.result.Files) == 1 {
		e.Message = "the file failed"
	}
	e.Err = engine.ErrFilesFailed
	return e.Plainly()
}
