package folder

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/phrase"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
)

// A sender may put a new file in an old one's place at any moment. So a file leaves in two steps: it
// gets a hidden name, where nobody replaces it, and goes on only if it is then still the one that was read.

// hiddenName returns what the file at path is called between those steps.
func hiddenName(path string) string {
	return filepath.Join(filepath.Dir(path), fmt.Sprintf(".pgpour-%016x", ledger.Hash([]byte(filepath.Base(path)))))
}

// archive moves a file that is loaded, and returns where to, or "" if it stays.
func (r *round) archive(ctx context.Context, f *file) (string, error) {
	if !r.moves || r.job.Archive == "" {
		return "", nil
	}
	to, err := r.move(ctx, f, r.job.Archive, nil)
	return to, notMoved(err, "the file is loaded, but cannot be archived", f.Name())
}

// quarantine moves a file whose contents have failed, and puts the reason beside it.
func (r *round) quarantine(ctx context.Context, f *file, cause *report.Error) (string, error) {
	reason := cause.Cause() + "\n" + phrase.When(cause.Hint != "", "try: "+cause.Hint+"\n")
	to, err := r.move(ctx, f, r.job.Quarantine, []byte(reason))
	return to, notMoved(err, "the file cannot be quarantined", f.Name())
}

func notMoved(err error, what, name string) error {
	if err == nil {
		return nil
	}
	return &report.Error{Message: what + ": " + engine.Describe(err).Message, Reason: what, File: name, Err: err, Hint: "once that is settled, the next round moves it"}
}

// move takes a file to a directory, with the reason if it has failed. Once begun, it is not interrupted.
func (r *round) move(ctx context.Context, f *file, dir string, reason []byte) (string, error) {
	receipt, err := f.receipt(ctx, reason == nil)
	if _, whole := f.look(false); err != nil && !whole {
		return "", nil // it is another by now, for the next round
	}
	if err == nil && !f.receipted {
		err = r.sess.RetryTransact(ctx, session.Prelude{}, func(tx *session.Tx) error {
			r.receipts.Add(tx, receipt, false)
			return nil
		})
	}
	if err != nil {
		return "", err
	}
	to, err := r.leave(f, dir, reason)
	if err == nil {
		r.drop(ctx, receipt)
	}
	return to, err
}

// leave takes both steps. It returns "" for a file that is no longer as it was found, which stays.
func (r *round) leave(f *file, dir string, reason []byte) (to string, err error) {
	below, err := r.below(f.path)
	if err != nil {
		return "", err
	}
	hidden := hiddenName(f.path)
	if _, whole := f.look(false); !whole {
		return "", nil
	}
	if err := renameNew(f.path, hidden); errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	if info, statErr := os.Stat(hidden); statErr == nil && f.is(info) {
		to, err = shelve(hidden, filepath.Join(dir, below), reason)
	}
	if to == "" {
		err = cmp.Or(err, putBack(hidden, f.path))
	}
	return to, err
}

var errLinked = errors.New("a link leads to it from the folder, so it is not ours to move")

// below returns a file's path from the directory of the first pattern that it lies in.
func (r *round) below(path string) (string, error) {
	for _, pattern := range r.patterns {
		folder := source.Folder(pattern)
		if below, err := filepath.Rel(absolute(folder), path); err == nil && filepath.IsLocal(below) {
			if inside, err := filepath.Rel(resolved(folder), resolved(filepath.Dir(path))); err != nil || !filepath.IsLocal(inside) {
				return "", errLinked
			}
			return below, nil
		}
	}
	return "", fs.ErrNotExist
}

// drop drops a receipt. If it cannot, the next round does.
func (r *round) drop(ctx context.Context, receipt ledger.Receipt) {
	_ = r.sess.TransactWith(ctx, session.Bookkeeping, func(tx *session.Tx) error {
		r.receipts.Drop(tx, receipt)
		return nil
	})
}

// finishMoves readies the directories and the ledger, and settles the receipts of this folder that earlier rounds have left.
func (r *round) finishMoves(ctx context.Context) error {
	for _, dir := range []string{r.job.Archive, r.job.Quarantine} {
		if err := os.MkdirAll(cmp.Or(dir, "."), 0o777); err != nil {
			return &report.Error{Message: "cannot make the directory " + dir + ": " + errors.Unwrap(err).Error(), Err: err}
		}
	}
	var left []ledger.Receipt
	ready, err := ledger.Ready(ctx, r.sess, true)
	if err != nil {
		return err
	}
	err = r.sess.RetryPeek(ctx, func(tx *session.Tx) (err error) {
		if !ready {
			refusal := ledger.Schema.Refusal(ctx, tx)
			refusal.Message += ", where --archive and --quarantine note which files are done with"
			return refusal
		}
		left, err = r.receipts.All(ctx, tx)
		return err
	})
	for _, receipt := range left {
		if below, err := r.below(receipt.Path); !errors.Is(err, fs.ErrNotExist) {
			r.finishMove(ctx, receipt, below)
		}
	}
	return cmp.Or(err, ctx.Err())
}

// finishMove archives the file of a receipt, wherever it has got to. One that had failed is put back, to fail again with its reason.
func (r *round) finishMove(ctx context.Context, receipt ledger.Receipt, below string) {
	var to string
	archives, hidden := receipt.Loaded && r.job.Archive != "", hiddenName(receipt.Path)
	f, err := find(ctx, hidden, receipt)
	if f != nil && archives {
		to, err = shelve(hidden, filepath.Join(r.job.Archive, below), nil)
	} else if _, statErr := os.Lstat(hidden); statErr == nil && err == nil {
		err = putBack(hidden, receipt.Path)
	} else if archives && err == nil {
		if f, err = find(ctx, receipt.Path, receipt); f != nil {
			to, err = r.leave(f, r.job.Archive, nil)
		}
	}
	if err != nil {
		r.stuck = append(r.stuck, receipt.Path)
	} else {
		r.drop(ctx, receipt)
	}
	if to != "" || err != nil {
		name := r.nameOf(receipt.Path)
		r.note(engine.FileResult{File: name, State: engine.FileSkipped, MovedTo: to}, notMoved(err, "the file is done with, but cannot be moved", name))
	}
}

// nameOf returns an absolute path as the patterns would give it.
func (r *round) nameOf(path string) string {
	for _, pattern := range r.patterns {
		if below, err := filepath.Rel(absolute(source.Folder(pattern)), path); err == nil && filepath.IsLocal(below) {
			return filepath.Join(source.Folder(pattern), below)
		}
	}
	return path
}

// find returns the file at path if it is the receipt's, and otherwise nil.
func find(ctx context.Context, path string, want ledger.Receipt) (*file, error) {
	in, err := source.Local(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	f := newFile(in)
	if f.found == nil || f.found.ModTime().UnixNano() != want.Modified {
		return nil, nil
	}
	if sum, err := f.Sum(ctx); err != nil || !bytes.Equal(sum, want.Sum) {
		return nil, err
	}
	return f, nil
}
