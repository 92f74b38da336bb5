package rejects

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// ErrInUse is returned by Open for a file that another load has open.
var ErrInUse = errors.New("the rejects file is in use")

// lock keeps other loads from the file at path, by a hidden file beside it, since
// that one need not exist. Where there can be no such file there is no lock.
func lock(path string) (unlock func(), err error) {
	hidden := flock.New(filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".lock"), flock.SetPermissions(0o644))
	for {
		switch locked, err := hidden.TryLock(); {
		case err != nil:
			return func() {}, nil //nolint:nilerr // the rejects file itself may be writable
		case !locked:
			return nil, ErrInUse
		}
		// Its last holder may have removed it just after we opened it.
		held, _ := hidden.Stat()
		if named, err := os.Stat(hidden.Path()); err == nil && os.SameFile(held, named) {
			return func() { _, _ = os.Remove(hidden.Path()), hidden.Unlock() }, nil
		}
		_ = hidden.Unlock()
	}
}
