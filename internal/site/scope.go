package site

import (
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/urltrack/urltrack/internal/weburl"
)

const maxURLBytes = 2083

// A scope is the part of the web that a crawl keeps to.
type scope struct {
	root      weburl.Parts
	subdomain string // how the host of a subdomain ends, if those are in scope
}

func newScope(root string, subdomains bool) scope {
	s := scope{root: weburl.Split(root)}
	if subdomains {
		s.subdomain = "." + strings.TrimPrefix(s.root.Host, "www.")
		// The neighbours of www.gov.uk are other people's sites.
		if hostname := weburl.Std(root).Hostname(); strings.HasPrefix(hostname, "www.") {
			if suffix, icann := publicsuffix.PublicSuffix(hostname); "www."+suffix == hostname && (icann || strings.Contains(suffix, ".")) {
				s.subdomain = "." + s.root.Host
			}
		}
	}
	return s
}

// fold returns the URL by which the crawl knows a page, or "" if it is out of scope.
func (s scope) fold(u string) string {
	if !weburl.IsWeb(u) {
		return ""
	}
	switch p := weburl.Split(u); {
	case weburl.Twins(p.Host, s.root.Host):
		p.Scheme, p.Host, p.Target = s.root.Scheme, s.root.Host, weburl.Clean(p.Target)
		return p.String()
	case s.subdomain != "" && strings.HasSuffix(p.Host, s.subdomain):
		return clean(u)
	}
	return ""
}

// clean returns u without password, fragment and tracking parameters.
func clean(u string) string {
	p := weburl.Split(u)
	p.Target = weburl.Clean(p.Target)
	return p.String()
}

// follows asks the caller's Follow about a page in scope. The root is not its to refuse.
func (s *Site) follows(page string) bool {
	return s.Follow == nil || weburl.Split(page) == s.scope.root || s.Follow(weburl.Std(page))
}
