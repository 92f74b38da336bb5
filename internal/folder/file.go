package folder

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/source"
)

const (
	defaultSettle = time.Second
	// longestWatch is how long a round waits for files to settle. Those that need longer wait for the next.
	longestWatch = 2 * time.Second
	// skew is how far ahead of ours a file server's clock is taken to be. A later time says nothing of a file's age.
	skew = time.Minute
)

// A file is an input as it was when the round found it.
type file struct {
	source.Input
	path  string      // absolute, or "" if it is no regular local file
	found fs.FileInfo // or nil

	young     bool // it has not been left alone for long enough
	receipted bool
}

func newFile(in source.Input) *file {
	f := &file{Input: in}
	if path := source.Path(in); path != "" && in.Reopens() {
		f.path = absolute(path)
		f.found, _ = os.Stat(path) // look tells if it is gone
	}
	return f
}

// settle waits until each file has been left alone for a while, unless it turns out to be young.
func settle(ctx context.Context, files []*file, quiet time.Duration) error {
	var wait time.Duration
	for _, f := range files {
		if f.found == nil {
			continue
		}
		ahead := time.Until(f.found.ModTime())
		lacks := min(ahead, 0) + quiet
		if f.young = lacks > longestWatch && ahead < skew; !f.young {
			wait = max(wait, min(lacks, longestWatch))
		}
	}
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// look reports whether the file is gone, and else whether it is whole: settled, and as it was
// found. With strict, no process may have it open for writing either, as far as the system tells.
func (f *file) look(strict bool) (gone, whole bool) {
	if f.path == "" {
		return false, true
	}
	now, err := os.Stat(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return true, false
	}
	// Any other error is for the load to tell.
	return false, err != nil || f.is(now) && !f.young && !(strict && source.IsOpenForWriting(f.path))
}

// is reports whether info is of the file as it was found.
func (f *file) is(info fs.FileInfo) bool {
	return f.found != nil && os.SameFile(f.found, info) && info.Size() == f.found.Size() && info.ModTime().Equal(f.found.ModTime())
}

func (f *file) receipt(ctx context.Context, loaded bool) (ledger.Receipt, error) {
	if f.found == nil {
		return ledger.Receipt{}, errors.New("it is not a regular file")
	}
	sum, err := f.Sum(ctx)
	return ledger.Receipt{Path: f.path, Modified: f.found.ModTime().UnixNano(), Sum: sum, Loaded: loaded}, err
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return filepath.Clean(path)
}

// resolved returns an absolute path without links, if it exists.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return absolute(path)
}

func sameDirectory(a, b string) bool { return resolved(a) == resolved(b) }
