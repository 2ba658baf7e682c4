package hostscan

import (
	"bytes"
	"encoding/hex"
	"html"
	"unicode/utf16"
	"unicode/utf8"
)

// endOfText is the rune that the decoders return for no input.
const endOfText rune = -1

// decodeText returns the first character of text, undoing a JSON escape or an
// HTML character reference, and the number of bytes that spell it.
func decodeText(text []byte) (r rune, size int) {
	switch {
	case len(text) == 0:
		return endOfText, 0
	case text[0] == '\\':
		return decodeJSON(text)
	case text[0] == '&':
		return decodeReference(text)
	}
	return utf8.DecodeRune(text)
}

// decodeHost is like decodeText, and undoes percent escapes too.
func decodeHost(text []byte) (r rune, size int) {
	var decoded [utf8.UTFMax]byte
	n := 0
	for ; !utf8.FullRune(decoded[:n]) && isPercentEscape(text[3*n:]); n++ {
		decoded[n] = hexByte(text[3*n+1:])
	}
	if n == 0 {
		return decodeText(text)
	}
	r, n = utf8.DecodeRune(decoded[:n])
	return r, 3 * n
}

func decodeJSON(text []byte) (r rune, size int) {
	r, size = decodeJSONUnit(text)
	if utf16.IsSurrogate(r) {
		low, lowSize := decodeJSONUnit(text[size:])
		if r = utf16.DecodeRune(r, low); r != utf8.RuneError {
			size += lowSize
		}
	}
	return r, size
}

// decodeJSONUnit decodes \/ and \uXXXX. Each level of JSON within JSON doubles the backslashes.
func decodeJSONUnit(text []byte) (r rune, size int) {
	const maxBackslashes = 7
	rest := bytes.TrimLeft(text[:min(len(text), maxBackslashes)], `\`)
	n := min(len(text), maxBackslashes) - len(rest)
	switch rest = text[n:]; {
	case n > 0 && hasPrefix(rest, "/"):
		return '/', n + 1
	case n > 0 && len(rest) >= 5 && rest[0] == 'u' && hexDigits.span(rest[1:5]) == 4:
		return rune(hexByte(rest[1:]))<<8 | rune(hexByte(rest[3:])), n + 5
	}
	return '\\', 1
}

var referenceChars = setOf(alphanumericChars + "#")

// decodeReference decodes &name; and &#number;. Only a number may lack its
// semicolon, which keeps the query "?a=1&copy=2" whole.
func decodeReference(text []byte) (r rune, size int) {
	const maxReference = 32
	text = text[:min(len(text), maxReference)]
	size = 1 + referenceChars.span(text[1:])
	switch {
	case hasPrefix(text, "&amp;"):
		return '&', len("&amp;")
	case hasPrefix(text, "&#x"), hasPrefix(text, "&#X"):
		size = 3 + hexDigits.span(text[3:])
	case hasPrefix(text, "&#"):
		size = 2 + digits.span(text[2:])
	case !hasPrefix(text[size:], ";"):
		return '&', 1
	}
	if hasPrefix(text[size:], ";") {
		size++
	}
	decoded := html.UnescapeString(string(text[:size]))
	if r, n := utf8.DecodeRuneInString(decoded); n == len(decoded) {
		return r, size
	}
	return '&', 1
}

func isPercentEscape(text []byte) bool {
	return len(text) >= 3 && text[0] == '%' && hexDigits[text[1]] && hexDigits[text[2]]
}

// hexByte decodes the two hexadecimal digits that start text.
func hexByte(text []byte) byte {
	var b [1]byte
	_, _ = hex.Decode(b[:], text[:2]) // the callers have checked the digits
	return b[0]
}
