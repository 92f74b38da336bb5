package folder

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/windows"
)

func isOtherDevice(err error) bool { return errors.Is(err, windows.ERROR_NOT_SAME_DEVICE) }

// onOtherDevice is not known here, so a crash after a copy may leave a second one.
func onOtherDevice(_, _ fs.FileInfo) bool { return false }
