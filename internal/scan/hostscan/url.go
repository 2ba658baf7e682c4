package hostscan

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxURL is the length in bytes at which a URL is cut.
const MaxURL = 8 << 10

// A Match is one URL.
type Match struct {
	URL, Host string
	Line      int // 0 unless the input is Numbered
	Defanged  bool
}

// Matches calls found with each URL in the input that Count would count, until found fails.
func (s *Scanner) Matches(in Input, found func(Match) error) error {
	s.stream = stream{Input: in, wholeURLs: true, found: func(c *candidate) error {
		if !s.stream.wantsURL(c) {
			return nil
		}
		url := string(s.url)
		m := Match{URL: url, Host: url[c.hostStart:c.hostEnd], Defanged: c.defanged}
		if in.Numbered {
			m.Line = s.stream.lineAt(c.at)
		}
		return found(m)
	}}
	return s.scan()
}

func (st *stream) wantsURL(c *candidate) bool {
	return st.wholeURLs && (st.Only == nil || st.Only(c.host))
}

// buildURL writes the whole URL of a parsed candidate to s.url.
func (s *Scanner) buildURL(c *candidate) {
	url := s.url[:0]
	if c.scheme != "" {
		url = append(append(url, c.scheme...), "://"...)
	}
	url = c.appendAuthority(url)
	if c.wrapped != nil { // only its authority has been decoded
		restAt := len(s.unwrapped) - len(c.rest)
		if whole := s.unwrap(c.wrapped, wholeURL); len(c.rest) > 0 && restAt+len(c.rest) <= len(whole) {
			c.rest = whole[restAt:]
		}
	}
	if path, ok := c.valuePath(); ok {
		s.url = c.appendValuePath(url, path)
		return
	}
	if c.separator == 0 {
		c.separator = s.stream.firstColumnSeparator(c)
	}
	s.url = c.appendPath(url)
}

func (c *candidate) appendAuthority(url []byte) []byte {
	if len(url)+3*len(c.user)+maxName+len("[]:65535") <= MaxURL {
		for i, char := range c.user {
			if plainUserChars[char] || isPercentEscape(c.user[i:]) {
				url = append(url, char)
			} else {
				url = appendEscaped(url, char)
			}
		}
	}
	isIPv6 := bytes.IndexByte(c.host, ':') >= 0
	if isIPv6 {
		url = append(url, '[')
	}
	c.hostStart, c.hostEnd = len(url), len(url)+len(c.host)
	if url = append(url, c.host...); isIPv6 {
		url = append(url, ']')
	}
	return append(url, c.port...)
}

var plainUserChars = setOf(alphanumericChars + "-._~:+=!$*,;&@")

func appendEscaped(url []byte, c byte) []byte {
	const hex = "0123456789ABCDEF"
	return append(url, '%', hex[c>>4], hex[c&15])
}

const (
	openingBrackets = "([{"
	closingBrackets = ")]}"
)

var (
	plainPathChars     = setOf(alphanumericChars + "-._~/?#=+,;:!$*@^")
	plainFieldChars    = setOf(alphanumericChars + "-._~/?#=+:!$*@^") // without the separators
	closingPunctuation = setOf(".,;:!?*" + openingBrackets)
)

// appendPath appends the path, query and fragment that follow the authority in running text, if any do.
func (c *candidate) appendPath(url []byte) []byte {
	text := skipColours(c.rest)
	if hasSuffix(c.before, proofpointV3) {
		text, _, _ = bytes.Cut(firstBytes(text, MaxURL), []byte(proofpointV3End))
	}
	if r, _ := decodeText(text); !oneOf(r, "/?#") {
		return url
	}
	start := len(url)
	var open [len(openingBrackets)]int
	plain := &plainPathChars
	if c.separator != 0 {
		plain = &plainFieldChars
	}
	for {
		n := plainPathLength(firstBytes(text, MaxURL-len(url)), plain)
		url, text = append(url, text[:n]...), text[n:]

		if pathEnds.starts(text) || c.separator != 0 && len(text) > 0 && text[0] == c.separator {
			break
		}
		r, size := decodeText(text)
		if n := markupLength(text, r); n > 0 {
			text = text[n:]
			continue
		}
		if n := defangedDotLength(text); n > len("[.") {
			r, size, c.defanged = '.', n, true
		}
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
	return url[:start+len(closingPunctuation.trimEnd(url[start:]))]
}

var pathEnds = setOf(" \t\r\n\"'>")

// plainPathLength returns the length of the start of text that stands for itself in a path.
func plainPathLength(text []byte, plain *charSet) (n int) {
	for {
		n += plain.span(text[n:])
		r, size := utf8.DecodeRune(text[n:])
		if !isCommonLetter(r) {
			return n
		}
		n += size
	}
}

// markupLength returns the length of the markup that starts text, whose first character is r, or 0.
func markupLength(text []byte, r rune) int {
	if r != '<' && !colourStarts.starts(text) {
		return 0
	}
	return max(wordBreakLength(text), colourLength(text), backslashLength(text, false))
}

func endsURL(r rune) bool {
	if r < utf8.RuneSelf {
		return r <= ' ' || oneOf(r, "\"'`<>|\\\x7f")
	}
	return r == utf8.RuneError || r != softHyphen && !unicode.In(r, unicode.L, unicode.M, unicode.N, unicode.So, unicode.Sc)
}
