package hostscan

import "bytes"

// This file has the two short cuts past the rules: for names that need none, and for names seen before.

// parsePlain reads an authority that is a lower-case name with a dot and perhaps a port, as most are.
func parsePlain(c *candidate) bool {
	n := plainNameLength(c.text)
	if n == 0 || c.loose {
		return false
	}
	end := n
	if hasPrefix(c.text[n:], ":") {
		end += portLength(c.text[n:])
	}
	rest := c.text[end:]
	// Only a slash ends a host in every context.
	if !hasPrefix(rest, "/") && (c.binary || !endsPlainly(rest) || c.findValue() && rest[0] != c.value.closer) {
		return false
	}
	c.host, c.port, c.rest = c.text[:n], c.text[n:end], rest
	c.simple = true
	return true
}

const nameChar, dotChar = 1, 2

var plainClasses = func() (classes [256]byte) {
	for _, c := range []byte(lowerCaseChars + digitChars + joinerChars) {
		classes[c] = nameChar
	}
	classes['.'] |= dotChar
	return classes
}()

// plainNameLength returns the length of the valid name that starts text, if its last label is all letters, or 0.
func plainNameLength(text []byte) int {
	text = firstBytes(text, maxLabel) // so no label is too long
	n, previous, repeated := 0, byte(dotChar), byte(0)
	for ; n < len(text); n++ {
		class := plainClasses[text[n]]
		if class == 0 {
			break
		}
		repeated, previous = repeated|class&previous, class
	}
	tld := n - lowerCase.spanBack(text[:n])
	if repeated&dotChar != 0 || tld == n || tld == 0 || text[tld-1] != '.' {
		return 0
	}
	return n
}

var certainEnds = setOf("/\t\r\n\"'>")

// endsPlainly reports whether an authority in running text ends before rest, whatever it holds.
func endsPlainly(rest []byte) bool {
	switch {
	case len(rest) == 0:
		return false
	case rest[0] == ' ':
		return defangedDotLength(rest) == 0
	case rest[0] == ',' || rest[0] == ';':
		return spanUser(firstBytes(rest, maxUser), &wideUserChars) == 0
	}
	return certainEnds[rest[0]]
}

// A spelling is what the rules made of an authority as it was written.
type spelling struct {
	host           []byte
	portAt, restAt int // restAt is 0 if prose was glued to the host
}

var spellingChars = setOf(alphanumericChars + joinerChars + ":").withNonASCII()

// adopt takes the candidate's authority from a spelling, unless that is nil.
func (c *candidate) adopt(known *spelling) bool {
	if known == nil {
		return false
	}
	if c.host, c.simple = known.host, true; known.restAt > 0 {
		c.port, c.rest = c.text[known.portAt:known.restAt], c.text[known.restAt:]
	}
	return true
}

// parseRemembered is parseText with a memory, as most URLs start as an earlier one did.
func (p *hostParser) parseRemembered(c *candidate) bool {
	const longest, capacity, tooFewToMatter = 96, 1 << 15, 8
	if c.binary {
		return p.parseText(c, c.text)
	}
	head := firstBytes(c.text, longest)
	if slash := bytes.IndexByte(head, '/'); slash > 0 && c.adopt(p.spellings[string(head[:slash+1])]) {
		return true // which is the usual case, and needed no look at each byte
	}
	n := spellingChars.span(head)
	if !endsPlainly(c.text[n:]) {
		return p.parseText(c, c.text)
	}
	written := c.text[:n+1] // with the byte that ends it
	if c.adopt(p.spellings[string(written)]) {
		return true
	}
	if !p.parseText(c, c.text) {
		return false
	}
	if p.parsed++; p.parsed > tooFewToMatter && len(p.spellings) < capacity {
		known := &spelling{host: bytes.Clone(c.host)}
		if c.rest != nil {
			known.restAt = len(c.text) - len(c.rest)
			known.portAt = known.restAt - len(c.port)
		}
		if p.spellings == nil {
			p.spellings = map[string]*spelling{}
		}
		p.spellings[string(written)] = known
	}
	return true
}
