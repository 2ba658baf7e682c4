package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/web/failure"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// An exchange is a Request on its way through redirects and retries.
type exchange struct {
	*Visit
	Request
	clock clock

	// Of the present URL:
	faults   int // network errors, 502s and 504s
	refusals refusals
}

// A clock holds a request to its timeout. It runs only while the request is on the wire.
type clock struct {
	left    time.Duration
	started time.Time
	timer   *time.Timer
}

func (c *clock) start(expire func()) { c.started, c.timer = time.Now(), time.AfterFunc(c.left, expire) }

func (c *clock) stop() {
	c.timer.Stop()
	c.left -= time.Since(c.started)
}

func (c *clock) resume() {
	c.started = time.Now()
	c.timer.Reset(c.left)
}

// sendWithRetries requests x.URL until the outcome is one that trying again would not change.
func (x *exchange) sendWithRetries(ctx context.Context) (*Response, error) {
	x.faults, x.refusals = 0, refusals{}
	pauses := &backoff.ExponentialBackOff{
		InitialInterval: firstRetryDelay, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: maxRetryDelay,
	}
	return backoff.Retry(ctx, func() (*Response, error) { return x.try(ctx) },
		backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, _ time.Duration) {
			x.client.Logger.DebugContext(ctx, "retrying", "url", x.URL, "error", err)
		}))
}

// try makes one request. Errors not worth a retry are backoff.Permanent.
func (x *exchange) try(ctx context.Context) (answer *Response, err error) {
	host := hostOf(x.URL)
	err = x.inTurn(ctx, func(resp *Response, start time.Time) error {
		answer = resp
		return x.adapt(ctx, host, resp, start)
	})
	if _, permanent := errors.AsType[*backoff.PermanentError](err); permanent {
		return nil, err
	}
	if err == nil {
		if !isBusy(answer.Status) {
			return answer, nil
		}
		if err = x.client.StatusError(answer.Status); isRefusal(answer.Status) {
			return nil, x.afterRefusal(ctx, host, err)
		}
	}
	if x.faults++; x.faults > maxRetries || !x.isSafe() {
		return nil, backoff.Permanent(err)
	}
	return nil, err
}

// inTurn waits for the limiter and makes one request. It calls handle before the
// next request may start, and an error from that is permanent.
func (x *exchange) inTurn(ctx context.Context, handle func(resp *Response, start time.Time) error) error {
	c, host := x.client, hostOf(x.URL)
	if !x.refusals.last.IsZero() {
		ctx = context.WithValue(ctx, retryKey{}, c.pacerOf(host))
	}
	leave, err := c.Limiter.Enter(ctx, host, c.PerHost, max(c.Delay, x.Gap))
	if err != nil {
		return backoff.Permanent(err)
	}
	defer leave()
	if x.network != nil {
		x.network.onWire.Add(1)
		defer x.network.onWire.Add(-1)
	}

	start := time.Now()
	timed, cancel := context.WithCancel(ctx)
	defer cancel()
	x.clock.start(cancel)
	resp, err := x.roundTrip(timed, cancel)
	x.clock.stop()
	switch {
	case err != nil && x.clock.left <= 0:
		return backoff.Permanent(fmt.Errorf("timed out after %v: %w", x.Timeout, context.DeadlineExceeded))
	case errors.Is(err, failure.PrivateAddress): // the address itself is not for strangers to learn
		return backoff.Permanent(fmt.Errorf("%s is %w", host, failure.PrivateAddress))
	case err != nil:
		return classify(err)
	}
	return backoff.Permanent(handle(resp, start))
}

func hostOf(url string) string { return weburl.Split(url).Host }

func (x *exchange) roundTrip(ctx context.Context, abort func()) (*Response, error) {
	u := weburl.Std(x.URL)
	req, route := x.newRequest(ctx, u)
	answer, err := x.client.wrapped.RoundTrip(req)
	if err != nil {
		return nil, plainError(err)
	}
	if answer.Body == nil { // as a test double may leave it
		answer.Body = http.NoBody
	}
	defer answer.Body.Close()
	if x.network == nil && carriesCredentials(cmp.Or(answer.Request, req), route) { // a page's scripts add headers of their own
		x.signedIn.Store(true)
	}
	x.cookies.keep(u, answer.Header["Set-Cookie"])

	resp := &Response{URL: x.URL, Status: answer.StatusCode, Header: answer.Header, Unchanged: route.unchanged}
	if resp.Header == nil {
		resp.Header = http.Header{}
	}
	forScript := x.network != nil
	if forScript && htmlscan.MediaType(resp.Header.Get("Content-Type")) == eventStream {
		defer cutStream(answer, abort)()
	}
	if (resp.Status/100 == 2 || forScript && resp.Status >= http.StatusBadRequest) && x.Method != http.MethodHead {
		if err := x.readBody(ctx, resp, answer); err != nil || !resp.Refused {
			return resp, err
		}
	}
	// Letting a short body run out is cheaper than a new connection.
	if !answer.Close && answer.ContentLength <= maxDrain && (answer.ContentLength > 0 || !resp.Refused) {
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

// classify names a network error, and makes it permanent unless it may pass.
func classify(err error) error {
	if strings.Contains(err.Error(), "malformed HTTP") { // net/http has no type for it
		err = failure.NotHTTP.Mark(err)
	}
	switch failure.Of(err).Cause {
	case failure.NotHTTPS:
		return backoff.Permanent(fmt.Errorf("the server does not speak https; try http: %w", err))
	case failure.CertificateIncomplete:
		return backoff.Permanent(fmt.Errorf("the issuer is a private CA, or the server sends no intermediate certificate "+
			"(urltrack does not fetch one): %w", err))
	case failure.NoSuchHost, failure.TooLarge, failure.Proxy, failure.Status, failure.Unreadable, failure.OutsideFolder,
		failure.CertificateExpired, failure.CertificateName, failure.CertificateUntrusted:
		return backoff.Permanent(err)
	}
	if errors.Is(err, errEncoding) {
		return backoff.Permanent(err)
	}
	return err
}
