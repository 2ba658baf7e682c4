package outdir

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/urltrack/urltrack/internal/filestate"
)

const (
	suffix      = ".out"
	maxFileName = 255
)

func hasSuffix(name string) bool { return strings.EqualFold(filepath.Ext(name), suffix) }

// resultPath returns where the result of the input name goes. No two names share a path.
func (d *Dir) resultPath(name string) string {
	parts := strings.Split(name, "/")
	last := len(parts) - 1
	for i, folder := range parts[:last] {
		// The folder "a.out" must not meet the result of the file "a", nor a folder our dotfiles.
		if hasSuffix(strings.TrimRight(folder, "_")) || strings.HasPrefix(folder, markerName) {
			parts[i] = withSuffix(folder, "_")
		}
	}
	parts[last] = withSuffix(parts[last], suffix)
	return filepath.Join(d.path, filepath.Join(parts...))
}

// withSuffix appends to name, replacing its end with a hash if the whole would be too long.
func withSuffix(name, suffix string) string {
	if len(name)+len(suffix) <= maxFileName {
		return name + suffix
	}
	keep := 200
	for keep > 0 && !utf8.RuneStart(name[keep]) {
		keep--
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s~%x%s", name[:keep], sum[:16], suffix)
}

// Stamp returns the modification time that marks a result as that of version v:
// the second of the input's last change, with a hash of v as the fraction.
func Stamp(v filestate.Version) time.Time {
	const tick = 100 // nanoseconds; NTFS keeps nothing finer
	hash := fnv.New64a()
	_ = binary.Write(hash, binary.LittleEndian, []int64{v.Changed, int64(v.Inode), v.Size}) // a hash cannot fail
	return time.Unix(v.ChangedAt().Unix(), int64(1+hash.Sum64()%(1e9/tick-1))*tick)
}

// PartialStamp is like Stamp, for a result that must not pass as current.
func PartialStamp(v filestate.Version) time.Time {
	v.Size = ^v.Size
	return Stamp(v)
}
