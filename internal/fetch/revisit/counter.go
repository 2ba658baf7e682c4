package revisit

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"sort"

	"github.com/cespare/xxhash/v2"

	"github.com/urltrack/urltrack/internal/scan/pagetext"
	"github.com/urltrack/urltrack/internal/web/transport"
)

// A Counter is what a Pipeline needs of a urltrack.Counter.
type Counter struct {
	ID      string   // the same for counters that count alike
	Terms   []string // nil if it has no list of them
	Accepts func(contentType string) bool
	// Count is nil if nothing is counted.
	Count func(*transport.Response, *pagetext.Findings) (map[string]int, error)

	termSet TermSet
}

// A TermSet tells which terms were counted, in little room: it holds a hash of
// each, in order.
type TermSet []byte

const termHashSize = 4

func termHash(term string) uint32 { return uint32(xxhash.Sum64String(term)) }

// NewTermSet returns the set of terms, which is not nil even if it is empty.
func NewTermSet(terms []string) TermSet {
	hashes := make([]uint32, len(terms))
	for i, term := range terms {
		hashes[i] = termHash(term)
	}
	slices.Sort(hashes)
	set := make(TermSet, 0, termHashSize*len(terms))
	for _, hash := range hashes {
		set = binary.BigEndian.AppendUint32(set, hash)
	}
	return set
}

func (s TermSet) has(term string) bool {
	hash := termHash(term)
	_, found := sort.Find(len(s)/termHashSize, func(i int) int {
		return cmp.Compare(hash, binary.BigEndian.Uint32(s[i*termHashSize:]))
	})
	return found
}

func (s TermSet) equal(other TermSet) bool { return bytes.Equal(s, other) }
