package transport

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/urltrack/urltrack/internal/web/failure"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// ErrOtherScheme marks a redirect to a valid URL that is not the web's, such as "mailto:".
var ErrOtherScheme = errors.New("redirect to something that is not an http or https URL")

// A Visit is the requests that follow from one URL that the caller named: one
// page with its redirects, or a whole crawl. They share cookies, that URL's
// password, and the trust in its host. It is safe for concurrent use.
type Visit struct {
	client   *Client
	named    weburl.Parts
	hostname string
	peer     atomic.Pointer[netip.Addr] // where the named host answered, unless through a proxy
	signedIn atomic.Bool
	mounts   []*Mount
	err      error // of a Config that cannot be used
	cookies  cookies
	files    sharedFiles // of rendered pages
}

// Visit begins a visit to a URL from weburl.Parse. It sends nothing yet.
func (c *Client) Visit(named string) *Visit {
	v := &Visit{client: c, named: weburl.Split(named), hostname: weburl.Std(named).Hostname()}
	v.cookies.jar = c.Jar
	v.mounts, v.err = newMounts(c.Mount)
	return v
}

// Resume returns an earlier visit if that is of this Client, or else a new one to a URL.
func (c *Client) Resume(earlier *Visit, named string) *Visit {
	if earlier != nil && earlier.client == c {
		return earlier
	}
	return c.Visit(named)
}

// A Request is for one URL, with its redirects.
type Request struct {
	Method  string // the default is GET
	Body    []byte
	NoWait  bool          // a 429 or 503 is not tried again
	URL     string        // in weburl's normal form
	Header  http.Header   // added to the Client's; with a condition in it, 304 is no error
	Gap     time.Duration // the least time since the host's last request, if more than the Client's Delay
	Timeout time.Duration // the default is the Client's
	Prefix  int64         // if not 0, the body is cut to this length, and is never too large

	// Accept, if set, says whether a body of this Content-Type is to be read.
	Accept func(contentType string) bool

	// Hold, if set, is called before the body's buffer grows to size bytes. It may
	// wait for memory, which does not count against the timeout.
	Hold func(ctx context.Context, size int64) error

	// Redirect, if set, is asked about each redirect. It returns the URL to
	// request in place of target, or "" to end with the redirect as the Response.
	Redirect func(target string) (string, error)

	// Render asks for an HTML page as it is after its scripts, if the Client
	// renders. URLs then keep a weburl.Route, conditions in Header are dropped,
	// and a script that goes to another URL is a redirect.
	Render bool

	// network is set if a page made the request. Its answer is then returned
	// whatever the status, and a redirect is not followed.
	network *PageNetwork
}

// isSafe reports whether the request may be sent twice.
func (r *Request) isSafe() bool {
	return r.Method == "" || r.Method == http.MethodGet || r.Method == http.MethodHead
}

// A Hop is a URL that answered with a redirect.
type Hop struct {
	URL      string
	Status   int
	Fragment string // of its target, with the "#"; it replaces that of the link
}

// A Response is a 2xx answer, or one of the others that a Request allows.
type Response struct {
	URL       string // after redirects, without a password
	Status    int
	Header    http.Header
	Body      []byte        // decompressed
	Refused   bool          // by Accept, so that Body is empty
	Unchanged bool          // Body is from the cache, on a 304
	Rendered  bool          // Body is the page after its scripts, in UTF-8
	Missing   []error       // what it was rendered without
	Data      *DataLog      // set if it is Rendered
	Redirects []Hop         // that led to URL, in order, and its own if that was not followed
	Elapsed   time.Duration // on the wire, without the waits for a turn

	buffer *bytes.Buffer
}

