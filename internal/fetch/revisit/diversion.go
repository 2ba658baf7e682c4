package revisit

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/web/failure"
	"github.com/urltrack/urltrack/internal/web/transport"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// A Landing is where a site's URL led.
type Landing struct {
	URL   string `json:"url"`             // without its query, which may differ each time
	Login bool   `json:"login,omitempty"` // a temporary redirect led to a password field, or a login's address
}

func (d *download) landing() Landing {
	url, _, _ := strings.Cut(d.resp.URL, "?")
	return Landing{url, d.isDetour() && (loginPath.MatchString(url) || htmlscan.HasPasswordField(d.resp.Body, d.resp.Header.Get("Content-Type")))}
}

// Many logins ask for an address first, and have no password field. These are the
// last parts of their paths, and of those that stand in for a closed site.
var (
	loginPath   = regexp.MustCompile(`(?i)//.*/((wp-)?log[-_]?[io]n|sign[-_]?in|sso|auth|authorize|sessions?/new)(\.\w+|/)?$`)
	standInPath = regexp.MustCompile(`(?i)//.*/(maintenance|unavailable|captcha|challenge|waiting-?room|error)(\.\w+|/)?$`)
)

// isDetour reports whether a refresh or a temporary redirect was on the way.
func (d *download) isDetour() bool { return d.refreshed || slices.ContainsFunc(d.hops, isTemporary) }

// diversion returns an error if a site that last led to then has been sent, for
// the time being, to a login or to another host. Such a page's counts would read
// as a change.
func (d *download) diversion(site Site, then, now Landing) error {
	switch {
	case then.URL == "" || then.URL == now.URL:
		return nil
	case now.Login && !then.Login:
		return fmt.Errorf("%w to a login or a page that asks for a password, %s", failure.Diverted, now.URL)
	case d.isDetour() && standInPath.MatchString(now.URL):
		return fmt.Errorf("%w to a page that stands in for it, %s", failure.Diverted, now.URL)
	case !d.leftHostForNow():
		return nil
	}
	listed, last, host := hostOf(site.url), hostOf(then.URL), hostOf(now.URL)
	isMirror := last != listed && domainOf(last) != "" && domainOf(last) == domainOf(host)
	if host == last || host == listed || isMirror {
		return nil
	}
	return fmt.Errorf("%w to another host, %s; if the page has moved there, list its new address", failure.Diverted, now.URL)
}

// leftHostForNow reports whether a temporary redirect led from one host to another.
func (d *download) leftHostForNow() bool {
	next := d.resp.URL
	for _, hop := range slices.Backward(d.hops) {
		if isTemporary(hop) && hostOf(hop.URL) != hostOf(next) {
			return true
		}
		next = hop.URL
	}
	return false
}

func isTemporary(hop transport.Hop) bool {
	return hop.Status != http.StatusMovedPermanently && hop.Status != http.StatusPermanentRedirect
}

// hostOf returns a URL's host and port, without any "www.".
func hostOf(url string) string { return strings.TrimPrefix(weburl.Split(url).Host, "www.") }

// domainOf returns the name under which a host was registered, or "".
func domainOf(host string) string {
	if strings.Contains(host, ":") {
		return ""
	}
	domain, _ := publicsuffix.EffectiveTLDPlusOne(host)
	return domain
}
