package site

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/urltrack/urltrack/internal/robots"
	"github.com/urltrack/urltrack/internal/transport"
	"github.com/urltrack/urltrack/internal/weburl"
)

// robotsLifetime is the longest that RFC 9309 lets a copy be used.
const robotsLifetime = 24 * time.Hour

type robotsFile struct {
	mu      sync.Mutex
	fetched time.Time
	rules   robots.Rules
	err     error
}

// robots returns the rules of a URL's origin, fetching them on first use.
func (s *Site) robots(ctx context.Context, u string) (robots.Rules, error) {
	if s.IgnoreRobots {
		return robots.Rules{}, nil
	}
	origin := weburl.Split(u).Origin()
	entry, ok := s.robotsByOrigin.Load(origin)
	if !ok {
		entry, _ = s.robotsByOrigin.LoadOrStore(origin, new(robotsFile))
	}
	file := entry.(*robotsFile)
	file.mu.Lock()
	defer file.mu.Unlock()
	if time.Since(file.fetched) > robotsLifetime {
		rules, err := s.fetchRobots(ctx, origin)
		if ctx.Err() != nil {
			return rules, ctx.Err()
		}
		if err == nil || file.fetched.IsZero() { // an old copy serves while a new one cannot be had
			file.rules, file.err = rules, err
		}
		file.fetched = time.Now()
	}
	return file.rules, file.err
}

func (s *Site) fetchRobots(ctx context.Context, origin string) (robots.Rules, error) {
	resp, err := s.visit.Get(ctx, transport.Request{URL: origin + "/robots.txt", Prefix: robots.MaxBytes})
	status, answered := errors.AsType[*transport.StatusError](err)
	switch {
	case answered && status.Status < 500 && status.Status != http.StatusTooManyRequests, errors.Is(err, transport.ErrRedirects):
		return robots.Rules{}, nil // there is no such file
	case answered:
		return robots.Rules{}, fmt.Errorf("nothing may be crawled while robots.txt gives %w", transport.Cause(err))
	case err != nil:
		return robots.Rules{}, fmt.Errorf("fetching robots.txt: %w", transport.Cause(err))
	}
	defer resp.Release()
	rules := robots.Parse(resp.Body, s.agent)
	if rules.Delay > 0 {
		s.Client.Logger.InfoContext(ctx, "robots.txt asks for a pause between requests", "site", origin, "pause", rules.Delay)
	}
	return rules, nil
}
