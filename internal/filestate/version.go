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

// SameContent reports whether two looks at one open file saw the same content.
func SameContent(before, after fs.FileInfo) bool {
	b, a := VersionOf(before), VersionOf(after)
	if statOf(before).links != statOf(after).links {
		a.Changed = b.Changed // deleting a file stamps it, but leaves it whole for its readers
	}
	return a == b
}

// An Identity stays the same when a file is renamed, and differs for a new
// file that reuses the inode of a deleted one.
type Identity struct {
	device, inode uint64
	born          int64
}

// stat holds the fields that fs.FileInfo leaves to each system.
type stat struct {
	device, inode, links uint64
	changed              int64
}

// Writers says whether some process has a file open for writing.
type Writers int

// The answers of WritersOf.
const (
	WritersUnknown Writers = iota
	NoWriters
	SomeWriters
)
