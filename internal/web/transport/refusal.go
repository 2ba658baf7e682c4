package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/urltrack/urltrack/internal/web/failure"
)

const (
	// maxRetryAfter is the longest pause that a request waits out, and maxPause the longest that is kept.
	maxRetryAfter = time.Minute
	maxPause      = 24 * time.Hour
	// triesWhenLimited is how often a page is tried on a host that serves others and limits its rate.
	triesWhenLimited = 7
	// maxSilence is how long a host may refuse everything. It outlasts a limit per minute.
	maxSilence = 65 * time.Second
	// giveUpPause is how long such a host is then left alone.
	giveUpPause = 2 * time.Minute
)

func isRefusal(status int) bool {
	return status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable
}

// refusals are those that one URL has met.
type refusals struct {
	count        int
	first, last  time.Time
	servedBefore int  // how many requests the host had served at the first
	hostWasWell  bool // it had just served another URL
	hostWide     bool // it has since refused that one too
	extraTry     bool // has been given, as the limit may have lifted just after the last refusal
}

// speedUp tells the pacer and the limiter of an answer that is no refusal.
func (x *exchange) speedUp(ctx context.Context, host string, start time.Time) error {
	if gap, changed := x.client.pacerOf(host).speedUp(x.URL, start, x.refusals.count > 0); changed {
		return x.client.Limiter.Pace(ctx, host, gap, paceLasts)
	}
	return nil
}

// slowDown tells the pacer and the limiter of a refusal.
func (x *exchange) slowDown(ctx context.Context, host string, start time.Time, status int) error {
	c, pacer := x.client, x.client.pacerOf(host)
	record := pacer.record()
	switch {
	case status == http.StatusTooManyRequests:
		pacer.confirmLimit()
	case !record.servedAnother(x.URL): // the host is down
		return nil
	case !record.limits && x.refusals.count > 0: // the page may be broken
		return nil
	}
	gap, changed := pacer.slowDown(start)
	if !changed {
		return nil
	}
	c.Logger.DebugContext(ctx, "slowing down", "host", host, "gap", gap)
	return c.Limiter.Pace(ctx, host, gap, paceLasts)
}

// makeRoom pauses a host before a page that may be broken is tried again. If a
// rate limit is the cause, the other requests would else use up its allowance.
func (x *exchange) makeRoom(ctx context.Context, host string) error {
	record := x.client.pacerOf(host).record()
	served := record.served - x.refusals.servedBefore
	if record.limits || served <= 0 {
		return nil
	}
	interval := record.lastServed.Sub(x.refusals.first) / time.Duration(served)
	return x.client.Limiter.Pause(ctx, host, min(interval*time.Duration(x.client.PerHost), maxTrialGap))
}

// judgeRefusal returns refusal if the request is to queue again, or else a
// permanent error, which matches failure.Unavailable unless the page itself is at fault.
func (x *exchange) judgeRefusal(ctx context.Context, host string, refusal error) error {
	pacer, r := x.client.pacerOf(host), &x.refusals
	record, previous := pacer.record(), r.last
	if r.count, r.last = r.count+1, time.Now(); r.count == 1 {
		r.first, r.servedBefore = r.last, record.served
	}
	r.hostWasWell = r.hostWasWell || record.servedAnother(x.URL)

	tries, servingOthers := 1+maxRetries, record.lastServed.After(previous)
	if record.limits && r.hostWasWell {
		tries = triesWhenLimited
	}
	switch {
	case x.NoWait:
		return x.failPage(ctx, host, refusal)
	case record.isShut():
		x.client.Logger.InfoContext(ctx, "leaving a host that refuses every request", "host", host, "pause", giveUpPause)
		return backoff.Permanent(cmp.Or(x.client.Limiter.Pause(ctx, host, giveUpPause), rateLimited(refusal)))
	case r.count < tries:
		return refusal
	case servingOthers && r.hostWide: // the limit has lifted, so the page gets its tries anew
		r.count, r.hostWide, r.extraTry = 1, false, false
		return refusal
	case !record.servedAnother(x.URL), servingOthers && !record.limits:
		return x.failPage(ctx, host, refusal)
	}
	hostWide := !servingOthers && failure.Of(refusal).Status == http.StatusTooManyRequests
	if good := x.lastGood.Load(); good != nil && hostOf(*good) == host {
		r.hostWide = r.hostWide || x.isRefusedToo(ctx, *good)
		hostWide = r.hostWide
	}
	switch {
	case hostWide:
		pacer.confirmLimit()
	case !r.extraTry:
		r.extraTry = true
	default:
		return x.failPage(ctx, host, refusal)
	}
	return refusal
}

// isShut reports whether a host that limits its rate has refused everything for too long.
func (r hostRecord) isShut() bool {
	refusing := time.Since(r.refusingSince)
	return r.limits && maxSilence <= refusing && refusing < maxSilence+giveUpPause
}

// failPage ends the tries of one page, and leaves the host's other requests to go on.
func (x *exchange) failPage(ctx context.Context, host string, refusal error) error {
	if failure.Of(refusal).Status == http.StatusTooManyRequests {
		refusal = rateLimited(refusal)
	} else if x.client.pacerOf(host).resetUnlessLimited() {
		refusal = cmp.Or(x.client.Limiter.Pace(ctx, host, 0, 0), refusal)
	}
	return backoff.Permanent(refusal)
}

func rateLimited(refusal error) error { return fmt.Errorf("%w: %w", failure.Unavailable, refusal) }

// isRefusedToo tells a limit on the whole host from a broken page, by asking for
// the headers of a page that was served before. It asks twice, as a limiter may
// happen to let one request through.
func (x *exchange) isRefusedToo(ctx context.Context, good string) (refused bool) {
	headersOnly := Request{URL: good, Gap: x.Gap, Accept: func(string) bool { return false }} // a server may refuse HEAD before its limiter sees it
	check := exchange{Visit: x.Visit, Request: headersOnly, clock: clock{left: x.client.Timeout}}
	for i := 0; i < 2 && !refused; i++ {
		err := check.inTurn(ctx, func(resp *Response, _ time.Time) error {
			refused = isRefusal(resp.Status)
			return nil
		})
		refused = refused || errors.Is(err, failure.Unavailable)
	}
	return refused
}

// retryAfter reads Retry-After as seconds or as a date on the server's own clock.
func retryAfter(header http.Header) time.Duration {
	value := strings.TrimSpace(header.Get("Retry-After"))
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	if now, err := http.ParseTime(header.Get("Date")); err == nil {
		return until.Sub(now)
	}
	return time.Until(until)
}
