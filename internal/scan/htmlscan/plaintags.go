package htmlscan

import (
	"math/bits"
	"strings"
)

// changingReading names the elements that change how what follows their start tag is read.
const changingReading = "template svg math script style title textarea xmp iframe noembed noframes noscript plaintext"

// mayMatter has a bit for the first three letters of each name that an Outline or the
// walker cares about, and for all that start with "a". A letter stands as its low five bits.
var mayMatter = func() (set [32][32]uint32) {
	for name := range strings.FieldsSeq(changingReading + " base frame link meta") {
		set[name[0]%32][name[1]%32] |= 1 << (name[2] % 32)
	}
	for second := range set['a'%32] {
		set['a'%32][second] = ^uint32(0)
	}
	return set
}()

// nextNotPlain is next, but may pass over tags such as <span> and their text.
func (w *walker) nextNotPlain(attributesMatter bool) bool {
	if len(w.foreign) == 0 {
		w.pos = skipPlainTags(w.src, w.pos, attributesMatter)
	}
	return w.next()
}

// skipPlainTags returns where the first tag from i on starts that an Outline or
// the walker itself may care about. Most of a page is tags such as <span>, and
// this passes over them several times as fast as the walker. If attributes
// matter, it stops at a tag that has any but a class.
func skipPlainTags(src []byte, i int, attributesMatter bool) int {
	const lookahead = 16
	for i+lookahead < len(src) {
		if src[i] != '<' {
			if i = indexNear(src, i, '<'); i+lookahead >= len(src) {
				break
			}
		}
		end := 0
		switch name := src[i+1 : i+lookahead]; {
		case name[0] == '/':
			if isLetter(name[1]) && !equalFold(name[1:5], "temp") {
				end = plainTagEnd(src, i+2)
			}
		case !isLetter(name[0]) || mayMatter[name[0]%32][name[1]%32]>>(name[2]%32)&1 != 0:
		case attributesMatter:
			end = bareTagEnd(src, i+2)
		default:
			end = plainTagEnd(src, i+2)
		}
		if end == 0 {
			break
		}
		i = end
	}
	return i
}

// bareTagEnd returns the end of the tag whose name i is in, or 0 if it has an attribute other than a class.
func bareTagEnd(src []byte, i int) int {
	for i < len(src) && class[src[i]]&endsName == 0 {
		i++
	}
	if i+8 <= len(src) && string(src[i:i+8]) == ` class="` {
		i = indexNear(src, i+8, '"') + 1
	}
	if i < len(src) && src[i] == '>' {
		return i + 1
	}
	return 0
}

// plainTagEnd returns the end of the tag that i is in, or 0 if the next ">" may be inside
// a quoted value. It is not if the tag has no quotes, or only double ones, of which the
// last stands right before it and opens no value.
func plainTagEnd(src []byte, i int) int {
	var quotes uint64
	for ; i+8 <= len(src); i += 8 {
		word := src[i : i+8]
		quotes |= bytesEqual(word, '"')
		stops := bytesEqual(word, '>') | bytesEqual(word, '\'')
		if stops == 0 {
			continue
		}
		i += bits.TrailingZeros64(stops) / 8
		if src[i] == '>' && (quotes == 0 || src[i-1] == '"' && class[src[i-2]]&(space|equals) == 0) {
			return i + 1
		}
		break
	}
	return 0
}
