package main

import "os"

// peakMemory returns zero: os.ProcessState has no such figure on Windows.
func peakMemory(*os.ProcessState) int64 { return 0 }
