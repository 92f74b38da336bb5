package journal

import (
	"bytes"
	"context"
	"slices"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
)

// A selection is the inputs that a load reads.
type selection struct {
	kept       []source.Input
	loaded     []int // those of them that were loaded whole before, with these options
	passedOver bool  // --skip-loaded left some rows out
}

// Select finds the inputs that were loaded whole before. It leaves them out if
// asked to, and otherwise notes them where a repeat would do harm.
func (f *Files) Select(ctx context.Context, l Load, inputs []source.Input) ([]source.Input, error) {
	f.inputs = selection{kept: inputs}
	if l.SkipLoaded && l.Session.Callers() {
		return nil, report.Usagef("--skip-loaded needs the ledger, which a load inside a caller's transaction does not keep")
	}
	if !l.Ledger || l.Target == nil || l.Empty || l.Reload || l.Repeatable() && !l.SkipLoaded {
		return inputs, nil
	}
	history, err := f.readHistory(ctx, l, inputs)
	if err != nil {
		return nil, err
	}
	var s selection
	for _, in := range inputs {
		whole, part, err := history.find(ctx, in, !l.Repeatable())
		switch {
		case err != nil:
			return nil, err
		case whole && l.SkipLoaded:
			s.passedOver = true
			l.Warn(report.Warning{Code: "skipped_file", Message: "passed over a file that is already loaded", File: in.Name()})
			continue
		case part > 0 && l.SkipLoaded:
			s.passedOver = true
			source.PassOver(in, part)
			l.Warn(report.Warning{Code: "skipped_rows", Message: "passed over a row that was loaded before its file grew", Count: part, File: in.Name()})
		case whole || part != 0:
			s.loaded = append(s.loaded, len(s.kept))
		}
		s.kept = append(s.kept, in)
	}
	f.inputs = s
	return s.kept, nil
}

// A fileHistory is the loaded files that a load's inputs may repeat.
type fileHistory struct {
	bySize map[int64][]ledger.File
	byName map[string]ledger.File // the latest
}

func (f *Files) readHistory(ctx context.Context, l Load, inputs []source.Input) (fileHistory, error) {
	var sizes []int64
	var names []string
	for _, in := range inputs {
		if in.Reopens() {
			sizes, names = append(sizes, in.Size()), append(names, in.Name())
		}
	}
	h := fileHistory{make(map[int64][]ledger.File), make(map[string]ledger.File)}
	if len(names) == 0 {
		return h, nil
	}
	var known []ledger.File
	err := l.Session.RetryPeek(ctx, func(tx *session.Tx) (err error) {
		known, err = ledger.Files(ctx, tx, l.Target.OID, sizes, names)
		return err
	})
	settings := int64(l.Fingerprint().Merge)
	for _, file := range slices.Backward(known) {
		beside := !file.Loaded.Before(f.BesideSince) && slices.Contains(f.Beside, file.Name)
		if l.SkipLoaded || file.Settings == settings && !beside {
			h.bySize[file.Size], h.byName[file.Name] = append(h.bySize[file.Size], file), file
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

// refuseLoaded refuses a load that would, after from, apply a whole file a second time.
func (s selection) refuseLoaded(l Load, from record.Checkpoint) error {
	for _, i := range s.loaded {
		if i >= from.InputsBegun {
			e := alreadyLoaded("%s, or its first part, was loaded into %s before", s.kept[i].Name(), l.Target)
			if !l.SkipLoaded {
				e.Try("--skip-loaded passes over what is loaded, and --reload loads it again")
			}
			return e
		}
	}
	return nil
}

// startsWith reports whether the first inputs are the files of those names.
func (s selection) startsWith(names []string) bool {
	return len(names) <= len(s.kept) && slices.EqualFunc(names, s.kept[:len(names)],
		func(name string, in source.Input) bool { return in.Reopens() && in.Name() == name })
}

// describe describes the inputs for the ledger, once all are read.
func (s selection) describe(ctx context.Context) (files []ledger.File, err error) {
	for _, in := range s.kept {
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
