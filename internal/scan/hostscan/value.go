package hostscan

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/urltrack/urltrack/internal/web/weburl"
)

// A value is text that is known to be one whole URL: a quoted attribute, or a
// document's link. Its host is the one that a browser would reach.
type value struct {
	closer  byte // the quote or line end that closes it; '>' if it has no quotes; 0 if there is no value
	link    bool // it is certainly a link, where another attribute may hold a list, a pattern or prose
	literal bool // it has no escapes
}

var lineValue = value{closer: '\n', link: true, literal: true}

var (
	spaces         = setOf(" \t\r\n\f")
	attributeChars = setOf(alphanumericChars + "-_")
	linkAttributes = []string{"href", "src", "action", "formaction", "background", "poster", "data", "cite", "originalsrc"}
)

// endsInLinkAttribute reports whether text ends with the name of an attribute that holds a link.
func endsInLinkAttribute(text []byte) bool {
	name := lastBytes(text, attributeChars.spanBack(text))
	return slices.ContainsFunc(linkAttributes, func(link string) bool {
		return len(name) == len(link) && bytes.EqualFold(name, []byte(link))
	})
}

// findValue reports whether the candidate starts a value, and notes what kind.
func (c *candidate) findValue() bool {
	if c.value.closer != 0 {
		return true
	}
	quoted := spaces.trimEnd(c.before)
	if closer := refreshCloser(quoted); closer != 0 {
		c.value = value{closer: closer, link: true}
		return true
	}
	if !hasSuffix(quoted, `"`) && !hasSuffix(quoted, `'`) {
		return false
	}
	// HTML inside JSON has a backslash before its quotes.
	assigned, inJSON := bytes.CutSuffix(quoted[:len(quoted)-1], []byte(`\`))
	name, ok := bytes.CutSuffix(spaces.trimEnd(assigned), []byte("="))
	if !ok {
		return false
	}
	link := endsInLinkAttribute(spaces.trimEnd(name))
	// With spaces, it is more likely an assignment in a program.
	tight := len(quoted) == len(c.before) && len(name)+1 == len(assigned) && attributeChars.ends(name)
	if link || tight {
		c.value = value{closer: quoted[len(quoted)-1], link: link && !inJSON}
	}
	return link || tight
}

var quotes, delayChars = setOf(`"'`), setOf(digitChars + ".;, ")

// refreshCloser returns the quote that will close the URL of a <meta> refresh,
// if text ends as one starts (content="0; url=), or else 0.
func refreshCloser(text []byte) (closer byte) {
	if quotes.ends(text) {
		closer, text = text[len(text)-1], text[:len(text)-1]
	}
	text, ok := cutAssignment(text, "url")
	if text = delayChars.trimEnd(text); !ok || !quotes.ends(text) {
		return 0
	}
	if _, ok := cutAssignment(text[:len(text)-1], "content"); !ok {
		return 0
	}
	return cmp.Or(closer, text[len(text)-1])
}

// cutAssignment removes "name=" from the end of text, in any case and with any spaces.
func cutAssignment(text []byte, name string) (before []byte, found bool) {
	text, found = bytes.CutSuffix(spaces.trimEnd(text), []byte("="))
	if text = spaces.trimEnd(text); !found || !bytes.EqualFold(lastBytes(text, len(name)), []byte(name)) {
		return nil, false
	}
	return text[:len(text)-len(name)], true
}

func (v value) closes(text []byte) bool {
	if !v.link && hasPrefix(text, `\`) { // inside JSON
		text = text[1:]
	}
	return len(text) > 0 && (text[0] == v.closer || v.closer == '>' && spaces[text[0]])
}

// isDropped reports whether browsers take r out of a URL, wherever it stands.
func isDropped(r rune) bool { return r == '\t' || r == '\r' || r == '\n' }

// next decodes the first character of text, which lies in the candidate's value. At the value's end it returns endOfText.
func (c *candidate) next(text []byte) (r rune, size int) {
	switch {
	case len(text) == 0:
		c.reachEnd()
		return endOfText, 0
	case c.value.closes(text):
		return endOfText, 0
	case c.value.literal, c.value.link && text[0] == '\\':
		return utf8.DecodeRune(text)
	}
	return decodeText(text)
}

// parseValue reads the authority of a whole URL.
func (p *hostParser) parseValue(c *candidate) bool {
	text := c.text
	for r, size := c.next(text); r == '/' || r == '\\' && (c.loose || c.value.link) || isDropped(r); r, size = c.next(text) {
		text = text[size:]
	}
	slashes := len(c.text) - len(text)
	user, host, hostText, rest := p.splitValue(c, text)
	next, _ := c.next(rest)
	if crossed := bytes.IndexByte(c.text[:len(c.text)-len(rest)], '\n') >= 0; crossed && bytes.IndexByte(rest, '\n') < 0 {
		c.reachEnd() // the path is on a later line, which is not yet whole
	}
	switch {
	case c.needsMore:
		return false
	case len(rest) == 0 && c.edge == cutOff && c.value.link:
		return false // the true host may be still to come
	case len(rest) == 0 && !c.value.literal, !c.value.link && isNoLink(user, host, next):
		c.value = value{}
		return !c.loose && p.parseText(c, c.text)
	}
	name, port := splitPort(host)
	if c.host = p.browserHost(name, c.value.link); c.host != nil && (!c.loose || slashes >= len("//") || endsLikeAHost(c.host)) {
		c.user, c.port, c.rest = user, port, rest
		return true
	}
	// A template, or a host that other text is glued to. What stands before an @ is still no host.
	c.value = value{}
	return (!c.loose || slashes >= len("//")) && p.parseName(c, hostText) || hasPrefix(hostText, "[") && p.parseText(c, hostText)
}

// splitValue decodes the authority that starts text. It also returns the text from the host on, and after the port.
func (p *hostParser) splitValue(c *candidate, text []byte) (user, host, hostText, rest []byte) {
	p.authority, hostText = p.authority[:0], text
	userEnd := 0
	for {
		r, size := c.next(text)
		if r == endOfText || oneOf(r, `/\?#`) {
			return p.authority[:userEnd], p.authority[userEnd:], hostText, text
		}
		if text = text[size:]; !isInvisible(r) && (!isDropped(r) || !c.value.link) {
			p.authority = utf8.AppendRune(p.authority, r)
		}
		if r == '@' {
			userEnd, hostText = len(p.authority), text
		}
	}
}

// isInvisible reports whether r is one of the characters that IDNA ignores, of which a name may be padded with any number.
func isInvisible(r rune) bool {
	return r >= softHyphen && (oneOf(r, "\u00ad\u034f\u200b\u2060\u2064\ufeff") || unicode.Is(unicode.Variation_Selector, r))
}

// isNoLink reports whether the authority of some attribute's value, with next after it, is rather prose, a list or a pattern.
func isNoLink(user, host []byte, next rune) bool {
	return next == '\\' || bytes.ContainsAny(host, " \t\r\n") || next != '/' && bytes.ContainsAny(user, " \t\r\n")
}

// splitPort takes the port, and any spaces that end the value, from a host.
func splitPort(host []byte) (name, port []byte) {
	host = spaces.trimEnd(host)
	colon := len(host) - digits.spanBack(host) - 1
	if colon < 0 || host[colon] != ':' {
		return host, nil
	}
	return host[:colon], host[colon : colon+portLength(host[colon:])]
}

// browserHost returns the host that a browser makes of name, or nil if it makes none or name is a template.
func (p *hostParser) browserHost(name []byte, isLink bool) []byte {
	if len(name) > maxTyped || joiners.ends(name) && !hasSuffix(name, ".") {
		return nil
	}
	host, known := p.valueHosts[string(name)]
	if !known {
		if url := weburl.Resolve("", "http://"+string(name)+"/"); url != "" {
			host = []byte(weburl.Split(url).Host)
		}
		remember(&p.valueHosts, name, host)
	}
	if hasPrefix(host, "[") {
		host, _, _ = p.parseIPv6(host)
		return host
	}
	host, dotted := bytes.CutSuffix(host, []byte("."))
	switch {
	case dotted && !endsLikeAHost(host): // a program adds the rest
		return nil
	case validName(host), isLink && isOddName(host):
		return host
	}
	return nil
}

// isOddName reports whether host is valid but for punctuation that browsers let pass, and that no template uses.
func isOddName(host []byte) bool {
	tamed := strings.Map(func(r rune) rune {
		if oneOf(r, "!&+,;=~") {
			return '-'
		}
		return r
	}, string(host))
	return validName([]byte(tamed)) && HasKnownTLD(tamed)
}

// valuePath returns what follows the authority in a link, if the link is properly closed.
func (c *candidate) valuePath() (path []byte, ok bool) {
	if !c.findValue() || !c.value.link {
		return nil, false
	}
	for i := range c.rest {
		if c.value.closes(c.rest[i:]) {
			return c.rest[:i], true
		} else if c.rest[i] == '<' && !c.value.literal {
			return nil, false // the quote is missing, or a template follows
		}
	}
	c.reachEnd()
	return c.rest, c.value.literal
}

// appendValuePath appends all of a link's path, query and fragment.
func (c *candidate) appendValuePath(url, path []byte) []byte {
	path, inPath := spaces.trimEnd(path), true
	for first := true; len(path) > 0; first = false {
		r, size := c.next(path)
		longer := url
		switch inPath = inPath && r != '?' && r != '#'; {
		case first && !oneOf(r, `/\?#`):
			return url
		case isDropped(r):
		case r == '\\' && inPath:
			longer = append(url, '/')
		case r == '%' && !isPercentEscape(path), r <= ' ', oneOf(r, "\"<>`\\\x7f"):
			longer = appendEscaped(url, byte(r))
		case r == utf8.RuneError || r >= utf8.RuneSelf && !unicode.IsGraphic(r) || unicode.IsSpace(r):
			for _, b := range []byte(string(r)) {
				longer = appendEscaped(longer, b)
			}
		case r == '%':
			longer, size = append(url, path[:3]...), 3
		default:
			longer = utf8.AppendRune(url, r)
		}
		if len(longer) > MaxURL {
			break
		}
		n := plainPathChars.span(firstBytes(path[size:], MaxURL-len(longer)))
		if inPath && bytes.ContainsAny(path[size:size+n], "?#") {
			inPath = false
		}
		url, path = append(longer, path[size:size+n]...), path[size+n:]
	}
	return url
}
