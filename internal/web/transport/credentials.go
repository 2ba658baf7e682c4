package transport

import (
	"net/http"
	"slices"
	"strings"

	"github.com/urltrack/urltrack/internal/web/weburl"
)

// These headers, and those that start with these prefixes, are known to hold no
// credential. Any other may.
var (
	harmlessHeaders = []string{
		"User-Agent", "Referer", "Origin", "Host", "From", "Cache-Control", "Pragma", "Connection", "Content-Type",
		"Proxy-Authorization", "Traceparent", "Tracestate", "Baggage", "X-Request-Id",
	}
	harmlessPrefixes = []string{"Accept", "If-"}
)

func mayHoldCredential(name string) bool {
	name = http.CanonicalHeaderKey(name)
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	return !slices.Contains(harmlessHeaders, name) && !slices.ContainsFunc(harmlessPrefixes, hasPrefix)
}

// carriesCredentials reports whether a request, as it is sent, has any of the user's.
func carriesCredentials(sent *http.Request, built *route) bool {
	for name, values := range sent.Header {
		if name == "Cookie" && slices.Equal(values, []string{built.siteCookies}) {
			continue
		}
		if mayHoldCredential(name) {
			return true
		}
	}
	return sent.URL != nil && sent.URL.RawQuery != built.query
}

// SignedIn reports whether any request of the visit has carried credentials of the
// user's, however they were added.
func (v *Visit) SignedIn() bool { return v.signedIn.Load() }

// WouldSignIn reports whether the Client is set to send credentials to a URL. It
// cannot know of those that Wrap adds.
func (c *Client) WouldSignIn(url string) bool {
	u := weburl.Std(url)
	for _, header := range c.headersFor(u.Scheme, u.Hostname(), u.Host) {
		for name := range header {
			if mayHoldCredential(name) {
				return true
			}
		}
	}
	return c.hasClientCertificate() || c.Jar != nil && len(c.Jar.Cookies(u)) > 0
}

func (c *Client) hasClientCertificate() bool {
	if c.Transport == nil || c.Transport.TLSClientConfig == nil {
		return false
	}
	config := c.Transport.TLSClientConfig
	return len(config.Certificates) > 0 || config.GetClientCertificate != nil
}
