//go:build !linux

package folder

// renameNew renames a file, and fails with fs.ErrExist if the name is taken.
func renameNew(from, to string) error { return renameIfFree(from, to) }
