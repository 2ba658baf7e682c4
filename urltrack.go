package urltrack

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/html"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/scan/htmltree"
	"github.com/urltrack/urltrack/internal/scan/markdown"
	"github.com/urltrack/urltrack/internal/scan/pagetext"
	"github.com/urltrack/urltrack/internal/web/failure"
	"github.com/urltrack/urltrack/internal/web/htmlform"
	"github.com/urltrack/urltrack/internal/web/transport"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// A Client is the HTTP policy of a Crawler or a PeriodicFetcher: how long a
// request may take, how hard a host is pressed, and which addresses may be reached.
//
// It follows 10 redirects, and retries twice after a network error, a 502 or a
// 504. On a 429 or 503 it slows the host down, stays below the rate at which it was
// refused, and queues the request again. When its tries run out, the error is
// [ErrRateLimited]. Retry-After pauses all requests to the host; while over a
// minute of it remains, they fail with that error too.
// [NoLimit] lifts Timeout and MaxBodyBytes.
//
// The zero value is ready to use. A Client is safe for concurrent use, and its
// limits hold across all who share it. Do not change or copy it after first use.
type Client struct {
	// Transport sets TLS, proxies and dialling. It is cloned, so that the address
	// rule holds. By default TLS is verified and the proxy variables are obeyed.
	Transport *http.Transport

	// Wrap, if set, is called once to put tracing, caching or a test double round
	// the transport. It sees every redirect and retry, and bodies still compressed.
	// It should leave redirects to the Client, which keeps Header from other hosts.
	Wrap func(http.RoundTripper) http.RoundTripper

	// UserAgent is sent with each request, and its product name picks the rules
	// in robots.txt. The default names urltrack.
	UserAgent string

	// Header holds extra headers by "host" or "host:port", so that a credential
	// goes to one site and no other. By default there are none.
	Header map[string]http.Header

	// Jar keeps cookies across calls, as a login needs. By default each crawl or
	// request has a jar of its own.
	Jar http.CookieJar

	// CacheDir is a folder in which pages are kept, so that a later request asks only
	// whether one has changed. The server is always asked, and no page is shared between
	// credentials. An outside link that Crawler.Check found sound is trusted for a day.
	// The files are private, and may be deleted at any time. By default nothing is kept.
	CacheDir string

	// Mount answers the URLs under each key, such as "https://example.com/docs/", from
	// files, as a static server would. Letter case must match, and no symbolic link
	// leads outside. A crawl that starts at a mounted folder takes in every HTML and
	// Markdown file below it, but for dot folders and node_modules, unless Crawler.Links
	// chooses. It sends the real host nothing. By default every URL is the network's.
	Mount map[string]fs.FS

	// Timeout limits a request with its redirects, retries and body. Time spent
	// waiting for a turn does not count. The default is 30 seconds.
	Timeout time.Duration

	// MaxBodyBytes limits a body once decompressed. A longer one is ErrTooLarge,
	// never a cut page. The default is 32 MiB.
	MaxBodyBytes int64

	// PerHost is the most requests that a host is sent at a time. The default is 8.
	PerHost int

	// Delay is the least time between the starts of two requests to a host.
	// By default there is none.
	Delay time.Duration

	// Limiter decides when each request may start. The default holds PerHost,
	// Delay and a host's pauses among the users of this Client.
	Limiter Limiter

	// Reach says which hosts may have a private address. The default is ReachNamed.
	Reach Reach

	// Render, if set, runs the scripts of each HTML page, so that its links and text
	// are those that a browser shows, and routes such as "#/guide" are pages.
	// Package render has one. By default no script is run.
	Render Renderer

	// Logger hears of waits that a site asks for (Info) and of retries (Debug).
	// By default nothing is logged.
	Logger *slog.Logger

	once   sync.Once
	shared *transport.Client
}

