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

// An authority is the part of a URL between "://" and the port or path.
// Its slices are valid until the next parse.
type authority struct {
	user []byte // with its @
	host []byte // in normal form
	rest []byte // the text after the host
}

// A hostParser reads authorities, reusing its memory.
type hostParser struct {
	schemes  schemeList
	typed    []byte
	punycode map[string][]byte // because IDNA costs a hundred times a lookup
}

// parse reads the authority that starts the candidate, if it holds a whole and valid host.
func (p *hostParser) parse(c candidate) (a authority, ok bool) {
	user := userLength(c.text)
	a.user = c.text[:user]
	if hasPrefix(c.text[user:], "[") {
		a.host, a.rest, ok = p.parseIPv6(c.text[user:])
		return a, ok
	}

	a.rest = p.readName(c.text[user:])
	if len(p.typed) > maxTyped || c.cut && len(a.rest) == 0 {
		return a, false
	}
	name := bytes.TrimRight(p.typed, joinerChars)
	joined := len(name) < len(p.typed)
	end := classifyEnd(p.typed, a.rest)
	if n := p.gluedTextAt(name, a.rest); n < len(name) {
		name, a.rest, end = bytes.TrimRight(name[:n], joinerChars), nil, doubtfulEnd
	}
	if !isASCII(name) {
		if before, proseEnd, found := p.cutProse(name); found {
			name, a.rest, end = before, nil, proseEnd
		}
		name = p.toASCII(name)
	}
	a.host = name
	switch {
	case !validName(name):
		return a, false
	case bytes.IndexByte(name, '.') < 0 && string(name) != "localhost":
		next, _ := decodeText(a.rest)
		return a, end == clearEnd && !joined && (next == '/' || portLength(a.rest) > 0)
	}
	return a, end.admits(name)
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
		return len(name) - len(p.schemes.ending(name))
	}
	return len(name)
}

// userLength returns the length of the user part that starts text, up to its last @.
func userLength(text []byte) (length int) {
	text = text[:min(len(text), maxUser)]
	for {
		n := length + userChars.span(text[length:])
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
func (p *hostParser) readName(text []byte) (rest []byte) {
	p.typed = p.typed[:0]
	for len(p.typed) <= maxTyped {
		n := hostChars.span(text[:min(len(text), maxTyped+1)])
		for _, c := range text[:n] {
			p.typed = append(p.typed, lower(c))
		}
		if text = text[n:]; plainEnds.starts(text) {
			break
		}
		switch r, size := decodeHost(text); {
		case r == softHyphen:
			text = text[size:]
		case r == '<' && wordBreakLength(text) > 0:
			text = text[wordBreakLength(text):]
		case r < utf8.RuneSelf && (isWordRune(r) || oneOf(r, joinerChars)):
			p.typed, text = append(p.typed, lower(byte(r))), text[size:]
		case isWordRune(r) && (!isUnspaced(r) || !p.complete()):
			p.typed, text = utf8.AppendRune(p.typed, r), text[size:]
		default:
			return text
		}
	}
	return text
}

// wordBreakLength returns the length of the <wbr> that starts text, or 0. Webmail puts it in long URLs.
func wordBreakLength(text []byte) int {
	for _, tag := range [...]string{"<wbr>", "<wbr/>", "<wbr />"} {
		if hasPrefix(text, tag) {
			return len(tag)
		}
	}
	return 0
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
			return bytes.TrimRight(name[:start+i], joinerChars), end, true
		}
		name, end, found = bytes.TrimRight(name[:start], joinerChars), doubtfulEnd, true
	}
}

// toASCII returns name as punycode, or nil if IDNA forbids it.
func (p *hostParser) toASCII(name []byte) []byte {
	const maxRemembered = 8192
	ascii, known := p.punycode[string(name)]
	if !known {
		if p.punycode == nil || len(p.punycode) == maxRemembered {
			p.punycode = map[string][]byte{}
		}
		if s, err := browserIDNA.ToASCII(string(name)); err == nil {
			ascii = []byte(strings.TrimRight(s, joinerChars))
		}
		p.punycode[string(name)] = ascii
	}
	return ascii
}
