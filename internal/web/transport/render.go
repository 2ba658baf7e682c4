package transport

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/web/failure"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// A RenderFunc is urltrack.Renderer, which documents it.
type RenderFunc func(ctx context.Context, page *Response, network *PageNetwork) (*Response, error)

// A RequestError is urltrack.RequestError: a request of a rendered page that failed.
type RequestError struct {
	Kind string // "script", "style sheet", "picture" or "data request"
	URL  string
	Err  error
}

// The kinds of a RequestError.
const (
	ScriptRequest  = "script"
	StyleRequest   = "style sheet"
	PictureRequest = "picture"      // that a script waits for
	DataRequest    = "data request" // by fetch, XMLHttpRequest or EventSource
)

func (e *RequestError) Error() string { return fmt.Sprintf("%s %s: %v", e.Kind, e.URL, e.Err) }

// Unwrap returns e.Err.
func (e *RequestError) Unwrap() error { return e.Err }

// Renders reports whether Request.Render has any effect.
func (c *Client) Renders() bool { return c.Render != nil }

// withoutConditions returns a header that cannot lead to a 304. That would speak
// for the page alone, and not for the data that its scripts fetch.
func withoutConditions(header http.Header) http.Header {
	header = header.Clone()
	header.Del("If-None-Match")
	header.Del("If-Modified-Since")
	return header
}

func (x *exchange) wantsRendering(resp *Response) bool {
	return x.Render && resp.Status/100 == 2 && len(resp.Body) > 0 && htmlscan.IsHTML(resp.Header.Get("Content-Type"))
}

// render replaces the body of a page with what its scripts make of it. If they
// take the browser to another URL, resp becomes a redirect. It keeps a body if
// they changed only the address shown, so that there is nothing more to fetch.
func (x *exchange) render(ctx context.Context, resp *Response) error {
	u := weburl.Std(x.URL)
	page := &Response{URL: x.URL, Status: resp.Status, Header: resp.Header.Clone(), Body: resp.Body}
	page.Header["Set-Cookie"] = x.cookies.forScripts(u)
	network := &PageNetwork{visit: x.Visit, host: u.Host, gap: x.Gap}
	rendered, err := x.client.Render(ctx, page, network)
	if err != nil {
		return fmt.Errorf("%w: %w", failure.Render, err)
	}
	size := int64(len(rendered.Body))
	if size > x.client.MaxBodyBytes {
		return fmt.Errorf("%w: over %d bytes once rendered", failure.TooLarge, x.client.MaxBodyBytes)
	}
	if x.Hold != nil && size > int64(len(resp.Body)) {
		if err := x.Hold(ctx, size); err != nil {
			return err
		}
	}

	resp.buffer = nil // not reused, since the renderer may have returned it
	resp.Body, resp.Rendered, resp.Header = rendered.Body, rendered.Body != nil, resp.Header.Clone()
	resp.Missing, resp.Data = rendered.Missing, &network.data
	resp.Header.Set("Content-Type", "text/html; charset=utf-8")
	resp.Header.Del("Content-Length")
	if !resp.Rendered {
		resp.Header["Set-Cookie"] = rendered.Header["Set-Cookie"]
		x.cookies.keep(u, rendered.Header["Set-Cookie"])
	}
	if !resp.Rendered || weburl.WithoutAnchor(weburl.Resolve(x.URL, rendered.URL)) != x.URL {
		resp.Status = http.StatusFound
		resp.Header.Set("Location", rendered.URL)
	}
	return nil
}

// A PageNetwork is urltrack.Network: it makes the requests of one page's scripts.
type PageNetwork struct {
	visit *Visit
	host  string        // the page's
	gap   time.Duration // for that host

	open, onWire atomic.Int32
	asked        sync.Map // the keys of its requests
	data         DataLog
}

// Waiting reports whether a request is waiting for its turn or for a retry.
func (n *PageNetwork) Waiting() bool { return n.open.Load() > n.onWire.Load() }

// RoundTrip sends a request under the Client's policy, and follows no redirect.
func (n *PageNetwork) RoundTrip(asked *http.Request) (*http.Response, error) {
	n.open.Add(1)
	defer n.open.Add(-1)
	req, err := n.newRequest(asked)
	if err != nil {
		return nil, err
	}
	send := func() (*Response, error) {
		resp, err := n.visit.Get(asked.Context(), req)
		return resp, failure.WithoutURL(err)
	}

	var resp *Response
	destination := req.Header.Get("Sec-Fetch-Dest")
	switch {
	case req.Method != http.MethodGet:
		resp, err = send()
	case destination == "script" || destination == "style":
		resp, err = n.visit.files.once(asked.Context(), req.URL+" "+req.Header.Get("Origin"), send)
	default:
		// A page that asks twice is waiting for a change.
		key := dataKey(req)
		_, again := n.asked.LoadOrStore(key, true)
		if resp = n.visit.files.get(key); resp == nil || again {
			if resp, err = send(); err == nil && isStaticFile(resp) {
				n.visit.files.put(key, resp)
			}
		}
	}
	if err != nil {
		return nil, err
	}
	if destination == "empty" {
		n.data.note(req.URL, resp)
	}
	return &http.Response{
		StatusCode: resp.Status, Header: resp.Header.Clone(), Request: asked,
		Body: io.NopCloser(bytes.NewReader(resp.Body)), ContentLength: int64(len(resp.Body)),
	}, nil
}

func (n *PageNetwork) newRequest(asked *http.Request) (req Request, err error) {
	if asked.Body != nil {
		defer asked.Body.Close()
		if req.Body, err = io.ReadAll(asked.Body); err != nil {
			return req, err
		}
	}
	if req.URL, err = weburl.Parse(asked.URL.String()); err != nil {
		return req, err
	}
	u := weburl.Std(req.URL)
	req.Method, req.Header, req.network = asked.Method, asked.Header.Clone(), n
	if u.Host == n.host {
		req.Gap = n.gap
	}

	var set []string
	for pair := range strings.SplitSeq(req.Header.Get("Cookie"), ";") {
		if pair != "" {
			set = append(set, pair+"; Path=/")
		}
	}
	n.visit.cookies.keep(u, set)
	req.Header.Del("Cookie")

	// The caller's headers come before the page's.
	req.Header.Del("User-Agent")
	req.Header.Del("Host")
	for _, own := range n.visit.client.headersFor(u.Scheme, u.Hostname(), u.Host) {
		for name := range own {
			req.Header.Del(name)
		}
	}
	if req.Header.Get("Accept") == eventStream {
		req.Header.Set("Accept-Encoding", "identity") // a cut stream would not unpack
	}
	return req, nil
}

const (
	eventStream = "text/event-stream"
	streamTime  = time.Second
)

// cutStream makes an event stream end after streamTime, with what has come.
func cutStream(answer *http.Response, abort func()) (stop func() bool) {
	body := &cutBody{ReadCloser: answer.Body}
	answer.Body = body
	return time.AfterFunc(streamTime, func() {
		body.cut.Store(true)
		abort()
	}).Stop
}

type cutBody struct {
	io.ReadCloser
	cut atomic.Bool
}

func (b *cutBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && b.cut.Load() {
		err = io.EOF
	}
	return n, err
}
