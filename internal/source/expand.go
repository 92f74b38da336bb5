package source

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/pgpour/pgpour/internal/report"
)

// Expand returns the inputs that patterns name: files, directories, globs,
// "-" for standard input, and http(s) and s3 URLs. Patterns keep their order,
// and the files of each come in name order. Matching nothing is an error.
func Expand(ctx context.Context, patterns []string) ([]Input, error) {
	return Search{}.Expand(ctx, patterns)
}

// A Search is a way to find inputs.
type Search struct {
	// Optional lets all of the patterns match nothing. With Partial, so may some of them.
	Optional, Partial bool
	// Busy is for a drop folder, where files come and go during the search.
	Busy bool
	// Outside are directories whose files are no inputs.
	Outside []string
}

// Expand is the function of that name, for this way to search.
func (s Search) Expand(ctx context.Context, patterns []string) ([]Input, error) {
	if first := slices.Index(patterns, "-"); first >= 0 && slices.Contains(patterns[first+1:], "-") {
		return nil, report.Usagef(`standard input ("-") can be read only once`)
	}
	var inputs []Input
	var missing error
	for _, pattern := range patterns {
		found, err := s.expand(ctx, pattern)
		e, _ := errors.AsType[*report.Error](err)
		if e != nil && e.Code == report.NoInput && s.Optional {
			missing = e.Try("the rows of a missing file would be deleted, so --allow-empty allows all to be missing, or none")
		} else if err != nil {
			return nil, err
		}
		inputs = append(inputs, found...)
	}
	if len(inputs) > 0 && missing != nil && !s.Partial {
		return nil, missing
	}
	return inputs, nil
}

// Folder returns the directory below which a pattern's files lie, or "" if they are not local.
func Folder(pattern string) string {
	info, err := os.Stat(pattern)
	switch {
	case err == nil && info.IsDir():
		return filepath.Clean(pattern)
	case pattern == "-", isDescriptor(pattern), err != nil && strings.Contains(pattern, "://"):
		return ""
	case err != nil && isGlob(pattern):
		base, _ := doublestar.SplitPattern(filepath.ToSlash(pattern))
		return filepath.Clean(base)
	}
	return filepath.Dir(pattern)
}

// NamesOne reports whether a pattern is no directory or glob.
func NamesOne(pattern string) bool {
	info, err := os.Stat(pattern)
	return err == nil && !info.IsDir() || err != nil && !isGlob(pattern)
}

// passesOver reports whether a directory is one of those Outside.
func (s Search) passesOver(dir fs.FileInfo) bool {
	return slices.ContainsFunc(s.Outside, func(path string) bool {
		outside, err := os.Stat(path)
		return err == nil && os.SameFile(outside, dir)
	})
}

// within reports whether a path lies in one of the directories Outside, without leaving top.
func (s Search) within(top, path string) bool {
	for dir := filepath.Dir(path); len(s.Outside) > 0 && dir != top && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && s.passesOver(info) {
			return true
		}
	}
	return false
}

func noInput(format string, args ...any) *report.Error {
	return report.Failuref(format, args...).Because(report.NoInput).Try("if there may be none, add --allow-empty")
}

func (s Search) expand(ctx context.Context, pattern string) ([]Input, error) {
	if pattern == "-" {
		return []Input{FromReader("stdin", os.Stdin)}, nil
	}
	info, err := os.Stat(pattern)
	switch {
	case err == nil:
		return s.expandPath(pattern, info)
	case strings.Contains(pattern, "://"):
		return expandURL(ctx, pattern)
	case isGlob(pattern):
		return s.expandGlob(pattern)
	case errors.Is(err, fs.ErrNotExist):
		return nil, &report.Error{Message: errors.Unwrap(err).Error(), File: pattern, Code: report.NoInput, Err: err}
	}
	return nil, failure(pattern, err)
}

const globCharacters = "*?[{"

func isGlob(pattern string) bool { return strings.ContainsAny(pattern, globCharacters) }

// isDescriptor reports whether path names an open descriptor, whose offset a
// second open may share.
func isDescriptor(path string) bool {
	return path == "/dev/stdin" || strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/fd/")
}

func (s Search) expandPath(path string, info fs.FileInfo) ([]Input, error) {
	switch {
	case s.Busy && (info.IsDir() && s.passesOver(info) || !info.IsDir() && isUnfinished(path)): // a shell's glob has found it
		return nil, nil
	case !info.IsDir():
		return []Input{fileInput(path, info)}, nil
	}
	inputs, err := s.walk(path, nil)
	if err == nil && len(inputs) == 0 {
		err = noInput("the directory holds no files to load").At(path, 0)
	}
	return inputs, err
}

