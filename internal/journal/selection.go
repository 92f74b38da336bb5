package journal

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/session"
	"github.com/pgpour/pgpour/internal/source"
	"github.com/pgpour/pgpour/internal/spec"
)

// A selection is the inputs that a load reads, and what the ledger knows of their bytes.
type selection struct {
	kept  []source.Input
	heads map[string]source.Prefix // by name, where a repeat would do harm
	// plainHeads are of what the compressed ones unpack to, since a rotated log may be compressed.
	plainHeads map[string]source.Prefix

	loaded []loadedPart // of the kept ones, what is loaded and was not passed over
	grown  []int64      // the ledger's files that they are longer versions of
	begun  []int64      // unfinished runs that have stored rows of one of them

	resent     bool // the last of them was loaded whole, under the name that it has now
	passedOver bool // --skip-loaded left some rows out
	decided    bool // it did so for the first input, so finished runs can tell no more
}

type loadedPart struct {
	input int
	rows  int64
}

// Select finds the inputs that were loaded before. It leaves them out if asked to,
// and otherwise notes them where a repeat would do harm.
func (f *Files) Select(ctx context.Context, l Load, inputs []source.Input) ([]source.Input, error) {
	f.inputs = selection{kept: inputs, heads: make(map[string]source.Prefix), plainHeads: make(map[string]source.Prefix)}
	s := &f.inputs
	if l.SkipLoaded && l.Session.Callers() {
		return nil, report.Usagef("--skip-loaded needs the ledger, which a load inside a caller's transaction does not keep")
	}
	if !l.Ledger || l.Repeatable() && !l.SkipLoaded {
		return inputs, nil
	}
	for _, in := range inputs {
		if !l.Repeatable() && source.Path(in) != "" && in.Reopens() {
			start, err := source.Head(ctx, in, headSize)
			if err != nil {
				return nil, err
			}
			s.heads[in.Name()] = start
			if plain := source.Unpacked(in); plain != nil {
				s.plainHeads[in.Name()], _ = source.Head(ctx, plain, headSize) // the load tells of damage
			}
		}
	}
	if l.Target == nil || l.Empty || !slices.ContainsFunc(inputs, source.Input.Reopens) {
		return inputs, nil
	}
	files, begun, err := f.readLedger(ctx, l)
	switch {
	case err != nil:
	case l.Repeatable():
		err = s.skipCurrent(ctx, l, files)
	case !l.Reload:
		err = s.findLoaded(ctx, l, files)
	}
	if err == nil {
		err = s.findBegun(ctx, begun)
	}
	return s.kept, err
}

// Resent reports whether Select has found the last input to be a file that was loaded under the same name.
func (f *Files) Resent() bool { return f.inputs.resent }

// readLedger returns the files that the inputs may repeat, and for a load that must
// not repeat any row, the starts of those that unfinished runs have begun.
func (f *Files) readLedger(ctx context.Context, l Load) (files []*ledger.File, begun []ledger.Head, err error) {
	var sizes []int64
	var names []string
	var heads [][]byte
	for _, in := range f.inputs.kept {
		if in.Reopens() {
			sizes, names = append(sizes, in.Size()), append(names, in.Name())
		}
	}
	for _, in := range f.inputs.kept {
		if start, known := f.inputs.heads[in.Name()]; known {
			heads = append(heads, start.Sum, f.inputs.plainHeads[in.Name()].Sum)
		}
	}
	err = l.Session.RetryPeek(ctx, func(tx *session.Tx) (err error) {
		if !l.Repeatable() {
			ledger.Heads(tx, l.Target.OID, &begun)
		}
		files, err = ledger.Files(ctx, tx, l.Target.OID, sizes, names, heads)
		return err
	})
	return slices.DeleteFunc(files, func(file *ledger.File) bool {
		return !l.SkipLoaded && !file.Loaded.Before(f.BesideSince) && slices.Contains(f.Beside, file.Name)
	}), begun, err
}

func same(stored *int64, hash uint64) bool { return stored == nil || uint64(*stored) == hash }

// SkippedWarning returns the warning about a file that is passed over.
func SkippedWarning(in source.Input) report.Warning {
	return report.Warning{Code: "skipped_file", Message: "passed over a file that is already loaded", File: in.Name()}
}

func grownWarning(in source.Input, earlier string, rows int64, loaded time.Time) report.Warning {
	return report.Warning{Code: "skipped_rows", File: in.Name(), Count: rows, Message: fmt.Sprintf(
		"this file is taken to be %s of %s, grown longer: passed over a row that was loaded then", earlier, loaded.Format(time.DateTime))}
}

// skipCurrent leaves out the files that a repeatable load last put there under their
// names, with these bytes and these options.
func (s *selection) skipCurrent(ctx context.Context, l Load, files []*ledger.File) error {
	inputs, latest, options := s.kept, newHistory(files).byName, l.Fingerprint()
	s.kept = nil
	for _, in := range inputs {
		f := latest[in.Name()]
		if f != nil && !f.Outdated && uint64(f.Merge) == options.Merge && same(f.Values, options.Values) {
			if found, err := whole(ctx, in, f); err != nil {
				return err
			} else if found != nil {
				s.passedOver = true
				l.Warn(SkippedWarning(in))
				continue
			}
		}
		s.kept = append(s.kept, in)
	}
	return nil
}

