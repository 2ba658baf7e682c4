//go:build unix

package filestate

import (
	"io/fs"
	"os"
	"syscall"
)

// OpenFlags open a file for reading without following a link or waiting on a pipe.
const OpenFlags = os.O_RDONLY | syscall.O_NOFOLLOW | syscall.O_NONBLOCK

func statOf(info fs.FileInfo) stat {
	s, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return stat{}
	}
	return stat{uint64(s.Dev), s.Ino, uint64(s.Nlink), changeTime(s)} //nolint:unconvert // the types differ by system
}

// OwnedByUs reports whether the file belongs to the user of this process.
func OwnedByUs(info fs.FileInfo) bool {
	s, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(s.Uid) == os.Geteuid()
}
