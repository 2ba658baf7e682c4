package filestate

import (
	"io/fs"
	"os"
	"syscall"
)

// OpenFlags open a file for reading.
const OpenFlags = os.O_RDONLY

// statOf makes do with what a listing gives: the creation time stands in for the inode.
func statOf(info fs.FileInfo) stat {
	s, ok := info.Sys().(*syscall.Win32FileAttributeData)
	if !ok {
		return stat{}
	}
	created := s.CreationTime.Nanoseconds()
	return stat{inode: uint64(created), changed: max(created, s.LastWriteTime.Nanoseconds())}
}

// OwnedByUs is true, since each user has a temp folder of their own.
func OwnedByUs(fs.FileInfo) bool { return true }
