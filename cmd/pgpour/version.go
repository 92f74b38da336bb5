package main

import (
	"cmp"
	"runtime/debug"
	"strings"
)

// version is set by the release build.
var version string

// versionText returns the release, or else what the Go toolchain knows of the
// source.
func versionText() string {
	built := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok {
		built = cmp.Or(strings.TrimPrefix(info.Main.Version, "v"), built)
	}
	return cmp.Or(version, built)
}
