package hostscan

import (
	"bytes"
	"unicode/utf8"
)

var attributeStarts = setOf(" \t\r\n\f\"'/:")

// examineAttribute reports the link whose attribute has its "=" at buf[at], however its scheme is written.
// Only a mail's HTML is worth this search, as there the sender may be hiding the link.
func (s *Scanner) examineAttribute(at int) error {
	st := &s.stream
	name := spaces.trimEnd(lastBytes(st.buf[:at], lookbehind))
	if st.base+int64(at) < st.inValue || !attributeStarts.ends(attributeChars.trimEnd(name)) || !endsInLinkAttribute(name) {
		return nil
	}
	window, edge := st.window(at)
	offsetOf := func(text []byte) int64 { return st.base + int64(at+len(window)-len(text)) }
	c := s.begin(at, edge)
	text := window[1+spaces.span(window[1:]):]
	if c.value = (value{closer: '>', link: true}); hasPrefix(text, `"`) || hasPrefix(text, `'`) {
		c.value.closer, text = text[0], text[1:]
	}
	unquoted := c.value.closer == '>'
	written, text := c.readScheme(text)
	if c.needsMore {
		return errNeedMore
	}
	scheme := s.schemes.ending(written)
	isOurs := scheme != nil && len(scheme.written) == len(written) && !scheme.defanged
	if !isOurs || c.value.closes(text) || isPercentEscape(text) { // the colon of a wrapped link will lead to it
		return nil
	}
	if c.scheme, c.text, c.loose = scheme.name, text, true; hasPrefix(text, "//") {
		c.text, c.loose = text[len("//"):], false
	}
	if err := s.report(c); err != nil {
		return err
	}
	st.claimed = offsetOf(text)
	if unquoted { // or each "=" in a long value would start another as long
		if end := bytes.IndexAny(text, " \t\r\n\f>"); end >= 0 {
			st.inValue = offsetOf(text[end:])
		} else {
			st.inValue = offsetOf(nil)
		}
	}
	return nil
}

// readScheme decodes what stands before the first colon in the value that starts text, as browsers do.
func (c *candidate) readScheme(text []byte) (scheme, rest []byte) {
	for len(scheme) <= maxScheme {
		r, size := c.next(text)
		if text = text[size:]; r == ':' || r == endOfText {
			break
		}
		if r > ' ' || len(scheme) > 0 && !isDropped(r) {
			scheme = utf8.AppendRune(scheme, r)
		}
	}
	if len(text) == 0 {
		c.reachEnd()
	}
	return scheme, text
}
