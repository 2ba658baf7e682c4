package hostscan

import (
	"bytes"
	"net/netip"
	"strings"
	"unicode/utf8"
)

const (
	maxUser = 4 << 10 // access tokens travel there
	// maxTyped bounds a name before punycode, with any prose that is glued to it.
	maxTyped = 4 * maxName
)

// A hostParser reads authorities, the part of a URL between "://" and the path, reusing its memory.
type hostParser struct {
	schemes   schemeList
	typed     []byte // the name being read, decoded
	escaped   bool   // it was written with backslashes
	unread    int    // how much text was left after it
	authority []byte // of a value, decoded

	// These save repeating work that costs a hundred times a lookup.
	parsed     int // spellings that were not remembered
	spellings  map[string]*spelling
	punycode   map[string][]byte
	valueHosts map[string][]byte
	tlds       map[string]tldClass
}

// parse reads the authority that starts the candidate, and reports whether it holds a whole and valid host.
func (p *hostParser) parse(c *candidate) bool {
	if parsePlain(c) {
		return true
	}
	if c.findValue() {
		return p.parseValue(c)
	}
	return p.parseRemembered(c)
}

// parseText reads an authority in running text, where nothing but its own form says where it ends.
func (p *hostParser) parseText(c *candidate, text []byte) bool {
	user := userLength(text)
	if c.separator != 0 && bytes.IndexByte(text[:user], c.separator) >= 0 {
		user = spanUser(text, &userChars)
	}
	c.user = text[:user]
	if n := defangedUserLength(text); n > user {
		c.user, c.defanged, user = withoutBrackets(text[:n]), true, n
	}
	text = text[user:]
	if !hasPrefix(text, "[") {
		return p.parseName(c, text)
	}
	host, rest, ok := p.parseIPv6(text)
	c.host = host
	c.setRest(rest)
	return ok
}

func (p *hostParser) parseName(c *candidate, text []byte) bool {
	rest := p.readName(c, text)
	if len(p.typed) > maxTyped || c.edge == cutOff && len(rest) == 0 {
		return false
	}
	name := joiners.trimEnd(p.typed)
	joined := len(name) < len(p.typed)
	end := classifyEnd(p.typed, rest)
	if p.escaped && joined && patternStarts.starts(rest) {
		return false // a regular expression goes on
	}
	if n := p.gluedTextAt(name, rest); n < len(name) {
		name, rest, end = joiners.trimEnd(name[:n]), nil, doubtfulEnd
	}
	if !isASCII(name) {
		if before, proseEnd, found := p.cutProse(name); found {
			name, rest, end = before, nil, proseEnd
		}
		name = p.toASCII(name)
	}
	c.host = name
	c.setRest(rest)
	next, _ := decodeText(rest)
	delimited := next == '/' || len(c.port) > 0
	switch {
	case !validName(name):
		return false
	case bytes.IndexByte(name, '.') < 0 && string(name) != "localhost":
		return end == clearEnd && !joined && delimited
	case (c.binary || p.escaped) && !delimited:
		end = max(end, doubtfulEnd)
	}
	return end.admits(name)
}

