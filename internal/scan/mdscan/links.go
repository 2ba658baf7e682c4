package mdscan

import (
	"bytes"
	"html"
	"unicode"
	"unicode/utf8"
)

// A span is a part of the source.
type span struct{ start, end int }

func (s span) of(text []byte) []byte { return text[s.start:s.end] }

// The functions that read a piece of syntax take the offset at which it would start, and return its end or -1.

const (
	maxLabel       = 999
	maxParentheses = 32 // inside one another, in a destination
)

// escapedEnd reads up to the next closer that is not escaped. It gives up at a forbidden byte.
func escapedEnd(text []byte, i int, closer byte, forbidden *charSet) int {
	for i++; i < len(text); i++ {
		switch c := text[i]; {
		case c == closer:
			return i + 1
		case forbidden[c]:
			return -1
		case c == '\\' && isPunctuation.has(text, i+1):
			i++
		}
	}
	return -1
}

var notInLabel, notInAngles, notInParentheses, notInQuotes = setOf("["), setOf("<\n"), setOf("("), setOf("")

func labelEnd(text []byte, i int) int {
	return escapedEnd(text[:min(len(text), i+maxLabel+len("[]"))], i, ']', &notInLabel)
}

func titleEnd(text []byte, i int) int {
	switch {
	case hasAt(text, i, "("):
		return escapedEnd(text, i, ')', &notInParentheses)
	case hasAt(text, i, `"`) || hasAt(text, i, "'"):
		return escapedEnd(text, i, text[i], &notInQuotes)
	}
	return -1
}

var stopsDestination = setOf(" \t\n()\\")

func readDestination(text []byte, start int) (url span, end int) {
	if hasAt(text, start, "<") {
		end = escapedEnd(text, start, '>', &notInAngles)
		return span{start + 1, end - 1}, end
	}
	depth := 0
	for end = start; depth <= maxParentheses; end++ {
		switch end = stopsDestination.find(text, end); {
		case hasAt(text, end, "("):
			depth++
		case hasAt(text, end, ")") && depth > 0:
			depth--
		case hasAt(text, end, `\`):
			if isPunctuation.has(text, end+1) {
				end++
			}
		case depth == 0:
			return span{start, end}, end
		default:
			return url, -1
		}
	}
	return url, -1
}

// readInlineTarget reads (url "title").
func readInlineTarget(text []byte, i int) (url span, end int) {
	if !hasAt(text, i, "(") {
		return url, -1
	}
	if url, end = readDestination(text, isSpace.skip(text, i+1)); end < 0 {
		return url, -1
	}
	next := isSpace.skip(text, end)
	if title := titleEnd(text, next); title > 0 && next > end {
		next = isSpace.skip(text, title)
	}
	if !hasAt(text, next, ")") {
		return url, -1
	}
	return url, next + 1
}

// readDefinition reads [label]: url "title".
func readDefinition(text []byte, i int) (label, url span, end int) {
	end = labelEnd(text, i)
	if label = (span{i + 1, end - 1}); !hasAt(text, end, ":") || isBlank(label.of(text)) {
		return label, url, -1
	}
	start := isSpace.skip(text, end+1)
	if url, end = readDestination(text, start); end <= start {
		return label, url, -1
	}
	next := isSpace.skip(text, end)
	if title := titleEnd(text, next); title > 0 && next > end && endsLine(text, title) {
		return label, url, title
	}
	if !endsLine(text, end) {
		return label, url, -1
	}
	return label, url, end
}

func endsLine(text []byte, i int) bool {
	next := isSpace.skip(text, i)
	return next == len(text) || bytes.IndexByte(text[i:next], '\n') >= 0
}

// appendNormalLabel appends a label in one letter case, with single spaces between its words.
func appendNormalLabel(normal, label []byte) []byte {
	label = bytes.Trim(label, " \t\n")
	for i, r := range string(label) {
		switch {
		case r == 'ß' || r == 'ẞ':
			normal = append(normal, "ss"...)
		case !isSpace[label[i]]:
			normal = utf8.AppendRune(normal, unicode.ToLower(unicode.ToUpper(r)))
		case !isSpace[label[i-1]]:
			normal = append(normal, ' ')
		}
	}
	return normal
}

// destination returns a link's URL. A backslash in it is no slash, as it is in HTML, and a
// fragment that asks for a line of the source names no heading.
func destination(written []byte) []byte {
	url := written
	if bytes.IndexByte(written, '&') >= 0 || bytes.IndexByte(written, '\\') >= 0 {
		url = bytes.ReplaceAll(unescape(written), []byte(`\`), []byte("%5C"))
	}
	if i := bytes.IndexByte(url, '?'); hasAt(url, i, "?plain=1#L") {
		return url[:i+len("?plain=1")]
	}
	return url
}

func unescape(written []byte) (text []byte) {
	for i := 0; i < len(written); i++ {
		if char, end := readEntity(written, i); end > 0 {
			text, i = append(text, char...), end-1
			continue
		}
		if written[i] == '\\' && isPunctuation.has(written, i+1) {
			i++
		}
		text = append(text, written[i])
	}
	return text
}

var inEntity = setOf(letters + digits + "#")

// readEntity reads "&amp;" or "&#38;".
func readEntity(text []byte, i int) (char string, end int) {
	if text[i] != '&' {
		return "", -1
	}
	if end = inEntity.skip(text, i+1); !hasAt(text, end, ";") {
		return "", -1
	}
	// For a name that it does not know, package html leaves the semicolon after whatever part it does.
	if char = html.UnescapeString(string(text[i : end+1])); len(char) > 1 && char[len(char)-1] == ';' {
		return "", -1
	}
	return char, end + 1
}

var inScheme, endsAutolink = setOf(letters + digits + "+.-"), setOf(" \t\n<>")

// autolinkEnd reads <scheme:rest>.
func autolinkEnd(text []byte, i int) int {
	colon := inScheme.skip(text, i+1)
	if length := colon - (i + 1); !isLetter.has(text, i+1) || length < 2 || length > 32 || !hasAt(text, colon, ":") {
		return -1
	}
	if end := endsAutolink.find(text, colon); hasAt(text, end, ">") {
		return end + 1
	}
	return -1
}

var inDomain, endsBareURL, trailsBareURL = setOf(letters + digits + "-_."), setOf(" \t\n<"), setOf(`?!.,:;*_~'"`)

// bareURLEnd reads a URL in running text from its host on. That needs a dot, and punctuation at the end is no part of it.
func bareURLEnd(text []byte, host int) int {
	const longestHost = 255
	domain := bytes.TrimRight(text[host:inDomain.skip(text[:min(len(text), host+longestHost)], host)], "._")
	dot := bytes.LastIndexByte(domain, '.')
	if dot <= 0 || bytes.IndexByte(domain[bytes.LastIndexByte(domain[:dot], '.')+1:], '_') >= 0 {
		return -1
	}
	url := text[host:endsBareURL.find(text, host)]
	for unopened := bytes.Count(url, []byte(")")) - bytes.Count(url, []byte("(")); ; {
		switch last := len(url) - 1; {
		case url[last] == ';' && bytes.HasSuffix(bytes.TrimRight(url[:last], letters), []byte("&")):
			url = url[:bytes.LastIndexByte(url, '&')]
		case url[last] == ')' && unopened > 0:
			url, unopened = url[:last], unopened-1
		case trailsBareURL[url[last]]:
			url = url[:last]
		default:
			return host + len(url)
		}
	}
}
