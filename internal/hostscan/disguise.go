package hostscan

import "bytes"

// This file knows what stands in a URL without being part of it: the colour
// codes of terminals, the escapes of markup languages, and the brackets of defanging.

const (
	escape     = '\x1b'
	colourEnds = "mK" // set the colour; erase to the line's end, which grep adds
	maxColour  = 32
)

var (
	colourChars = setOf(digitChars + ";")
	openers     = setOf(openingBrackets)
	closers     = setOf(closingBrackets)
)

// colourLength returns the length of the colour code that starts text, or 0.
// Its escape character may be spelled out, as in JSON or a script.
func colourLength(text []byte) int {
	if len(text) == 0 || text[0] != escape && text[0] != '\\' {
		return 0
	}
	for _, start := range [...]string{"\x1b[", `\u001b[`, `\u001B[`, `\x1b[`, `\033[`, `\e[`} {
		if hasPrefix(text, start) {
			n := len(start) + colourChars.span(firstBytes(text[len(start):], maxColour))
			if n < len(text) && oneOf(rune(text[n]), colourEnds) {
				return n + 1
			}
		}
	}
	return 0
}

func skipColours(text []byte) []byte {
	for n := colourLength(text); n > 0; n = colourLength(text) {
		text = text[n:]
	}
	return text
}

// trimColours removes the last few colour codes that text ends with.
func trimColours(text []byte) []byte {
	const most = 4
	for range most {
		if !hasSuffix(text, "m") && !hasSuffix(text, "K") {
			break
		}
		start := len(text) - 1 - colourChars.spanBack(lastBytes(text[:len(text)-1], maxColour))
		if !hasSuffix(text[:start], "\x1b[") {
			break
		}
		text = text[:start-len("\x1b[")]
	}
	return text
}

// wordBreakLength returns the length of the <wbr> that starts text, or 0. Webmail puts it in long URLs.
func wordBreakLength(text []byte) int {
	for _, tag := range [...]string{"<wbr>", "<wbr/>", "<wbr />"} {
		if hasPrefix(text, tag) {
			return len(tag)
		}
	}
	return 0
}

// backslashLength returns how many bytes to skip for the backslash escape that starts text, or 0.
// Markdown, manual pages and regular expressions escape a name's dots and hyphens.
// Manual pages also mark where a line may break, which they do beside such a character.
func backslashLength(text []byte, afterJoiner bool) int {
	switch {
	case !hasPrefix(text, `\`):
		return 0
	case joiners.starts(text[1:]):
		return 1
	case hasPrefix(text, `\\`) && joiners.starts(text[2:]): // inside a string literal
		return 2
	case hasPrefix(text, `\&`), hasPrefix(text, `\:`), hasPrefix(text, `\%`):
		if rest := text[2:]; afterJoiner || joiners.starts(rest) || hasPrefix(rest, "/") || hasPrefix(rest, `\-`) {
			return 2
		}
	}
	return 0
}

// bracketLength returns the length of the opening or closing bracket that starts text, or 0.
// Markdown may have put a backslash before it.
func bracketLength(text []byte, closing bool) int {
	n := 0
	if hasPrefix(text, `\`) {
		n++
	}
	if closing && closers.starts(text[n:]) || !closing && openers.starts(text[n:]) {
		return n + 1
	}
	return 0
}

// defangedLength returns the length of word in brackets at the start of text, or 0.
func defangedLength(text []byte, word string) int {
	n := bracketLength(text, false)
	if n == 0 || !bytes.EqualFold(firstBytes(text[n:], len(word)), []byte(word)) {
		return 0
	}
	if closer := bracketLength(text[n+len(word):], true); closer > 0 {
		return n + len(word) + closer
	}
	return 0
}

// defangedDotLength returns the length of the "[.]", "(dot)" or " [.] " that starts text, or 0.
func defangedDotLength(text []byte) int {
	inner, spaced := text, hasPrefix(text, " ")
	if spaced {
		inner = text[1:]
	}
	if !disguiseStarts.starts(inner) {
		return 0
	}
	n := max(defangedLength(inner, "."), defangedLength(inner, "dot"))
	switch {
	case n == 0 || !spaced:
		return n
	case hasPrefix(inner[n:], " ") && alphanumeric.starts(inner[n+1:]):
		return n + len("  ")
	}
	return 0
}
