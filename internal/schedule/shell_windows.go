package schedule

import (
	"context"
	"os/exec"
	"syscall"
)

// shell returns a command line's process. The line goes to cmd.exe as it is, which has its own rules for quotes.
func shell(ctx context.Context, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "cmd.exe")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /S /C "` + line + `"`}
	return cmd
}
