package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"
)

// ErrUnavailable is in every error of a Store's but those of the reader that Put is given.
var ErrUnavailable = errors.New("the storage is unavailable")

// Check writes, reads, lists and deletes a small file.
func Check(ctx context.Context, s Store) error {
	name := "check-" + rand.Text()
	if _, err := s.Put(ctx, name, strings.NewReader(name)); err != nil {
		return err
	}
	_, err := read(ctx, s, name)
	if err == nil {
		_, err = s.Before(ctx, time.Time{})
	}
	return errors.Join(err, s.Delete(ctx, name))
}

// MarkFile holds the Mark.
const MarkFile = "portal-id"

// Mark returns what tells a store from any other, whatever the path or URL by which
// a machine reaches it. The first call makes it, so callers must take turns.
func Mark(ctx context.Context, s Store) (string, error) {
	mark, err := read(ctx, s, MarkFile)
	if errors.Is(err, fs.ErrNotExist) || err == nil && mark == "" {
		mark = rand.Text()
		_, err = s.Put(ctx, MarkFile, strings.NewReader(mark))
	}
	return mark, err
}

func read(ctx context.Context, s Store, name string) (string, error) {
	file, err := s.Open(ctx, name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, 100))
	return string(text), unavailable(err)
}

func unavailable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}

// A blamed store has ErrUnavailable in its errors.
type blamed struct{ Store }

func (b blamed) Put(ctx context.Context, name string, r io.Reader) (int64, error) {
	source := &watchedReader{Reader: r}
	size, err := b.Store.Put(ctx, name, source)
	if source.failed {
		return size, err
	}
	return size, unavailable(err)
}

func (b blamed) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	file, err := b.Store.Open(ctx, name)
	return file, unavailable(err)
}

func (b blamed) Delete(ctx context.Context, name string) error {
	return unavailable(b.Store.Delete(ctx, name))
}

func (b blamed) Before(ctx context.Context, t time.Time) ([]string, error) {
	names, err := b.Store.Before(ctx, t)
	return names, unavailable(err)
}

type watchedReader struct {
	io.Reader
	failed bool
}

func (r *watchedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.failed = err != nil && err != io.EOF //nolint:errorlint // as Read returns it
	return n, err
}
