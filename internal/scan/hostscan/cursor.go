package hostscan

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// A cursor jumps from one place that is worth a look to the next.
type cursor struct {
	mark  byte     // the byte that it stops at, or anchor
	after *charSet // if set, the bytes that the mark must follow
	at    int      // the length of the text if there is no more such place
}

// anchor is the mark of a cursor that stops only at the colon or percent sign after
// "http" or "hxxp". Those letters are far rarer than a colon in logs and JSON.
const anchor = 0

// placeCursors returns the cursors that suit buf[from:], each at its first place.
func (s *Scanner) placeCursors(buf []byte, from int) []cursor {
	s.cursors = s.cursors[:0]
	if s.webOnly && anchorIsBest(buf, from) {
		c := cursor{mark: anchor}
		for c.advance(buf, max(from-maxSchemeGap, 0)); c.at < from; {
			c.advance(buf, c.at+1)
		}
		s.cursors = append(s.cursors, c)
	} else {
		s.addCursors(":%", s.endsOne, buf, from) // a wrapped link's colon is percent-encoded
	}
	if s.stream.Kind == HTML {
		s.addCursors("=", nil, buf, from)
	}
	if s.options.Bare {
		s.addCursors(".", nil, buf, from)
		s.addCursors(")", &dotEnds, buf, from)
		s.addCursors("]", &dotAndAddressEnds, buf, from)
	}
	return s.cursors
}

func (s *Scanner) addCursors(marks string, after *charSet, buf []byte, from int) {
	for i := range len(marks) {
		c := cursor{mark: marks[i], after: after}
		c.advance(buf, from)
		s.cursors = append(s.cursors, c)
	}
}

// anchorIsBest reports whether the search for the anchor is likely to beat jumping to every
// colon and percent sign, which bytes.IndexByte does fastest. It cannot see UTF-16, which has NULs.
func anchorIsBest(buf []byte, from int) bool {
	const sampleSize, breakEvenGap, tooShortToMatter = 4 << 10, 170, 256
	sample := firstBytes(buf[from:], sampleSize)
	return len(sample) > tooShortToMatter &&
		bytes.Count(sample, []byte(":"))+bytes.Count(sample, []byte("%")) >= len(sample)/breakEvenGap &&
		bytes.IndexByte(buf[max(from-1, 0):], 0) < 0
}

// advance moves the cursor to its first place in text[from:].
func (c *cursor) advance(text []byte, from int) {
	if c.mark == anchor {
		c.at = nextAnchored(text, from)
		return
	}
	for ; ; from++ {
		i := bytes.IndexByte(text[from:], c.mark)
		if i < 0 {
			c.at = len(text)
			return
		}
		if from += i; c.after == nil || c.after.ends(text[:from]) {
			c.at = from
			return
		}
	}
}

// The bytes before a bracket that closes a defanged "dot", or else an IPv6 address.
var dotEnds, dotAndAddressEnds = setOf("tT"), setOf("tT" + digitChars + "abcdefABCDEF")

var disguiseStarts = setOf(openingBrackets + "]\\\x1b")

// nextAnchored returns the colon or percent sign that follows the first web scheme in text[from:], or len(text).
func nextAnchored(text []byte, from int) int {
	for i := from; ; i++ {
		i += indexAnchor(text[i:])
		at := i + len("http")
		if at < len(text) && lower(text[at]) == 's' {
			at++
		}
		switch {
		case at >= len(text):
			return len(text)
		case lower(text[i+len("htt")]) != 'p':
		case text[at] == ':' || text[at] == '%':
			return at
		case disguiseStarts[text[at]]:
			if gap := bytes.IndexAny(firstBytes(text[at:], maxSchemeGap), ":%"); gap >= 0 {
				return at + gap
			}
		}
	}
}

// indexAnchor returns the first place where an h may stand before a doubled letter, in either
// case, or len(text). It compares eight places in each word, ignoring two bits of every byte.
func indexAnchor(text []byte) int {
	const (
		compared = 0x5f
		step     = 64
	)
	mask, carry, h := opaque[0], opaque[1], opaque[2]
	// The top bit of a byte of the result is clear where the three start.
	misses := func(b []byte) uint64 {
		le := binary.LittleEndian
		return ((le.Uint64(b)^h)|(le.Uint64(b[1:])^le.Uint64(b[2:])))&mask + carry
	}
	i := 0
	for ; i+step+2 <= len(text); i += step {
		b := (*[step + 2]byte)(text[i:])
		if misses(b[0:])&misses(b[8:])&misses(b[16:])&misses(b[24:])&
			misses(b[32:])&misses(b[40:])&misses(b[48:])&misses(b[56:])|carry != ^uint64(0) {
			break
		}
	}
	for ; i+8+2 <= len(text); i += 8 {
		if hits := ^(misses(text[i:]) | carry); hits != 0 {
			return i + bits.TrailingZeros64(hits)/8
		}
	}
	for ; i+2 < len(text); i++ {
		if ((text[i]^'h')|(text[i+1]^text[i+2]))&compared == 0 {
			return i
		}
	}
	return len(text)
}

// opaque holds the constants of indexAnchor. As variables they stay in registers.
var opaque = [3]uint64{0x5f5f5f5f5f5f5f5f, 0x7f7f7f7f7f7f7f7f, 'h' * 0x0101010101010101}
