package sitegraph

import (
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"iter"
	"slices"
	"strings"

	"github.com/urltrack/urltrack/crawlstep"
	"github.com/urltrack/urltrack/internal/web/failure"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// A Link is urltrack.BrokenLink, which documents it.
type Link = struct {
	Href, URL, Error, Cause string
	Status                  int
}

// packedRefs holds a page's references in a few bytes each, as a site has millions.
// An href mostly ends as its URL does, so each is stored as: the URL's ID, how many
// bytes the two ends share, the href before those, and its fragment.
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
			g.marks[id].verify = max(g.marks[id].verify, cmp.Or(ref.Kind, crawlstep.Inside))
		}
		head := weburl.WithoutFragment(ref.Href)
		shared := 0
		for shared < min(len(head), len(ref.URL)) && head[len(head)-1-shared] == ref.URL[len(ref.URL)-1-shared] {
			shared++
		}
		packed = binary.AppendUvarint(binary.AppendUvarint(packed, uint64(id)), uint64(shared))
		for _, text := range []string{head[:len(head)-shared], ref.Href[len(head):]} {
			packed = append(binary.AppendUvarint(packed, uint64(len(text))), text...)
		}
	}
	facts.refs, g.scratch = append(packedRefs(nil), packed...), packed
}

// A ref is one of packedRefs.
type ref struct {
	target         ID // 0 if the href is no URL
	shared         int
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
			if !yield(ref{ID(number()), number(), text(), text()}) {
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

// brokenRefs returns those of a page's references that lead nowhere, and counts
// those of which that is not known.
func (b *builder) brokenRefs(page *Facts) (broken []Link) {
	for ref := range page.refs.all() {
		f := b.judge(ref)
		if f.Error == "" {
			continue
		}
		url := b.Key(ref.target)
		href := string(ref.head) + url[len(url)-ref.shared:] + string(ref.fragment)
		if f.Cause == failure.NoFragment {
			url += strings.TrimSpace(string(ref.fragment))
		}
		broken = append(broken, Link{Href: href, URL: url, Error: f.Error, Cause: string(f.Cause), Status: f.Status})
	}
	return broken
}

// judge returns why a reference is broken, or no failure.
func (b *builder) judge(ref ref) failure.Failure {
	if ref.target == 0 {
		return failure.Failure{Error: "not a valid URL", Cause: failure.InvalidURL}
	}
	switch facts := b.outcome(ref.target); {
	case facts == nil, facts.IsUnavailable():
		b.skips.add(b.Key(ref.target), Unverified)
	case facts.Redirect != "":
		return failure.Of(failure.Redirects)
	case facts.LeftOut:
		b.skips.add(b.Key(ref.target), facts.Cause)
	case facts.IsBroken():
		return failure.Failure{Error: facts.Error, Cause: failure.Kind(facts.ErrorCause), Status: facts.Status}
	case facts.HasAnchors && !weburl.FindsAnchor(string(ref.fragment), facts.anchors.has):
		return failure.Of(failure.NoFragment)
	}
	return failure.Failure{}
}

// outcome returns what came of requesting a URL and following its redirects, or
// nil if that was not done.
func (g *Graph) outcome(id ID) *Facts {
	v := &g.vertices[g.end(id)]
	if v.facts != nil && v.facts.away != 0 {
		v = &g.vertices[g.end(v.facts.away)]
	}
	return cmp.Or(v.facts, v.verdict)
}
