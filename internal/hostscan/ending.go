package hostscan

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html/atom"
)

// An ending says whether the place where a name stops is the end of a host.
type ending int

const (
	clearEnd    ending = iota
	doubtfulEnd        // the name counts only if it ends like a real host
	falseEnd           // the name is a piece of a host, or of a template for one
)

// classifyEnd judges the text after a name. joined says that the name's last character was a joiner.
func classifyEnd(rest []byte, joined bool) ending {
	if len(rest) == 0 || plainEnds[rest[0]] {
		return clearEnd
	}
	if n := placeholderLength(rest); n > 0 {
		if joined || joinsOn(rest[n:]) {
			return falseEnd
		}
		return doubtfulEnd
	}
	switch r, size := decodeHost(rest); {
	case r == utf8.RuneError:
		// An unknown encoding: these bytes may be a letter of the name or a quote after it.
		const latin1Space = 0xa0
		after := bytes.TrimLeftFunc(rest[size:min(len(rest), maxName)], isNotASCII)
		if rest[0] != latin1Space && (alphanumeric.starts(after) || joinsOn(after)) {
			return falseEnd
		}
		return doubtfulEnd
	case r == '\\' && joinsOn(rest[size:]), isDefangedDot(rest):
		return falseEnd
	case isPercentEscape(rest), r == '…', unicode.Is(unicode.Cf, r) && hostChars.starts(rest[size:]),
		hasPrefix(rest, "=\n"), hasPrefix(rest, "=\r"), // a line folded by quoted-printable
		r < ' ' && r != '\x1b' && !unicode.IsSpace(r) && r != 0, // binary data, whose last byte may have looked like a letter
		r == ':' && startsPassword(rest):
		return doubtfulEnd
	}
	return clearEnd
}

func isNotASCII(r rune) bool { return r >= utf8.RuneSelf }

// joinsOn reports whether text goes on like the rest of a name: ".example".
func joinsOn(text []byte) bool { return joiners.starts(text) && alphanumeric.starts(text[1:]) }

func isDefangedDot(text []byte) bool {
	if !oneOf(rune(text[0]), "[({") {
		return false
	}
	for _, dot := range []string{".", "dot", "DOT"} {
		if hasPrefix(text[1:], dot) && len(text) > 1+len(dot) && oneOf(rune(text[1+len(dot)]), "])}") {
			return true
		}
	}
	return false
}

var passwordChars = setOf(alphanumericChars + "-._~%:+=!$*#&^?(){}[]")

// startsPassword reports whether ":text" leads to an @, so that the name before it was a user's.
func startsPassword(text []byte) bool {
	return portLength(text) == 0 && hasPrefix(text[passwordChars.span(text[:min(len(text), maxName)]):], "@")
}

var (
	variableChars  = setOf(alphanumericChars + "_")
	bracketedWords = setOf(alphanumericChars + "_-.:=|$%#!{[( ")
	closers        = setOf("}])>")
)

// placeholderLength returns the length of the wildcard or template variable that starts text, or 0.
func placeholderLength(text []byte) int {
	text = text[:min(len(text), maxName)]
	opener, size := decodeHost(text)
	inside := text[size:]
	switch opener {
	case '*':
		if hasPrefix(inside, "*") { // Markdown's bold
			return 0
		}
		return size
	case '$', '%':
		if n := variableChars.span(inside); n > 0 {
			return size + n
		}
		if !hasPrefix(inside, "{") && !hasPrefix(inside, "(") && !hasPrefix(inside, "[") {
			return 0
		}
	case '#', '\\':
		if !hasPrefix(inside, "{") && !hasPrefix(inside, "(") {
			return 0
		}
	case '[':
		if !variableChars.starts(inside) || digits.starts(inside) { // a footnote or a closing tag
			return 0
		}
	case '<':
		n := hostChars.span(inside)
		if closer, _ := decodeText(inside[n:]); !hasPrefix(inside, "%") && (n == 0 || closer != '>' || isElement(inside[:n])) {
			return 0
		}
	case '{':
	default:
		return 0
	}
	n := size + bracketedWords.span(inside)
	return n + closers.span(text[n:])
}

func isElement(name []byte) bool {
	a := atom.Lookup(bytes.ToLower(name))
	return a != 0 && a != atom.Name
}
