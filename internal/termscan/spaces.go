package termscan

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	// inputBreak parts the blocks of a text, and normalBreak stands for it in the
	// normal form. A plain term, whose own white space is a space, cannot cross it.
	inputBreak, normalBreak = '\f', '\n'

	// For working on the eight bytes of a word at once.
	ones, highBits = 0x0101010101010101, 0x8080808080808080
)

// bytesBelow sets the high bit of each byte of w that is less than c.
func bytesBelow(w uint64, c byte) uint64 { return ^(w&^highBits + ones*uint64(0x80-c) | w) & highBits }

func isSpace(c byte) bool { return c == ' ' || c-'\t' <= '\r'-'\t' }

// appendCollapsed appends src with each run of ASCII white space as one space,
// or as a normalBreak if it holds an inputBreak.
func appendCollapsed(dst, src []byte) []byte {
	n := len(dst)
	dst = slices.Grow(dst, len(src))[:n+len(src)]
	for i := 0; i < len(src); {
		// Words with single spaces between them are copied whole.
		for i+9 <= len(src) {
			w, next := binary.LittleEndian.Uint64(src[i:]), binary.LittleEndian.Uint64(src[i+1:])
			binary.LittleEndian.PutUint64(dst[n:], w)
			if odd := bytesBelow(w, ' ') | bytesBelow(w, ' '+1)&bytesBelow(next, ' '+1); odd != 0 {
				i, n = i+bits.TrailingZeros64(odd)/8, n+bits.TrailingZeros64(odd)/8
				break
			}
			i, n = i+8, n+8
		}
		c := src[i]
		if isSpace(c) {
			for c = ' '; i < len(src) && isSpace(src[i]); i++ {
				if src[i] == inputBreak {
					c = normalBreak
				}
			}
		} else {
			i++
		}
		dst[n] = c
		n++
	}
	return dst[:n]
}

// appendSpace appends a space or a normalBreak, or joins it to the one that dst ends with.
func appendSpace(dst []byte, c byte) []byte {
	if last := len(dst) - 1; last >= 0 && isSpace(dst[last]) {
		dst[last] = min(dst[last], c)
		return dst
	}
	return append(dst, c)
}

// firstSpace returns the index of the first space or control character, or -1.
// It reads whole words of eight bytes, and so may miss one in the last few.
func firstSpace(text []byte) int {
	for i := 0; i+8 <= len(text); i += 8 {
		if spaces := bytesBelow(binary.LittleEndian.Uint64(text[i:]), ' '+1); spaces != 0 {
			return i + bits.TrailingZeros64(spaces)/8
		}
	}
	return -1
}

// lastSpace is firstSpace from the other end.
func lastSpace(text []byte) int {
	for i := len(text); i >= 8; i -= 8 {
		if spaces := bytesBelow(binary.LittleEndian.Uint64(text[i-8:]), ' '+1); spaces != 0 {
			return i - 1 - bits.LeadingZeros64(spaces)/8
		}
	}
	return -1
}