var patternStarts = setOf(`([\`)

// setRest takes the port from the text after the host.
func (c *candidate) setRest(text []byte) {
	n := portLength(text)
	c.port, c.rest = text[:n], text[n:]
	if colon := defangedLength(text, ":"); colon > 0 {
		if port := append([]byte(":"), firstBytes(text[colon:], len(":65535"))...); portLength(port) > 0 {
			c.port, c.defanged = port[:portLength(port)], true
			c.rest = text[colon+len(c.port)-1:]
		}
	}
}

// gluedTextAt returns where an ellipsis, a dash or the next URL starts in name, or len(name).
func (p *hostParser) gluedTextAt(name, rest []byte) int {
	if i := bytes.Index(name, []byte("..")); i >= 0 {
		return i
	}
	last := lastLabel(name)
	if i := bytes.Index(last, []byte("--")); i >= 0 && endsLikeAHost(name[:len(name)-len(last)+i]) {
		return len(name) - len(last) + i
	}
	if hasPrefix(rest, ":/") {
		if next := p.schemes.ending(name); next != nil {
			return len(name) - len(next.written)
		}
	}
	return len(name)
}

// userLength returns the length of the user part that starts text, up to its last @.
// One with a comma or the like may be two fields instead, a URL and an e-mail
// address, so it counts only if a path or a port follows its host.
func userLength(text []byte) int {
	text = firstBytes(text, maxUser)
	if n := spanUser(text, &wideUserChars); n > 0 {
		after := text[n+typedChars.span(text[n:]):]
		if next, _ := decodeText(after); next == '/' || portLength(after) > 0 {
			return n
		}
	}
	return spanUser(text, &userChars)
}

var typedChars = setOf(alphanumericChars + joinerChars + "%[]").withNonASCII()

func spanUser(text []byte, chars *charSet) (length int) {
	for {
		n := length + chars.span(text[length:])
		if !hasPrefix(text[n:], "@") {
			return length
		}
		length = n + 1
	}
}

// portLength returns the length of the ":8080" that starts text, or 0.
func portLength(text []byte) int {
	if !hasPrefix(text, ":") {
		return 0
	}
	n := 1 + digits.span(text[1:])
	if n == 1 || n > len(":65535") || alphanumeric.starts(text[n:]) {
		return 0
	}
	return n
}

var bracketedChars = setOf(alphanumericChars + ":.%")

func (p *hostParser) parseIPv6(text []byte) (host, rest []byte, ok bool) {
	n := 1 + bracketedChars.span(text[1:min(len(text), maxName)])
	if !hasPrefix(text[n:], "]") {
		return nil, nil, false
	}
	addr, err := netip.ParseAddr(string(text[1:n]))
	if err != nil || !addr.Is6() {
		return nil, nil, false
	}
	p.typed = addr.WithZone("").AppendTo(p.typed[:0])
	return p.typed, text[n+1:], true
}

// readName decodes the characters of a name into p.typed and returns the text after them.
func (p *hostParser) readName(c *candidate, text []byte) (rest []byte) {
	p.typed, p.escaped = p.typed[:0], false
	// Prose may follow a colour code with no space, so the name may have ended at one.
	wholeAtColour := 0
	for len(p.typed) <= maxTyped {
		n := hostChars.span(firstBytes(text, maxTyped+1))
		for _, char := range text[:n] {
			p.typed = append(p.typed, lower(char))
		}
		text = text[n:]
		if n = defangedDotLength(text); n > 0 {
			p.typed, c.defanged = append(bytes.TrimSuffix(p.typed, []byte(".")), '.'), true
		} else if n = afterDefangedDot(p.typed, text, c.defanged); n > 0 { //nolint:revive // skipped below
		} else if plainEnds.starts(text) {
			break
		} else if n = colourLength(text); n > 0 {
			if len(p.typed) > wholeAtColour && p.complete() {
				wholeAtColour = len(p.typed)
			}
		} else if n = backslashLength(text, len(p.typed) == 0 || joiners.ends(p.typed)); n > 0 {
			p.escaped = true
		} else if n = p.readEscapedJoiner(text); n > 0 {
			p.escaped = true
		} else if n = p.readRune(text); n == 0 {
			break
		}
		text = text[n:]
	}
	p.unread = len(text)
	if wholeAtColour > 0 && !hasPrefix(text, "/") && !endsLikeAHost(joiners.trimEnd(p.typed)) {
		p.typed = p.typed[:wholeAtColour]
		return []byte(" ")
	}
	return text
}

// readEscapedJoiner adds the dot or hyphen that starts text as a string literal
// or a manual page may spell it, and returns its length or 0.
func (p *hostParser) readEscapedJoiner(text []byte) int {
	if !hasPrefix(text, `\`) {
		return 0
	}
	if n := wordLength(text, []string{`\x2e`, `\056`}); n > 0 {
		p.typed = append(p.typed, '.')
		return n
	}
	n := wordLength(text, []string{`\x2d`, `\055`, `\(hy`, `\[hy]`})
	if n > 0 {
		p.typed = append(p.typed, '-')
	}
	return n
}

// readRune adds the first character of text to p.typed if it belongs to the name, and returns its length or 0.
func (p *hostParser) readRune(text []byte) int {
	r, size := decodeHost(text)
	switch {
	case r == softHyphen:
	case r == '<':
		return wordBreakLength(text)
	case r < utf8.RuneSelf && (isWordRune(r) || oneOf(r, joinerChars)):
		p.typed = append(p.typed, lower(byte(r)))
	case r >= utf8.RuneSelf && p.belongs(r, text):
		p.typed = utf8.AppendRune(p.typed, r)
	default:
		return 0
	}
	return size
}

// belongs reports whether r, which is not ASCII and starts text, is part of the name.
// No top-level domain has a symbol, or goes on from ASCII in another script. So after
// a complete name it is prose, unless a further label shows that it is a letter of this one.
func (p *hostParser) belongs(r rune, text []byte) bool {
	switch {
	case isUnspaced(r):
		return isWordRune(r) && !p.complete()
	case isWordRune(r):
		return !alphanumeric.ends(p.typed) || leadsToLabel(text) || !p.complete()
	}
	return isEmoji(r) && leadsToLabel(text) && !p.complete()
}

// leadsToLabel reports whether text is the rest of a label, in any encoding, and then a dot and more of a name.
func leadsToLabel(text []byte) bool {
	for range maxLabel {
		r, size := decodeHost(text)
		switch {
		case r == '.':
			next, _ := decodeHost(text[size:])
			return isWordRune(next) || next == utf8.RuneError || isEmoji(next)
		case !isWordRune(r) && !isEmoji(r) && r != utf8.RuneError && r != '-' && r != '_':
			return defangedDotLength(text) > 0
		}
		text = text[size:]
	}
	return false
}

// complete reports whether the name read so far stops in ASCII and could well be all of it.
func (p *hostParser) complete() bool {
	return len(p.typed) > 0 && alphanumeric[p.typed[len(p.typed)-1]] && endsLikeAHost(p.typed)
}

// cutProse removes from name the Chinese, Japanese or like text that ran on after it.
func (p *hostParser) cutProse(name []byte) (before []byte, end ending, found bool) {
	for {
		start := bytes.LastIndexByte(name, '.') + 1
		switch i := bytes.IndexFunc(name[start:], isUnspaced); {
		case i < 0, i == 0 && (start == 0 || isTopLevelDomain(string(p.toASCII(name[start:])))):
			return name, end, found
		case i > 0:
			return joiners.trimEnd(name[:start+i]), end, true
		}
		name, end, found = joiners.trimEnd(name[:start]), doubtfulEnd, true
	}
}

// toASCII returns name as punycode, or nil if IDNA forbids it.
func (p *hostParser) toASCII(name []byte) []byte {
	ascii, known := p.punycode[string(name)]
	if !known {
		if s, err := browserIDNA.ToASCII(string(name)); err == nil {
			ascii = []byte(strings.TrimRight(s, joinerChars))
		}
		remember(&p.punycode, name, ascii)
	}
	return ascii
}

// remember adds to a cache, which starts afresh when it is full.
func remember[V any](cache *map[string]V, key []byte, value V) {
	const capacity = 8192
	if *cache == nil || len(*cache) == capacity {
		*cache = map[string]V{}
	}
	(*cache)[string(key)] = value
}
