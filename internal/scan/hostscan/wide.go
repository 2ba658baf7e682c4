package hostscan

import (
	"bytes"
	"slices"
	"unicode/utf16"
	"unicode/utf8"
)

// examineWide reports the URL in UTF-16 whose colon is buf[at], if there is one.
// Windows programs, shortcuts and event logs store their text so, among binary data.
// Both byte orders look alike here, as a NUL stands between each two letters.
func (s *Scanner) examineWide(at int) error {
	buf := s.stream.buf
	if at < len("t\x00p\x00") || buf[at-3] != 0 || buf[at-2] == 0 || !s.endsOne[buf[at-2]] {
		return nil
	}
	s.narrowed = s.narrowed[:0]
	start := at
	for ; start >= 2 && at-start < 2*maxScheme && buf[start-1] == 0 && buf[start-2] >= ' '; start -= 2 {
		s.narrowed = append(s.narrowed, buf[start-2])
	}
	slices.Reverse(s.narrowed)
	colon := len(s.narrowed)
	if scheme, _, _ := s.schemes.endingDisguised(s.narrowed); scheme == nil {
		return nil
	}
	wide, edge := s.stream.window(at)
	c := s.begin(at, edge)
	c.binary = true
	s.narrow(c, wide, start > 0 && buf[start-1] == 0)
	if c.needsMore {
		return errNeedMore
	}
	return s.examine(c, s.narrowed[:colon], s.narrowed[colon:])
}

// narrow appends to s.narrowed the little-endian text that starts wide, up to a space or to
// what is more likely data. Read so, big-endian text differs only in its last letter.
func (s *Scanner) narrow(c *candidate, wide []byte, maybeBigEndian bool) {
	const maxAuthority = 512
	start, slashes := len(s.narrowed), 0
	for ; len(wide) >= 2; wide = wide[2:] {
		r, inPath := rune(wide[0])|rune(wide[1])<<8, slashes > len("//")
		if length := len(s.narrowed) - start; length > MaxURL || length > maxAuthority && (!inPath || !s.stream.wholeURLs) {
			c.edge = cutOff
			return
		}
		if r >= utf8.RuneSelf && maybeBigEndian && endsBigEndian(s.narrowed[start:], wide[0], inPath) {
			s.narrowed, r = append(s.narrowed, wide[0]), 0
		}
		if r <= ' ' || utf16.IsSurrogate(r) || r >= utf8.RuneSelf && inPath && !isCommonLetter(r) && r > 'ÿ' {
			s.narrowed, c.edge = append(s.narrowed, ' '), inputEnds
			return
		}
		if s.narrowed = utf8.AppendRune(s.narrowed, r); r == '/' {
			slashes++
		}
	}
	if c.reachEnd(); len(wide) == 1 && wide[0] < utf8.RuneSelf && c.edge == inputEnds || len(s.narrowed) == start {
		s.narrowed = append(s.narrowed, wide...)
	}
}

// endsBigEndian reports whether last, the low byte of what looks like a rare
// character, is better taken for the last letter of the host that url ends with.
func endsBigEndian(url []byte, last byte, inPath bool) bool {
	if inPath || !alphanumeric[last] && last != '/' {
		return false
	}
	name := bytes.ToLower(append(slices.Clip(lastBytes(url, hostChars.spanBack(url))), last))
	return last == '/' || endsLikeAHost(name)
}