// Get sends a request and follows its redirects. Unless ctx has ended, its
// error is a *url.Error that names the last URL tried.
func (v *Visit) Get(ctx context.Context, req Request) (*Response, error) {
	if v.err != nil {
		return nil, v.err
	}
	v.client.inFlight.Add(1)
	defer v.client.inFlight.Add(-1)
	req.URL = weburl.Redact(req.URL)
	if req.Render = req.Render && v.client.Renders(); req.Render {
		req.Header = withoutConditions(req.Header)
	}
	req.Timeout = cmp.Or(req.Timeout, v.client.Timeout)
	x := exchange{Visit: v, Request: req, clock: clock{left: req.Timeout}}
	resp, err := x.follow(ctx)
	if err == nil {
		return resp, nil
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	op := "Get"
	if req.Method == http.MethodPost {
		op = "Post"
	}
	return nil, &url.Error{Op: op, URL: x.URL, Err: err}
}

func (x *exchange) follow(ctx context.Context) (*Response, error) {
	var tried []string // since the cookies last changed
	var hops []Hop
	for {
		resp, err := x.sendWithRetries(ctx)
		if err != nil || x.network != nil {
			return resp, err
		}
		resp.Redirects, resp.Elapsed = hops, x.Timeout-x.clock.left
		served := resp.Status
		if x.wantsRendering(resp) {
			if err := x.render(ctx, resp); err != nil {
				return nil, err
			}
		}
		location := resp.Header.Get("Location")
		if !isRedirect(resp.Status) || location == "" {
			if resp.Status/100 != 2 && (resp.Status != http.StatusNotModified || len(x.Header) == 0 || !x.isSafe()) {
				return nil, x.statusError(resp)
			}
			return resp, nil
		}

		target := x.redirectTarget(location, isRedirect(served))
		if target == "" {
			return nil, failure.Redirects.Mark(errors.New("redirect to something that is not a URL"))
		} else if !weburl.IsWeb(target) {
			return nil, ErrOtherScheme
		}
		target = weburl.Redact(target)
		hop := Hop{URL: x.URL, Status: resp.Status, Fragment: location[len(weburl.WithoutFragment(location)):]}
		if x.Redirect != nil {
			if target, err = x.Redirect(target); err != nil || target == "" {
				resp.Redirects = append(hops, hop)
				return resp, err
			}
		}
		if resp.Rendered { // only the address changed
			resp.Header.Del("Location")
			resp.URL, resp.Status, resp.Redirects = target, served, append(hops, hop)
			return resp, nil
		}
		if tried = append(tried, x.URL); resp.Header["Set-Cookie"] != nil {
			tried = nil
		}
		if len(hops) == MaxRedirects || slices.Contains(tried, target) {
			return nil, failure.Redirects
		}
		if !x.isSafe() && resp.Status < http.StatusTemporaryRedirect {
			x.Method, x.Body, x.Header = http.MethodGet, nil, x.Header.Clone()
			x.Header.Del("Content-Type")
			x.Header.Del("Origin")
		}
		hops, x.URL = append(hops, hop), target
	}
}

// statusError returns the error for an answer other than 2xx, and names what a server wants that is not done here.
func (x *exchange) statusError(resp *Response) error {
	err := x.client.StatusError(resp.Status)
	challenges := strings.ToLower(strings.Join(resp.Header["Www-Authenticate"], ","))
	switch {
	case resp.Status == http.StatusUnauthorized && strings.HasPrefix(challenges, "digest") && !strings.Contains(challenges, "basic"):
		return fmt.Errorf("%w: the server wants Digest authentication, which is not supported", err)
	case resp.Header.Get("Cf-Mitigated") == "challenge":
		return fmt.Errorf("%w: the site admits only browsers, and urltrack does not pose as one", err)
	case resp.Status == http.StatusProxyAuthRequired:
		return failure.Proxy.Mark(fmt.Errorf("the proxy wants a password (%w): put it in the URL in HTTP_PROXY", err))
	}
	return err
}

// redirectTarget resolves a Location. As in a browser, a server's redirect
// without a fragment keeps the route.
func (x *exchange) redirectTarget(location string, byServer bool) string {
	target := weburl.Resolve(x.URL, escapeNonASCII(location))
	switch {
	case !x.Render:
		return weburl.WithoutFragment(target)
	case byServer && !strings.Contains(location, "#"):
		return weburl.WithoutFragment(target) + weburl.Route(x.URL)
	}
	return weburl.WithoutAnchor(target)
}

// escapeNonASCII keeps the bytes of a Location, which may be in any charset. In
// a host they are unescaped again.
func escapeNonASCII(location string) string {
	var escaped []byte
	for _, c := range []byte(location) {
		if c < utf8.RuneSelf {
			escaped = append(escaped, c)
		} else {
			escaped = fmt.Appendf(escaped, "%%%X", c)
		}
	}
	return string(escaped)
}

func isRedirect(status int) bool {
	switch status {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return true
	}
	return false
}

var defaultPorts = map[string]string{"http": ":80", "https": ":443"}

// headersFor returns the caller's headers for a host, the most specific last.
func (c *Client) headersFor(scheme, hostname, host string) [3]http.Header {
	if len(c.Header) == 0 {
		return [3]http.Header{}
	}
	return [3]http.Header{c.Header[hostname], c.Header[host], c.Header[host+defaultPorts[scheme]]}
}

// newRequest gives a request its headers, and each secret only to its own host.
func (x *exchange) newRequest(ctx context.Context, u *url.URL) (*http.Request, *route) {
	v, r := x.Visit, &x.Request
	header := http.Header{"User-Agent": {v.client.UserAgent}, "Accept": {"text/html,*/*;q=0.8"}, "Accept-Language": {"*"}}
	add := func(more http.Header) {
		for name, values := range more {
			header[http.CanonicalHeaderKey(name)] = slices.Clip(values)
		}
	}
	// Nothing meant for TLS is sent in the clear.
	if u.Scheme == "https" || v.named.Scheme == "http" {
		for _, own := range v.client.headersFor(u.Scheme, u.Hostname(), u.Host) {
			add(own)
		}
		if v.named.User != "" && u.Host == v.named.Host {
			header.Set("Authorization", basicAuth(v.named.User))
		}
	}
	add(r.Header)
	if header.Get("Accept-Encoding") != "identity" {
		header["Accept-Encoding"] = []string{"gzip"} // the quickest to undo
	}
	way := &route{visit: v, trusted: v.trusts(ctx, u.Hostname()), query: u.RawQuery, siteCookies: v.cookies.addTo(header, u)}
	req := http.Request{
		Method: cmp.Or(r.Method, http.MethodGet), URL: u, Host: header.Get("Host"), Header: header,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
	}
	if len(r.Body) > 0 {
		req.Body, req.ContentLength = io.NopCloser(bytes.NewReader(r.Body)), int64(len(r.Body))
	}
	return req.WithContext(context.WithValue(ctx, routeKey{}, way)), way
}

func basicAuth(user string) string {
	if !strings.Contains(user, ":") {
		user += ":"
	}
	user, _ = url.PathUnescape(weburl.Escape(user)) // Escape left no bad escape
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user))
}
