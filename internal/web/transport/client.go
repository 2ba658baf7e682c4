// Package transport is the one HTTP policy behind every request: limits on
// time and size, redirects, retries, pacing for each host, and the address rule.
package transport

import (
	"cmp"
	"io/fs"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/net/idna"
)

// MaxRedirects is how many redirects one request follows.
const MaxRedirects = 10

const (
	defaultUserAgent    = "urltrack/1.0 (+https://github.com/urltrack/urltrack)"
	defaultTimeout      = 30 * time.Second
	defaultMaxBodyBytes = 32 << 20
	defaultPerHost      = 8
	maxRetries          = 2
	firstRetryDelay     = 250 * time.Millisecond
	maxRetryDelay       = 4 * time.Second
	maxPacedHosts       = 4096
)

// Config has the fields of urltrack.Client, which documents them.
type Config struct {
	Transport    *http.Transport
	Wrap         func(http.RoundTripper) http.RoundTripper
	UserAgent    string
	Header       map[string]http.Header
	CacheDir     string
	Mount        map[string]fs.FS
	Jar          http.CookieJar
	Timeout      time.Duration
	MaxBodyBytes int64
	PerHost      int
	Delay        time.Duration
	Reach        Reach
	Logger       *slog.Logger
	Limiter      Limiter
	Render       RenderFunc

	// StatusError returns the error, with a StatusCode method, for an answer other than 2xx.
	StatusError func(status int) error
}

// A Client sends requests under one Config. It is safe for concurrent use.
type Client struct {
	Config // with the defaults filled in; not to be changed

	pacers   *lru.Cache[string, *pacer]
	source   *source
	cache    *diskCache // nil without a CacheDir
	wrapped  http.RoundTripper
	inFlight atomic.Int64
}

// New returns a Client that has no connections yet.
func New(config Config) *Client {
	c := &Client{Config: config}
	c.UserAgent = cmp.Or(c.UserAgent, defaultUserAgent)
	c.Timeout = limit(c.Timeout, defaultTimeout, 1<<62)
	c.MaxBodyBytes = limit(c.MaxBodyBytes, defaultMaxBodyBytes, 1<<62)
	c.PerHost = limit(c.PerHost, defaultPerHost, 1024)
	c.Logger = cmp.Or(c.Logger, slog.New(slog.DiscardHandler))
	c.Header = make(map[string]http.Header, len(config.Header))
	for host, header := range config.Header {
		host, _ = idna.ToASCII(strings.ToLower(host)) // one that fails matches no URL
		c.Header[host] = header.Clone()
	}
	if c.Limiter == nil {
		c.Limiter = &memoryLimiter{hosts: map[string]*hostQueue{}}
	}
	c.pacers, _ = lru.New[string, *pacer](maxPacedHosts) // fails only for a size below 1
	if c.CacheDir != "" {
		c.cache = &diskCache{client: c, dir: c.CacheDir}
	}
	c.source = newSource(c)
	c.wrapped = c.source
	if c.Wrap != nil {
		c.wrapped = c.Wrap(c.source)
	}
	return c
}

// limit reads an option for which zero is the default and a negative value is no limit.
func limit[T ~int | ~int64](option, byDefault, most T) T {
	if option < 0 {
		return most
	}
	return min(cmp.Or(option, byDefault), most)
}

// CloseIdle closes the kept connections, unless a request is under way and
// shows that somebody still has a use for them.
func (c *Client) CloseIdle() {
	if c.inFlight.Load() == 0 {
		c.CloseIdleConnections()
	}
}

// CloseIdleConnections closes the connections that carry no request now.
func (c *Client) CloseIdleConnections() { c.source.closeIdle() }
