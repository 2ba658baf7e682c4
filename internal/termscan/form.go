package termscan

import (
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
	ascii    [utf8.RuneSelf]byte
	runes    [1 << 16]atomic.Int32 // 0 until first met
}

var foldedForm, casedForm = newForm(true), newForm(false)

const (
	// irregular stands for the form of a character that joins the one before it,
	// or does not become exactly one character.
	irregular = -1
	// maxCluster bounds, in bytes, how far back a character can change the text.
	maxCluster = 128
	// maxClusters bounds the size of a clusterCache.
	maxClusters = 4096
)

func newForm(foldCase bool) *form {
	f := &form{foldCase: foldCase}
	for c := range f.ascii {
		f.ascii[c] = f.slow(string(rune(c)))[0]
	}
	return f
}

// slow returns the normal form of s, except that it leaves runs of spaces.
func (f *form) slow(s string) string {
	s = strings.Map(plainRune, s)
	if f.foldCase {
		// ToLower is for Cherokee, whose two cases Fold swaps.
		s = strings.ToLower(cases.Fold().String(norm.NFD.String(s)))
	}
	return norm.NFC.String(s)
}

// plainRune drops invisible characters, and gives spaces and quotes one spelling.
func plainRune(r rune) rune {
	switch {
	case r == '\u00ad', r == '\u200b', r == '\u2060', r == '\ufeff':
		return -1
	case unicode.IsSpace(r):
		return ' '
	}
	return straightQuote(r)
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

// of returns the normal form of s.
func (f *form) of(s string) string {
	return string(f.append(nil, []byte(s), clusterCache{}))
}

// append extends dst, which is in the normal form, with that of src.
func (f *form) append(dst, src []byte, cache clusterCache) []byte {
	for len(src) > 0 {
		if src[0] < utf8.RuneSelf {
			dst, src = f.appendASCII(dst, src)
			continue
		}
		r, size := utf8.DecodeRune(src)
		switch r = f.single(r); r {
		case irregular:
			dst, size = f.appendCluster(dst, src, cache)
		case ' ':
			dst, _ = f.appendASCII(dst, []byte{' '})
		default:
			dst = utf8.AppendRune(dst, r)
		}
		src = src[size:]
	}
	return dst
}

// appendASCII converts the ASCII at the start of src, and returns the rest.
func (f *form) appendASCII(dst, src []byte) (_, rest []byte) {
	n, afterSpace := len(dst), 0
	if n > 0 && dst[n-1] == ' ' {
		afterSpace = 1
	}
	dst = slices.Grow(dst, len(src))[:n+len(src)]
	for i, c := range src {
		if c >= utf8.RuneSelf {
			return dst[:n], src[i:]
		}
		// Spaces come too irregularly for a branch: a second one is written, then overwritten.
		c = f.ascii[c]
		space := 0
		if c == ' ' {
			space = 1
		}
		dst[n] = c
		n += 1 - space&afterSpace
		afterSpace = space
	}
	return dst[:n], nil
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

// A clusterCache holds the forms of characters with their accents, of which
// scripts such as Thai and Devanagari repeat a few hundred.
type clusterCache map[string]string

// appendCluster converts the irregular characters at the start of src, together
// with the end of dst that they may join, and says how much of src it took.
func (f *form) appendCluster(dst, src []byte, cache clusterCache) (_ []byte, taken int) {
	for taken < min(len(src), maxCluster) {
		r, size := utf8.DecodeRune(src[taken:])
		if f.single(r) != irregular {
			break
		}
		taken += size
	}
	start := len(dst)
	for start > max(0, len(dst)-maxCluster) {
		r, size := utf8.DecodeLastRune(dst[:start])
		start -= size
		if f.single(r) != irregular {
			break
		}
	}
	dst = append(dst, src[:taken]...)
	normal, ok := cache[string(dst[start:])]
	if !ok {
		if len(cache) == maxClusters {
			clear(cache)
		}
		cluster := string(dst[start:])
		normal = f.slow(cluster)
		cache[cluster] = normal
	}
	return append(dst[:start], normal...), taken
}
