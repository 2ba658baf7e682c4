package site

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/urltrack/urltrack/crawlstep"
	"github.com/urltrack/urltrack/internal/crawl/sitegraph"
	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/web/failure"
	"github.com/urltrack/urltrack/internal/web/transport"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

const (
	// A host that lets this many checks in a row time out or meet its rate limit is asked no more.
	maxStalls = 16

	// Another site's Crawl-delay is meant for crawls of it, and could stall the check.
	maxOutsideDelay = time.Second
)

// notForRobots holds the answers by which a site turns a program away from a
// page that people may well see. LinkedIn's is 999.
var notForRobots = []int{
	http.StatusUnauthorized, http.StatusForbidden, http.StatusProxyAuthRequired,
	http.StatusUnavailableForLegalReasons, 999,
}

// isOutside reports whether a URL is on another site. Before Start has found the root, none is.
func (s *Site) isOutside(u string) bool { return s.scope.rootURL != "" && s.scope.fold(u) == "" }

// visitFor keeps other sites' cookies out of the crawl's jar.
func (s *Site) visitFor(u string) *transport.Visit {
	if s.isOutside(u) {
		return s.Client.Visit(weburl.WithoutFragment(s.named))
	}
	return s.visit
}

// verify requests a URL to learn whether it is there. It uses GET, which unlike
// HEAD every server answers truly, and reads no body but that of a page on the
// site, for its anchors.
func (s *Site) verify(ctx context.Context, u string) (crawlstep.Record, error) {
	host := s.origin(u)
	if host.stalls.Load() >= maxStalls {
		return leftOut(sitegraph.Unverified), nil
	}
	c := check{Site: s}
	gap, allowed := c.permit(ctx, u)
	if !allowed {
		return c.skipped, nil
	}
	request := transport.Request{
		URL: u, Gap: gap, NoWait: c.outside,
		Redirect: func(target string) (string, error) { return c.redirect(ctx, target), nil },
	}
	if c.outside {
		request.Accept, request.Prefix = func(string) bool { return false }, 1 // one without a type is not put to Accept
	} else {
		request.Accept = func(contentType string) bool { return !c.outside && htmlscan.IsHTML(contentType) }
		request.Render = s.Render
	}
	resp, err := s.visitFor(u).Get(ctx, request)
	if errors.Is(err, context.DeadlineExceeded) || c.outside && failure.Of(err).Status == http.StatusTooManyRequests {
		host.stalls.Add(1)
	} else {
		host.stalls.Store(0)
	}
	switch {
	case c.skipped.LeftOut:
		return c.skipped, nil
	case transport.IsHostPaused(err) && !c.outside:
		return crawlstep.Record{}, err
	case c.cannotTell(err):
		return leftOut(sitegraph.Unverified), nil
	case errors.Is(err, failure.TooLarge), errors.Is(err, transport.ErrOtherScheme):
		return crawlstep.Record{}, nil // it is there
	case err != nil:
		return failed("", err), nil
	}
	defer resp.Release()
	var record crawlstep.Record
	if !resp.Refused && request.Prefix == 0 && !c.outside {
		err = s.withScanner(ctx, resp, func(sc *scanner) error {
			sc.addAnchors(&record, resp)
			return nil
		})
	}
	return record, err
}

func leftOut(cause string) crawlstep.Record { return crawlstep.Record{LeftOut: true, Cause: cause} }

// A check follows the redirects from a URL that is being verified.
type check struct {
	*Site
	outside bool             // the URL being requested is on another site
	skipped crawlstep.Record // LeftOut if it may not be requested
}

// permit asks robots.txt about a URL. If that cannot be had, the URL is
// requested all the same, as only its own failure can show that it is broken.
func (c *check) permit(ctx context.Context, u string) (gap time.Duration, allowed bool) {
	rules, _ := c.robots(ctx, u)
	if c.isAction(u) {
		c.skipped = leftOut(sitegraph.Action)
	} else if !allows(rules, u) {
		c.skipped = leftOut(sitegraph.Unverified)
	}
	if c.outside = c.isOutside(u); c.outside {
		rules.Delay = min(rules.Delay, maxOutsideDelay)
	}
	return rules.Delay, !c.skipped.LeftOut
}

// redirect returns a redirect's target, or "" if that is not to be requested.
func (c *check) redirect(ctx context.Context, target string) string {
	if to := c.classify(ctx, target); to.verify == "" {
		c.skipped = leftOut(to.cause)
	} else if _, allowed := c.permit(ctx, target); allowed {
		return target
	}
	return ""
}

// cannotTell reports whether an error leaves open that the link works for a reader.
func (c *check) cannotTell(err error) bool {
	f := failure.Of(err)
	return c.outside && slices.Contains(notForRobots, f.Status) || f.Cause == failure.Unavailable || f.Cause == failure.PrivateAddress
}
