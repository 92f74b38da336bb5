package source

import (
	"errors"
	"slices"

	"golang.org/x/sys/unix"
)

// localSystems are those on which a lease is refused only because of a writer.
var localSystems = []uint32{unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC}

// IsOpenForWriting reports whether some process is known to have the file open for writing.
// The system tells only the file's owner, and whoever has CAP_LEASE.
func IsOpenForWriting(path string) bool {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	var system unix.Statfs_t
	if unix.Fstatfs(fd, &system) != nil || !slices.Contains(localSystems, uint32(system.Type)) {
		return false
	}
	_, err = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_RDLCK)
	_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_UNLCK) // or closing ends it
	return errors.Is(err, unix.EAGAIN)
}
