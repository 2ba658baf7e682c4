package hostscan

import (
	"bytes"
	"unicode/utf8"
)

// examineBare reports the name with no scheme whose first dot is, or closes with, buf[at], if there is one.
func (s *Scanner) examineBare(at int) error {
	st := &s.stream
	if st.base+int64(at) < st.covered {
		return nil
	}
	text, edge := st.window(at)
	before := lastBytes(st.buf[:at], lookbehind)
	labelEnd := firstLabelEnd(before, text)
	start := labelStart(before[:labelEnd])
	escaped := spaceEscapeLength(before[:start], before[start:labelEnd])
	if start += escaped; start == labelEnd {
		return nil
	}
	first := at - len(before) + start
	text, before = st.buf[first:at+len(text)], trimColours(before[:start])
	if escaped > 0 {
		before = []byte(" ")
	}
	offset := st.base + int64(first)

	// Most dots are in numbers, prose and programs, which the last label gives away.
	number := numberChars.span(text)
	n := number + hostChars.span(text[number:])
	if isWhole := n == len(text) || !nameGoesOn[text[n]] && defangedDotLength(text[n:]) == 0; isWhole {
		if n == number && !leadsToHost(before) || n > number && !s.parser.mayEndLikeAHost(text[:n]) {
			st.covered, st.coverDefanged = offset+int64(n), false
			return nil
		}
	}
	c := s.begin(at, edge)
	c.text = text
	ok := n > 0 && plainNameLength(text) == n && endsPlainly(text[n:])
	if ok {
		c.host, c.rest = text[:n], text[n:]
	} else {
		ok = s.parser.parseName(c, text)
		n = len(text) - s.parser.unread
	}
	st.covered, st.coverDefanged = offset+int64(n), false
	name := bareName{
		host: c.host, port: c.port, defanged: c.defanged,
		before: before, written: joiners.trimEnd(text[:n]), after: firstLine(text[n+portLength(text[n:]):]),
	}
	scheme, user := cutURLStart(before)
	if name.inURL = len(scheme) > 0; !ok || !name.isHost(&s.parser) {
		return nil
	}
	if name.inURL {
		c.scheme, c.user = string(bytes.ToLower(scheme)), user
	}
	return s.reportBare(c, before)
}

// reportBare passes on a name that has proved to be a host, and the text before it.
func (s *Scanner) reportBare(c *candidate, before []byte) error {
	if hasPrefix(c.rest, "/") {
		s.cover(c)
	}
	if s.stream.wantsURL(c) {
		c.separator = fieldSeparator(before)
		s.buildURL(c)
	}
	return s.stream.found(c)
}

// spaceEscapeLength returns how much of label belongs to white space that was
// escaped: "\n" and "\t" in JSON, "%20" in a query, and "#011" or "#012" in syslog.
// A Windows path has such letters after its backslashes too, and is told by its drive or its other folders.
func spaceEscapeLength(before, label []byte) int {
	switch {
	case hasSuffix(before, `\`) && len(label) > 0 && oneOf(rune(label[0]), "nt") && isInString(before[:len(before)-1]):
		return 1
	case hasSuffix(before, "%") && hasPrefix(label, "20"):
		return len("20")
	case hasSuffix(before, "#") && (hasPrefix(label, "011") || hasPrefix(label, "012")):
		return len("011")
	}
	return 0
}

// isInString reports whether text ends inside a quoted string, in which no backslash has been anything but \n, \r or \t.
func isInString(text []byte) bool {
	line := lastLine(text)
	quote := bytes.LastIndexByte(line, '"')
	if bytes.Count(line, []byte(`"`))%2 == 0 || hasSuffix(line, ":") && len(line)-quote == len(`"C:`) {
		return false
	}
	_, escapes, found := bytes.Cut(line[quote:], []byte(`\`))
	for ; found; _, escapes, found = bytes.Cut(escapes, []byte(`\`)) {
		if len(escapes) == 0 || !oneOf(rune(escapes[0]), "nrt") {
			return false
		}
	}
	return true
}

// nameGoesOn has the bytes after which readName may find more of a name.
var nameGoesOn = setOf("\\\x1b&%<").withNonASCII()

// mayEndLikeAHost is a quick test of a whole name that is written plainly.
func (p *hostParser) mayEndLikeAHost(name []byte) bool {
	return p.classOf(lastLabel(joiners.trimEnd(name))) != noTLD || isDotted(name)
}

var numberChars = setOf(digitChars + ".")

// isDotted reports whether an ellipsis ends the name in text before its last label.
func isDotted(text []byte) bool {
	for i := 1; i < len(text); i++ { // for a short name, this beats bytes.Contains
		if text[i] == '.' && text[i-1] == '.' {
			return true
		}
	}
	return false
}

// firstLabelEnd returns the length of before without the start of the dot, perhaps defanged,
// whose mark starts text. It returns 0 if no dot is there, or if no more of a name follows.
func firstLabelEnd(before, text []byte) int {
	if text[0] != '.' {
		if !bytes.EqualFold(lastBytes(before, len("dot")), []byte("dot")) {
			return 0
		}
		before = before[:len(before)-len("dot")]
	} else if !openers.ends(before) {
		if !alphanumeric.starts(text[1:]) && !nameGoesOn.starts(text[1:]) {
			return 0
		}
		return len(before)
	}
	if !openers.ends(before) {
		return 0
	}
	before = bytes.TrimSuffix(before[:len(before)-1], []byte(`\`))
	return len(bytes.TrimSuffix(before, []byte(" ")))
}

// labelGoesBack has the bytes that may be part of a colour code or of a letter.
var labelGoesBack = setOf("[;").withNonASCII()

// labelStart returns where the label that ends text starts.
func labelStart(text []byte) int {
	if before := hostChars.trimEnd(text); !labelGoesBack.ends(before) {
		return len(before)
	}
	for start := len(text); ; {
		text = trimColours(text)
		r, size := utf8.DecodeLastRune(text)
		if r != '-' && r != '_' && (!isWordRune(r) || isUnspaced(r)) {
			return start
		}
		text = text[:len(text)-size]
		start = len(text)
	}
}

// firstLine returns the start of text, up to a line end.
func firstLine(text []byte) []byte {
	const enough = 80
	line, _, _ := bytes.Cut(firstBytes(text, enough), []byte("\n"))
	return line
}
