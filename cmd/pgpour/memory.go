package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

// tuneCollector sets what the environment leaves open of how garbage is collected.
func tuneCollector() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(640 << 20) // so that the largest record that we accept fits in 1 GB
	}
	if os.Getenv("GOGC") == "" {
		// The first collection comes at 4 MB for each 100 percent. While the first
		// batches fill their buffers there is no garbage, and a small load ends before it.
		usual := debug.SetGCPercent(1600)
		runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
	}
}
