package catalog

import (
	"io/fs"
	"strconv"

	"github.com/urltrack/urltrack/internal/store/fingerprint"
	"github.com/urltrack/urltrack/internal/store/outdir"
	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// A record is what is known of one file that has arrived. Once in the index it
// is replaced, never changed. Times are Unix nanoseconds.
type record struct {
	id   int64
	name string // the last that the file had
	slot string // where its result lies

	identity filestate.Identity // zero if unknown
	version  filestate.Version
	content  fingerprint.Sum // seen through compression; zero if empty or unknown

	counted     int64 // when new content was last counted
	first, last int64 // when its hosts were seen, but for those in its history file
	goneAt      int64 // when it was found to have left; 0 while it is there

	*rare // nil for most

	release, rules         rules
	resultStamp, resultCRC uint32
	compression            compression
	flags                  flags
}

// rare holds the fields that few records need.
type rare struct {
	cause string // why the result is partial or missing

	// The file that this one was compressed or decompressed from.
	origin        filestate.Identity
	originContent fingerprint.Sum

	// former is the version that this one replaced, until the watch has caught up.
	// It may yet turn up under another name, and then it was no earlier version but a file that moved.
	former     *record
	replacedAt int64
}

type flags uint8

const (
	noResult    flags = 1 << iota // nothing could be read
	hasHistory                    // it has a history file
	unchecked                     // only what was appended has been counted
	provisional                   // it has never been seen complete, so it may still prove to be a copy
	derived                       // its origin is known
	linked                        // it had another name when it was counted
	plainText                     // what is appended can be counted alone
)

func (f *flags) set(flag flags, on bool) {
	if *f &^= flag; on {
		*f |= flag
	}
}

func (r *record) gone() bool { return r.goneAt != 0 }

func (r *record) extras() (x rare) {
	if r.rare != nil {
		x = *r.rare
	}
	return x
}

func (r *record) setExtras(x rare) {
	if r.rare = nil; x != (rare{}) {
		r.rare = &x
	}
}

func (r *record) problem() string { return r.extras().cause }

// with returns a copy of r, as edit leaves it.
func (r *record) with(edit func(*record, *rare)) *record {
	changed, x := *r, r.extras()
	edit(&changed, &x)
	changed.setExtras(x)
	return &changed
}

func (r *record) resultName() string { return outdir.ResultName(r.slot) }

func (r *record) historyName() string {
	return outdir.StateFolder + "/history-" + strconv.FormatInt(r.id, 10)
}

// stampOf tells one writing of a result from another without reading it.
func stampOf(info fs.FileInfo) uint32 {
	const mixer = 0x9e3779b97f4a7c15
	return uint32((uint64(info.ModTime().UnixNano())*mixer + uint64(info.Size())) * mixer >> 32)
}
