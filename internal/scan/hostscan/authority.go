package hostscan

import "bytes"

// This file finds the bare names that stand where only a host can: in a URL of a
// scheme that was not asked for, and as the target of a proxy's CONNECT.

var schemeChars, urlStartEnds = setOf(alphanumericChars + "+-."), setOf("/@")

// cutURLStart returns the scheme and the user, with its @, of a URL whose host comes after text.
func cutURLStart(text []byte) (scheme, user []byte) {
	if !urlStartEnds.ends(text) {
		return nil, nil
	}
	if hasSuffix(text, "@") {
		n := 1 + userChars.spanBack(text[:len(text)-1])
		text, user = text[:len(text)-n], text[len(text)-n:]
	}
	for _, separator := range [...]string{"://", `:\/\/`} {
		if hasSuffix(text, separator) {
			text = text[:len(text)-len(separator)]
			scheme = lastBytes(text, min(schemeChars.spanBack(text), maxScheme))
			return bytes.TrimLeft(scheme, digitChars+"+-."), user
		}
	}
	return nil, nil
}

// isServer reports whether a name that follows "scheme://" is a host. Some schemes have
// a file there, or an app's reversed name, as android-app://com.example.id does.
func (b *bareName) isServer(class tldClass) bool {
	if userLength(b.after) > 0 { // it is a user's
		return false
	}
	return endsInNumber(b.host) || class != noTLD && class < fileTLD && !hasPrefix(b.host, "com.") && !hasPrefix(b.host, "org.")
}

// followsConnect reports whether text ends with the method of a request for a tunnel.
func followsConnect(text []byte) bool {
	return hasSuffix(text, "CONNECT ") || hasSuffix(text, "CONNECT\t")
}

// leadsToHost reports whether only a host can come after text.
func leadsToHost(text []byte) bool {
	if !urlStartEnds.ends(text) {
		return followsConnect(text)
	}
	scheme, _ := cutURLStart(text)
	return len(scheme) > 0
}

// examineBracketed reports the IPv6 address whose closing bracket is buf[at], if it stands where only a host can.
func (s *Scanner) examineBracketed(at int) error {
	st := &s.stream
	before := lastBytes(st.buf[:at], lookbehind)
	if !hasSuffix(hexDigits.trimEnd(before), ":") || st.base+int64(at) < st.covered {
		return nil
	}
	open := len(before) - bracketedChars.spanBack(before) - 1
	if open < 0 || before[open] != '[' || !leadsToHost(before[:open]) {
		return nil
	}
	scheme, user := cutURLStart(before[:open])
	text, edge := st.window(at)
	c := s.begin(at, edge)
	c.text = st.buf[at-len(before)+open : at+len(text)]
	host, rest, ok := s.parser.parseIPv6(c.text)
	if !ok {
		return nil
	}
	c.host, c.scheme, c.user = host, string(bytes.ToLower(scheme)), user
	c.setRest(rest)
	return s.reportBare(c, before[:open])
}
