//go:build !linux

package filestate

import (
	"io/fs"
	"os"
)

// IdentityOf returns the identity of the file that info describes. With no
// birth time, a file that is written between two looks counts as a new one.
func IdentityOf(_ string, info fs.FileInfo) Identity {
	s := statOf(info)
	return Identity{s.device, s.inode, info.ModTime().UnixNano() + info.Size()}
}

// WritersOf cannot tell on this system.
func WritersOf(*os.File) Writers { return WritersUnknown }
