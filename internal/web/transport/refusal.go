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
	// triesUnderLimit is how often a page is tried on a host that limits its rate.
	triesUnderLimit = 7
	// maxSilence is how long a host may refuse everything. It outlasts a limit per minute.
	maxSilence = 65 * time.Second
	// giveUpPause is how long such a host is then left alone.
	giveUpPause = 2 * time.Minute
)

func isRefusal(status int) bool {
	return status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable
}

// refusals are the answers of 429 or 503 that one URL has met.
type refusals struct {
	tries int // those that count
	last  time.Time
}

// adapt sets the host's pace by an answer, and obeys its Retry-After.
func (x *exchange) adapt(ctx context.Context, host string, resp *Response, start time.Time) error {
	c, pacer := x.client, x.client.pacerOf(host)
	var gap time.Duration
	var changed bool
	switch {
	case !isBusy(resp.Status):
		gap, changed = pacer.noteServed(x.URL, start, !x.refusals.last.IsZero())
	case isRefusal(resp.Status):
		gap, changed = pacer.noteRefused(x.URL, start, x.refusals.last, resp.Status == http.StatusTooManyRequests)
	}
	if changed {
		if err := c.Limiter.Pace(ctx, host, gap, paceLasts); err != nil {
			return err
		}
	}
	if !isBusy(resp.Status) {
		return nil
	}
	pause := RetryAfter(resp.Header)
	if pause <= 0 {
		return nil
	}
	c.Logger.InfoContext(ctx, "pausing for Retry-After", "host", host, "pause", pause)
	if err := c.Limiter.Pause(ctx, host, min(pause, maxPause)); err != nil || pause <= maxRetryAfter {
		return err
	}
	return fmt.Errorf("%w: %w, and Retry-After asks for a wait of %v",
		failure.Unavailable, c.StatusError(resp.Status), pause.Round(time.Second))
}

// afterRefusal returns refusal if the request is to queue again, or else a permanent error.
//
// A page has three tries. If its host limits its rate it has more, and none is used
// up while the host refuses everything. A host that goes on doing so is left alone.
func (x *exchange) afterRefusal(ctx context.Context, hostname string, refusal error) error {
	host, tries := x.client.pacerOf(hostname).state(), 1+maxRetries
	underLimit := host.limits && host.servesOthers(x.URL) && !x.NoWait
	if underLimit {
		tries = triesUnderLimit
	}
	if !underLimit || host.servedSince(x.refusals.last) {
		x.refusals.tries++
	}
	x.refusals.last = time.Now()

	switch {
	case underLimit && !host.refusingSince.IsZero() && time.Since(host.refusingSince) > maxSilence:
		x.client.Logger.InfoContext(ctx, "leaving a host that refuses every request", "host", hostname, "pause", giveUpPause)
		err := x.client.Limiter.Pause(ctx, hostname, giveUpPause)
		return backoff.Permanent(cmp.Or(err, fmt.Errorf("%w: %w", failure.Unavailable, refusal)))
	case x.NoWait || !x.isSafe() || x.refusals.tries >= tries:
		return backoff.Permanent(outOfTries{failure.Unavailable.Mark(refusal)})
	}
	return refusal
}

// outOfTries is the error of a page that was refused each time that it was tried.
type outOfTries struct{ error }

func (e outOfTries) Unwrap() error { return e.error }

// IsHostPaused reports whether a request failed because its whole host is being left
// alone, and not because the tries of its own page ran out.
func IsHostPaused(err error) bool {
	_, tried := errors.AsType[outOfTries](err)
	return !tried && errors.Is(err, failure.Unavailable)
}

// RetryAfter reads Retry-After as seconds or as a date on the server's own clock.
func RetryAfter(header http.Header) time.Duration {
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
