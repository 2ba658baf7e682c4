package sitegraph

import (
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"iter"
	"slices"

	"github.com/urltrack/urltrack/crawlstep"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// packedRefs holds a page's references in a few bytes each, as a site has millions.
// An href mostly ends as its URL does, so each is stored as: the URL's ID, the line, how
// many bytes the two ends share, the href before those, and its fragment.
type packedRefs []byte

func (g *Graph) addRefs(facts *Facts, refs []crawlstep.Ref, maxBytes int) {
	packed := g.scratch[:0]
	for _, ref := range refs {
		var id ID
		if ref.URL != "" {
			if id = g.idWithin(ref.URL, maxBytes); id == 0 {
				facts.Truncated = ByMemory
				continue
			}
			g.wantCheck(id, cmp.Or(ref.Kind, crawlstep.Inside))
		}
		head := weburl.WithoutFragment(ref.Href)
		shared := 0
		for shared < min(len(head), len(ref.URL)) && head[len(head)-1-shared] == ref.URL[len(ref.URL)-1-shared] {
			shared++
		}
		for _, n := range [...]int{int(id), ref.Line, shared} {
			packed = binary.AppendUvarint(packed, uint64(n))
		}
		for _, text := range []string{head[:len(head)-shared], ref.Href[len(head):]} {
			packed = append(binary.AppendUvarint(packed, uint64(len(text))), text...)
		}
	}
	facts.refs, g.scratch = append(packedRefs(nil), packed...), packed
}

// A ref is one of packedRefs.
type ref struct {
	target         ID // 0 if the href is no URL
	line, shared   int
	head, fragment []byte
}

func (p packedRefs) all() iter.Seq[ref] {
	return func(yield func(ref) bool) {
		number := func() int {
			n, size := binary.Uvarint(p)
			p = p[size:]
			return int(n)
		}
		text := func() (text []byte) {
			n := number()
			text, p = p[:n], p[n:]
			return text
		}
		for len(p) > 0 {
			if !yield(ref{ID(number()), number(), number(), text(), text()}) {
				return
			}
		}
	}
}

// An anchorSet holds the hashes of a page's anchors, in order.
type anchorSet []uint64

func newAnchorSet(anchors []string) anchorSet {
	set := make(anchorSet, len(anchors))
	for i, anchor := range anchors {
		set[i] = maphash.String(seed, anchor)
	}
	slices.Sort(set)
	return set
}

func (s anchorSet) has(anchor string) bool {
	_, found := slices.BinarySearch(s, maphash.String(seed, anchor))
	return found
}
