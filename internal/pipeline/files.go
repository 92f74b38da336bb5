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
	history, err := l.readFileHistory(ctx)
	if err != nil {
		return err
	}
	var kept []source.Input
	for _, in := range l.inputs {
		whole, part, err := history.find(ctx, in, !l.repeatable())
		switch {
		case err != nil:
			return err
		case whole && l.SkipLoaded:
			l.passedOver = true
			l.result.Warn(report.Warning{Code: "skipped_file", Message: "passed over a file that is already loaded", File: in.Name()})
			continue
		case part > 0 && l.SkipLoaded:
			l.passedOver = true
			source.PassOver(in, part)
			l.result.Warn(report.Warning{Code: "skipped_rows", Message: "passed over a row that was loaded before its file grew", Count: part, File: in.Name()})
		case whole || part != 0:
			l.loaded = append(l.loaded, len(kept))
		}
		kept = append(kept, in)
	}
	l.inputs = kept
	return nil
}

// A fileHistory is the loaded files that a load's inputs may repeat.
type fileHistory struct {
	bySize map[int64][]ledger.File
	byName map[string]ledger.File // the latest
}

func (l *load) readFileHistory(ctx context.Context) (fileHistory, error) {
	var sizes []int64
	var names []string
	for _, in := range l.inputs {
		if in.Reopens() {
			sizes, names = append(sizes, in.Size()), append(names, in.Name())
		}
	}
	var known []ledger.File
	err := l.sess.Retry(ctx, func() error {
		if len(names) == 0 {
			return nil
		}
		return l.sess.Peek(ctx, func(tx *session.Tx) (err error) {
			known, err = ledger.Files(ctx, tx, l.table.OID, sizes, names)
			return err
		})
	})
	h, settings := fileHistory{make(map[int64][]ledger.File), make(map[string]ledger.File)}, int64(l.settings())
	for _, f := range slices.Backward(known) {
		beside := !f.Loaded.Before(l.BesideSince) && slices.Contains(l.Beside, f.Name)
		if l.SkipLoaded || f.Settings == settings && !beside {
			h.bySize[f.Size], h.byName[f.Name] = append(h.bySize[f.Size], f), f
		}
	}
	return h, err
}

// find reports whether in was loaded whole. If not, and if asked, it returns how
// many of its rows were loaded before it grew, or -1 if that cannot be told.
func (h fileHistory) find(ctx context.Context, in source.Input, grown bool) (whole bool, part int64, err error) {
	if files := h.bySize[in.Size()]; len(files) > 0 && in.Reopens() {
		sum, err := in.Sum(ctx)
		if err != nil || slices.ContainsFunc(files, func(f ledger.File) bool { return bytes.Equal(f.Sum, sum) }) {
			return true, 0, err
		}
	}
	before, known := h.byName[in.Name()]
	if !known || !grown {
		return false, 0, nil
	}
	switch extends, atLineEnd, err := source.Extends(ctx, in, before.Size, before.Sum); {
	case !extends:
		return false, 0, err
	case !atLineEnd:
		return false, -1, nil
	}
	return false, before.Rows, nil
}

// refuseLoadedFiles refuses a load that would apply a whole file a second time.
func (l *load) refuseLoadedFiles() error {
	for _, i := range l.loaded {
		if i >= l.from.InputsBegun {
			e := alreadyLoaded("%s, or its first part, was loaded into %s before", l.inputs[i].Name(), l.table)
			if !l.SkipLoaded {
				e.Try("--skip-loaded passes over what is loaded, and --reload loads it again")
			}
			return e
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
			files = append(files, ledger.File{Size: in.Size(), Sum: sum, Name: in.Name(), Rows: source.Rows(in)})
		}
	}
	return files, nil
}
