package journal

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/pgpour/pgpour/internal/ledger"
	"github.com/pgpour/pgpour/internal/source"
)

// headSize is how much of a file's start it is known by. It is far more than a header.
const headSize = 64 << 10

// A history is the loaded files that a load's inputs may repeat, latest first.
type history struct {
	bySize map[int64][]*ledger.File
	byName map[string]*ledger.File // the latest
	// growable holds those that an input may be a longer version of, by rising size.
	growable []*ledger.File
}

func newHistory(files []*ledger.File) history {
	h := history{bySize: make(map[int64][]*ledger.File), byName: make(map[string]*ledger.File)}
	for _, f := range files {
		h.bySize[f.Size], h.byName[f.Name] = append(h.bySize[f.Size], f), cmp.Or(h.byName[f.Name], f)
		if f.Rows > 0 && f.Size > 0 {
			h.growable = append(h.growable, f)
		}
	}
	slices.SortStableFunc(h.growable, func(a, b *ledger.File) int { return cmp.Compare(a.Size, b.Size) })
	return h
}

// whole returns the one of files that has an input's bytes, or nil.
func whole(ctx context.Context, in source.Input, files ...*ledger.File) (*ledger.File, error) {
	if !in.Reopens() || !slices.ContainsFunc(files, func(f *ledger.File) bool { return f.Size == in.Size() }) {
		return nil, nil
	}
	sum, err := in.Sum(ctx)
	if at := slices.IndexFunc(files, func(f *ledger.File) bool { return bytes.Equal(f.Sum, sum) }); at >= 0 && err == nil {
		return files[at], nil
	}
	return nil, err
}

// grownFrom returns the longest loaded file that an input starts with, or nil, and
// whether that ended where a line does. Only a local file is searched for under
// other names than its own.
func (h history) grownFrom(ctx context.Context, in source.Input, start source.Prefix) (from *ledger.File, atLineEnd bool, err error) {
	var candidates []*ledger.File
	var sizes []int64
	for _, f := range h.growable {
		named := f == h.byName[in.Name()]
		// A file that has grown since may still be what a compressed input holds.
		if f.Size < in.Size() && (!f.Grown || in.Size() == math.MaxInt64) && (named || f.Name != in.Name() && start.Sum != nil && (f.Head == nil || bytes.Equal(f.Head, start.Sum))) {
			candidates, sizes = append(candidates, f), append(sizes, f.Size)
		}
	}
	if len(candidates) == 0 || !in.Reopens() {
		return nil, false, nil
	}
	prefixes, err := source.Prefixes(ctx, in, sizes)
	for i, prefix := range prefixes {
		if f := candidates[i]; bytes.Equal(prefix.Sum, f.Sum) && (from == nil || f.Size > from.Size || f.Name == in.Name()) {
			from, atLineEnd = f, prefix.AtLineEnd
		}
	}
	return from, atLineEnd, err
}

// unpacksTo reports whether a compressed input holds just so many bytes.
func unpacksTo(ctx context.Context, in source.Input, size int64) bool {
	all, err := source.Head(ctx, source.Unpacked(in), size+1)
	return err == nil && all.Size == size
}

// stillThere reports whether a loaded file is where it was, unchanged.
func stillThere(ctx context.Context, f *ledger.File) bool {
	return isAt(ctx, f, cmp.Or(f.Path, f.Name))
}

func isAt(ctx context.Context, f *ledger.File, path string) bool {
	in, err := source.Local(path)
	if err != nil {
		return false
	}
	found, _ := whole(ctx, in, f) // what cannot be read is not there
	return found != nil
}
