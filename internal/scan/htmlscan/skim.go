package htmlscan

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// skim takes the plain text and the plain tags that most of a page consists of, at
// half the cost of [walker.next]. It stops before anything else.
func (t *textWalk) skim() {
	if t.templates > 0 || len(t.foreign) > 0 || t.noSkimming || t.onBlock != nil {
		return
	}
	const lookahead = 16
	src, i := t.src, t.pos
	if i+lookahead >= len(src) {
		return
	}
	t.out = slices.Grow(t.out, len(src)-i) // what is skimmed does not grow
	for t.look&unseen == 0 && i+lookahead < len(src) {
		if src[i] != '<' {
			// Text is copied a word at a time, as far as a tag or a reference.
			word, n := src[i:i+8], len(t.out)
			stops := bytesEqual(word, '<') | bytesEqual(word, '&')
			*(*[8]byte)(t.out[n : n+8]) = [8]byte(word)
			if stops == 0 {
				t.out, i = t.out[:n+8], i+8
				continue
			}
			size := bits.TrailingZeros64(stops) / 8
			if t.out, i = t.out[:n+size], i+size; src[i] == '&' || i+lookahead >= len(src) {
				break
			}
		}
		var end int
		if src[i+1] == '/' {
			end = t.skimEndTag(i + 2)
		} else {
			end = t.skimStartTag(i + 1)
		}
		if end == 0 {
			break
		}
		i = end
	}
	t.pos = i
}

// skimEndTag takes the end tag of the innermost element, whose name would be at i.
// It returns where the tag ends, or 0 if it is another.
func (t *textWalk) skimEndTag(i int) (end int) {
	last := len(t.open) - 1
	e := &t.open[last]
	shift := 8 * e.nameSize
	if e.nameSize == 0 || (binary.LittleEndian.Uint64(t.src[i:])^uint64(e.key)^'>'<<shift)<<(56-shift) != 0 {
		return 0
	}
	end = i + int(e.nameSize) + len(">")
	if t.look&ownBlock != 0 {
		t.closeFrom(last)
	} else {
		t.open, t.look = t.open[:last], t.open[last-1].look
	}
	return end
}

// skimStartTag takes a start tag whose name, at i, is short and in lower case, and
// whose attributes do not matter. It returns where the tag ends, or 0 for another.
func (t *textWalk) skimStartTag(i int) (end int) {
	src := t.src
	var key tagKey
	var size uint8
	for _, c := range src[i : i+maxShortName] {
		if c-'a' > 'z'-'a' && (c-'0' > 9 || size == 0) {
			break
		}
		key |= tagKey(c) << (8 * size & 63)
		size++
	}
	tag := slotIn(&tags, key)
	if end = i + int(size); size == 0 || class[src[end]]&endsName == 0 || tag.kind&(ownText|changesReading) != 0 {
		return 0
	}
	if t.mayHide, t.selfClosing = false, false; src[end] != '>' {
		if end, t.selfClosing = t.skipAttributes(end); end == len(src) || t.mayHide || t.selfClosing {
			return 0
		}
	}
	parent := &t.open[len(t.open)-1]
	if tag.kind&^formatting != 0 || t.look&blockChildren != 0 || len(t.open) == maxDepth {
		t.startTag(key, size, tag)
	} else {
		t.look &= inherited
		t.open = append(t.open, element{key, tag.kind, parent.inside | tag.kind, t.look, size})
	}
	return end + len(">")
}

// maxShortName is the size of a name that fits in a word together with its ">".
const maxShortName = 7
