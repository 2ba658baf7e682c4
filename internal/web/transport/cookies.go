package transport

import (
	"cmp"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"path"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/net/publicsuffix"

	"github.com/urltrack/urltrack/internal/web/weburl"
)

// A jar looks through all of a site's cookies for each request, and has no
// limit of its own.
const (
	maxCookies     = 300
	maxCookieBytes = 4096
)

// cookies is a bounded cookie jar that costs nothing until a site sets one.
type cookies struct {
	mu     sync.RWMutex
	jar    http.CookieJar     // the caller's, or one made for the first cookie
	stored map[[3]string]bool // host, path and name

	httpOnly map[string]bool    // for each name that a site has set, whether it is kept from scripts
	deleted  map[[2]string]bool // the hosts and names for which a site has withdrawn the user's own cookie
}

// pairOf returns a cookie as it is sent. Cookie.String would alter some that
// browsers send back as they came, such as b={"ok":1}.
func pairOf(cookie *http.Cookie) string {
	switch {
	case cookie.Name == "":
		return cookie.Value
	case cookie.Quoted:
		return cookie.Name + `="` + cookie.Value + `"`
	}
	return cookie.Name + "=" + cookie.Value
}

// forScripts returns Set-Cookie lines for the cookies that a page's scripts may read.
func (c *cookies) forScripts(u *url.URL) (lines []string) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if c.jar == nil {
		return nil
	}
	attributes := "; Path=/"
	if u.Scheme == "https" {
		attributes += "; Secure"
	}
	for _, cookie := range c.jar.Cookies(u) {
		if !c.httpOnly[cookie.Name] {
			lines = append(lines, pairOf(cookie)+attributes)
		}
	}
	return lines
}

// addTo gives a request's header the jar's cookies for a URL, in place of any of the same name that it has.
// It returns those of them that sites have set during this visit.
func (c *cookies) addTo(header http.Header, u *url.URL) (siteCookies string) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if c.jar == nil {
		return ""
	}
	var fromJar, fromSites []string
	names := map[string]bool{}
	for _, cookie := range c.jar.Cookies(u) {
		names[cookie.Name], fromJar = true, append(fromJar, pairOf(cookie))
		if _, set := c.httpOnly[cookie.Name]; set {
			fromSites = append(fromSites, pairOf(cookie))
		}
	}
	if fromJar == nil && len(c.deleted) == 0 {
		return ""
	}
	var pairs []string
	for pair := range strings.SplitSeq(strings.Join(header["Cookie"], ";"), ";") {
		pair = strings.TrimSpace(pair)
		if name, _, _ := strings.Cut(pair, "="); pair != "" && !names[name] && !c.deleted[[2]string{u.Host, name}] {
			pairs = append(pairs, pair)
		}
	}
	header.Del("Cookie")
	if pairs = append(pairs, fromJar...); pairs != nil {
		header.Set("Cookie", strings.Join(pairs, "; "))
	}
	return strings.Join(fromSites, "; ")
}

// parseCookie reads a Set-Cookie line as a browser does, or returns nil.
func parseCookie(line string) *http.Cookie {
	pair, attributes, _ := strings.Cut(line, ";")
	name, value, named := strings.Cut(pair, "=")
	if !named {
		name, value = "", name
	}
	name, value = strings.Trim(name, " \t"), strings.Trim(value, " \t")
	if size := len(name) + len(value); size == 0 || size > maxCookieBytes || !httpguts.ValidHeaderFieldValue(pair) {
		return nil
	}
	cookie, err := http.ParseSetCookie("name=;" + attributes) // it refuses some names and values that browsers take
	if err != nil {
		return nil
	}
	cookie.Name, cookie.Value, cookie.Expires = name, value, parseCookieDate(cookie.RawExpires)
	if len(value) > 1 && value[0] == '"' && value[len(value)-1] == '"' && name != "" {
		cookie.Value, cookie.Quoted = value[1:len(value)-1], true
	}
	return cookie
}

// keep takes in the Set-Cookie lines that a URL answered with.
func (c *cookies) keep(u *url.URL, lines []string) {
	if len(lines) == 0 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.jar == nil {
		c.jar, _ = cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // never fails
	}
	if c.stored == nil {
		c.stored, c.httpOnly, c.deleted = map[[3]string]bool{}, map[string]bool{}, map[[2]string]bool{}
	}
	for _, line := range lines {
		cookie := parseCookie(line)
		if cookie == nil {
			continue
		}
		key := [3]string{u.Host, cmp.Or(cookie.Path, path.Dir(u.Path)), cookie.Name}
		switch {
		case isDeletion(cookie):
			if delete(c.stored, key); key[1] == "/" && len(c.deleted) < maxCookies {
				c.deleted[[2]string{u.Host, cookie.Name}] = true
			}
		case c.stored[key] || len(c.stored) < maxCookies:
			c.stored[key] = true
			c.httpOnly[cookie.Name] = c.httpOnly[cookie.Name] || cookie.HttpOnly
		default:
			continue
		}
		c.jar.SetCookies(u, []*http.Cookie{cookie})
	}
}

func isDeletion(cookie *http.Cookie) bool {
	return cookie.MaxAge < 0 || cookie.MaxAge == 0 && !cookie.Expires.IsZero() && !cookie.Expires.After(time.Now())
}

// HasCookies reports whether any site has given the visit a cookie.
func (v *Visit) HasCookies() bool {
	v.cookies.mu.RLock()
	defer v.cookies.mu.RUnlock()
	return v.cookies.stored != nil
}

// Cookies returns, as a Cookie header, those for a URL that sites have set during the visit.
func (v *Visit) Cookies(u string) string {
	return v.cookies.addTo(http.Header{}, weburl.Std(u))
}

// AdoptCookies takes over, for a URL's whole host, those of another visit's
// Cookies whose names this one has never been given.
func (v *Visit) AdoptCookies(u, header string) {
	var lines []string
	v.cookies.mu.RLock()
	for pair := range strings.SplitSeq(header, ";") {
		if cookie := parseCookie(pair); cookie != nil {
			if _, set := v.cookies.httpOnly[cookie.Name]; !set {
				lines = append(lines, pair+"; Path=/")
			}
		}
	}
	v.cookies.mu.RUnlock()
	v.cookies.keep(weburl.Std(u), lines)
}
