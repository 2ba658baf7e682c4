package sitegraph

import (
	"cmp"
	"errors"
	"hash/maphash"
	"maps"
	"slices"

	"github.com/urltrack/urltrack/internal/web/failure"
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

	// These count as Unverified.
	TooLong     = "too_long"
	OutsideBase = "outside_base"
	LacksBase   = "lacks_base"
	AboveFolder = "above_folder"
	OtherScheme = "other_scheme"
)

// whyUnverified says, for each cause that leaves a link without a verdict, why.
var whyUnverified = map[string]error{
	Robots:      failure.Disallowed,
	Action:      failure.Action,
	OutsideBase: failure.OutsideFolder,
	LacksBase:   failure.NotChecked.Mark(errors.New("the folder has such a file, but the link lacks the base's path")),
	AboveFolder: failure.NotChecked.Mark(errors.New("it leads above the folder; to follow it, also name a file up there")),
	OtherScheme: failure.NotChecked.Mark(errors.New("only http and https links are checked")),
	Trap:        failure.NotChecked.Mark(errors.New("not requested, as it is in a series of URLs that seems endless")),
	TooLong:     failure.NotChecked.Mark(errors.New("not requested, as it is too long")),
	Unverified:  failure.NotChecked.Mark(errors.New("not requested, as its host has stopped answering")),
}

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
	if cause == TooLong || cause == OutsideBase || cause == LacksBase || cause == AboveFolder || cause == OtherScheme {
		cause = Unverified
	}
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

// merge counts the URLs of one cause under another.
func (s *skipSet) merge(from, into string) {
	old, index := slices.Index(causes[:], from), slices.Index(causes[:], into)
	for hash, cause := range s.causes {
		if int(cause) == old {
			s.causes[hash] = uint8(index)
		}
	}
}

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
