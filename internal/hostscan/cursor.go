package hostscan

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strings"
)

// A cursor jumps to the places where a scheme may end: at a colon, or at the
// percent sign of an encoded one.
type cursor struct {
	find func(text []byte, from int) int // returns len(text) if there is no such place
	at   int
}

// marksAreRare reports whether jumping to every colon and percent sign, which
// bytes.IndexByte does fastest, is likely to beat the search for an anchor.
func marksAreRare(text []byte) bool {
	const sampleSize, breakEvenGap = 8 << 10, 128
	sample := text[:min(len(text), sampleSize)]
	return bytes.Count(sample, []byte(":"))+bytes.Count(sample, []byte("%")) < len(sample)/breakEvenGap
}

// A mark is a byte that may follow a scheme.
type mark byte

func (m mark) next(text []byte, from int) int {
	if i := bytes.IndexByte(text[from:], byte(m)); i >= 0 {
		return from + i
	}
	return len(text)
}

// An anchor is a pair of letters to search for: the last two of a
// scheme, before any final s. One anchor, "tp", serves http and https in all
// their escaped forms, and is far rarer than a colon in logs and JSON.
type anchor [2]byte

func anchorOf(scheme string) anchor {
	if len(scheme) > len(anchor{}) {
		scheme = strings.TrimSuffix(scheme, "s")
	}
	return anchor{scheme[len(scheme)-2], scheme[len(scheme)-1]}
}

// next returns the first place from from on where a colon or a percent
// sign follows the anchor and perhaps an s, or len(text).
func (a anchor) next(text []byte, from int) int {
	for i := max(from-len("tps"), 0); ; i++ {
		i += a.index(text[i:])
		at := i + len(a)
		if at < len(text) && lower(text[at]) == 's' {
			at++
		}
		if at >= len(text) {
			return len(text)
		}
		if at >= from && (text[at] == ':' || text[at] == '%') {
			return at
		}
	}
}

// index returns the first place where the anchor may be, in either case, or len(text).
// It compares eight places in each word, ignoring two bits of every byte.
func (a anchor) index(text []byte) int {
	const (
		eachByte = 0x0101010101010101
		compared = 0x5f
		step     = 64
	)
	first, second := uint64(a[0])*eachByte, uint64(a[1])*eachByte
	mask, carry := opaque[0], opaque[1]
	// The top bit of a byte of the result is clear where the pair starts.
	misses := func(b []byte) uint64 {
		return ((binary.LittleEndian.Uint64(b)^first)|(binary.LittleEndian.Uint64(b[1:])^second))&mask + carry
	}
	i := 0
	for ; i+step < len(text); i += step {
		b := (*[step + 1]byte)(text[i:])
		if misses(b[0:])&misses(b[8:])&misses(b[16:])&misses(b[24:])&
			misses(b[32:])&misses(b[40:])&misses(b[48:])&misses(b[56:])|carry != ^uint64(0) {
			break
		}
	}
	for ; i+8 < len(text); i += 8 {
		if hits := ^(misses(text[i:]) | carry); hits != 0 {
			return i + bits.TrailingZeros64(hits)/8
		}
	}
	for ; i+1 < len(text); i++ {
		if ((text[i]^a[0])|(text[i+1]^a[1]))&compared == 0 {
			return i
		}
	}
	return len(text)
}

// opaque holds two constants of index. As variables they stay in registers.
var opaque = [2]uint64{0x5f5f5f5f5f5f5f5f, 0x7f7f7f7f7f7f7f7f}
