package hostscan

import "bytes"

// A candidate is a place where a URL may be. Its slices are valid until the scan goes on.
type candidate struct {
	at      int        // in the stream's buffer
	scheme  string     // "" for a bare name
	before  []byte     // the text before the scheme, where that may tell of a value
	text    []byte     // what follows "scheme://"
	wrapped []byte     // of a wrapped link, its source from the colon on; text then ends after the authority
	edge    windowEdge // what lies past text
	value   value

	separator byte // of a table's fields, if one is right before the URL; see fieldSeparator

	binary    bool // it lies in binary data
	loose     bool // "//" is missing, as only a whole URL may have it
	defanged  bool
	needsMore bool // it cannot be judged before the next read

	// The rest is the outcome of parsing.
	user   []byte // with its @
	host   []byte // in normal form
	port   []byte // with its colon
	rest   []byte // the text after the port; nil if prose was glued to the host
	simple bool   // the text before rest decides the host, whatever the context

	hostStart, hostEnd int // in the URL, once that is built
}

// reachEnd notes that a rule has come to the end of the text.
func (c *candidate) reachEnd() { c.needsMore = c.edge == moreToRead }

// window returns the text that rules may look at from buf[at] on.
func (st *stream) window(at int) ([]byte, windowEdge) {
	if len(st.buf)-at >= lookahead {
		return st.buf[at : at+lookahead], cutOff
	}
	return st.buf[at:], st.end
}

// begin returns a new candidate at buf[at].
func (s *Scanner) begin(at int, edge windowEdge) *candidate {
	st, c := &s.stream, &s.current
	offset := st.base + int64(at)
	*c = candidate{}
	c.at, c.edge = at, edge
	c.binary, c.defanged = st.binary && offset > st.binaryFrom, st.coverDefanged && offset < st.covered
	return c
}

// examineScheme reports the URL whose colon, plain or percent-encoded, is buf[at], if there is one.
func (s *Scanner) examineScheme(at int) error {
	st := &s.stream
	switch {
	case st.base+int64(at) < st.claimed:
		return nil
	case st.buf[at-1] == 0:
		return s.examineWide(at)
	}
	before := lastBytes(st.buf[:at], lookbehind)
	text, edge := st.window(at)
	if s.schemes.ending(before) == nil {
		if !mayBeDisguised(before) {
			return nil
		}
	} else if st.owns(at) && s.tally.countAgain(text) {
		return nil
	}
	return s.examine(s.begin(at, edge), before, text)
}

// examine reports the URL whose scheme ends before, and whose colon starts text.
func (s *Scanner) examine(c *candidate, before, text []byte) error {
	var start int
	scheme, bracketed := s.schemes.ending(before), false
	if scheme != nil {
		start = len(before) - len(scheme.written)
	} else if scheme, start, bracketed = s.schemes.endingDisguised(before); scheme == nil {
		return nil
	}
	c.scheme, c.before, c.defanged = scheme.name, before[:start], c.defanged || scheme.defanged
	c.separator = fieldSeparator(c.before)
	if s.stream.Kind == Links && (start == 0 || before[start-1] == '\n') {
		c.value = lineValue
	}
	if hasPrefix(text, "://") && !bracketed {
		c.text = text[len("://"):]
	} else if !s.cutRareSeparator(c, text, bracketed) {
		return nil
	}
	if scheme.defanged && hasPrefix(c.text, " ") && startsDefangedName(c.text[1:]) {
		c.text = c.text[1:]
	}
	return s.report(c)
}

// cutRareSeparator sets c.text to what follows a "://" that is not plainly written.
func (s *Scanner) cutRareSeparator(c *candidate, text []byte, bracketed bool) bool {
	if wrapDepth(text) > 0 {
		c.wrapped, text, c.before, c.value = text, s.unwrap(text, authorityOnly), nil, value{}
	}
	after, defanged, ok := cutSeparator(text, bracketed)
	switch {
	case ok:
		c.text, c.defanged = after, c.defanged || defanged
	case hasSuffix(c.before, proofpointV3) && hasPrefix(text, ":/"):
		c.text = text[len(":/"):]
	case hasPrefix(text, ":") && c.findValue():
		c.text, c.loose = text[len(":"):], true
	default:
		return false
	}
	return true
}

// report passes the candidate on if it has a host, and then any link that Proofpoint has wrapped in it.
func (s *Scanner) report(c *candidate) error {
	ok := s.parser.parse(c)
	if ok && s.stream.wantsURL(c) {
		s.buildURL(c)
	}
	if c.needsMore {
		return errNeedMore
	}
	if s.options.Bare || c.defanged {
		s.cover(c)
	}
	if !ok {
		return nil
	}
	link := proofpointLink(c)
	if err := s.stream.found(c); err != nil || link == nil {
		return err
	}
	if colon := bytes.IndexByte(link, '%'); colon >= 0 {
		*c = candidate{at: c.at, edge: inputEnds, binary: c.binary, defanged: c.defanged}
		return s.examine(c, link[:colon], link[colon:])
	}
	return nil
}

// urlRunChars may stand in a URL that is written in running text, with its escapes.
var urlRunChars = setOf(alphanumericChars + "-._~:/?#[]@!$&()*+;=%{}^\\\x1b").withNonASCII()

// cover notes how far the candidate's URL reaches. No name in it is a bare
// one, and if it is defanged then so is each URL inside it.
func (s *Scanner) cover(c *candidate) {
	st := &s.stream
	offset := st.base + int64(c.at)
	text, _ := st.window(c.at)
	n := int(max(st.covered-offset, 0))
	if inBuffer := len(c.rest) > 0 && &c.rest[len(c.rest)-1] == &text[len(text)-1]; inBuffer {
		n = max(n, len(text)-len(c.rest)) // the authority may hold any character
	}
	n += urlRunChars.span(text[min(n, len(text)):])
	st.covered, st.coverDefanged = offset+int64(n), c.defanged
}