// A Limiter holds the limits for each host. One of your own can share them among
// processes. It is called concurrently, and a host is "name" or "name:port".
type Limiter interface {
	// Enter waits until the host has fewer than limit requests under way, is not
	// paused, and saw its last one start at least gap ago. The caller then sends
	// one request and calls leave. Enter may return [ErrRateLimited] in place of
	// waiting out a pause of over a minute.
	Enter(ctx context.Context, host string, limit int, gap time.Duration) (leave func(), err error)

	// Pause holds back the host's requests for d, unless it is paused for longer already.
	Pause(ctx context.Context, host string, d time.Duration) error

	// Pace keeps the starts of all the host's requests at least gap apart for the
	// next d, in place of any earlier pace. While a host is slowed down it is
	// called after each answer, so it should be quick.
	Pace(ctx context.Context, host string, gap, d time.Duration) error
}

// A Renderer runs a page's scripts. It is called concurrently.
type Renderer interface {
	// Render returns a Page with the HTML after its scripts and style sheets, in
	// UTF-8, the URL that it then has, and what is Missing. If a script leaves for
	// another page, it returns that URL with a nil Body, and any cookies that scripts
	// set as Set-Cookie headers; the Client follows it as a redirect.
	//
	// The Set-Cookie headers of page are the cookies that its scripts may read.
	// Render must make every request through network, and keep neither argument.
	Render(ctx context.Context, page *Page, network Network) (*Page, error)
}

// A Network makes the requests of one rendered page under its Client's policy.
type Network interface {
	// RoundTrip follows no redirect. It adds the Client's headers and cookies,
	// and keeps those in the request's Cookie header. A GET whose Sec-Fetch-Dest
	// is "script" or "style" is sent once a crawl. An event stream ends after a second.
	http.RoundTripper

	// Waiting reports whether the Client is holding a request back for its turn
	// or a retry, which is no sign of a slow server.
	Waiting() bool
}

// A RequestError is a request of a rendered page that failed, as found in
// Page.Missing. It has the request's URL, the reason in Err, and a Kind:
// "script", "style sheet", "picture", or "data request" for fetch and its like.
type RequestError = transport.RequestError

// Reach is the address rule, which keeps a site from steering requests into
// the network that the program runs in.
type Reach int

const (
	// ReachNamed trusts the host in the URL that the caller gave and, if that host
	// is private, its "www." twin and its own addresses. Any other host that it
	// leads to must have a public address.
	ReachNamed Reach = iota

	// ReachPublic trusts no host. It is for URLs that come from strangers.
	ReachPublic

	// ReachAny lifts the rule.
	ReachAny
)

// Reasons for a failed request, to test for with [errors.Is]. One that runs out
// of time matches [context.DeadlineExceeded].
var (
	ErrInvalidURL     error = failure.InvalidURL     // not an http or https URL
	ErrPrivateAddress error = failure.PrivateAddress // refused by Client.Reach
	ErrTooLarge       error = failure.TooLarge       // over Client.MaxBodyBytes
	ErrRateLimited    error = failure.Unavailable    // 429 or 503: the page is unavailable for now, and may be sound
)

// A StatusError is an answer other than 2xx.
type StatusError struct {
	Status int // such as 404
}

func (e *StatusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", e.Status, http.StatusText(e.Status)))
}

// StatusCode returns e.Status.
func (e *StatusError) StatusCode() int { return e.Status }

func newStatusError(status int) error { return &StatusError{status} }

// Get fetches a page. A URL without a scheme, such as "example.com/news", is
// https. A user name and password in it go to that host alone and appear in no
// result. An answer other than 2xx is a [*StatusError], found with [errors.As].
func (c *Client) Get(ctx context.Context, url string) (*Page, error) {
	parse := weburl.Parse
	if c != nil && c.Render != nil {
		parse = weburl.ParseWithRoute
	}
	url, err := parse(url)
	if err != nil {
		return nil, err
	}
	return getPage(ctx, c.transport().Visit(url), transport.Request{URL: url, Render: true})
}

