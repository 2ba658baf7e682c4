package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/urltrack/urltrack/internal/weburl"
)

// An exchange is a Request on its way through redirects and retries.
type exchange struct {
	*Visit
	Request
	timeLeft time.Duration // runs only while a request is on the wire
}

// sendWithRetries requests x.URL until the outcome is one that trying again would not change.
func (x *exchange) sendWithRetries(ctx context.Context) (*Response, error) {
	pauses := &backoff.ExponentialBackOff{InitialInterval: firstRetryDelay, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: maxRetryAfter}
	return backoff.Retry(ctx, func() (*Response, error) { return x.send(ctx) },
		backoff.WithBackOff(pauses), backoff.WithMaxTries(1+maxRetries), backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, _ time.Duration) {
			x.client.Logger.DebugContext(ctx, "retrying", "url", x.URL, "error", err)
		}))
}

// send waits its turn and makes one request. Errors not worth a retry are backoff.Permanent.
func (x *exchange) send(ctx context.Context) (*Response, error) {
	c, host := x.client, weburl.Split(x.URL).Host
	gate := c.gateFor(ctx)
	leave, err := gate.Enter(ctx, host, c.PerHost, max(c.Delay, x.Gap))
	if err != nil {
		return nil, backoff.Permanent(err)
	}
	defer leave()

	start := time.Now()
	timed, cancel := context.WithDeadline(ctx, start.Add(x.timeLeft))
	defer cancel()
	resp, err := x.roundTrip(timed, cancel)
	x.timeLeft -= time.Since(start)
	switch {
	case err != nil && x.timeLeft <= 0:
		return nil, backoff.Permanent(fmt.Errorf("timed out after %v: %w", c.Timeout, context.DeadlineExceeded))
	case errors.Is(err, ErrPrivateAddress): // the address itself is not for strangers to learn
		return nil, backoff.Permanent(fmt.Errorf("%s is %w", host, ErrPrivateAddress))
	case err != nil:
		return nil, classify(err)
	case !isBusy(resp.Status):
		return resp, nil
	}

	err = &StatusError{resp.Status}
	if pause := retryAfter(resp.Header); pause > maxRetryAfter {
		return nil, backoff.Permanent(fmt.Errorf("%w, and Retry-After asks for a wait of %v", err, pause.Round(time.Second)))
	} else if pause > 0 {
		c.Logger.InfoContext(ctx, "pausing for Retry-After", "host", host, "pause", pause)
		if err := gate.Pause(ctx, host, pause); err != nil {
			return nil, backoff.Permanent(err)
		}
	}
	return nil, err
}

func (x *exchange) roundTrip(ctx context.Context, abort func()) (*Response, error) {
	u := weburl.Std(x.URL)
	answer, err := x.client.wrapped.RoundTrip(x.newRequest(ctx, u, x.Header))
	if err != nil {
		return nil, plainError(err)
	}
	if answer.Body == nil { // as a test double may leave it
		answer.Body = http.NoBody
	}
	defer answer.Body.Close()
	x.cookies.keep(u, answer.Cookies())

	resp := &Response{URL: x.URL, Status: answer.StatusCode, Header: answer.Header}
	if resp.Header == nil {
		resp.Header = http.Header{}
	}
	if resp.Status/100 == 2 {
		if err := x.readBody(resp, answer); err != nil || !resp.Refused {
			return resp, err
		}
	}
	// Letting a short body run out is cheaper than a new connection.
	if answer.ContentLength <= maxDrain && (answer.ContentLength > 0 || !resp.Refused) {
		defer time.AfterFunc(maxDrainTime, abort).Stop()
		_, _ = io.CopyN(io.Discard, answer.Body, maxDrain+1)
	}
	return resp, nil
}

const (
	maxDrain     = 32 << 10
	maxDrainTime = 50 * time.Millisecond
)

// plainError drops from a network error the local port, which would make the
// same failure read differently each time.
func plainError(err error) error {
	op, ok := err.(*net.OpError) //nolint:errorlint // a wrapper's own words must stay
	if !ok {
		return err
	}
	return &net.OpError{Op: op.Op, Net: op.Net, Addr: op.Addr, Err: op.Err}
}

func isBusy(status int) bool {
	switch status {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	return false
}

// classify marks the errors that are not the network's passing faults as permanent.
func classify(err error) error {
	dns, _ := errors.AsType[*net.DNSError](err)
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	if notTLS {
		err = fmt.Errorf("the server does not speak https; try http: %w", err)
	}
	if dns != nil && dns.IsNotFound || badCertificate || notTLS || errors.Is(err, ErrTooLarge) || errors.Is(err, errEncoding) {
		return backoff.Permanent(err)
	}
	return err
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
