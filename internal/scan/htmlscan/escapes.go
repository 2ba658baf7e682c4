package htmlscan

import (
	"bytes"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/text/encoding"

	"github.com/urltrack/urltrack/internal/scan/lazy"
)

// AppendJSON appends JSON to dst with the escapes in its strings decoded, and then
// any character references, as APIs such as WordPress's give their text as HTML.
func (s Source) AppendJSON(dst []byte) []byte {
	start := len(dst)
	if dst = appendWithoutEscapes(dst, s.Text); bytes.IndexByte(dst[start:], '&') < 0 {
		return dst
	}
	return append(dst[:start], reference().ReplaceAllFunc(dst[start:], func(ref []byte) []byte { return appendUnescaped(nil, ref) })...)
}

// reference needs its semicolon, so that a query such as "?a&copy=1" stays as it is.
var reference = lazy.Regexp(`&#?\w{1,32};`)

func appendWithoutEscapes(dst, text []byte) []byte {
	for {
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

// appendUnescaped appends text with its character references replaced.
func appendUnescaped(dst, text []byte) []byte {
	for {
		i := bytes.IndexByte(text, '&')
		if i < 0 {
			return append(dst, text...)
		}
		dst, text = append(dst, text[:i]...), text[i:]
		end := bytes.IndexByte(text[:min(len(text), len("&#x1F600;"))], ';') + 1
		r := commonReference(text[:end])
		if r == 0 {
			return append(dst, html.UnescapeString(string(text))...)
		}
		dst, text = utf8.AppendRune(dst, r), text[end:]
	}
}

// commonReference spares the commonest references the library's allocations. It
// returns 0 for any other.
func commonReference(ref []byte) rune {
	switch string(ref) {
	case "&lt;":
		return '<'
	case "&gt;":
		return '>'
	case "&amp;":
		return '&'
	case "&quot;":
		return '"'
	case "&nbsp;":
		return '\u00a0'
	}
	if len(ref) < len("&#1;") || ref[1] != '#' {
		return 0
	}
	digits, base := ref[2:len(ref)-1], 10
	if digits[0] == 'x' {
		digits, base = digits[1:], 16
	}
	n, err := strconv.ParseUint(string(digits), base, 32)
	if isWindows1252 := n >= 0x80 && n < 0xA0; err != nil || isWindows1252 {
		return 0
	}
	return rune(n)
}

var nonASCII = lazy.Regexp(`[^[:ascii:]]+`)

// encodeQuery escapes a link's query in its page's charset, as browsers send it.
func encodeQuery(ref []byte, own encoding.Encoding) []byte {
	end := indexFrom(ref, 0, '#')
	start := indexFrom(ref[:end], 0, '?')
	if start == end {
		return ref
	}
	return slices.Concat(ref[:start], nonASCII().ReplaceAllFunc(ref[start:end], func(text []byte) []byte {
		text, _ = own.NewEncoder().Bytes(text) // what it lacks becomes "&#8364;"
		return []byte(url.QueryEscape(string(text)))
	}), ref[end:])
}
