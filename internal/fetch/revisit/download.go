package revisit

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/web/failure"
	"github.com/urltrack/urltrack/internal/web/transport"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// maxRefreshDelay is the longest wait after which a refresh is taken for a redirect.
const maxRefreshDelay = 5 * time.Second

// A download is what came of fetching a page.
type download struct {
	resp    *transport.Response // the last answer, or nil; its status is 304 if the page has not changed
	err     error
	elapsed time.Duration

	hops      []transport.Hop // the redirects on the way
	refreshed bool            // a refresh was followed too
	framed    bool            // the body has those of its frames too
}

// fetch gets the page at req.URL unless it is still the one that have describes,
// and follows its refreshes and frames.
func fetch(ctx context.Context, client *transport.Client, req transport.Request, have Validators) (d download) {
	visit := client.Visit(weburl.WithoutFragment(req.URL))
	req.Header = have.conditions()
	d.get(ctx, visit, req)
	if d.IsNotModified() && !have.confirmedBy(d.resp) {
		req.Header, d.hops = nil, nil
		d.get(ctx, visit, req)
	}
	req.Header = nil
	for left := []string{}; d.err == nil; d.get(ctx, visit, req) {
		target := refreshTarget(d.resp)
		// A page that comes back from its own refresh is the one to count.
		if target == "" || d.refreshed && left[len(left)-1] == d.resp.URL {
			break
		}
		if slices.Contains(left, d.resp.URL) || len(left) == transport.MaxRedirects {
			d.err = failure.Redirects.Mark(fmt.Errorf("refresh loop, or more than %d refreshes", transport.MaxRedirects))
			break
		}
		left, req.URL, d.refreshed = append(left, d.resp.URL), target, true
	}
	switch {
	case d.err != nil:
	case d.resp.Status == http.StatusPartialContent:
		d.err = fmt.Errorf("%w: the server sent only a part of it (HTTP 206)", failure.Incomplete)
	default:
		d.err = d.readFrames(ctx, visit, req)
	}
	return d
}

// fetchStatus gets a page's answer, without its body.
func fetchStatus(ctx context.Context, client *transport.Client, url string) (d download) {
	url = weburl.WithoutFragment(url)
	d.get(ctx, client.Visit(url), transport.Request{URL: url, Accept: func(string) bool { return false }, Prefix: 1})
	return d
}

func (d *download) contentType() string { return d.resp.Header.Get("Content-Type") }

func (d *download) get(ctx context.Context, visit *transport.Visit, req transport.Request) {
	d.release()
	start := time.Now()
	if d.resp, d.err = visit.Get(ctx, req); d.err != nil {
		d.elapsed += time.Since(start)
		return
	}
	d.elapsed, d.hops = d.elapsed+d.resp.Elapsed, append(d.hops, d.resp.Redirects...)
}

func (d *download) release() {
	if d.resp != nil {
		d.resp.Release()
	}
}

// IsNotModified reports whether the page is still the one that was last read.
func (d *download) IsNotModified() bool {
	return d.err == nil && d.resp.Status == http.StatusNotModified
}

// refreshTarget returns the other page to which an answer soon sends a browser, or "".
func refreshTarget(resp *transport.Response) string {
	if resp.Rendered { // the browser has followed it
		return ""
	}
	refresh, ok := htmlscan.ParseRefresh([]byte(resp.Header.Get("Refresh")))
	if !ok {
		refresh, ok = htmlscan.MetaRefresh(resp.Body, resp.Header.Get("Content-Type"))
	}
	if !ok || refresh.Delay > maxRefreshDelay || refresh.Target == "" {
		return ""
	}
	target := weburl.WithoutFragment(weburl.Resolve(weburl.Base(resp.URL, refresh.Base), refresh.Target))
	if !weburl.IsWeb(target) || weburl.Redact(target) == resp.URL {
		return ""
	}
	return target
}

// Validators let a server say that a page has not changed.
type Validators struct {
	URL          string `json:"url,omitempty"` // after redirects
	ETag         string `json:"etag,omitempty"`
	LastModified string `json:"lastModified,omitempty"`
}

// validators are empty for a page whose own answer does not settle what is counted.
func (d *download) validators() Validators {
	if d.resp.Rendered || d.refreshed || d.framed {
		return Validators{}
	}
	header := d.resp.Header
	v := Validators{ETag: header.Get("Etag")}
	if modified, err := http.ParseTime(header.Get("Last-Modified")); err == nil {
		// A page could change again, unseen, within the second it was served in
		// (RFC 9110, section 8.8.2.2).
		served, err := http.ParseTime(header.Get("Date"))
		if err != nil || served.Sub(modified) >= time.Second {
			v.LastModified = header.Get("Last-Modified")
		}
	}
	if v != (Validators{}) {
		v.URL = d.resp.URL
	}
	return v
}

// confirmedBy reports whether a 304 speaks of this version. Servers also give one
// for any page that is older: a restored backup, or the new target of a redirect.
func (v Validators) confirmedBy(notModified *transport.Response) bool {
	modified := notModified.Header.Get("Last-Modified")
	return notModified.URL == v.URL && (v.ETag != "" || modified == "" || modified == v.LastModified)
}

func (v Validators) conditions() http.Header {
	header := http.Header{}
	if v.ETag != "" {
		header.Set("If-None-Match", v.ETag)
	}
	if v.LastModified != "" {
		header.Set("If-Modified-Since", v.LastModified)
	}
	return header
}
