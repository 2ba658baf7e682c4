//go:build unix && !linux

package filestate

import (
	"io/fs"
	"os"
	"syscall"
)

// IdentityOf returns the identity of the open file that info describes.
func IdentityOf(_ *os.File, info fs.FileInfo) Identity {
	s, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return Identity{}
	}
	return Identity{s.Ino, birthTime(s)}
}

// IdentityAt returns the identity of the file at path.
func IdentityAt(path string) (Identity, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return Identity{}, err
	}
	return IdentityOf(nil, info), nil
}

// WritersOf cannot tell on this system.
func WritersOf(*os.File) Writers { return WritersUnknown }
