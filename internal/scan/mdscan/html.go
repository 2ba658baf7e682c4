package mdscan

import (
	"bytes"
	"strings"
)

// A passage is markup that runs to a closer, whatever lies between.
type passage struct{ opener, closer string }

// passages are tried in order. The last must have a letter next.
var passages = [...]passage{{"<!--", "-->"}, {"<?", "?>"}, {"<![CDATA[", "]]>"}, {"<!", ">"}}

// passageAt returns the index of the passage that starts at an offset, or -1.
func passageAt(text []byte, i int) int {
	for k, p := range passages {
		if hasAt(text, i, p.opener) && (k < len(passages)-1 || isLetter.has(text, i+len(p.opener))) {
			return k
		}
	}
	return -1
}

// These are the tags that start an HTML block: one that may hold blank lines, and one that may not.
const (
	verbatimTags = " pre script style textarea "
	blockTags    = " address article aside base basefont blockquote body caption center col colgroup dd details dialog dir div dl dt" +
		" fieldset figcaption figure footer form frame frameset h1 h2 h3 h4 h5 h6 head header hr html iframe legend li link main menu" +
		" menuitem nav noframes ol optgroup option p param search section summary table tbody td tfoot th thead title tr track ul "
)

// htmlCloser reports whether a line starts an HTML block, and returns what ends that: nil for a blank line.
func (s *scan) htmlCloser(line []byte, followsText bool) (closer []byte, ok bool) {
	if k := passageAt(line, 0); k >= 0 {
		return []byte(passages[k].closer), true
	}
	if s.isMDX || line[0] != '<' {
		return []byte("*/"), s.isMDX && hasAt(line, 0, "{/*")
	}
	start := len("<")
	if hasAt(line, start, "/") {
		start++
	}
	end := inTagName.skip(line, start)
	name := " " + strings.ToLower(string(line[start:end])) + " "
	switch nameEnds := end == len(line) || isSpace[line[end]] || line[end] == '>'; {
	case nameEnds && start == len("<") && strings.Contains(verbatimTags, name):
		return []byte("</"), true
	case (nameEnds || hasAt(line, end, "/>")) && strings.Contains(blockTags, name):
		return nil, true
	case followsText:
		return nil, false
	}
	end = s.tagEnd(line, 0)
	return nil, end > 0 && isBlank(line[end:])
}

// hasCloser reports whether a line ends an HTML block. The closer "</" stands for the end of any verbatim tag.
func hasCloser(line, closer []byte) bool {
	if found := bytes.Contains(line, closer); !found || string(closer) != "</" {
		return found
	}
	line = bytes.ToLower(line)
	for name := range strings.FieldsSeq(verbatimTags) {
		if bytes.Contains(line, []byte("</"+name+">")) {
			return true
		}
	}
	return false
}

var (
	inTagName       = setOf(letters + digits + "-")
	startsAttribute = setOf(letters + "_:")
	inAttribute     = setOf(letters + digits + "_.:-")
	endsBareValue   = setOf(" \t\n\"'=<>`")
)

// tagEnd returns the end of the tag that starts at an offset, or -1 if none does. In MDX,
// where text is a start of the source, it blanks each attribute that is an expression.
func (s *scan) tagEnd(text []byte, i int) int {
	isClosing := hasAt(text, i, "</")
	if i++; isClosing {
		i++
	}
	if !isLetter.has(text, i) {
		return -1
	}
	for i = inTagName.skip(text, i); ; {
		name := isSpace.skip(text, i)
		switch {
		case hasAt(text, name, ">"):
			return name + len(">")
		case !isClosing && hasAt(text, name, "/>"):
			return name + len("/>")
		case isClosing || name == i || !startsAttribute.has(text, name):
			return -1
		}
		i = inAttribute.skip(text, name)
		equals := isSpace.skip(text, i)
		if !hasAt(text, equals, "=") {
			continue
		}
		value := isSpace.skip(text, equals+1)
		switch {
		case hasAt(text, value, `"`) || hasAt(text, value, "'"):
			i = value + len(`""`) + bytes.IndexByte(text[value+1:], text[value])
			if i == value+1 {
				return -1
			}
		case s.isMDX && hasAt(text, value, "{"):
			i = expressionEnd(text, value)
			s.blank(name, i)
		default:
			if i = endsBareValue.find(text, value); i == value {
				return -1
			}
		}
	}
}

// expressionEnd returns the end of the {expression} that starts at an offset, or of the text if it is not closed.
func expressionEnd(text []byte, i int) int {
	for depth := 0; i < len(text); i++ {
		if text[i] == '{' {
			depth++
		} else if text[i] == '}' {
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return i
}
