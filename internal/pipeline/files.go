package pipeline

import (
	"bytes"
	"context"
	"slices"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
)

// skipLoadedFiles finds the inputs that were loaded whole before. It leaves
// them out if asked to, and otherwise notes them where a repeat would do harm.
func (l *load) skipLoadedFiles(ctx context.Context) error {
	if l.SkipLoaded && l.sess.Callers() {
		return report.Usagef("--skip-loaded needs the ledger, which a load inside a caller's transaction does not keep")
	}
	if !l.hasLedger || l.table == nil || l.empty || l.Reload || l.Explain || l.repeatable() && !l.SkipLoaded {
		return nil
	}
	var sizes []int64
	for _, in := range l.inputs {
		if in.Reopens() {
			sizes = append(sizes, in.Size())
		}
	}
	var known []ledger.File
	err := l.sess.Retry(ctx, func() error {
		return l.sess.Peek(ctx, func(tx *session.Tx) (err error) {
			known, err = ledger.Files(ctx, tx, l.table.OID, sizes)
			return err
		})
	})
	if err != nil {
		return err
	}
	bySize := make(map[int64][]ledger.File)
	for _, f := range known {
		if l.SkipLoaded || uint64(f.Settings) == l.settings() {
			bySize[f.Size] = append(bySize[f.Size], f)
		}
	}

	var kept []source.Input
	for _, in := range l.inputs {
		loaded, err := isAmong(ctx, in, bySize[in.Size()])
		switch {
		case err != nil:
			return err
		case loaded && l.SkipLoaded:
			l.result.Warn(report.Warning{Code: "skipped_file", Message: "passed over a file that is already loaded", File: in.Name()})
			continue
		case loaded:
			l.loaded = append(l.loaded, len(kept))
		}
		kept = append(kept, in)
	}
	l.inputs = kept
	return nil
}

func isAmong(ctx context.Context, in source.Input, files []ledger.File) (bool, error) {
	if len(files) == 0 || !in.Reopens() {
		return false, nil
	}
	sum, err := in.Sum(ctx)
	return slices.ContainsFunc(files, func(f ledger.File) bool { return bytes.Equal(f.Sum, sum) }), err
}

// refuseLoadedFiles refuses a load that would apply a whole file a second time.
func (l *load) refuseLoadedFiles() error {
	for _, i := range l.loaded {
		if i >= l.from.InputsBegun {
			return alreadyLoaded("%s was loaded into %s before", l.inputs[i].Name(), l.table).
				Try("--skip-loaded passes over such files, and --reload loads them again")
		}
	}
	return nil
}

// loadedFiles describes the inputs for the ledger, once all are read.
func (l *load) loadedFiles(ctx context.Context) ([]ledger.File, error) {
	var files []ledger.File
	for _, in := range l.inputs {
		sum, err := in.Sum(ctx)
		if err != nil {
			return nil, err
		}
		if sum != nil {
			files = append(files, ledger.File{Size: in.Size(), Sum: sum, Name: in.Name()})
		}
	}
	return files, nil
}
