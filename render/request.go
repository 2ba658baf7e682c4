package render

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/web/transport"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

const (
	maxRequests = 2000 // by one page
	maxRepeats  = 10   // of one request, before it is taken for polling and left unanswered

	// Chromium closes its pipe on a message of 100 MB, and base64 adds a third.
	maxBodyBytes = 64 << 20
)

const (
	script     = transport.ScriptRequest
	styleSheet = transport.StyleRequest
	data       = transport.DataRequest
	picture    = transport.PictureRequest
)

// kinds lists the browser's requests that are made. Media, fonts, frames, beacons and
// prefetches add nothing to a page's text or links. For pictures, see pictures.go.
var kinds = map[network.ResourceType]string{
	network.ResourceTypeScript:      script,
	network.ResourceTypeStylesheet:  styleSheet,
	network.ResourceTypeXHR:         data,
	network.ResourceTypeFetch:       data,
	network.ResourceTypeEventSource: data,
	network.ResourceTypePreflight:   data,
}

// destinations are the values of Sec-Fetch-Dest, by which the Client knows what it may keep.
var destinations = map[string]string{script: "script", styleSheet: "style", data: "empty"}

// A request is one that the page made and the Client is to send.
type request struct {
	id     network.RequestID
	url    string
	key    string // its method, URL and body
	kind   string
	cancel func()
	done   chan struct{}

	// load.mu guards the rest.
	open     bool
	overdue  bool          // it has been open for longer than LongPoll
	timedOut bool          // as a long poll, which the page still waits for
	skipped  bool          // by Browser.Skip
	dropped  bool          // by the page or the browser, before the browser asked to have it sent
	givenUp  chan struct{} // closed, and replaced, when it is taken for a long poll
	err      error
}

func (r *request) endpoint() string {
	endpoint, _, _ := strings.Cut(r.url, "?")
	return endpoint
}

// intercept decides what becomes of a request. The caller holds l.mu.
func (l *load) intercept(paused *fetch.EventRequestPaused) {
	asked, kind := paused.Request, kindOf(paused)
	isDownload := paused.NetworkID == "" // of a link with the download attribute, which leaves the page where it is
	isDocument := paused.ResourceType == network.ResourceTypeDocument && paused.FrameID == l.tab.mainFrame() && !isDownload
	announced := l.announced[paused.NetworkID]
	switch {
	case l.ended || announced != nil && announced.dropped:
	case isDocument && !l.served:
		l.served = true
		l.handlers.Go(func() { l.servePage(paused.RequestID) })
		return
	case isDocument && asked.Method != http.MethodGet:
		l.noteTrouble(fmt.Errorf("the page submits a form to %s, which rendering does not send", weburl.Redact(asked.URL)))
	case isDocument:
		l.leftFor = cmp.Or(l.leftFor, asked.URL+asked.URLFragment)
	case kind == "" || !weburl.IsWeb(asked.URL) || l.leftFor != "" && l.leftFor != l.page.URL:
	case len(l.requests) >= maxRequests:
		l.noteTrouble(fmt.Errorf("the page makes more than %d requests", maxRequests))
		l.unanswered = true
		return
	default:
		var body []byte
		for _, entry := range asked.PostDataEntries {
			body = append(body, entry.Bytes...)
		}
		key := asked.Method + " " + asked.URL + " " + string(body)
		l.repeats[key]++
		// An event stream that is opened again would only repeat itself.
		isStream := asked.Headers["Accept"] == "text/event-stream"
		if kind == data && (l.repeats[key] > maxRepeats || isStream && l.repeats[key] > 1) {
			l.unanswered = true
			return
		}
		r := &request{id: paused.NetworkID, url: weburl.Redact(asked.URL), key: key, kind: kind}
		l.start(r, func(ctx context.Context) { l.forward(ctx, r, paused, body) })
		return
	}
	go l.tab.refuse(paused.RequestID)
}

// start records a request as open, and has send make it. The caller holds l.mu.
func (l *load) start(r *request, send func(context.Context)) {
	ctx, cancel := context.WithCancel(l.ctx)
	r.cancel, r.done, r.givenUp, r.open = cancel, make(chan struct{}), make(chan struct{}), true
	l.requests = append(l.requests, r)
	l.handlers.Go(func() {
		defer close(r.done)
		defer cancel()
		send(ctx)
		l.mu.Lock()
		defer l.mu.Unlock()
		r.open = l.ended || r.timedOut // these never got their answer
	})
}

// skips reports whether Browser.Skip spares a request, and records that.
func (l *load) skips(r *request) bool {
	skipped := l.browser.Skip != nil && l.browser.Skip(r.url)
	l.mu.Lock()
	defer l.mu.Unlock()
	r.skipped = skipped
	return skipped
}

// noteFailure records why a request failed, unless the page or the end of the load dropped it.
func (l *load) noteFailure(ctx context.Context, r *request, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err != nil && ctx.Err() == nil {
		r.err = err
	}
}

func kindOf(paused *fetch.EventRequestPaused) string {
	headers := paused.Request.Headers
	if headers["Sec-Purpose"] != nil || headers["Purpose"] == "prefetch" {
		return ""
	}
	// Chromium gives the script of a worker no type of its own, nor the page's icon.
	if paused.ResourceType == network.ResourceTypeOther && headers["Accept"] == "*/*" {
		return script
	}
	return kinds[paused.ResourceType]
}

