package weburl

import (
	"net/netip"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

// Resolve returns the normal form of a link on the page at base, or "" if it is
// not a URL. The base is a normal URL, or "" if there is none.
func Resolve(base, ref string) string {
	if u := resolvePlain(base, ref); u != "" {
		return u
	}
	if len(ref) > maxRepairedBytes {
		return ""
	}
	return resolveAny(base, ref)
}

// maxRepairedBytes is more than servers accept, and bounds the library's work on
// one link, which for some hosts grows as the square.
const maxRepairedBytes = 16 << 10

// Base returns the URL that the links of a page are resolved against, given
// its <base href>, which is nil if it has none.
func Base(page string, href []byte) string {
	if href == nil {
		return page
	}
	base := Resolve(page, string(href))
	if base == "" || len(base) > maxRepairedBytes || strings.HasPrefix(base, "data:") || strings.HasPrefix(base, "javascript:") {
		return page
	}
	return base
}

func resolveAny(base, ref string) string {
	u, err := whatwg.ParseRef(base, ref)
	if err != nil {
		return ""
	}
	return u.Href(false)
}

// resolvePlain resolves the links that need no escaping or other repair, which
// is nearly all, many times as fast as resolveAny. It returns "" for the rest.
func resolvePlain(base, ref string) string {
	if ref == "" || !isPlain(ref) {
		return ""
	}
	var root, dir string // of base: up to the path's first slash, and from that to its last
	if IsWeb(base) {
		base = WithoutFragment(base)
		target := Split(base).Target
		root = base[:len(base)-len(target)]
		dir = Dir(target)
	}
	switch {
	case IsWeb(ref):
		p := Split(ref)
		if (ref[:len(ref)-len(p.Target)] == root || p.User == "" && isPlainHost(ref, p)) && p.Host != "" && !hasDotSegment(p.Target) {
			return ref
		}
		return ""
	case root == "":
		return ""
	case strings.HasPrefix(ref, "//"):
		return resolvePlain(base, Split(base).Scheme+":"+ref)
	case ref[0] == '?':
		path, _, _ := strings.Cut(base, "?")
		return path + ref
	case ref[0] == '#':
		return base + ref
	case ref[0] == '/':
		dir = ""
	case strings.Contains(ref, ":"):
		return ""
	}
	for ref = strings.TrimPrefix(ref, "./"); strings.HasPrefix(ref, "../"); ref = ref[len("../"):] {
		if dir != "/" {
			dir = Dir(dir[:len(dir)-1])
		}
	}
	if hasDotSegment(ref) {
		return ""
	}
	return root + dir + ref
}

// Dir returns a normal URL or its target up to the last slash of the path.
func Dir(u string) string {
	u, _, _ = strings.Cut(WithoutFragment(u), "?")
	return u[:strings.LastIndexByte(u, '/')+1]
}

// hasDotSegment errs on the side of yes.
func hasDotSegment(path string) bool {
	return strings.HasPrefix(path, ".") || strings.Contains(path, "/.") ||
		strings.Contains(path, "%2e") || strings.Contains(path, "%2E")
}

// isPlainHost reports whether the URL u names a lower-case ASCII domain and no port,
// or an IPv4 address and a port that is no default, both in normal form.
func isPlainHost(u string, p Parts) bool {
	if len(u) != len(p.Scheme)+len("://")+len(p.Host)+len(p.Target) {
		return false
	}
	if strings.Contains(p.Host, ":") {
		address, err := netip.ParseAddrPort(p.Host)
		return err == nil && address.Addr().Is4() && address.Port() != 80 && address.Port() != 443 && address.String() == p.Host
	}
	lastLabel := p.Host[strings.LastIndexByte(p.Host, '.')+1:]
	return strings.Trim(p.Host, "abcdefghijklmnopqrstuvwxyz0123456789.-") == "" &&
		lastLabel != "" && lastLabel[0] >= 'a' && !strings.Contains(p.Host, "xn--")
}

func isPlain(ref string) bool {
	for i := range len(ref) {
		if !plain[ref[i]] {
			return false
		}
	}
	return !strings.HasSuffix(ref, "#")
}

// plain holds the bytes that stand for themselves in a path, query and fragment.
var plain = func() (plain [256]bool) {
	for _, c := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~/?#!$&()*+,;=:@%" {
		plain[c] = true
	}
	return plain
}()
