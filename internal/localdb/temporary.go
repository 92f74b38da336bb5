package localdb

import (
	"context"
	"errors"
	"os"
	"os/exec"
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

// tether starts a script whose input ends when release is called, or when this
// process dies. Release waits for the script.
func tether(script *exec.Cmd) (release func() error, err error) {
	input, err := script.StdinPipe()
	if err != nil {
		return nil, err
	}
	return func() error { return errors.Join(input.Close(), script.Wait()) }, script.Start()
}

// RunTemporary runs another kind of server in dir, with its output in the file
// log there. It is killed and dir deleted by stop, or else when this process dies.
func RunTemporary(dir string, command ...string) (stop func() error, err error) {
	const script = `cd "$0" || exit; "$@" </dev/null >>log 2>&1 & read -r _; kill -KILL $!; wait; rm -rf "$0"`
	return tether(exec.Command("/bin/sh", append([]string{"-c", script, dir}, command...)...))
}
