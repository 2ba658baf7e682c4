package transport

import (
	"cmp"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"path"
	"slices"
	"sync"

	"golang.org/x/net/publicsuffix"

	"github.com/urltrack/urltrack/internal/weburl"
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
}

func (c *cookies) addTo(req *http.Request) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if c.jar != nil {
		for _, cookie := range c.jar.Cookies(req.URL) {
			req.AddCookie(cookie)
		}
	}
}

func (c *cookies) keep(u *url.URL, set []*http.Cookie) {
	if len(set) == 0 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.jar == nil {
		c.jar, _ = cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // never fails
		c.known = map[[3]string]bool{}
	}
	c.jar.SetCookies(u, slices.DeleteFunc(set, func(cookie *http.Cookie) bool {
		key := [3]string{u.Host, cmp.Or(cookie.Path, path.Dir(u.Path)), cookie.Name}
		if len(cookie.Name)+len(cookie.Value) > maxCookieBytes || !c.known[key] && len(c.known) == maxCookies {
			return true
		}
		c.known[key] = true
		return false
	}))
}

// HasCookies reports whether any site has given the visit a cookie.
func (v *Visit) HasCookies() bool {
	v.cookies.mu.RLock()
	defer v.cookies.mu.RUnlock()
	return v.cookies.jar != nil
}

// Cookies returns the Cookie header that the visit would send to a URL.
func (v *Visit) Cookies(u string) string {
	req := &http.Request{URL: weburl.Std(u), Header: http.Header{}}
	v.cookies.addTo(req)
	return req.Header.Get("Cookie")
}

// AdoptCookies takes over, for a URL's whole host, those of another visit's
// Cookies whose names this one has never been given.
func (v *Visit) AdoptCookies(u, header string) {
	set, _ := http.ParseCookie(header) // fails only if there are none
	v.cookies.mu.RLock()
	for key := range v.cookies.known {
		set = slices.DeleteFunc(set, func(cookie *http.Cookie) bool { return cookie.Name == key[2] })
	}
	v.cookies.mu.RUnlock()
	for _, cookie := range set {
		cookie.Path = "/"
	}
	v.cookies.keep(weburl.Std(u), set)
}
