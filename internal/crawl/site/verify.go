package site

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/urltrack/urltrack/crawlstep"
	"github.com/urltrack/urltrack/internal/crawl/sitegraph"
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
	http.StatusUnauthorized, http.StatusForbidden, http.StatusUnavailableForLegalReasons, 999,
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

// verify requests a URL, as spelled, to learn whether it is there. It uses GET, which
// unlike HEAD every server answers truly. It reads only the site's own pages, for their
// anchors, and its style sheets.
func (s *Site) verify(ctx context.Context, u, spelled string) (crawlstep.Record, error) {
	isOutside, host := s.isOutside(u), s.origin(u)
	switch {
	case isOutside && s.Client.WasSound(u):
		return crawlstep.Record{}, nil
	case host.stalls.Load() >= maxStalls:
		return leftOut(sitegraph.Unverified), nil
	}
	c := check{Site: s, at: spelled}
	gap, allowed := c.permit(ctx, spelled)
	if !allowed {
		return c.skipped, nil
	}
	request := transport.Request{
		URL: spelled, Gap: gap, NoWait: c.outside, Render: s.Render && !c.outside,
		Redirect: func(target string) (string, error) { return c.redirect(ctx, target), nil },
		Accept: func(contentType string) bool {
			return !isOutside && !c.outside && s.formatOf(c.at, contentType) != other
		},
	}
	if isOutside {
		request.Prefix = 1 // a body without a type is not put to Accept
	}
	resp, err := s.visitFor(u).Get(ctx, request)
	c.countStall(host, err)

	record := crawlstep.Record{Key: u}
	if c.at != spelled {
		record.URL = c.at
	}
	switch {
	case c.skipped.LeftOut:
		return c.skipped, nil
	case transport.IsHostPaused(err) && !c.outside:
		return record, err
	case errors.Is(err, transport.ErrOtherScheme):
		return crawlstep.Record{}, nil // it is there
	case err != nil:
		setFailure(&record, err)
		record.Asset, record.LeftOut = namedLikeAsset(u), c.outside && slices.Contains(notForRobots, record.Status)
		return record, nil
	}
	defer resp.Release()
	if isOutside && c.outside {
		s.Client.NoteSound(u)
	}
	if isOutside || c.outside {
		return record, nil
	}
	for _, hop := range resp.Redirects {
		record.Fragment = cmp.Or(hop.Fragment, record.Fragment)
	}
	err = s.readVerified(ctx, &record, resp)
	return record, err
}

// readVerified fills in the record of a URL on the site that is not crawled.
func (s *Site) readVerified(ctx context.Context, record *crawlstep.Record, resp *transport.Response) error {
	return s.withScanner(ctx, resp, func(sc *scanner) error {
		if links := s.describe(record, resp, sc); sc.format == styleSheet {
			return links.readAll(ctx, nil)
		}
		return nil
	})
}

// countStall notes whether a request to a host has timed out or met its rate limit. One
// timeout is enough to give up on a host whose robots.txt timed out too.
func (c *check) countStall(host *origin, err error) {
	switch timedOut := errors.Is(err, context.DeadlineExceeded); {
	case timedOut && host.isSilent.Load():
		host.stalls.Store(maxStalls)
	case timedOut, c.outside && failure.Of(err).Status == http.StatusTooManyRequests:
		host.stalls.Add(1)
	default:
		host.stalls.Store(0)
		host.isSilent.Store(false)
	}
}

func leftOut(cause string) crawlstep.Record { return crawlstep.Record{LeftOut: true, Cause: cause} }

// A check follows the redirects from a URL that is being verified.
type check struct {
	*Site
	at      string           // the URL being requested
	outside bool             // it is on another site
	skipped crawlstep.Record // LeftOut if it may not be requested
}

// permit asks robots.txt about a URL. If that cannot be had, the URL is
// requested all the same, as only its own failure can show that it is broken.
func (c *check) permit(ctx context.Context, u string) (gap time.Duration, allowed bool) {
	rules, _ := c.robots(ctx, u)
	if c.isAction(u) {
		c.skipped = leftOut(sitegraph.Action)
	} else if !allows(rules, u) {
		c.skipped = leftOut(sitegraph.Robots)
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
		c.at = target
		return target
	}
	return ""
}
