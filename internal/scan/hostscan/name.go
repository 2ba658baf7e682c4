package hostscan

import (
	"bytes"
	"net"
	"net/netip"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
)

const (
	maxLabel = 63
	maxName  = 253
)

// browserIDNA is idna.Lookup, but with the underscores and hyphens that real hosts have.
var browserIDNA = idna.New(idna.MapForLookup(), idna.BidiRule(), idna.StrictDomainName(false), idna.CheckHyphens(false))

// Normalize returns a host or domain, as a person might type it, in the form
// that the scanner gives: ".COM" is "com", "https://Example.com:80/" is "example.com".
func Normalize(name string) string {
	if _, after, found := strings.Cut(name, "://"); found {
		name = after
	}
	name = strings.TrimLeft(name, " /")
	if i := strings.IndexAny(name, "/?#"); i >= 0 {
		name = name[:i]
	}
	name = strings.TrimSpace(name[strings.LastIndexByte(name, '@')+1:])
	if strings.Contains(name, ":") {
		if host, _, err := net.SplitHostPort(name); err == nil {
			name = host
		}
		if addr, err := netip.ParseAddr(strings.Trim(name, "[]")); err == nil {
			return addr.WithZone("").String()
		}
	}
	if !isASCII([]byte(name)) {
		if ascii, err := browserIDNA.ToASCII(name); err == nil {
			name = ascii
		}
	}
	return strings.Trim(strings.TrimPrefix(strings.ToLower(name), "*."), ".")
}

// Within reports whether host is domain or lies under it. Nothing lies under part of an address.
func Within(host, domain string) bool {
	above, found := strings.CutSuffix(host, domain)
	return found && (above == "" || strings.HasSuffix(above, ".") && !endsInNumber([]byte(domain)))
}

func isASCII(text []byte) bool {
	return !slices.ContainsFunc(text, func(c byte) bool { return c >= utf8.RuneSelf })
}

func lastLabel(name []byte) []byte { return name[bytes.LastIndexByte(name, '.')+1:] }

func endsInNumber(name []byte) bool {
	last := lastLabel(name)
	if hasPrefix(last, "0x") {
		return hexDigits.span(last[2:]) == len(last)-2
	}
	return digits.span(last) == len(last)
}

// validName reports whether name is a well-formed ASCII host name or IPv4 address.
func validName(name []byte) bool {
	if len(name) > maxName || hostChars.span(name) < len(name) {
		return false
	}
	for label := range bytes.SplitSeq(name, []byte(".")) {
		if len(label) == 0 || len(label) > maxLabel {
			return false
		}
	}
	return !endsInNumber(name) || isAddress(name)
}

func isAddress(name []byte) bool {
	_, err := netip.ParseAddr(string(name))
	return err == nil
}

// endsLikeAHost reports whether name is an address, localhost, or a site under a real top-level domain.
func endsLikeAHost(name []byte) bool {
	if endsInNumber(name) {
		return isAddress(name)
	}
	site := bytes.TrimPrefix(name, []byte("www."))
	return string(name) == "localhost" || bytes.IndexByte(site, '.') > 0 && isTopLevelDomain(string(lastLabel(site)))
}

// HasKnownTLD reports whether a lower-case host has several labels, of which
// the last is a real or reserved top-level domain. An address has none.
func HasKnownTLD(host string) bool {
	dot := strings.LastIndexByte(host, '.')
	return dot > 0 && isTopLevelDomain(host[dot+1:])
}

// HasCommonTLD reports whether a lower-case host ends as most do, in a label that seldom has another after it.
func HasCommonTLD(host string) bool {
	switch host[strings.LastIndexByte(host, '.')+1:] {
	case "com", "org", "net", "edu", "gov":
		return true
	}
	return false
}

func isTopLevelDomain(label string) bool {
	switch label {
	case "example", "test", "invalid", "localhost", "local", "internal": // reserved, so not in the list
		return true
	}
	// Some countries are listed only by their second level, as "co.za" is.
	_, listed := publicsuffix.PublicSuffix("co." + label)
	if !listed {
		_, listed = publicsuffix.PublicSuffix(label)
	}
	return listed
}
