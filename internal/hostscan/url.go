package hostscan

import (
	"bytes"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxURL is the length in bytes at which a URL is cut.
const MaxURL = 8 << 10

// URLs calls found with each URL in r that a Tally would count, until found fails.
func (s *Scanner) URLs(r io.Reader, found func(url string) error) error {
	var url []byte
	return s.scan(r, func(c candidate) error {
		a, ok := s.parser.parse(c)
		if !ok {
			return nil
		}
		if c.wrapped != nil {
			c.text, _ = cutSeparator(s.unwrap(c.wrapped, wholeURL))
			a, _ = s.parser.parse(c)
		}
		url = append(append(url[:0], c.scheme...), "://"...)
		url = appendAuthority(url, a)
		url = appendPath(url, a.rest[portLength(a.rest):])
		return found(string(url))
	})
}

func appendAuthority(url []byte, a authority) []byte {
	if len(url)+3*len(a.user)+maxName+len("[]:65535") <= MaxURL {
		for i, c := range a.user {
			if url = append(url, c); c == '%' && !isPercentEscape(a.user[i:]) {
				url = append(url, "25"...)
			}
		}
	}
	if bytes.IndexByte(a.host, ':') >= 0 {
		url = append(append(append(url, '['), a.host...), ']')
	} else {
		url = append(url, a.host...)
	}
	return append(url, a.rest[:portLength(a.rest)]...)
}

const (
	openingBrackets    = "([{"
	closingBrackets    = ")]}"
	closingPunctuation = ".,;:!?*" + openingBrackets
)

var plainPathChars = setOf(alphanumericChars + "-._~/?#=+,;:!$*@^")

// appendPath appends the path, query and fragment that start text, if any do.
func appendPath(url, text []byte) []byte {
	if r, _ := decodeText(text); !oneOf(r, "/?#") {
		return url
	}
	start := len(url)
	var open [len(openingBrackets)]int
	for {
		n := plainPathChars.span(text[:min(len(text), MaxURL-len(url))])
		url, text = append(url, text[:n]...), text[n:]

		if n := wordBreakLength(text); n > 0 {
			text = text[n:]
			continue
		}
		r, size := decodeText(text)
		if i := strings.IndexRune(openingBrackets, r); i >= 0 {
			open[i]++
		} else if i := strings.IndexRune(closingBrackets, r); i >= 0 {
			if open[i]--; open[i] < 0 {
				break
			}
		} else if endsURL(r) {
			break
		}
		longer := utf8.AppendRune(url, r)
		switch {
		case isPercentEscape(text):
			longer, size = append(longer, text[1:3]...), 3
		case r == '%': // a bare one, which net/url would refuse
			longer = append(longer, "25"...)
		case r == softHyphen:
			longer = url
		}
		if len(longer) > MaxURL {
			break
		}
		url, text = longer, text[size:]
	}
	return url[:start+len(bytes.TrimRight(url[start:], closingPunctuation))]
}

func endsURL(r rune) bool {
	if r < utf8.RuneSelf {
		return r <= ' ' || oneOf(r, "\"'`<>|\\\x7f")
	}
	return r == utf8.RuneError || r != softHyphen && !unicode.In(r, unicode.L, unicode.M, unicode.N, unicode.So, unicode.Sc)
}