// Submit sends a form on a page as a browser would, with its hidden fields and
// defaults, and returns the page that it leads to. The form is the first match of a
// CSS selector. Values replace the fields of their names: an empty list unticks a box,
// and a button's name and value press that button in place of the first.
//
// A POST is never retried. To stay signed in afterwards, set Jar. A wrong password
// often gives the form again and no error, so look at the page.
func (c *Client) Submit(ctx context.Context, page *Page, form string, values url.Values) (*Page, error) {
	if page == nil {
		return nil, errors.New("there is no page to submit a form on")
	}
	address, err := weburl.Parse(page.URL)
	if err = cmp.Or(err, CheckSelector(form)); err != nil {
		return nil, err
	}
	found := page.Select(form)
	first := slices.IndexFunc(found, func(e Element) bool { return e.Node().Data == "form" })
	if first < 0 {
		return nil, failure.NoElement.Mark(fmt.Errorf("%s has no <form> that matches %q", weburl.Redact(address), form))
	}
	request, err := htmlform.Form{
		Element: found[first].inner, PageURL: address,
		Charset: htmlscan.Read(page.Body, page.contentType()).Charset,
	}.Request(values)
	if err != nil {
		return nil, fmt.Errorf("the form %q on %s: %w", form, weburl.Redact(address), err)
	}
	return getPage(ctx, c.transport().Resume(page.origin, address), request)
}

func getPage(ctx context.Context, visit *transport.Visit, request transport.Request) (*Page, error) {
	resp, err := visit.Get(ctx, request)
	if err != nil {
		return nil, err
	}
	defer resp.Release()
	page := newPage(resp)
	page.Body, page.origin = bytes.Clone(page.Body), visit // the pooled buffer may be far larger
	return page, nil
}

// Clone returns a Client with the same fields, which may be changed before its
// first use. It shares no connections with c, and no limits but through a Limiter.
func (c *Client) Clone() *Client {
	if c == nil {
		return new(Client)
	}
	return &Client{
		Transport: c.Transport, Wrap: c.Wrap, UserAgent: c.UserAgent, Header: c.Header, Timeout: c.Timeout,
		MaxBodyBytes: c.MaxBodyBytes, PerHost: c.PerHost, Delay: c.Delay, Limiter: c.Limiter, Reach: c.Reach,
		Render: c.Render, Logger: c.Logger, Jar: c.Jar, CacheDir: c.CacheDir, Mount: c.Mount,
	}
}

// CloseIdleConnections closes the connections that are kept for later requests,
// which ends their goroutines. A crawl or a batch does so itself when it ends.
func (c *Client) CloseIdleConnections() { c.transport().CloseIdleConnections() }

// transport returns the machinery that all users of c share. A nil Client gives
// a new one with the defaults.
func (c *Client) transport() *transport.Client {
	if c == nil {
		c = new(Client)
	}
	c.once.Do(func() {
		c.shared = transport.New(transport.Config{
			Transport: c.Transport, Wrap: c.Wrap, UserAgent: c.UserAgent, Header: c.Header,
			Timeout: c.Timeout, MaxBodyBytes: c.MaxBodyBytes, PerHost: c.PerHost, Delay: c.Delay,
			Reach: transport.Reach(c.Reach), Limiter: c.Limiter, Render: renderFunc(c.Render), Logger: c.Logger,
			Jar: c.Jar, CacheDir: c.CacheDir, Mount: c.Mount, StatusError: newStatusError,
		})
	})
	return c.shared
}

func renderFunc(r Renderer) transport.RenderFunc {
	if r == nil {
		return nil
	}
	return func(ctx context.Context, resp *transport.Response, network *transport.PageNetwork) (*transport.Response, error) {
		page, err := r.Render(ctx, newPage(resp), network)
		if err != nil {
			return nil, err
		}
		return &transport.Response{URL: page.URL, Header: page.Header, Body: page.Body, Missing: page.Missing}, nil
	}
}

