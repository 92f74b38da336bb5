package localdb

import (
	"context"
	"errors"
	"os"
)

// A Temporary is a running server that ends, and is deleted, with Close or with
// this process, even if that is killed.
type Temporary struct {
	Server
	dismiss func() error
}

// StartTemporary creates and starts a server from the installed programs.
func StartTemporary(ctx context.Context, settings ...string) (*Temporary, error) {
	bin, err := Installed(ctx, 0)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "pgpour-server-")
	if err != nil {
		return nil, err
	}
	t := &Temporary{Server: Server{Dir: dir, Bin: bin, Settings: settings}}
	if t.dismiss, err = watch(dir, t.pidFile()); err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	if err = t.Create(ctx); err == nil {
		err = t.Start(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// Close stops the server at once and deletes it.
func (t *Temporary) Close() error {
	return errors.Join(t.Crash(context.Background()), t.dismiss())
}
