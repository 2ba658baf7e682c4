package transport

import (
	"cmp"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"path"
	"strings"
	"sync"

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
	mu    sync.RWMutex
	jar   *cookiejar.Jar
	known map[[3]string]bool // host, path and name

	httpOnly map[string]bool // names that are kept from scripts
}

// net/http drops or alters cookies that browsers send back as they came, such as
// b={"ok":1}. So the jar holds names and values escaped, and a mark before each
// name, which may be empty.
const nameMark = "_"

// header returns the Cookie header for a URL.
func (c *cookies) header(u *url.URL) string {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if c.jar == nil {
		return ""
	}
	var pairs []string
	for _, cookie := range c.jar.Cookies(u) {
		pairs = append(pairs, pairOf(cookie))
	}
	return strings.Join(pairs, "; ")
}

// pairOf returns a cookie from the jar as it is sent.
func pairOf(cookie *http.Cookie) string {
	pair, _ := url.QueryUnescape(cookie.Name[len(nameMark):] + "=" + cookie.Value) // keep escaped them
	return strings.TrimPrefix(pair, "=")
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

func (c *cookies) addTo(req *http.Request) {
	if header := c.header(req.URL); header != "" {
		req.Header.Set("Cookie", strings.Join(append(req.Header["Cookie"], header), "; "))
	}
}

// parseCookie reads a Set-Cookie line into the jar's form, or returns nil.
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
	cookie, _ := http.ParseSetCookie(nameMark + url.QueryEscape(name) + "=" + url.QueryEscape(value) + ";" + attributes)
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
		c.known, c.httpOnly = map[[3]string]bool{}, map[string]bool{}
	}
	for _, line := range lines {
		cookie := parseCookie(line)
		if cookie == nil {
			continue
		}
		if key := [3]string{u.Host, cmp.Or(cookie.Path, path.Dir(u.Path)), cookie.Name}; c.known[key] || len(c.known) < maxCookies {
			c.known[key] = true
			c.httpOnly[cookie.Name] = c.httpOnly[cookie.Name] || cookie.HttpOnly
			c.jar.SetCookies(u, []*http.Cookie{cookie})
		}
	}
}

// HasCookies reports whether any site has given the visit a cookie.
func (v *Visit) HasCookies() bool {
	v.cookies.mu.RLock()
	defer v.cookies.mu.RUnlock()
	return v.cookies.jar != nil
}

// Cookies returns the Cookie header that the visit would send to a URL.
func (v *Visit) Cookies(u string) string { return v.cookies.header(weburl.Std(u)) }

// AdoptCookies takes over, for a URL's whole host, those of another visit's
// Cookies whose names this one has never been given.
func (v *Visit) AdoptCookies(u, header string) {
	known := map[string]bool{}
	v.cookies.mu.RLock()
	for key := range v.cookies.known {
		known[key[2]] = true
	}
	v.cookies.mu.RUnlock()
	var lines []string
	for pair := range strings.SplitSeq(header, ";") {
		if cookie := parseCookie(pair); cookie != nil && !known[cookie.Name] {
			lines = append(lines, pair+"; Path=/")
		}
	}
	v.cookies.keep(weburl.Std(u), lines)
}
