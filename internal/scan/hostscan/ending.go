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
	unlikelyEnd        // the name counts only if it ends in a label that seldom has another after it
	falseEnd           // the name is a piece of a host, or of a template for one
)

// admits reports whether a valid name counts if it ends this way.
func (e ending) admits(name []byte) bool {
	switch e {
	case doubtfulEnd:
		return endsLikeAHost(name)
	case unlikelyEnd:
		return endsLikeAHost(name) && HasCommonTLD(string(name))
	}
	return e == clearEnd
}

var lineEndsAndQuotes = setOf("\r\n\"'`")

// classifyEnd judges the text after a name, which still has any trailing joiners.
func classifyEnd(name, rest []byte) ending {
	if lineEndsAndQuotes.starts(rest) && bytes.HasSuffix(name, []byte("-")) {
		return unlikelyEnd // broken over two lines, or put together by a program
	}
	if len(rest) == 0 || plainEnds[rest[0]] {
		return clearEnd
	}
	if n := placeholderLength(rest); n > 0 {
		joined := len(name) > 0 && joiners[name[len(name)-1]]
		switch {
		case !joined && !joinsOn(rest[n:]):
			return doubtfulEnd
		case !joinsOn(rest[n:]) && (rest[0] == '*' || rest[0] == '['): // or emphasis, or a remark
			return unlikelyEnd
		}
		return falseEnd
	}
	switch r, size := decodeHost(rest); {
	case r == utf8.RuneError:
		return classifyLegacyEnd(rest)
	case isPercentEscape(rest), r == '…', (r == '·' || unicode.Is(unicode.Cf, r)) && hostChars.starts(rest[size:]),
		hasPrefix(rest, "=\n"), hasPrefix(rest, "=\r"), // a line folded by quoted-printable
		hasPrefix(rest, "\\\n"), hasPrefix(rest, "\\\r"), // or by a script
		r < ' ' && r != '\x1b' && !unicode.IsSpace(r), // binary data, whose last byte may have looked like a letter
		r == '<' && goesOnAfterTags(rest),
		r == ':' && startsPassword(rest):
		return doubtfulEnd
	}
	return clearEnd
}

// classifyLegacyEnd judges bytes of an unknown encoding after a name. They are prose, unless
// they are one Latin letter inside a word, or a further label follows. Several bytes before
// such a label may as well be a word between two names.
func classifyLegacyEnd(rest []byte) ending {
	const noBreakSpace, firstLetter = 0xa0, 0xc0 // in Windows-1252
	word := 1 + alphanumeric.span(rest[1:])
	switch {
	case rest[0] >= firstLetter && word > 1 && isASCII(firstBytes(rest[word:], 1)):
		return falseEnd
	case rest[0] == noBreakSpace || !leadsToLabel(rest):
		return doubtfulEnd
	case !isASCII(firstBytes(rest[1:], 1)):
		return unlikelyEnd
	}
	return falseEnd
}

// joinsOn reports whether text goes on like the rest of a name: ".example".
func joinsOn(text []byte) bool { return joiners.starts(text) && alphanumeric.starts(text[1:]) }

// goesOnAfterTags reports whether text starts with a change of style in HTML, and then more of a word.
func goesOnAfterTags(text []byte) bool {
	text = firstLine(text)
	for hasPrefix(text, "<") {
		tag, after, closed := bytes.Cut(bytes.TrimPrefix(text[1:], []byte("/")), []byte(">"))
		switch atom.Lookup(tag[:lowerCase.span(tag)]) {
		case atom.B, atom.Em, atom.Font, atom.I, atom.Mark, atom.Span, atom.Strong, atom.U:
			if text = after; closed {
				continue
			}
		}
		return false
	}
	return lowerCase.starts(text) || joinsOn(text)
}

var passwordChars = setOf(alphanumericChars + "-._~%:+=!$*#&^?(){}[]")

// startsPassword reports whether ":text" leads to an @, so that the name before it was a user's.
func startsPassword(text []byte) bool {
	return portLength(text) == 0 && hasPrefix(text[passwordChars.span(text[:min(len(text), maxName)]):], "@")
}

var (
	variableChars   = setOf(alphanumericChars + "_")
	bracketedWords  = setOf(alphanumericChars + "_-.:=|$%#!{[( ")
	placeholderEnds = setOf("}])>")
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
		if !hasPrefix(inside, "%") && !isAngledName(inside) {
			return 0
		}
	case '{':
	default:
		return 0
	}
	n := size + bracketedWords.span(inside)
	return n + placeholderEnds.span(text[n:])
}

var angledChars = setOf(alphanumericChars + "_-. ")

// isAngledName tells what follows the < of "<your region>" from what follows that of "<br>".
func isAngledName(text []byte) bool {
	n := angledChars.span(text)
	closer, size := decodeText(text[n:])
	if n == 0 || closer != '>' {
		return false
	}
	word := bytes.ToLower(text[:hostChars.span(text)])
	tag := atom.Lookup(word) // which knows attributes too
	return tag == 0 || tag == atom.Name || tag == atom.Id || joinsOn(text[n+size:])
}
