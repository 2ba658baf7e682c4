package render

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"golang.org/x/net/publicsuffix"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// A source is what the browser says of a request, whether or not it lets it out.
type source struct {
	url     string // before any redirect
	kind    kind
	script  string // the one that made it, if any
	inFrame bool
}

// noteSource records who made a request. The caller holds l.mu.
func (l *load) noteSource(event *network.EventRequestWillBeSent) {
	kind := kinds[event.Type]
	if kind == "" || event.RedirectResponse != nil || !weburl.IsWeb(event.Request.URL) || len(l.sources) > 2*maxRequests {
		return
	}
	s := source{url: weburl.Redact(event.Request.URL), kind: kind, inFrame: event.FrameID != l.tab.mainFrame()}
	if stack := event.Initiator.Stack; stack != nil && len(stack.CallFrames) > 0 {
		s.script = stack.CallFrames[len(stack.CallFrames)-1].URL // the innermost may be a wrapper round fetch
	}
	l.sources[event.RequestID] = s
}

// noteRefusal records that the page dropped a request, or that the browser's
// own rules kept the answer from it. The caller holds l.mu.
func (l *load) noteRefusal(event *network.EventLoadingFailed) {
	var err error
	if event.CorsErrorStatus != nil {
		err = fmt.Errorf("the browser refused it by the rules of CORS (%s)", event.CorsErrorStatus.CorsError)
	} else if event.BlockedReason != "" {
		err = fmt.Errorf("the browser blocked it (%s)", event.BlockedReason)
	} else if !event.Canceled {
		err = fmt.Errorf("the browser gave it up (%s)", event.ErrorText)
	}
	for _, r := range slices.Backward(l.requests) {
		if r.id == event.RequestID {
			if r.cancel(); r.err == nil {
				r.err, r.before = err, len(l.requests)
			}
			return
		}
	}
	if s, ok := l.sources[event.RequestID]; ok && err != nil && len(l.requests) < maxRequests {
		l.requests = append(l.requests, &request{id: event.RequestID, url: s.url, kind: s.kind, inFrame: s.inFrame, cancel: func() {}, err: err, before: len(l.requests)})
	}
}

// An exception is one that no script caught.
type exception struct {
	script string // the URL of the one that threw it
	err    error
}

const maxExceptions = 100

// noteException records an exception. The caller holds l.mu.
func (l *load) noteException(details *runtime.ExceptionDetails) {
	e := exception{details.URL, fmt.Errorf("a script threw %s", describe(details))}
	if stack := details.StackTrace; stack != nil && len(stack.CallFrames) > 0 {
		e.script = stack.CallFrames[0].URL
	}
	if l.noteTrouble(e.err); len(l.thrown) < maxExceptions {
		l.thrown = append(l.thrown, e)
	}
}

var errNoAnswer = fmt.Errorf("no answer: %w", context.DeadlineExceeded)

// missing returns the Missing of a page that has not failed. The load has ended.
func (l *load) missing(shot *snapshot) (missing []error) {
	seen := map[string]bool{}
	for _, r := range l.requests {
		isUnanswered := r.open && r.err == nil && r.kind == data
		if isUnanswered && !seen[r.endpoint()] && !r.inFrame && !l.isAddOn(r, shot) {
			missing, seen[r.endpoint()] = append(missing, fmt.Errorf("%s %s: %w", r.kind, r.endpoint(), errNoAnswer)), true
		}
	}
	for _, e := range l.thrown {
		if !l.isAddOnScript(e.script, shot) {
			return append(missing, e.err)
		}
	}
	return missing
}

// failure returns the reason why a snapshot cannot be trusted to show the whole
// page, or nil. It logs what the page can do without. The load has ended.
func (l *load) failure(shot *snapshot) error {
	var minor error
	for _, r := range l.requests {
		err := r.err
		if r.open && err == nil {
			err = errNoAnswer
		}
		if err == nil || r.err != nil && l.replaced(r) || isForLinkedPage(r, shot) {
			continue
		}
		err = fmt.Errorf("%s %s: %w", r.kind, r.url, err)
		isLongPoll := r.err == nil && !shot.Spinner
		if r.kind == styleSheet || r.inFrame || isLongPoll || l.isAddOn(r, shot) {
			l.browser.logger().InfoContext(l.ctx, "reading a page without a part", "url", l.page.URL, "error", err)
			if minor == nil {
				minor = err
			}
			continue
		}
		return err
	}
	if minor == nil {
		minor = l.trouble
	}
	if shot.Unfinished && minor != nil {
		return fmt.Errorf("the page is blank or still loading: %w", minor)
	}
	if l.trouble != nil {
		l.browser.logger().InfoContext(l.ctx, "reading a page without a part", "url", l.page.URL, "error", l.trouble)
	}
	return nil
}

// replaced reports whether the page got by without a failed request: it tried
// again, or took a script from a mirror, or a file from a folder further up, as
// docsify does for _sidebar.md.
func (l *load) replaced(failed *request) bool {
	dir, name := path.Split(failed.endpoint())
	return slices.ContainsFunc(l.requests[failed.before:], func(r *request) bool {
		if r.err != nil || r.open || r.kind != failed.kind {
			return false
		}
		otherDir, otherName := path.Split(r.endpoint())
		isFallback := otherDir != dir && (r.kind == script || isNotFound(failed.err) && strings.HasPrefix(dir, otherDir))
		return r.key == failed.key || otherName == name && isFallback
	})
}

// isForLinkedPage reports whether a request that got a 404 was for a page that
// this one links to, as a router fetches ahead and docsify fills its search
// index. That is a broken link, and no fault of this page.
func isForLinkedPage(r *request, shot *snapshot) bool {
	if r.kind != data || !isNotFound(r.err) {
		return false
	}
	isFor := func(link string) bool {
		document, _, _ := strings.Cut(weburl.WithoutFragment(link), "?")
		route, _, _ := strings.Cut(strings.TrimLeft(weburl.Route(link), "#!"), "?")
		if route == "" {
			return r.endpoint() == document
		}
		if strings.HasSuffix(route, "/") {
			route += "README"
		}
		return strings.HasSuffix(r.endpoint(), strings.TrimSuffix(route, ".md")+".md")
	}
	return !isFor(shot.URL) && slices.ContainsFunc(shot.Links, isFor)
}

func isNotFound(err error) bool {
	status, ok := errors.AsType[*urltrack.StatusError](err)
	return ok && status.Status == http.StatusNotFound
}

// isAddOn reports whether a request is for another site's async script, or
// goes from such a script to another site, as those of analytics and ads do.
func (l *load) isAddOn(r *request, shot *snapshot) bool {
	s := l.sources[r.id]
	return l.isAddOnScript(s.url, shot) || l.isForeign(s.url) && l.isAddOnScript(s.script, shot)
}

func (l *load) isAddOnScript(url string, shot *snapshot) bool {
	return l.isForeign(url) && slices.Contains(shot.AsyncScripts, url)
}

func (l *load) isForeign(url string) bool {
	return weburl.IsWeb(url) && siteOf(url) != siteOf(l.page.URL)
}

// siteOf returns the domain that a URL's host is registered under, or its address.
func siteOf(u string) string {
	host := weburl.Std(u).Hostname()
	if _, err := netip.ParseAddr(host); err == nil {
		return host
	}
	if site, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		return site
	}
	return host
}
