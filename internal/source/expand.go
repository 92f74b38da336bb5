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
	if first := slices.Index(patterns, "-"); first >= 0 && slices.Contains(patterns[first+1:], "-") {
		return nil, report.Usagef(`standard input ("-") can be read only once`)
	}
	var inputs []Input
	for _, pattern := range patterns {
		found, err := expand(ctx, pattern)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, found...)
	}
	return inputs, nil
}

func expand(ctx context.Context, pattern string) ([]Input, error) {
	if pattern == "-" {
		return []Input{FromReader("stdin", os.Stdin)}, nil
	}
	info, err := os.Stat(pattern)
	switch {
	case err == nil:
		return expandPath(pattern, info)
	case strings.Contains(pattern, "://"):
		return expandURL(ctx, pattern)
	case isGlob(pattern):
		return expandGlob(pattern)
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

func expandPath(path string, info fs.FileInfo) ([]Input, error) {
	if !info.IsDir() {
		return []Input{fileInput(path, info)}, nil
	}
	inputs, err := walk(path, nil)
	if err == nil && len(inputs) == 0 {
		err = report.Failuref("the directory holds no files to load").At(path, 0)
	}
	return inputs, err
}

// walk returns the data files under dir. Ancestors guard against a loop of links.
func walk(dir string, ancestors []fs.FileInfo) ([]Input, error) {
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
		case err != nil:
			return nil, failure(path, err)
		case info.Mode().IsRegular():
			inputs = append(inputs, fileInput(path, info))
		case info.IsDir() && !slices.ContainsFunc(ancestors, func(a fs.FileInfo) bool { return os.SameFile(a, info) }):
			below, err := walk(path, append(ancestors, info))
			if err != nil {
				return nil, err
			}
			inputs = append(inputs, below...)
		}
	}
	return inputs, nil
}

func expandGlob(pattern string) ([]Input, error) {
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
		if below, err := filepath.Rel(base, path); err == nil && hasClutter(filepath.ToSlash(below)) && !hasClutter(rest) {
			continue
		}
		found, err := expandMatch(path)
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
		return nil, report.Failuref("no file matches %q", pattern)
	}
	return inputs, nil
}

func expandMatch(path string) ([]Input, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, failure(path, err)
	}
	if info.IsDir() {
		return walk(path, nil)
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
		strings.HasPrefix(name, "_started_") || strings.HasPrefix(name, "_committed_")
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
