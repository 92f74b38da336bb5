//go:build !linux

package source

// IsOpenForWriting is not known here.
func IsOpenForWriting(string) bool { return false }
