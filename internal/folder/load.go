package folder

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"syscall"

	"github.com/pgpour/pgpour/internal/catalog"
	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/journal"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
)

// loadAlone loads one file, all or nothing. It returns an error only if the other files would fail too.
func (r *round) loadAlone(ctx context.Context, f *file) error {
	told := engine.FileResult{File: f.Name(), State: engine.FileWaiting}
	if gone, whole := f.look(r.job.MovesFiles()); gone {
		return nil
	} else if !whole {
		r.note(told, nil)
		return nil
	}
	res, resent, err := r.load(ctx, f)
	switch {
	case resent && errors.Is(err, journal.ErrAlreadyLoaded):
		r.result.Warn(journal.SkippedWarning(f))
		told.State = engine.FileSkipped
	case err == nil:
		r.result.AddLoad(res)
		told.State, told.Counts, told.RejectsFile = engine.FileLoaded, res.Counts, res.RejectsFile
		if res.Read == 0 && slices.ContainsFunc(res.Warnings, func(w report.Warning) bool { return w.Code == journal.SkippedWarning(f).Code }) {
			told.State = engine.FileSkipped
		}
	case r.loadedMeanwhile(ctx, f):
		told.State = engine.FileSkipped
	default:
		return r.failed(ctx, f, err)
	}
	told.MovedTo, err = r.archive(ctx, f)
	r.note(told, err)
	return nil
}

// loadedMeanwhile reports whether another process has committed the file since the round began.
// The server goes on with the commit of one that was killed, whose turn has ended.
func (r *round) loadedMeanwhile(ctx context.Context, f *file) (loaded bool) {
	if !r.moves {
		return false
	}
	own, err := f.receipt(ctx, true)
	return err == nil && r.sess.Peek(ctx, func(tx *session.Tx) error {
		all, err := r.receipts.All(ctx, tx)
		loaded = slices.ContainsFunc(all, own.Equal)
		return err
	}) == nil && loaded
}

// failed deals with a file whose load was rolled back, and returns an error if the round cannot go on.
func (r *round) failed(ctx context.Context, f *file, err error) error {
	if ctx.Err() != nil || session.Lost(err) || errors.Is(err, session.ErrInDoubt) || errors.Is(err, ledger.ErrFenced) {
		return err
	}
	told := engine.FileResult{File: f.Name(), State: engine.FileWaiting}
	if gone, whole := f.look(false); gone {
		return nil
	} else if !whole {
		r.note(told, nil)
		return nil
	}
	if _, without := r.loadNothing(ctx); without != nil {
		return notUsage(without, r.result.Changed())
	}
	told.State = engine.FileFailed
	if r.moves && r.job.Quarantine != "" && blamesContents(err) {
		var moveErr error
		if told.MovedTo, moveErr = r.quarantine(ctx, f, engine.Describe(err)); moveErr != nil {
			r.result.Warn(report.Warning{Code: "not_quarantined", File: f.Name(), Message: engine.Describe(moveErr).Message})
		}
	}
	r.note(told, err)
	return nil
}

// notUsage keeps an error from being wrong usage once rows are written, since that promises that none are.
func notUsage(err error, written bool) error {
	if e, ok := errors.AsType[*report.Error](err); ok && written && e.Kind == report.Usage {
		e.Kind = report.Failure
	}
	return err
}

// blamesContents reports whether an error is about what the file holds, and so would come again.
func blamesContents(err error) bool {
	e, ours := errors.AsType[*report.Error](err)
	_, ofSystem := errors.AsType[syscall.Errno](err)
	_, ofPath := errors.AsType[*fs.PathError](err)
	switch state := session.State(err); {
	case ofSystem || ofPath || errors.Is(err, catalog.ErrChanged):
		return false
	case ours && e.Kind == report.BadRow:
		return true
	case state != "":
		return state[:2] == "22" || state[:2] == "23" // data exceptions, and constraints that are checked last
	}
	return ours && (e.File != "" || e.Code != "" || errors.Is(err, journal.ErrAlreadyLoaded))
}

// loadTogether loads the files as one input, and then archives them.
func (r *round) loadTogether(ctx context.Context, all []*file) error {
	var files []*file
	for _, f := range all {
		if gone, whole := f.look(true); whole {
			files = append(files, f)
		} else if !gone {
			r.note(engine.FileResult{File: f.Name(), State: engine.FileWaiting}, nil)
		}
	}
	// The rows of a file that waits would count as missing.
	if len(files) == 0 || len(files) < len(all) && r.job.Each(r.job.Tables).Deletes() {
		for _, f := range files {
			r.result.Files = append(r.result.Files, engine.FileResult{File: f.Name(), State: engine.FileWaiting})
		}
		return nil
	}
	res, _, err := r.load(ctx, files...)
	r.result.AddLoad(res)
	r.result.Resumable, r.result.RunID = res.Resumable, res.RunID
	if err != nil {
		return err
	}
	for _, f := range files {
		to, err := r.archive(ctx, f)
		r.note(engine.FileResult{File: f.Name(), State: engine.FileLoaded, MovedTo: to}, err)
	}
	return nil
}

// load runs one load, and reports whether its input is a file that was loaded under the same name before.
func (r *round) load(ctx context.Context, files ...*file) (_ engine.Result, resent bool, _ error) {
	job, j := r.job, &receiptJournal{round: r, files: files}
	job.Journal, job.Atomic, job.After = j, job.Atomic || job.EachFile, ""
	for _, f := range files {
		job.Inputs = append(job.Inputs, f.Input)
	}
	res, err := engine.Run(ctx, r.sess, job)
	if err == nil {
		for _, f := range files {
			f.receipted = j.receipted
		}
	}
	return res, j.Resent(), err
}

// A receiptJournal is that of files, and commits their receipts with the end of their load.
type receiptJournal struct {
	journal.Files
	round *round
	files []*file

	load      journal.Load
	receipted bool
}

func (j *receiptJournal) Start(ctx context.Context, l journal.Load, in journal.Input) (journal.Entry, error) {
	j.load, j.receipted = l, false
	return j.Files.Start(ctx, l, in)
}

func (j *receiptJournal) Finish(ctx context.Context, at record.Checkpoint) (func(*session.Tx) error, error) {
	finish, err := j.Files.Finish(ctx, at)
	if err != nil {
		return nil, err
	}
	archives := j.round.moves && j.round.job.Archive != ""
	var receipts []ledger.Receipt
	var paths []string
	for _, f := range j.files {
		if _, whole := f.look(false); !whole {
			return nil, report.Failuref("the file changed during the load").At(f.Name(), 0).Try("run the command again once it is complete")
		}
		if archives {
			receipt, err := f.receipt(ctx, true)
			if err != nil {
				return nil, err
			}
			receipts, paths = append(receipts, receipt), append(paths, f.path)
		}
	}
	if !archives {
		return finish, nil
	}
	return func(tx *session.Tx) (err error) {
		if finish != nil {
			err = finish(tx)
		}
		for _, receipt := range receipts {
			j.round.receipts.Add(tx, receipt, j.load.Atomic)
		}
		// Nothing will ask whether these were loaded, and the ledger would grow with each.
		if j.receipted = true; j.load.Repeatable() && !j.load.SkipLoaded {
			ledger.ForgetFiles(tx, j.load.Target.OID, j.load.Fingerprint().Merge, paths)
		}
		return err
	}, nil
}