// servePage gives the browser the page, which the Client already has.
func (l *load) servePage(id fetch.RequestID) {
	header := l.page.Header.Clone()
	if header == nil {
		header = http.Header{}
	}
	// The browser is told the charset that the page has without rendering. If there is none, it may know better.
	contentType, body := header.Get("Content-Type"), l.page.Body
	source := htmlscan.Read(body, contentType)
	if contentType = cmp.Or(htmlscan.MediaType(contentType), "text/html"); !source.Unnamed {
		contentType += "; charset=" + source.Charset
	}
	header.Set("Content-Type", contentType)
	header.Del("Content-Disposition")
	header.Add("Content-Security-Policy", "frame-src http: https: blob: data:") // a mailto: would start another program
	if err := l.fulfill(id, http.StatusOK, header, body); err != nil {
		l.abort(err)
	}
}

// forward has the Client send a request, and gives the browser the answer.
func (l *load) forward(ctx context.Context, r *request, paused *fetch.EventRequestPaused, body []byte) {
	if l.skips(r) {
		l.tab.refuse(paused.RequestID)
		return
	}
	resp, err := l.send(ctx, r, paused.Request, body)
	l.mu.Lock()
	isLongPoll := r.overdue && errors.Is(err, context.DeadlineExceeded)
	r.timedOut = isLongPoll
	l.mu.Unlock()
	if isLongPoll { // the page goes on waiting, as it would in any browser
		l.giveUp([]*request{r})
		return
	}
	problem := err
	switch {
	case err != nil:
	case resp.Status >= http.StatusBadRequest:
		problem = &urltrack.StatusError{Status: resp.Status}
	case r.kind == script && resp.Status == http.StatusOK && isPage(resp.Header, resp.Body):
		problem = errors.New("the server sent an HTML page in its place")
	}
	l.noteFailure(ctx, r, problem)
	if err != nil || l.fulfill(paused.RequestID, resp.Status, resp.Header, resp.Body) != nil {
		l.tab.fail(paused.RequestID, network.ErrorReasonFailed)
	}
}

// isPage reports whether a body is HTML, as the server of a single-page app sends for any missing file.
func isPage(header http.Header, body []byte) bool {
	return htmlscan.MediaType(header.Get("Content-Type")) == "text/html" && strings.HasPrefix(http.DetectContentType(body), "text/html")
}

func (l *load) send(ctx context.Context, r *request, asked *network.Request, body []byte) (*urltrack.Page, error) {
	req := (&http.Request{
		Method: asked.Method, URL: weburl.Std(r.url), Header: http.Header{},
		Body: io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(body)),
	}).WithContext(ctx)
	for name, value := range asked.Headers {
		// The Client says who is asking.
		if name = http.CanonicalHeaderKey(name); name != "User-Agent" && !strings.HasPrefix(name, "Sec-Ch-") {
			req.Header.Set(name, fmt.Sprint(value))
		}
	}
	req.Header.Set("Sec-Fetch-Dest", destinations[r.kind])
	cookies := l.scriptCookies(req.Header.Get("Cookie"))
	if req.Header.Del("Cookie"); cookies != nil {
		req.Header.Set("Cookie", strings.Join(cookies, "; "))
	}

	resp, err := l.network.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	answer := bytes.NewBuffer(make([]byte, 0, min(max(resp.ContentLength, 0), maxBodyBytes)+bytes.MinRead))
	if _, err = answer.ReadFrom(resp.Body); answer.Len() > maxBodyBytes {
		err = errTooLarge
	}
	return &urltrack.Page{Status: resp.StatusCode, Header: resp.Header, Body: answer.Bytes()}, err
}

var errTooLarge = fmt.Errorf("%w: over %d bytes, which is the most that the browser takes", urltrack.ErrTooLarge, maxBodyBytes)

// droppedHeaders describe the bytes as they were on the wire, or would have
// the browser keep the answer for the next page, or act when the page is done.
var droppedHeaders = map[string]bool{
	"Content-Length": true, "Content-Encoding": true, "Transfer-Encoding": true, "Cache-Control": true,
	"Set-Cookie": true, "Strict-Transport-Security": true, "Alt-Svc": true, "Www-Authenticate": true,
}

func (l *load) fulfill(id fetch.RequestID, status int, header http.Header, body []byte) error {
	if len(body) > maxBodyBytes {
		return errTooLarge
	}
	headers := []*fetch.HeaderEntry{{Name: "Cache-Control", Value: "no-store"}}
	for name, values := range header {
		for _, value := range values {
			if !droppedHeaders[name] || name == "Set-Cookie" && l.shareCookie(value) {
				headers = append(headers, &fetch.HeaderEntry{Name: name, Value: value})
			}
		}
	}
	return call(l.ctx, l.tab, fetch.FulfillRequest, fetch.FulfillRequestParams{
		RequestID: id, ResponseCode: int64(status), ResponsePhrase: cmp.Or(http.StatusText(status), "Unknown"),
		ResponseHeaders: headers, Body: append([]byte{}, body...),
	})
}

// shareCookie reports whether the browser is to have a cookie. The Client sends
// them all, so it needs only those that scripts may read.
func (l *load) shareCookie(setCookie string) bool {
	if cookie, err := http.ParseSetCookie(setCookie); err == nil && cookie.HttpOnly {
		return false
	}
	pair, _, _ := strings.Cut(setCookie, ";")
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cookies[strings.TrimSpace(pair)] = true
	return true
}

// scriptCookies returns the pairs in a Cookie header that no server gave.
func (l *load) scriptCookies(header string) (pairs []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for pair := range strings.SplitSeq(header, "; ") {
		if pair != "" && !l.cookies[pair] {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}
