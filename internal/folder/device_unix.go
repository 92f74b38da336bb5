//go:build unix

package folder

import (
	"errors"
	"io/fs"
	"syscall"
)

func isOtherDevice(err error) bool { return errors.Is(err, syscall.EXDEV) }

func onOtherDevice(a, b fs.FileInfo) bool {
	first, knownA := a.Sys().(*syscall.Stat_t)
	second, knownB := b.Sys().(*syscall.Stat_t)
	return knownA && knownB && first.Dev != second.Dev
}
