// Package filestate asks the operating system which file this is, whether it
// has changed, and whether anyone is still writing it.
package filestate

import (
	"io/fs"
	"time"
)

// A Version is one state of a file's content. Versions are compared for
// equality only, since clocks and dates can run backwards.
type Version struct {
	Inode    uint64
	Size     int64
	Modified int64 // in nanoseconds; programs can set it
	Changed  int64 // in nanoseconds; only the system can
}

// VersionOf returns the version that info describes.
func VersionOf(info fs.FileInfo) Version {
	s := statOf(info)
	return Version{s.inode, info.Size(), info.ModTime().UnixNano(), s.changed}
}

// ChangedAt returns when the file last changed, by its file system's clock.
func (v Version) ChangedAt() time.Time { return time.Unix(0, v.Changed) }

// SameButForChangeTime reports whether v and other differ at most as a rename or a link makes them.
func (v Version) SameButForChangeTime(other Version) bool {
	other.Changed = v.Changed
	return v == other
}

// Relinked reports whether the file gained or lost a name between two looks at it.
func Relinked(before, after fs.FileInfo) bool { return statOf(before).links != statOf(after).links }

// An Identity stays the same when a file is renamed or written. It leaves out
// the device, whose number can change when the machine restarts.
type Identity struct {
	Inode uint64
	// Birth tells apart the files that have had the inode. It is 0 where the file system does not say.
	Birth int64
}

// IsAt reports whether path leads to the file id.
func (id Identity) IsAt(path string) bool {
	found, err := IdentityAt(path)
	return err == nil && found == id
}

// stat holds the fields that fs.FileInfo leaves to each system.
type stat struct {
	inode, links uint64
	changed      int64
}

// Writers says whether some process has a file open for writing.
type Writers int

// The answers of WritersOf.
const (
	WritersUnknown Writers = iota
	NoWriters
	SomeWriters
)
