// Package temp makes scratch files for copies of a user's data.
package temp

import (
	"errors"
	"os"
)

// A File is private, and gone once closed. Where the system allows it has no
// name, so that it is gone after a crash too.
type File struct {
	*os.File
	named bool
}

// New returns an empty file in the system's temporary directory.
func New() (*File, error) {
	f, err := os.CreateTemp("", "pgpour-*")
	if err != nil {
		return nil, err
	}
	return &File{File: f, named: os.Remove(f.Name()) != nil}, nil
}

// Close closes and removes the file.
func (f *File) Close() error {
	err := f.File.Close()
	if f.named {
		err = errors.Join(err, os.Remove(f.Name()))
	}
	return err
}
