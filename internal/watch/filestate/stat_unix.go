//go:build unix

package filestate

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"syscall"
)

// Open opens a file for reading, without following a link or waiting on a pipe or a lease.
func Open(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
}

// OpenFollowing is Open for a file that may be a link.
func OpenFollowing(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func statOf(info fs.FileInfo) stat {
	s, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return stat{}
	}
	return stat{s.Ino, uint64(s.Nlink), changeTime(s)} //nolint:unconvert // the types differ by system
}

// Rename is os.Rename for a file, and so spared a look at what it replaces.
func Rename(from, to string) error {
	for {
		if err := syscall.Rename(from, to); err == nil {
			return nil
		} else if !errors.Is(err, syscall.EINTR) {
			return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
		}
	}
}

// OwnedByUs reports whether the file belongs to the user of this process.
func OwnedByUs(info fs.FileInfo) bool {
	s, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(s.Uid) == os.Geteuid()
}

// IsLocked reports whether err says that another process holds the file for now.
func IsLocked(err error) bool { return errors.Is(err, syscall.EWOULDBLOCK) }

// IsDiskFull reports whether err says that the disk or the user's quota is full.
func IsDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// IsOutOfDescriptors reports whether err says that too many files are open.
func IsOutOfDescriptors(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
}

// MaxOpen returns how many files this process may have open.
func MaxOpen() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxInt32
	}
	return int(min(limit.Cur, math.MaxInt32))
}
