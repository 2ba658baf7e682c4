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
