//go:build unix

package localdb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"syscall"
)

// The server's processes inherit an open descriptor of the cluster directory,
// which does two jobs. A lock on it says that one of them is still alive, which
// a process id cannot say after a reboot. And where root starts the server as
// another account, that account reaches the directory through the descriptor,
// needing no permission on the directories above it.

// inCluster returns the path by which the server's programs reach a file of
// the cluster directory.
func (s *Server) inCluster(name string) string {
	if os.Geteuid() == 0 && runtime.GOOS == "linux" {
		return "/proc/self/fd/3/" + name
	}
	return filepath.Join(s.clusterDir(), name)
}

// handOver gives files to the account that runs the server, since PostgreSQL
// refuses to run as root.
func handOver(paths ...string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	account, err := user.Lookup("postgres")
	if err != nil {
		account, err = user.Lookup("nobody")
	}
	if err != nil {
		return fmt.Errorf("PostgreSQL cannot run as root, and there is no account postgres or nobody: %w", err)
	}
	for _, path := range paths {
		err = errors.Join(err, os.Lchown(path, atoi(account.Uid), atoi(account.Gid)))
	}
	return err
}

// private reports whether a directory is this user's, and closed to all others.
func private(dir os.FileInfo) bool {
	return int(dir.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() && dir.Mode().Perm()&0o077 == 0
}

// command prepares one of the server's programs to run, in a session of its
// own, as the owner of the open cluster directory.
func (s *Server) command(ctx context.Context, cluster *os.File, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program(s.Bin, name), args...)
	cmd.Dir = "/"
	cmd.Env = append(withoutPGVariables(), "LC_ALL=C") // on macOS the server needs one set
	cmd.ExtraFiles = onlyFile(cluster)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if info, err := cluster.Stat(); err == nil && os.Geteuid() == 0 {
		owner := info.Sys().(*syscall.Stat_t)
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}
	}
	return cmd
}

// onlyFile returns the ExtraFiles that pass on f as descriptor 3, and close any
// that this process inherited, such as a calling script's pipe or lock.
func onlyFile(f *os.File) []*os.File {
	const first = 3
	last := first
	descriptors, _ := os.ReadDir("/dev/fd")
	for _, d := range descriptors {
		last = max(last, atoi(d.Name()))
	}
	return append([]*os.File{f}, make([]*os.File, last-first)...)
}

func (s *Server) run(ctx context.Context, name string, args ...string) ([]byte, error) {
	cluster, err := os.Open(s.clusterDir())
	if err != nil {
		return nil, err
	}
	defer cluster.Close()
	return s.command(ctx, cluster, name, args...).CombinedOutput()
}

func (s *Server) launch(ctx context.Context, args []string) error {
	log, err := os.OpenFile(s.LogFile(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cluster, err := os.Open(s.clusterDir())
	if err != nil {
		return err
	}
	defer cluster.Close()
	if err := syscall.Flock(int(cluster.Fd()), syscall.LOCK_EX); err != nil {
		return fmt.Errorf("lock %s: %w", cluster.Name(), err)
	}

	cmd := s.command(context.WithoutCancel(ctx), cluster, "postgres", append(args, "-D", s.inCluster("data"))...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	pid := cmd.Process.Pid
	defer cmd.Process.Release() //nolint:errcheck // it cannot fail on Unix
	exited := false
	err = await(ctx, func() bool {
		reaped, _ := syscall.Wait4(pid, nil, syscall.WNOHANG, nil)
		exited = reaped == pid
		p := s.postmaster()
		return exited || p.pid == pid && p.ready
	})
	if exited {
		return errors.New("the server exited")
	}
	return err
}

// inUse reports whether any of the server's processes is alive.
func (s *Server) inUse() bool {
	cluster, err := os.Open(s.clusterDir())
	if err != nil {
		return false
	}
	defer cluster.Close()
	return errors.Is(syscall.Flock(int(cluster.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

func (s *Server) signal(_ context.Context, pid int, mode string) error {
	signals := map[string]syscall.Signal{"fast": syscall.SIGINT, "immediate": syscall.SIGQUIT}
	if err := syscall.Kill(pid, signals[mode]); err != nil && !errors.Is(err, syscall.ESRCH) {
		return err
	}
	_, _ = syscall.Wait4(pid, nil, 0, nil) // if this process started it, leave no zombie
	return nil
}

func processExists(pid int) bool { return pid > 0 && syscall.Kill(pid, 0) == nil }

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
	return tether(cmd)
}
