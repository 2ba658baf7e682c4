package htmlscan

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// readAttribute reads the attribute that starts at i, and returns where it ends.
func readAttribute(src []byte, i int) (name, value []byte, end int) {
	start := i
	for i++; i < len(src) && class[src[i]]&(endsName|equals) == 0; {
		i++
	}
	name = src[start:i]
	if i = skipSpace(src, i); i == len(src) || src[i] != '=' {
		return name, nil, i
	}
	i = skipSpace(src, i+1)
	if i < len(src) && (src[i] == '"' || src[i] == '\'') {
		end = indexFrom(src, i+1, src[i])
		return name, src[i+1 : end], min(end+1, len(src))
	}
	for end = i; end < len(src) && class[src[end]]&space == 0 && src[end] != '>'; {
		end++
	}
	return name, src[i:end], end
}

// indexFrom returns the index of the first c from i on, or len(b).
func indexFrom(b []byte, i int, c byte) int {
	if n := bytes.IndexByte(b[i:], c); n >= 0 {
		return i + n
	}
	return len(b)
}

// indexNear is indexFrom for a byte that is often among the next few.
func indexNear(b []byte, i int, c byte) int {
	if i+8 > len(b) {
		return indexFrom(b, i, c)
	}
	if found := bytesEqual(b[i:], c); found != 0 {
		return i + bits.TrailingZeros64(found)/8
	}
	return indexFrom(b, i+8, c)
}

const ones = 0x0101010101010101

// bytesEqual looks for c in the first eight bytes of b at once. The lowest bit that
// it sets is in the first byte that is c.
func bytesEqual(b []byte, c byte) uint64 {
	w := binary.LittleEndian.Uint64(b) ^ ones*uint64(c)
	return (w - ones) &^ w & (ones << 7)
}

func skipSpace(b []byte, i int) int {
	for i < len(b) && class[b[i]]&space != 0 {
		i++
	}
	return i
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

func isDigit(c byte) bool { return c-'0' < 10 }

// equalFold compares b with a lower-case ASCII name.
func equalFold(b []byte, name string) bool {
	if len(b) != len(name) {
		return false
	}
	for i, c := range b {
		if c|class[c]&upper != name[i] {
			return false
		}
	}
	return true
}

// Classes of bytes.
const (
	space    = 1
	endsName = 2
	equals   = 4
	upper    = 'a' - 'A'
)

const spaces = " \t\n\f\r"

var class = func() (class [256]byte) {
	for _, c := range spaces {
		class[c] = space | endsName
	}
	class['/'], class['>'], class['='] = endsName, endsName, equals
	for c := 'A'; c <= 'Z'; c++ {
		class[c] = upper
	}
	return class
}()
