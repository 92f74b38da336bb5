package localdb

import "os"

// Watch returns a function that deletes dir. Unlike on Unix, nothing clears up
// after a process that is killed.
func Watch(dir, _ string) (finish func() error, err error) {
	return func() error { return os.RemoveAll(dir) }, nil
}
