package revisit

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"sort"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/urltrack/urltrack/internal/scan/pagetext"
	"github.com/urltrack/urltrack/internal/web/transport"
)

// A Counter is what a Pipeline needs of a urltrack.Counter.
type Counter struct {
	Type        string           // in Go, as a wrapper may count otherwise than what it wraps
	Fingerprint string           // the same for counters of that type that count alike
	RunID       string           // stands in for an empty Fingerprint, so that no other run reuses the counts
	Terms       []string         // nil if it has no list of them
	Options     pagetext.Options // if it counts terms as the library does
	Accepts     func(contentType string) bool
	// Count is nil if nothing is counted.
	Count func(*transport.Response, *pagetext.Findings) (map[string]int, error)

	id      string
	termSet TermSet
}

// countsLike reports whether c differs at most in its terms and options from the counter of an earlier fetch.
// For one without a fingerprint that is assumed, unless it would find a change in the very same body.
func (c *Counter) countsLike(then, now *Memory) bool {
	switch {
	case !strings.HasPrefix(then.Counter+" ", c.Type+" "):
		return false
	case c.Fingerprint == "":
		return then.Body != now.Body
	}
	return len(c.Terms) > 0 && (then.Settings == nil || then.Settings.Options != c.Options || !bytes.Equal(then.Terms, c.termSet))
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