// A Page is a fetched document. One from [Client.Get] or Crawler.OnPage is the
// caller's to keep. One passed to a [Counter] is valid only during that call,
// because its Body is then reused; what its methods return may be kept.
//
// The methods decode the page's charset, and are safe for concurrent use.
// They take a page without a Content-Type for HTML.
type Page struct {
	URL    string // after redirects
	Status int
	Header http.Header
	Body   []byte // decompressed, and in the page's own charset

	// Unchanged says that Body came from Client.CacheDir, as the server answered 304.
	// An earlier crawl that was cut short may have cached the page and never handed it over.
	Unchanged bool

	// Rendered says that Body is the page as its scripts left it, by Client.Render.
	Rendered bool

	// Missing holds what failed on a Rendered page, and so may have kept text from
	// it: a [*RequestError] for each request, then any exception, dialog or WebSocket.
	Missing []error

	// A Crawler sets these.
	From      string // the page whose link led here; "" for the start page
	Depth     int    // clicks from the start when it was fetched; the tree may find fewer
	NoIndex   bool   // the page asks not to be indexed
	Canonical string // the URL the page names as its own, if another

	findings *pagetext.Findings             // where a TermCounter notes its matches for a Result; may be nil
	resolve  func(base, href string) string // gives a Link its URL, or "" to leave it out; nil for the usual way
	parsed   htmltree.Cache
	origin   *transport.Visit // of Get or Submit, for a form to be sent with its cookies; may be nil
}

func newPage(resp *transport.Response) *Page {
	return &Page{
		URL: resp.URL, Status: resp.Status, Header: resp.Header, Body: resp.Body,
		Unchanged: resp.Unchanged && !resp.Rendered, Rendered: resp.Rendered, Missing: resp.Missing,
	}
}

// Title returns the title of an HTML page, or "".
func (p *Page) Title() string { return htmlscan.Title(p.Body, p.contentType()) }

// Links returns the http and https URLs that an HTML page leads to by <a>,
// <area>, frames and a meta refresh. They are resolved as a browser does, and
// each comes once, in document order.
func (p *Page) Links() []string {
	outline := p.outline()
	base := weburl.Base(weburl.Resolve("", p.URL), outline.Base)
	var links []string
	seen := map[string]bool{}
	for _, ref := range outline.Links {
		if link := weburl.Resolve(base, string(ref)); weburl.IsWeb(link) && !seen[link] {
			seen[link] = true
			links = append(links, link)
		}
	}
	return links
}

// A Link is an <a> or <area> that leads to an http or https URL.
type Link struct {
	URL  string // as a crawl's tree has it: absolute, with no fragment or tracking parameters
	Text string // what it shows, or else the alt text of its picture
	Rel  string // as written, such as "next" or "nofollow noopener"
}

// Anchors returns the links of an HTML page in document order, repeats included.
// The URL of a link to a page of the same crawl is that of its [PageNode] or, if the
// link redirects, among its RedirectedFrom.
func (p *Page) Anchors() []Link {
	if !htmlscan.IsHTML(p.contentType()) {
		return nil
	}
	resolve := p.resolve
	if resolve == nil {
		resolve = p.resolveAlone
	}
	anchors, baseHref := htmlscan.Read(p.Body, p.contentType()).Anchors()
	base := weburl.Base(weburl.Resolve("", p.URL), baseHref)
	var links []Link
	for _, a := range anchors {
		if url := resolve(base, a.Href); url != "" {
			links = append(links, Link{url, a.Text, a.Rel})
		}
	}
	return links
}

