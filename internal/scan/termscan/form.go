package termscan

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// A form is the normal form that terms and text share. Its definition is
// [form.slow]; the rest remembers what that gives for each character.
type form struct {
	foldCase bool
	runes    [1 << 16]atomic.Int32 // 0 until first met
}

var foldedForm, casedForm = &form{foldCase: true}, &form{}

const (
	// irregular stands for the form of a character that joins the one before it,
	// or does not become exactly one character.
	irregular = -1
	// maxCluster bounds, in bytes, how far back a character can change the text.
	maxCluster = 128
	// maxClusters bounds the size of a converter's cache.
	maxClusters = 4096
)

// slow returns the normal form of s, except that it leaves runs of spaces.
func (f *form) slow(s string) string {
	var plain strings.Builder
	for _, r := range s {
		switch {
		case isInvisible(r):
		case unicode.IsSpace(r):
			plain.WriteByte(' ')
		case r == 'İ' && f.foldCase:
			plain.WriteByte('i')
		case r == '\u2010', r == '\u2011':
			plain.WriteByte('-')
		case unicode.Is(variants, r):
			plain.WriteString(strings.TrimPrefix(norm.NFKD.String(string(r)), " "))
		default:
			plain.WriteRune(straightQuote(r))
		}
	}
	s = plain.String()
	if f.foldCase {
		// ToLower is for Cherokee, whose two cases Fold swaps.
		s = strings.ReplaceAll(strings.ToLower(cases.Fold().String(norm.NFD.String(s))), "i\u0307", "i")
	}
	return norm.NFC.String(s)
}

// variants are other shapes of ordinary characters. Superscripts, fractions and ™
// are not among them, as they would become part of the word or number before.
var variants = &unicode.RangeTable{
	R16: []unicode.Range16{
		{Lo: '․', Hi: '…', Stride: 1},
		{Lo: '‼', Hi: '‼', Stride: 1},
		{Lo: '⁇', Hi: '⁉', Stride: 1},
		{Lo: 'Ⅰ', Hi: 'ⅿ', Stride: 1},
		{Lo: 0x3300, Hi: 0x33FF, Stride: 1}, // units, such as ㎏
		{Lo: 0xFB00, Hi: 0xFDFF, Stride: 1}, // ligatures and Arabic shapes
		{Lo: 0xFE50, Hi: 0xFFEE, Stride: 1}, // more of those, and small, wide and narrow forms
	},
	R32: []unicode.Range32{{Lo: 0x1D400, Hi: 0x1D7FF, Stride: 1}}, // bold and italic letters
}

func isInvisible(r rune) bool {
	return r >= '\u00ad' && (r == '\u034f' || unicode.In(r, unicode.Cf, unicode.Variation_Selector) &&
		!unicode.Is(unicode.Prepended_Concatenation_Mark, r))
}

func straightQuote(r rune) rune {
	switch r {
	case '‘', '’', '‚', '‛':
		return '\''
	case '“', '”', '„', '‟':
		return '"'
	}
	return r
}

// of returns the normal form of a term.
func (f *form) of(term string) string {
	c := converter{form: f}
	return string(c.append(nil, appendCollapsed(nil, []byte(strings.ReplaceAll(term, string(inputBreak), " ")))))
}

// single returns the one character that r becomes, or irregular.
func (f *form) single(r rune) rune {
	if int(r) >= len(f.runes) {
		return irregular
	}
	if known := f.runes[r].Load(); known != 0 {
		return known
	}
	return f.learn(r)
}

func (f *form) learn(r rune) rune {
	s := f.slow(string(r))
	result, size := utf8.DecodeRuneInString(s)
	if s == "" || size < len(s) || joinsPrevious(r) || joinsPrevious(result) {
		result = irregular
	}
	f.runes[r].Store(result)
	return result
}

func joinsPrevious(r rune) bool {
	return !norm.NFC.PropertiesString(string(r)).BoundaryBefore()
}

