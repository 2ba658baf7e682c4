package catalog

import (
	"os"

	"github.com/urltrack/urltrack/internal/store/fingerprint"
	"github.com/urltrack/urltrack/internal/store/ledger"
	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// isHereOrRecent reports whether f, which may be nil, is there or has only just left.
func isHereOrRecent(f *ledger.File) bool { return f != nil && (f.Present() || f.Is(ledger.Recent)) }

// A fate is what has become of a file since it was counted.
type fate int

const (
	kept     fate = iota // it is there, and has at most grown
	emptied              // it is there, with other content or none
	replaced             // another file has its name
	deleted              // its name is free, or was for a while
)

func (c *Catalog) fateOf(f *ledger.File) fate {
	switch {
	case f.Is(ledger.Emptied):
		return emptied
	case f.Is(ledger.Replaced):
		return replaced
	case !f.Present():
		return deleted
	}
	info, err := os.Lstat(c.inputPath(f))
	switch {
	case err != nil:
		return deleted
	case filestate.VersionOf(info) == f.Version, f.Is(ledger.Adopted) && filestate.VersionOf(info).Changed <= f.Counted:
		return kept
	case !f.Identity.IsAt(c.inputPath(f)):
		return replaced
	case f.Is(ledger.Packed) || c.holds(f, f.Content): // a packed one is not unpacked to see
		return kept
	}
	return emptied
}

// holds reports whether the file under the name of f starts with some content, as far as its head shows.
func (c *Catalog) holds(f *ledger.File, content fingerprint.Sum) bool {
	file, err := filestate.Open(c.inputPath(f))
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	return err == nil && info.Size() >= content.Length && content.SharesHead(file)
}
