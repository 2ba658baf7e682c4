package hostscan

import "bytes"

// A wrapped link is a URL in the query of another, as mail filters and
// redirectors write it. Each wrapping percent-encodes it once more, so "://"
// becomes "%3A%2F%2F" and then "%253A%252F%252F".
const maxWrapDepth = 4

// wrapDepth returns how many times the "://" that starts text was percent-encoded.
func wrapDepth(text []byte) int {
	want := byte(':')
	if text[0] == ':' {
		text, want = text[1:], '/'
	}
	if !isPercentEscape(text) {
		return 0
	}
	if c, depth := unwrapByte(text, maxWrapDepth); c == want {
		return depth
	}
	return 0
}

// unwrapByte undoes at most maxDepth encodings of the first byte of text.
// The byte was spelled with 1+2*depth bytes.
func unwrapByte(text []byte, maxDepth int) (c byte, depth int) {
	c, text = text[0], text[1:]
	for ; c == '%' && depth < maxDepth && len(text) >= 2 && hexDigits[text[0]] && hexDigits[text[1]]; depth++ {
		c, text = hexByte(text), text[2:]
	}
	return c, depth
}

// parameterEnds end a value in a query, unless they are encoded as deeply as the value is.
var parameterEnds = setOf("&#+ \t\r\n\"'<>")

// An extent says how much of a wrapped link to decode.
type extent int

const (
	authorityOnly extent = iota
	wholeURL
)

// appendUnwrapped appends the decoded link that starts text, from its colon on.
func appendUnwrapped(dst, text []byte, depth int, need extent) []byte {
	const maxSeparator = 16
	for slashes := 0; len(text) > 0 && len(dst) <= MaxURL && (slashes < len("///") || need == wholeURL); {
		if slashes < len("//") && len(dst) > maxSeparator {
			break // not a link after all
		}
		c, d := unwrapByte(text, depth)
		if d < depth && parameterEnds[c] || text[0] == '\\' && !isEscapedSlash(text) {
			return append(dst, ' ')
		}
		if c == '/' {
			slashes++
		}
		dst, text = append(dst, c), text[1+2*d:]
	}
	return dst
}

func isEscapedSlash(text []byte) bool {
	r, _ := decodeJSON(text)
	return r == '/'
}

func (s *Scanner) unwrap(text []byte, need extent) []byte {
	s.unwrapped = appendUnwrapped(s.unwrapped[:0], text, wrapDepth(text), need)
	return s.unwrapped
}

const proofpointHost = "urldefense.proofpoint.com"

// Proofpoint's newer form puts the link between these, and may drop one of its slashes.
const proofpointV3, proofpointV3End = "/v3/__", "__;"

// proofpointLink returns the wrapped link that follows the host of Proofpoint's mail filter, or nil.
// That filter writes - for the percent sign and _ for the slash.
func proofpointLink(c *candidate) []byte {
	const wrapper = proofpointHost + "/v2/url?u="
	if !hasPrefix(c.text, "urld") || c.wrapped != nil || !hasPrefix(c.text, wrapper) { // a short prefix is one comparison
		return nil
	}
	text := c.text[len(wrapper):]
	n := hostChars.span(text)
	if n == len(text) && c.edge == cutOff {
		n = bytes.LastIndexByte(text, '_') // or a piece of its host might pass for the whole
	}
	link := firstBytes(text, n+1) // with the byte that ends it
	return bytes.ReplaceAll(bytes.ReplaceAll(link, []byte("-"), []byte("%")), []byte("_"), []byte("/"))
}
