package termscan

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/cespare/xxhash/v2"
)

const (
	maxTexts        = 1000 // that a TextSet spells out
	maxChangedTexts = 10   // on each side of a TextChange
	keySize         = 4
)

// A TextSet stands for the distinct texts that an expression matched. Those with
// the same normal form are one. Results store it as JSON.
type TextSet struct {
	Sum   uint64   `json:"sum,string"`     // of the hashes of them all
	Texts []string `json:"texts"`          // the first ones, as they were spelled
	Keys  []byte   `json:"keys"`           // a short hash for each of Texts
	More  bool     `json:"more,omitempty"` // there were more than those
}

// addText adds the match at to set.
func (s *scan) addText(set *TextSet, at span) {
	if set.Texts == nil {
		if s.seen == nil || len(s.seen) > 64 {
			s.seen = map[uint64]struct{}{}
		}
		clear(s.seen)
	}
	text := s.text[at.start:at.end]
	if s.form != nil && bytes.IndexByte(text, normalBreak) >= 0 {
		text = bytes.ReplaceAll(text, []byte{normalBreak}, []byte{' '})
	}
	hash := xxhash.Sum64(text)
	if _, ok := s.seen[hash]; ok {
		return
	}
	s.seen[hash] = struct{}{}
	set.Sum += hash
	if set.More = len(set.Texts) == maxTexts; !set.More {
		at = s.locate(at, len(s.spelled))
		set.Texts = append(set.Texts, tidy(string(s.spelled[at.start:at.end])))
		set.Keys = binary.BigEndian.AppendUint32(set.Keys, uint32(hash))
	}
}

// A TextChange holds the first few texts that have gone, and those that are new.
type TextChange struct{ Before, After []string }

// Since compares s with an earlier set in the same normal form. Either may be empty.
func (s TextSet) Since(earlier TextSet) (_ TextChange, differs bool) {
	if s.Sum == earlier.Sum {
		return TextChange{}, false
	}
	return TextChange{earlier.without(s), s.without(earlier)}, true
}

// without returns the first few texts that other is known to lack.
func (s TextSet) without(other TextSet) (texts []string) {
	if other.More || len(s.Keys) != keySize*len(s.Texts) {
		return nil
	}
	keys := make(map[string]bool, len(other.Texts))
	for key := range slices.Chunk(other.Keys, keySize) {
		keys[string(key)] = true
	}
	for i, text := range s.Texts {
		if !keys[string(s.Keys[i*keySize:][:keySize])] && len(texts) < maxChangedTexts {
			texts = append(texts, text)
		}
	}
	return texts
}