// walk returns the data files under dir. Ancestors guard against a loop of links.
func (s Search) walk(dir string, ancestors []fs.FileInfo) ([]Input, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, failure(dir, err)
	}
	var inputs []Input
	for _, entry := range entries {
		if isClutter(entry.Name()) {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		info, err := os.Stat(path)
		switch {
		case s.Busy && errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, failure(path, err)
		case info.Mode().IsRegular():
			inputs = append(inputs, fileInput(path, info))
		case info.IsDir() && !s.passesOver(info) && !slices.ContainsFunc(ancestors, func(a fs.FileInfo) bool { return os.SameFile(a, info) }):
			below, err := s.walk(path, append(ancestors, info))
			if err != nil {
				return nil, err
			}
			inputs = append(inputs, below...)
		}
	}
	return inputs, nil
}

func (s Search) expandGlob(pattern string) ([]Input, error) {
	paths, err := doublestar.FilepathGlob(pattern, doublestar.WithFailOnIOErrors())
	if errors.Is(err, doublestar.ErrBadPattern) {
		return nil, report.Usagef("%q is neither a file nor a valid pattern", pattern)
	} else if err != nil {
		return nil, failure(pattern, err)
	}
	slices.Sort(paths)
	base, rest := doublestar.SplitPattern(filepath.ToSlash(pattern))
	var inputs []Input
	seen := make(map[string]bool) // "**" matches a directory and its files too
	for _, path := range paths {
		if below, err := filepath.Rel(base, path); err == nil && hasClutter(filepath.ToSlash(below)) && !hasClutter(rest) || s.within(filepath.Clean(base), path) {
			continue
		}
		found, err := s.expandMatch(path)
		if err != nil {
			return nil, err
		}
		for _, in := range found {
			if !seen[in.Name()] {
				seen[in.Name()] = true
				inputs = append(inputs, in)
			}
		}
	}
	if len(inputs) == 0 {
		return nil, noInput("no file matches %q", pattern)
	}
	return inputs, nil
}

func (s Search) expandMatch(path string) ([]Input, error) {
	info, err := os.Stat(path)
	switch {
	case s.Busy && errors.Is(err, fs.ErrNotExist), err == nil && info.IsDir() && s.passesOver(info):
		return nil, nil
	case err != nil:
		return nil, failure(path, err)
	case info.IsDir():
		return s.walk(path, nil)
	}
	return []Input{fileInput(path, info)}, nil
}

// isClutter reports whether name is one that programs leave beside data files.
func isClutter(name string) bool {
	switch name {
	case ".", "..":
		return false
	case "_SUCCESS", "_temporary", "_metadata", "_common_metadata", "__MACOSX", "Thumbs.db", "desktop.ini":
		return true
	}
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || strings.HasSuffix(name, ".crc") || strings.HasSuffix(name, "_$folder$") ||
		strings.HasPrefix(name, "_started_") || strings.HasPrefix(name, "_committed_") || isUnfinished(name)
}

// isUnfinished reports whether name is one that programs give a file while they write it.
func isUnfinished(name string) bool {
	return slices.Contains([]string{".part", ".tmp", ".crdownload", ".filepart"}, strings.ToLower(filepath.Ext(name)))
}

// hasClutter reports whether any part of a slash-separated path is clutter.
func hasClutter(path string) bool {
	return slices.ContainsFunc(strings.Split(path, "/"), isClutter)
}

func expandURL(ctx context.Context, address string) ([]Input, error) {
	switch scheme, rest, _ := strings.Cut(address, "://"); strings.ToLower(scheme) {
	case "http", "https":
		u, err := url.Parse(address)
		if err != nil || u.Host == "" { // the error would show the URL's secrets
			return nil, report.Usagef("the %s URL is not valid", scheme).Try("percent-encode special characters in a password")
		}
		return []Input{httpInput(u)}, nil
	case "s3":
		return expandS3(ctx, rest)
	default:
		return nil, report.Usagef("cannot read files from %s:// URLs", scheme).Try("use a file, or an http, https or s3 URL")
	}
}

// Label returns what to call a pattern where no secret may show: a URL has no user, query or fragment.
func Label(pattern string) string {
	scheme, rest, isURL := strings.Cut(pattern, "://")
	if !isURL {
		return pattern
	}
	if u, err := url.Parse(pattern); err == nil && !strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
		return scheme + "://" + u.Host + u.Path
	} else if scheme == "s3" && !strings.Contains(rest, "@") {
		return pattern
	}
	return scheme + "://…" // a password may have characters that it should have escaped
}
