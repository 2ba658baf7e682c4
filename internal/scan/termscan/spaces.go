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
		// Words with a space or a line end between them are copied eight bytes at a time.
		for ; i+9 <= len(src); i, n = i+8, n+8 {
			nine := (*[9]byte)(src[i:])
			w := binary.LittleEndian.Uint64(nine[:])
			low, lineEnds := bytesBelow(w, ' '+1), bytesBelow(w^ones*'\n', 1)
			w ^= lineEnds >> 7 * ('\n' ^ ' ')
			binary.LittleEndian.PutUint64(dst[n:n+8], w)
			if odd := bytesBelow(w, ' ') | low&bytesBelow(binary.LittleEndian.Uint64(nine[1:]), ' '+1); odd != 0 {
				i, n = i+bits.TrailingZeros64(odd)/8, n+bits.TrailingZeros64(odd)/8
				break
			}
		}
		dst[n] = src[i]
		if isSpace(src[i]) {
			dst[n], i = readSpaces(src, i)
		} else {
			i++
		}
		n++
	}
	return dst[:n]
}

// readSpaces returns what the run of white space at i becomes, and where it ends.
func readSpaces(src []byte, i int) (c byte, end int) {
	var breaks uint64
	for ; i+8 <= len(src); i += 8 {
		w := binary.LittleEndian.Uint64(src[i:])
		others := highBits &^ (bytesBelow(w^ones*' ', 1) | bytesBelow(w, '\r'+1)&^bytesBelow(w, '\t'))
		breaks |= bytesBelow(w^ones*inputBreak, 1) & (others&-others - 1)
		if others != 0 {
			i += bits.TrailingZeros64(others) / 8
			break
		}
	}
	for ; i < len(src) && isSpace(src[i]); i++ {
		if src[i] == inputBreak {
			breaks = 1
		}
	}
	c = ' '
	if breaks != 0 {
		c = normalBreak
	}
	return c, i
}

// replaceBreaks makes a space of each normalBreak.
func replaceBreaks(text []byte) {
	for ; len(text) >= 8; text = text[8:] {
		w := binary.LittleEndian.Uint64(text)
		binary.LittleEndian.PutUint64(text, w^bytesBelow(w^ones*normalBreak, 1)>>7*(normalBreak^' '))
	}
	for i, c := range text {
		if c == normalBreak {
			text[i] = ' '
		}
	}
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
