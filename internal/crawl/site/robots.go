package site

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/urltrack/urltrack/internal/web/failure"
	"github.com/urltrack/urltrack/internal/web/robots"
	"github.com/urltrack/urltrack/internal/web/transport"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// robotsLifetime is the longest that RFC 9309 lets a copy be used.
const robotsLifetime = 24 * time.Hour

// An origin is what a crawl knows of one scheme, host and port.
type origin struct {
	stalls   atomic.Int32                 // checks in a row that timed out or met a rate limit
	isSilent atomic.Bool                  // robots.txt timed out, and nothing has answered since
	latest   atomic.Pointer[robots.Rules] // a copy of rules, to judge links by without a lock

	turn    *semaphore.Weighted // held while the rest is read or fetched
	fetched time.Time
	rules   robots.Rules
	err     error
}

func (s *Site) origin(u string) *origin {
	name := u[:len(u)-len(weburl.Split(u).Target)]
	entry, ok := s.origins.Load(name)
	if !ok {
		entry, _ = s.origins.LoadOrStore(name, &origin{turn: semaphore.NewWeighted(1)})
	}
	return entry.(*origin)
}

func allows(rules robots.Rules, u string) bool {
	return rules.Allows(weburl.WithoutFragment(weburl.Split(u).Target))
}

// obeysRobots reports whether robots.txt and nofollow hold for a URL. They do not for the caller's own files.
func (s *Site) obeysRobots(u string) bool {
	return !s.IgnoreRobots && s.visit.MountOf(u) == nil && !s.visit.Spares(u)
}

// robots returns the rules to obey for a URL.
func (s *Site) robots(ctx context.Context, u string) (robots.Rules, error) {
	if !s.obeysRobots(u) {
		return robots.Rules{}, nil
	}
	return s.robotsFile(ctx, u)
}

// robotsFile returns the robots.txt of a URL's origin, fetching it on first use.
func (s *Site) robotsFile(ctx context.Context, u string) (robots.Rules, error) {
	o := s.origin(u)
	if err := o.turn.Acquire(ctx, 1); err != nil {
		return robots.Rules{}, err
	}
	defer o.turn.Release(1)
	if time.Since(o.fetched) > robotsLifetime {
		rules, err := s.fetchRobots(ctx, weburl.Split(u).Origin()+"/robots.txt")
		if ctx.Err() != nil {
			return rules, ctx.Err()
		}
		if err == nil || o.fetched.IsZero() { // an old copy serves while a new one cannot be had
			o.rules, o.err = rules, err
			o.latest.Store(&rules)
			o.isSilent.Store(errors.Is(err, context.DeadlineExceeded))
		}
		o.fetched = time.Now()
	}
	return o.rules, o.err
}

func (s *Site) fetchRobots(ctx context.Context, u string) (robots.Rules, error) {
	outside := s.isOutside(u)
	request := transport.Request{URL: u, Prefix: robots.MaxBytes, NoWait: outside, Redirect: func(target string) (string, error) {
		if s.isAction(target) || outside && !s.verifies(target) {
			return "", failure.Redirects
		}
		return target, nil
	}}
	if outside { // a host that hangs must not cost the link's own timeout twice
		request.Timeout = s.Client.Timeout / 6
	}
	resp, err := s.visitFor(u).Get(ctx, request)
	status := failure.Of(err).Status
	switch {
	case status != 0 && status < 500 && status != http.StatusTooManyRequests, errors.Is(err, failure.Redirects):
		return robots.Rules{}, nil // there is no such file
	case status != 0:
		return robots.Rules{}, failure.RobotsFile.Mark(fmt.Errorf("nothing may be crawled while robots.txt gives %w", failure.WithoutURL(err)))
	case err != nil:
		return robots.Rules{}, fmt.Errorf("fetching robots.txt: %w", failure.WithoutURL(err))
	}
	defer resp.Release()
	rules := robots.Parse(resp.Body, s.agent)
	if rules.Delay > 0 && !outside && !s.IgnoreRobots {
		s.Client.Logger.InfoContext(ctx, "robots.txt asks for a pause between requests", "site", weburl.Split(u).Origin(), "pause", rules.Delay)
	}
	return rules, nil
}
