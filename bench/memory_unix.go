//go:build unix

package main

import (
	"os"
	"runtime"
	"syscall"
)

// peakMemory returns the most bytes that a process held resident. Linux counts
// its parent's peak at the fork too, so this program must stay small.
func peakMemory(process *os.ProcessState) int64 {
	unit := int64(1024)
	if runtime.GOOS == "darwin" {
		unit = 1
	}
	return int64(process.SysUsage().(*syscall.Rusage).Maxrss) * unit
}
