// Package ledger keeps the truth of a results folder: one checksummed file of
// changes, each of which says that this file, at this time, added these counts or took them away.
//
// Changes are only appended, so a reader needs no lock, and sees each change whole or not at all.
// When most of the ledger is out of date, a shorter one that says the same takes its place.
package ledger

import (
	"github.com/urltrack/urltrack/internal/store/fingerprint"
	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// A File is what is known of one file that has arrived. Times are Unix nanoseconds.
type File struct {
	ID   int64
	Name string // the last that it had
	Slot string // where its view lies; "" if it is Former

	Identity filestate.Identity // zero if unknown
	Version  filestate.Version
	Content  fingerprint.Sum // seen through compression; zero if empty or unknown
	Sample   fingerprint.Sample

	Counted    int64 // when its counts last changed, which is also the date of its view
	Gone       int64 // when it was found to have left; 0 while it is there
	Unreported int64 // the time of the first save that has not been reported; 0 if there is none
	Moved      int64 // when its content was last found under a new inode; kept in memory only
	// Origin is the ID of the file that it is a copy of or, if it is Former, an earlier version of.
	Origin   int64
	ViewSize int64  // UnknownSize after only its end was counted
	Problem  string // why its counts are partial or missing

	Release, Rules uint32 // hashes of how it was counted: by which release, and with which options
	Flags          Flags

	spans []span
}

// UnknownSize is the ViewSize of a view that is not empty, and has not been measured.
const UnknownSize = -1

// Flags are facts about a File.
type Flags uint16

// The flags. The ledger keeps these numbers.
const (
	NoView    Flags = 1 << iota // nothing could be read
	Unchecked                   // only what was appended has been counted
	PlainText                   // what is appended can be counted alone
	Packed                      // it is compressed, or a zip of one member
	Opaque                      // it is a document, or has no lines that could be read
	Recent                      // it has just left, and may yet turn up in another form
	Replaced                    // it left when new content took its name
	Emptied                     // it left when its very file was emptied or written over
	Former                      // it is the last version of the file Origin, and has no counts of its own
	Adopted                     // only its .out file was known
	Linked                      // it has been seen with a second name
)

// Is reports whether f has the flag.
func (f *File) Is(flag Flags) bool { return f.Flags&flag != 0 }

// Set turns flags on or off.
func (f *File) Set(flags Flags, on bool) {
	if on {
		f.Flags |= flags
	} else {
		f.Flags &^= flags
	}
}

// Present reports whether the file is not known to have left.
func (f *File) Present() bool { return f.Gone == 0 }

// HasView reports whether a .out file should show the counts of f.
func (f *File) HasView() bool { return !f.Is(NoView | Former) }

// HasSteps reports whether f has ever named a host.
func (f *File) HasSteps() bool { return len(f.spans) > 0 }

// FirstCounted returns when f first named a host.
func (f *File) FirstCounted() int64 {
	if !f.HasSteps() {
		return f.Counted
	}
	return f.spans[0].time
}

// Copy returns f for the caller to change and put.
func (f *File) Copy() *File {
	changed := *f
	return &changed
}

// A Step is what one save added to a file's counts, or took from them. Compaction merges steps that are close in time.
type Step struct {
	Time    int64
	Removed bool
	Text    []byte // "host count" lines, highest count first, then by name
}

// A span is a Step whose text lies in the ledger.
type span struct {
	time    int64
	offset  int64
	size    uint32
	removed bool
}

// A Change happens whole or not at all.
type Change struct {
	Drop     []int64 // files to forget, with their steps
	Put      []Entry
	Reported []int64 // files whose saves have all been reported
	// Scanned says that the first scan of the directory is over.
	Scanned bool

	vacated []vacancy
	lastID  int64
}

// An Entry is the new state of a file, and the steps that it gains.
type Entry struct {
	File    *File
	Steps   []Step
	Restate bool // the steps take the place of all that it had
}

// A vacancy is a slot that a file has left. Its view may outlast that for a moment, or a crash.
type vacancy struct {
	slot string
	time int64
}
