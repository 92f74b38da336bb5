package folder

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/zeebo/xxh3"
)

// reasonSuffix ends the name of the file that says why the one beside it has failed.
const reasonSuffix = ".error.txt"

// names yields path, and then other names beside it for a file that was modified at that time. They
// are the same at each try, and keep the extensions, by which the format is known.
func names(path string, modified time.Time) iter.Seq[string] {
	const longestName, longestPart = 255, 100
	return func(yield func(string) bool) {
		dir, name := filepath.Split(path)
		if len(name)+len(reasonSuffix) <= longestName && !yield(path) {
			return
		}
		stem, extensions := name, ""
		if dot := strings.IndexByte(name[1:], '.'); dot >= 0 {
			stem, extensions = name[:dot+1], name[dot+1:]
		}
		if len(name) > 2*longestPart {
			stem, extensions = strings.ToValidUTF8(stem[:min(len(stem), longestPart)], ""), strings.ToValidUTF8(extensions[max(len(extensions)-longestPart, 0):], "")
		}
		stem += modified.UTC().Format(".20060102T150405Z")
		for n, count := 2, ""; yield(dir + stem + count + extensions); n++ {
			count = fmt.Sprint("-", n)
		}
	}
}

// shelve moves a file to path, or if that is taken to the first free one of its names, and returns that.
// A reason is put beside it first. Trying again after a crash leaves no second copy of either.
func shelve(from, path string, reason []byte) (to string, err error) {
	info, err := os.Stat(from)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o777)
	}
	if err != nil {
		return "", err
	}
	scratch := filepath.Join(filepath.Dir(path), filepath.Base(hiddenName(path))+".tmp")
	for to := range names(path, info.ModTime()) {
		if _, err = os.Lstat(to); err == nil {
			// Between file systems a crash may have come after the copy.
			if isCopy(to, from, info) {
				return to, os.Remove(from)
			}
			continue
		}
		if err = nil; reason != nil {
			err = writeReason(to+reasonSuffix, scratch, reason, info)
		}
		if err == nil {
			err = moveNew(from, to, scratch, info)
		}
		if err == nil {
			return to, nil
		} else if !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	return "", err
}

// putBack returns a hidden file to its folder, under another name if a new file has taken its own.
func putBack(hidden, path string) error {
	info, err := os.Lstat(hidden)
	if err == nil {
		err = renameNew(hidden, path)
	}
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	for to := range names(path, info.ModTime()) {
		if err = renameNew(hidden, to); !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	return err
}

// writeReason fails with fs.ErrExist if path has another.
func writeReason(path, scratch string, reason []byte, of fs.FileInfo) error {
	if had, err := os.ReadFile(path); err == nil && bytes.Equal(had, reason) {
		return nil
	}
	return writeNew(path, scratch, bytes.NewReader(reason), of.Mode(), time.Now()) // it quotes the file, so it is as private
}

// moveNew moves a file for good, to a name that must be free.
func moveNew(from, to, scratch string, info fs.FileInfo) error {
	err := renameNew(from, to)
	if isOtherDevice(err) {
		var contents *os.File
		if contents, err = os.Open(from); err != nil {
			return err
		}
		if err = cmp.Or(writeNew(to, scratch, contents, info.Mode(), info.ModTime()), contents.Close()); err == nil {
			err = os.Remove(from)
		}
	}
	if err == nil {
		syncDirectory(filepath.Dir(from))
	}
	return err
}

// writeNew makes a file that is either whole or absent, under a name that must be free.
func writeNew(path, scratch string, contents io.Reader, mode fs.FileMode, modified time.Time) error {
	_ = os.Remove(scratch) // of an earlier try
	defer os.Remove(scratch)
	file, err := os.OpenFile(scratch, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode.Perm()&0o666|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, contents)
	if err = cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	_ = os.Chtimes(scratch, time.Time{}, modified) // not every file system keeps it
	if err = renameNew(scratch, path); err == nil {
		syncDirectory(filepath.Dir(path))
	}
	return err
}

// isCopy reports whether path is on another file system than the original, and has its time and its bytes.
func isCopy(path, original string, info fs.FileInfo) bool {
	const coarsestClock = 2 * time.Second
	copied, err := os.Stat(path)
	if err != nil || !onOtherDevice(info, copied) || copied.Size() != info.Size() || copied.ModTime().Sub(info.ModTime()).Abs() > coarsestClock {
		return false
	}
	a, errA := sumOf(path)
	b, errB := sumOf(original)
	return errA == nil && errB == nil && a == b
}

func sumOf(path string) (xxh3.Uint128, error) {
	file, err := os.Open(path)
	if err != nil {
		return xxh3.Uint128{}, err
	}
	defer file.Close()
	hash := xxh3.New()
	_, err = io.Copy(hash, file)
	return hash.Sum128(), err
}

// syncDirectory makes a directory's names outlast a loss of power, where the system can.
func syncDirectory(path string) {
	if dir, err := os.Open(path); err == nil {
		_, _ = dir.Sync(), dir.Close()
	}
}

// renameIfFree is renameNew where the system has no one step for it.
func renameIfFree(from, to string) error {
	if _, err := os.Lstat(to); err == nil {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: fs.ErrExist}
	}
	return os.Rename(from, to)
}