// A converter puts text in a normal form.
type converter struct {
	*form
	// clusters holds the forms of characters with their accents, of which scripts
	// such as Thai and Devanagari repeat a few hundred.
	clusters map[string]string
	// shifts tells, for the last text, where its normal form gets out of step with it.
	shifts     []shift
	sawInvalid bool // that text is not all UTF-8
}

// A shift is a place in a text and in its normal form, from which on they are in step.
type shift struct{ source, normal int }

// append extends dst, which is in the normal form, with that of src, which is
// from appendCollapsed.
func (c *converter) append(dst, src []byte) []byte {
	c.shifts, c.sawInvalid = c.shifts[:0], false
	for i, lead := 0, len(dst); i < len(src); {
		size := 1
		switch {
		case isSpace(src[i]):
			dst = appendSpace(dst, src[i])
		case src[i] < utf8.RuneSelf:
			dst, size = c.appendASCII(dst, src[i:])
		default:
			dst, size = c.appendOther(dst, src[i:])
		}
		if i += size; len(dst)-i != lead {
			for len(c.shifts) > 0 && c.shifts[len(c.shifts)-1].normal >= len(dst) {
				c.shifts = c.shifts[:len(c.shifts)-1]
			}
			c.shifts, lead = append(c.shifts, shift{i, len(dst)}), len(dst)-i
		}
	}
	return dst
}

// appendASCII converts the ASCII at the start of src, and says how much that is.
func (f *form) appendASCII(dst, src []byte) (_ []byte, taken int) {
	var fold uint64
	if f.foldCase {
		fold = highBits
	}
	dst = slices.Grow(dst, len(src))
	out := dst[len(dst):][:len(src)]
	for ; taken+8 <= len(src); taken += 8 {
		w := binary.LittleEndian.Uint64(src[taken:])
		capitals := bytesBelow(w, 'Z'+1) &^ bytesBelow(w, 'A')
		binary.LittleEndian.PutUint64(out[taken:], w|capitals&fold>>2)
		if w&highBits != 0 {
			taken += bits.TrailingZeros64(w&highBits) / 8
			return dst[:len(dst)+taken], taken
		}
	}
	for ; taken < len(src) && src[taken] < utf8.RuneSelf; taken++ {
		out[taken] = src[taken]
		if f.foldCase && src[taken]-'A' <= 'Z'-'A' {
			out[taken] += 'a' - 'A'
		}
	}
	return dst[:len(dst)+taken], taken
}

// appendOther converts the run of characters at the start of src that are their
// own form, or else one that is not, and says how much of src it took.
func (c *converter) appendOther(dst, src []byte) (_ []byte, taken int) {
	for taken < len(src) && src[taken] >= utf8.RuneSelf {
		r, size := utf8.DecodeRune(src[taken:])
		switch normal := c.single(r); {
		case normal == r && size > 1:
			taken += size
		case taken > 0:
			return append(dst, src[:taken]...), taken
		case normal == irregular:
			return c.appendCluster(dst, src)
		case normal == ' ':
			return appendSpace(dst, ' '), size
		default:
			c.sawInvalid = c.sawInvalid || size == 1
			return utf8.AppendRune(dst, normal), size
		}
	}
	return append(dst, src[:taken]...), taken
}

// appendCluster converts the irregular characters at the start of src, together
// with the end of dst that they may join, and says how much of src it took.
func (c *converter) appendCluster(dst, src []byte) (_ []byte, taken int) {
	for taken < min(len(src), maxCluster) {
		r, size := utf8.DecodeRune(src[taken:])
		if c.single(r) != irregular {
			break
		}
		taken += size
	}
	start := len(dst)
	for start > max(0, len(dst)-maxCluster) && !isSpace(dst[start-1]) {
		r, size := utf8.DecodeLastRune(dst[:start])
		start -= size
		if c.single(r) != irregular {
			break
		}
	}
	dst = append(dst, src[:taken]...)
	normal, ok := c.clusters[string(dst[start:])]
	if !ok {
		if len(c.clusters) == maxClusters || c.clusters == nil {
			c.clusters = map[string]string{}
		}
		cluster := string(dst[start:])
		normal = c.slow(cluster)
		c.clusters[cluster] = normal
	}
	return append(dst[:start], normal...), taken
}
