package localdb

import "os"

// watch returns a function that deletes dir. Unlike on Unix, nothing clears up
// after a process that is killed.
func watch(dir, _ string) (finish func() error, err error) {
	return func() error { return os.RemoveAll(dir) }, nil
}
