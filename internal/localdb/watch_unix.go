//go:build unix

package localdb

import (
	"errors"
	"os/exec"
	"syscall"
)

// The script's input ends when this process closes it or dies. It tries more
// than once because a server that is starting has no pid file yet, and one that
// is stopping still writes.
const watchScript = `
read -r _
for _ in 1 2 3 4 5; do
	if read -r pid <"$2" && kill -QUIT "$pid"; then sleep 1; fi
	rm -rf "$1" && exit
	sleep 1
done
exit 1`

// watch sees to it that the process named in pidFile, if any, is ended and dir
// deleted, when finish is called or else when this process dies.
func watch(dir, pidFile string) (finish func() error, err error) {
	cmd := exec.Command("/bin/sh", "-c", watchScript, "sh", dir, pidFile)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of the reach of Ctrl-C
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return func() error { return errors.Join(input.Close(), cmd.Wait()) }, nil
}
