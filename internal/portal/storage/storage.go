// Package storage keeps uploaded files where every worker can read them: in a
// directory, or in S3.
package storage

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pgpour/pgpour/internal/report"
)

// A Store holds files under plain names, with no directories.
type Store interface {
	// Put stores all of r under name, or nothing. It holds little of r in memory.
	Put(ctx context.Context, name string, r io.Reader) (size int64, err error)
	// Open's error for a missing file is fs.ErrNotExist.
	Open(ctx context.Context, name string) (io.ReadCloser, error)
	// Delete does nothing if there is no such file.
	Delete(ctx context.Context, name string) error
	// Before returns the names of the files that were stored before t.
	Before(ctx context.Context, t time.Time) ([]string, error)
	// Location returns a file's path or URL, as source.Expand takes it.
	Location(name string) string
}

// Open returns the store at a directory, which it creates, or at an s3 URL, if it passes Check.
func Open(ctx context.Context, location string) (s Store, err error) {
	remedy := "let the user that runs pgpour write there, or change storage"
	if path, ok := strings.CutPrefix(location, "s3://"); ok {
		remedy = "check the AWS_* variables, and allow their keys s3:PutObject, s3:GetObject, s3:DeleteObject and s3:ListBucket"
		if s, err = openBucket(ctx, path); err != nil {
			return nil, err
		}
	} else {
		s, err = directory(location), os.MkdirAll(location, 0o700)
	}
	if err == nil {
		err = Check(ctx, s)
	}
	if err != nil {
		return nil, report.Failuref("uploads cannot be kept in %s: %v", location, err).Try("%s", remedy)
	}
	return blamed{s}, nil
}

type directory string

func (d directory) Location(name string) string { return filepath.Join(string(d), name) }

func (d directory) Put(_ context.Context, name string, r io.Reader) (int64, error) {
	file, err := os.CreateTemp(string(d), name+".part")
	if err != nil {
		return 0, err
	}
	defer os.Remove(file.Name())
	size, err := io.Copy(file, r)
	if err == nil {
		err = file.Sync()
	}
	if err = cmp.Or(err, file.Close()); err != nil {
		return 0, err
	}
	return size, os.Rename(file.Name(), d.Location(name))
}

func (d directory) Open(_ context.Context, name string) (io.ReadCloser, error) {
	return os.Open(d.Location(name))
}

func (d directory) Delete(_ context.Context, name string) error {
	if err := os.Remove(d.Location(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (d directory) Before(_ context.Context, t time.Time) (names []string, err error) {
	entries, err := os.ReadDir(string(d))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.ModTime().Before(t) {
			names = append(names, entry.Name())
		}
	}
	return names, err
}
