package sitegraph

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
)

// The causes for which a URL is skipped.
const (
	NoFollow       = "nofollow"
	Robots         = "robots"
	RedirectedAway = "redirected_away"
	Action         = "action"
	Trap           = "trap"
	Scripts        = "scripts"
	Unverified     = "unverified"
)

// A URL that is skipped for several causes counts under the first of these.
var causes = [...]string{Action, Trap, Unverified, RedirectedAway, Robots, NoFollow, Scripts}

// A site can link far more URLs than it has pages, so a skipSet keeps hashes of
// them, and the text of only enough to give examples.
const (
	maxSkipped  = 4_000_000
	maxExamples = 10_000
)

// A skipSet holds skipped URLs, each with one cause.
type skipSet struct {
	causes map[uint64]uint8 // an index of causes
	urls   map[uint64]string
	texts  [len(causes)]int // how many of urls were added for each cause
}

// add ignores a cause of "".
func (s *skipSet) add(url, cause string) {
	index := slices.Index(causes[:], cause)
	if index < 0 || len(s.causes) == maxSkipped {
		return
	}
	if s.causes == nil {
		s.causes, s.urls = map[uint64]uint8{}, map[uint64]string{}
	}
	hash := maphash.String(seed, url)
	if earlier, ok := s.causes[hash]; ok && int(earlier) <= index {
		return
	}
	s.causes[hash] = uint8(index)
	if s.texts[index] < maxExamples {
		s.urls[hash] = url
		s.texts[index]++
	}
}

func (s *skipSet) has(url string) bool {
	_, ok := s.causes[maphash.String(seed, url)]
	return ok
}

func (s *skipSet) remove(url string) { delete(s.causes, maphash.String(seed, url)) }

func (s *skipSet) clone() skipSet { return skipSet{maps.Clone(s.causes), maps.Clone(s.urls), s.texts} }

// summary returns, for each cause, how many URLs it has and the shortest of them.
func (s *skipSet) summary() (counts map[string]int, examples map[string]string) {
	if len(s.causes) == 0 {
		return nil, nil
	}
	counts, examples = map[string]int{}, map[string]string{}
	for hash, index := range s.causes {
		cause := causes[index]
		counts[cause]++
		if url, best := s.urls[hash], examples[cause]; url != "" && (best == "" || cmp.Or(len(url)-len(best), cmp.Compare(url, best)) < 0) {
			examples[cause] = url
		}
	}
	return counts, examples
}