// findLoaded finds, for a load that must not repeat a row, the inputs that are loaded
// files or longer versions of them, whatever their names. Options that only say how
// values are spelled do not make those other rows.
func (s *selection) findLoaded(ctx context.Context, l Load, files []*ledger.File) (err error) {
	inputs, options := s.kept, l.Fingerprint()
	h := newHistory(slices.DeleteFunc(files, func(f *ledger.File) bool {
		return uint64(f.Merge) != options.Merge || !same(f.Selection, options.Selection)
	}))
	namesRows := slices.ContainsFunc(l.Tables, namesFile)
	wholes := make([]*ledger.File, len(inputs))
	for i, in := range inputs {
		if wholes[i], err = whole(ctx, in, h.bySize[in.Size()]...); err != nil {
			return err
		}
	}
	s.kept = nil
	for i, in := range inputs {
		from, atLineEnd := wholes[i], true
		s.resent = from != nil && slices.ContainsFunc(h.bySize[from.Size], func(f *ledger.File) bool {
			return bytes.Equal(f.Sum, from.Sum) && (f.Name == in.Name() || f.Path != "" && f.Path == pathOf(in))
		})
		if from == nil {
			if from, atLineEnd, err = h.grownFrom(ctx, in, s.heads[in.Name()]); from == nil && err == nil && s.plainHeads[in.Name()].Size > 0 {
				from, atLineEnd, err = h.grownFrom(ctx, source.Unpacked(in), s.plainHeads[in.Name()])
				if from != nil && unpacksTo(ctx, in, from.Size) {
					wholes[i] = from
				}
			}
			switch {
			case err != nil:
				return err
			case from == nil, wholes[i] != nil:
			case slices.Contains(s.grown, from.ID):
				return alreadyLoaded(l, "%s and an earlier input both go on from %s as it was loaded, so one may be a copy of the other", in.Name(), from.Name).
					Try("leave one of them out")
			case from.Name != in.Name() && (slices.Contains(wholes, from) || stillThere(ctx, from)):
				from = nil // a file is no longer version of one that is still there as it was
			default:
				s.grown = append(s.grown, from.ID)
			}
		}
		switch {
		case from == nil, namesRows && from.Name != in.Name() && stillThere(ctx, from):
		case l.SkipLoaded && from.Mapping != nil && *from.Mapping != ledger.MappingOf(l.Tables):
			return alreadyLoaded(l, "%s was loaded into %s with another --map", in.Name(), l.targetNames()).
				Try("leave that file out; or to load its rows again, give it alone, with --reload in place of --skip-loaded")
		case !l.SkipLoaded || !atLineEnd:
			s.loaded = append(s.loaded, loadedPart{len(s.kept), from.Rows})
		case wholes[i] != nil:
			s.passedOver = true
			l.Warn(SkippedWarning(in))
			continue
		default:
			s.passedOver, s.decided = true, s.decided || len(s.kept) == 0
			source.PassOver(in, from.Rows)
			l.Warn(grownWarning(in, from.Name, from.Rows, from.Loaded))
		}
		s.kept = append(s.kept, in)
	}
	return nil
}

// namesFile reports whether a table's rows hold their file's name, so that a copy has other rows.
func namesFile(o spec.Options) bool { return strings.Contains(fmt.Sprint(o.Map, o.Compute), "_file") }

// findBegun finds the unfinished runs that had begun one of the inputs, under any name.
func (s *selection) findBegun(ctx context.Context, heads []ledger.Head) error {
	var sizes []int64
	for _, h := range heads {
		sizes = append(sizes, h.Size)
	}
	for _, in := range s.kept {
		if len(heads) == 0 || s.heads[in.Name()].Size == 0 {
			continue
		}
		prefixes, err := source.Prefixes(ctx, in, sizes)
		if err != nil {
			return err
		}
		for i, prefix := range prefixes {
			if bytes.Equal(prefix.Sum, heads[i].Sum) {
				s.begun = append(s.begun, heads[i].Run)
			}
		}
	}
	return nil
}

// stillThere reports whether the files that a finished run loaded are unchanged.
func (s selection) stillThere(ctx context.Context, l Load, names []string) bool {
	var files []*ledger.File
	err := l.Session.RetryPeek(ctx, func(tx *session.Tx) (err error) {
		files, err = ledger.Files(ctx, tx, l.Target.OID, nil, names, nil)
		return err
	})
	latest := newHistory(files).byName
	return err == nil && !slices.ContainsFunc(names, func(name string) bool { return latest[name] == nil || !stillThere(ctx, latest[name]) })
}

// refuseLoaded refuses a load that would, after from, apply a loaded file's rows a second time.
func (s selection) refuseLoaded(l Load, from record.Checkpoint) error {
	var rows int64
	for _, part := range s.loaded {
		rows += part.rows
		if part.input >= from.InputsBegun || rows > from.Position {
			e := alreadyLoaded(l, "%s, or its first part, was loaded into %s before", s.kept[part.input].Name(), l.targetNames())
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
		if sum == nil {
			continue
		}
		f := ledger.File{Size: in.Size(), Sum: sum, Name: in.Name(), Path: pathOf(in), Rows: source.Rows(in)}
		if start := s.heads[in.Name()]; start.Size == headSize {
			f.Head = start.Sum
		}
		files = append(files, f)
	}
	return files, nil
}

// pathOf returns a local input's absolute path, or "".
func pathOf(in source.Input) (path string) {
	if path = source.Path(in); path != "" {
		path, _ = filepath.Abs(path) // or it is known by its name
	}
	return path
}
