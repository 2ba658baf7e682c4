package render

import (
	"context"
	"fmt"
	"slices"

	"github.com/chromedp/cdproto/network"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/web/failure"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

const (
	maxTroubles = 20 // kept for one page
	maxReasons  = 5  // named in the error of a blank page
)

var errNoAnswer = fmt.Errorf("no answer: %w", context.DeadlineExceeded)

// missing returns what failed on the page: each request whose last try failed
// or got no answer, and then the other troubles. The load has ended.
func (l *load) missing() (missing []error) {
	for _, r := range l.lastTries() {
		err := r.err
		if r.open && !r.skipped && err == nil {
			err = errNoAnswer
		}
		if err != nil {
			missing = append(missing, &urltrack.RequestError{Kind: r.kind, URL: r.url, Err: err})
		}
	}
	return append(missing, l.troubles...)
}

// lastTries returns the page's requests, less those that it made again later.
func (l *load) lastTries() []*request {
	last := map[string]*request{}
	for _, r := range l.requests {
		last[r.key] = r
	}
	return slices.DeleteFunc(slices.Clone(l.requests), func(r *request) bool { return last[r.key] != r })
}

// blankError is the failure of a page that shows nothing, for one or more reasons. If one of them is
// a request that was excluded, or that got no verdict, a reader may well see the page, so it gets none either.
func blankError(reasons []error) error {
	err := fmt.Errorf("the page is blank or still loading: %w", reasons[0])
	for _, reason := range reasons[1:min(len(reasons), maxReasons)] {
		err = fmt.Errorf("%w; %w", err, reason)
	}
	if len(reasons) > maxReasons {
		err = fmt.Errorf("%w; and %d more", err, len(reasons)-maxReasons)
	}
	if slices.ContainsFunc(reasons, func(reason error) bool { return !failure.Of(reason).Cause.IsBroken() }) {
		return failure.NotChecked.Mark(err)
	}
	return err
}

// noteTrouble records a failure other than a request's, once. The caller holds l.mu.
func (l *load) noteTrouble(err error) {
	isRepeat := slices.ContainsFunc(l.troubles, func(known error) bool { return known.Error() == err.Error() })
	if !isRepeat && len(l.troubles) < maxTroubles {
		l.troubles = append(l.troubles, err)
	}
}

// noteRequest records a request that the browser may yet block by itself, as
// under the page's content policy. The caller holds l.mu.
func (l *load) noteRequest(event *network.EventRequestWillBeSent) {
	if kind := kinds[event.Type]; kind != "" && weburl.IsWeb(event.Request.URL) && len(l.announced) < 2*maxRequests {
		url := weburl.Redact(event.Request.URL)
		l.announced[event.RequestID] = &request{id: event.RequestID, url: url, key: url, kind: kind}
	}
}

// noteRefusal records that the page dropped a request, or that the browser's
// own rules kept the answer from it. The caller holds l.mu.
func (l *load) noteRefusal(event *network.EventLoadingFailed) {
	var err error
	switch {
	case event.CorsErrorStatus != nil:
		err = fmt.Errorf("the browser refused it by the rules of CORS (%s)", event.CorsErrorStatus.CorsError)
	case event.BlockedReason != "":
		err = fmt.Errorf("the browser blocked it (%s)", event.BlockedReason)
	case !event.Canceled:
		err = fmt.Errorf("the browser gave it up (%s)", event.ErrorText)
	}
	for _, r := range slices.Backward(l.requests) {
		if r.id == event.RequestID {
			r.cancel()
			if r.err == nil && !r.skipped {
				r.err = err
			}
			return
		}
	}
	r := l.announced[event.RequestID]
	if r == nil {
		return
	}
	r.dropped = true
	if err != nil && len(l.requests) < maxRequests {
		r.err, r.cancel = err, func() {}
		l.requests = append(l.requests, r)
	}
}
