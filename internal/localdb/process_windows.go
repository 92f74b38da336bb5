package localdb

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/windows"
)

// On Windows, initdb and pg_ctl shed an administrator's rights by themselves.

func (s *Server) inCluster(name string) string { return filepath.Join(s.clusterDir(), name) }

func handOver(...string) error { return nil }

// private leaves access to the list that a directory inherits from the user's profile.
func private(os.FileInfo) bool { return true }

func (s *Server) command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program(s.Bin, name), args...)
	cmd.Env = withoutPGVariables()
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
	return cmd
}

func (s *Server) run(ctx context.Context, name string, args ...string) ([]byte, error) {
	return s.command(ctx, name, args...).CombinedOutput()
}

func (s *Server) launch(ctx context.Context, args []string) error {
	return s.command(ctx, "pg_ctl", "start", "--wait", "--timeout=3600",
		"--pgdata", s.DataDir(), "--log", s.LogFile(), "-o", strings.Join(args, " ")).Run()
}

// inUse reports whether the server is alive. The port tells it from a process
// that was given its id after a reboot.
func (s *Server) inUse() bool {
	p := s.postmaster()
	return processExists(p.pid) && listening(p.port)
}

func (s *Server) signal(ctx context.Context, _ int, mode string) error {
	return s.command(ctx, "pg_ctl", "stop", "--wait", "--timeout=3600", "--pgdata", s.DataDir(), "--mode", mode).Run()
}

func processExists(pid int) bool {
	process, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return false
	}
	defer windows.CloseHandle(process) //nolint:errcheck // the handle is valid
	event, _ := windows.WaitForSingleObject(process, 0)
	return event == uint32(windows.WAIT_TIMEOUT)
}

// watch returns a function that deletes dir. Unlike on Unix, nothing clears up
// after a process that is killed.
func watch(dir, _ string) (finish func() error, err error) {
	return func() error { return os.RemoveAll(dir) }, nil
}
