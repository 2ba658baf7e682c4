package hostscan

import "bytes"

// This file knows what stands in a URL without being part of it: the colour
// codes of terminals, and the escapes of markup languages.

const (
	escape     = '\x1b'
	colourEnds = "mK" // set the colour; erase to the line's end, which grep adds
	maxColour  = 32
	// resetCharset comes before the code that ends a colour, from tput sgr0.
	resetCharset = "\x1b(B"
)

var colourChars = setOf(digitChars + ";:")

// colourLength returns the length of the colour code, or the change of font in a manual page, that
// starts text, or 0. The escape character may be spelled out, as JSON, scripts, cat -v and syslog do.
func colourLength(text []byte) int {
	if !colourStarts.starts(text) {
		return 0
	}
	for _, start := range [...]string{"\x1b[", `\u001b[`, `\u001B[`, `\x1b[`, `\x1B[`, `\033[`, `\e[`, "^[[", "#033["} {
		if hasPrefix(text, start) {
			n := len(start) + colourChars.span(firstBytes(text[len(start):], maxColour))
			if n < len(text) && oneOf(rune(text[n]), colourEnds) {
				return n + 1
			}
		}
	}
	// Italics are left out, as they mark what the reader is to replace.
	for _, code := range [...]string{resetCharset, `\fB`, `\fR`, `\fP`} {
		if hasPrefix(text, code) {
			return len(code)
		}
	}
	return 0
}

var colourStarts = setOf("\x1b\\^#")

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
		text = bytes.TrimSuffix(text[:start-len("\x1b[")], []byte(resetCharset))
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