// resolveAlone gives the URL of a Link on a page that is not part of a crawl.
func (p *Page) resolveAlone(base, href string) string {
	link := weburl.Resolve(base, href)
	if !weburl.IsWeb(link) {
		return ""
	}
	parts := weburl.Split(link)
	parts.Target = weburl.Clean(parts.Target)
	if p.Rendered {
		parts.Target += weburl.Route(link)
	}
	return parts.String()
}

// Select returns the elements of an HTML page that match a CSS selector, in document
// order. They are those that cascadia, and so goquery, finds in html.Parse's tree.
// It panics on a bad selector, as regexp.MustCompile does; see [CheckSelector].
func (p *Page) Select(css string) []Element {
	return Element{p.root()}.Select(css)
}

// Markdown returns the main content of an HTML page, with its headings, code, tables
// and absolute links. That is its <main>, or else its body, less menus and footers.
// To choose the content yourself, use [Element.Markdown]. A page that is other
// text is returned as by [Page.Text].
func (p *Page) Markdown() string {
	if root := p.root(); !root.IsZero() {
		return markdown.Page(root)
	}
	return p.Text()
}

// root returns the whole document, or the zero Element if the page is not HTML.
func (p *Page) root() htmltree.Element {
	if !htmlscan.IsHTML(p.contentType()) {
		return htmltree.Element{}
	}
	return p.parsed.Parse(p.URL, p.contentType(), p.Body)
}

// Text returns, in UTF-8, the title and visible text of an HTML page with single
// spaces between words, or the whole of a page in plain text, JSON or XML.
// For any other type it returns "". Scripts and style sheets apply only if it is
// Rendered, but an element that is hidden or has style="display:none" is left out.
func (p *Page) Text() string { return pagetext.Line(p.Body, p.contentType()) }

// Blocks returns the visible text of an HTML page without its title: a paragraph,
// heading, item, cell or <pre> at a time. A <pre> keeps its white space. Of other
// text it returns the parts between blank lines.
func (p *Page) Blocks() []string { return pagetext.Blocks(p.Body, p.contentType()) }

func (p *Page) contentType() string { return p.Header.Get("Content-Type") }

func (p *Page) outline() (o htmlscan.Outline) {
	o.Scan(p.Body, p.contentType())
	return o
}

// CheckSelector returns an error if css is not a selector that [Page.Select] takes.
// Use it on one that comes from a user.
func CheckSelector(css string) error {
	_, err := htmltree.ParseSelector(css)
	return err
}

// An Element is one that [Page.Select] found. It may be kept, and keeps its page's
// tree in memory; the strings that its methods return do not. The zero Element is empty.
type Element struct{ inner htmltree.Element }

// Text returns the text in the element as [Page.Text] would: with single spaces
// between words, and without the scripts and hidden elements inside it. The text
// of a <pre>, of an element in one, and of a <script> is returned as written.
func (e Element) Text() string { return e.inner.Text() }

// Attr returns the value of an attribute, or "" if there is none.
func (e Element) Attr(name string) string {
	value, _ := e.inner.Attr(name)
	return value
}

// URL returns the link in an attribute such as "href" or "src", resolved as a
// browser does. It returns "" if there is no such attribute, or it is not a URL.
func (e Element) URL(attr string) string {
	if href, ok := e.inner.Attr(attr); ok {
		return e.inner.Resolve(href)
	}
	return ""
}

// Select is [Page.Select] for the elements inside e.
func (e Element) Select(css string) []Element {
	selector, err := htmltree.ParseSelector(css)
	if err != nil {
		panic("urltrack: " + err.Error())
	}
	var found []Element
	for _, inner := range e.inner.Select(selector) {
		found = append(found, Element{inner})
	}
	return found
}

// Markdown is [Page.Markdown] for all that the element shows, menus included.
func (e Element) Markdown() string { return markdown.Element(e.inner) }

// Node returns the element in its page's tree, for html.Render or goquery.
// Other Elements of the page share that tree, so do not change it.
func (e Element) Node() *html.Node { return e.inner.Node() }
