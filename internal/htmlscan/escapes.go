package htmlscan

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// AppendJSON appends JSON to dst with the escapes in its strings decoded.
func (s Source) AppendJSON(dst []byte) []byte {
	for text := s.Text; ; {
		i := bytes.IndexByte(text, '\\')
		if i < 0 || i == len(text)-1 {
			return append(dst, text...)
		}
		dst, text = append(dst, text[:i]...), text[i:]
		r, size := '\\', 1
		if i := strings.IndexByte(`"\/bfnrt`, text[1]); i >= 0 {
			r, size = rune("\"\\/\b\f\n\r\t"[i]), 2
		} else if unit, ok := codeUnit(text); ok {
			r, size = unit, len(`\u0000`)
			if low, ok := codeUnit(text[size:]); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
				r, size = utf16.DecodeRune(r, low), 2*size
			}
		}
		dst, text = utf8.AppendRune(dst, r), text[size:]
	}
}

// codeUnit reads the \uXXXX that text starts with.
func codeUnit(text []byte) (rune, bool) {
	if len(text) < len(`\u0000`) || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	unit, err := strconv.ParseUint(string(text[2:6]), 16, 16)
	return rune(unit), err == nil
}

// AppendXML appends XML to dst with its references decoded and its CDATA sections
// unwrapped. Of an RSS or Atom feed it appends only the text that a reader sees.
func (s Source) AppendXML(dst []byte) []byte {
	if w, isAtom := s.feed(); w != nil {
		return appendFeed(dst, w, isAtom)
	}
	for rest := s.Text; len(rest) > 0; {
		var markup, literal []byte
		markup, rest, _ = bytes.Cut(rest, []byte("<![CDATA["))
		literal, rest, _ = bytes.Cut(rest, []byte("]]>"))
		dst = append(appendUnescaped(dst, markup), literal...)
	}
	return dst
}
