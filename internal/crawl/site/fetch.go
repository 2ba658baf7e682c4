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
)

// fetchPage is Fetch for a page.
func (s *Site) fetchPage(ctx context.Context, job crawlstep.Job, claim crawlstep.Claim) ([]crawlstep.Record, error) {
	c := chain{Site: s, claim: claim, at: job.Key}
	var resp *transport.Response
	gap, allowed, err := c.permit(ctx)
	if allowed {
		redirect := func(target string) (string, error) { return c.redirect(ctx, target) }
		resp, err = s.visit.Get(ctx, transport.Request{
			URL: cmp.Or(job.URL, job.Key), Gap: gap, Render: s.Render, Redirect: redirect,
			Accept: func(contentType string) bool { return s.formatOf(c.at, contentType) != other },
		})
	}
	if resp != nil {
		c.noteFragments(resp.Redirects)
	}
	if c.at != job.Key {
		job.Key, job.URL = c.at, ""
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case c.claimErr != nil:
		return nil, c.claimErr
	case transport.IsHostPaused(err):
		return nil, err
	case c.ended || errors.Is(err, failure.Redirects) && len(c.records) > 0:
		return c.records, nil
	case errors.Is(err, transport.ErrOtherScheme):
		c.leaveOut(crawlstep.Record{}) // as is a link to such a URL
		return c.records, nil
	case err != nil:
		record := failed(c.at, err)
		record.URL, record.Asset = s.shownURL(job), namedLikeAsset(c.at)
		if record.Status == http.StatusTooManyRequests {
			record.Truncated = sitegraph.ByRateLimit
		}
		return put(c.records, record), nil
	}
	defer resp.Release()
	return s.read(ctx, c.records, job, resp)
}

// A chain follows the redirects from one link.
type chain struct {
	*Site
	claim    crawlstep.Claim
	claimErr error
	at       string // the page being requested
	hops     int
	records  []crawlstep.Record
	ended    bool // records says all there is to say
}

// permit says whether the page may be requested. Credentials may have come to light since it was linked.
func (c *chain) permit(ctx context.Context) (gap time.Duration, allowed bool, err error) {
	rules, err := c.robots(ctx, c.at)
	if err != nil {
		return 0, false, err
	}
	if c.isAction(c.at) {
		c.leaveOut(crawlstep.Record{Cause: sitegraph.Action})
	} else if !allows(rules, c.at) {
		c.leaveOut(crawlstep.Record{Cause: sitegraph.Robots})
	}
	return rules.Delay, !c.ended, nil
}

// noteFragments gives each redirect's record the fragment that its target had.
func (c *chain) noteFragments(hops []transport.Hop) {
	for _, hop := range hops {
		for i := range c.records {
			if r := &c.records[i]; hop.Fragment != "" && r.Key == c.scope.fold(hop.URL) {
				r.Fragment = hop.Fragment
			}
		}
	}
}

// leaveOut ends the chain with a record for the page being requested.
func (c *chain) leaveOut(last crawlstep.Record) {
	last.Key, last.LeftOut = c.at, true
	c.records, c.ended = put(c.records, last), true
}

// redirect returns what to request for a redirect's target, or "" for nothing.
func (c *chain) redirect(ctx context.Context, location string) (string, error) {
	to := c.classify(ctx, location)
	switch {
	case to.tooLong:
		c.leaveOut(crawlstep.Record{Truncated: sitegraph.ByURLLength})
	case to.cause != "":
		c.leaveOut(crawlstep.Record{Cause: to.cause})
	case to.page == "" && to.verify != "":
		c.leaveOut(crawlstep.Record{Cause: sitegraph.RedirectedAway, Away: to.kind.Key(to.verify)})
	case to.page == "":
		c.leaveOut(crawlstep.Record{Cause: sitegraph.RedirectedAway})
	}
	if c.ended {
		return "", nil
	}
	c.records, c.at = put(c.records, crawlstep.Record{Key: c.at, Redirect: to.page}), to.page
	if c.hops++; c.hops > transport.MaxRedirects {
		c.ended = true
		return "", nil
	}
	if slices.ContainsFunc(c.records, func(r crawlstep.Record) bool { return r.Key == to.page }) {
		return location, nil // the site sets a cookie, or insists on its own spelling of this page
	}
	var free bool
	if free, c.claimErr = c.claim(to.page); !free {
		c.ended = true
		return "", nil
	}
	if _, allowed, err := c.permit(ctx); !allowed {
		return "", err
	}
	return cmp.Or(to.spelling, to.page), nil
}

// put appends a record, in place of any earlier one for its key.
func put(records []crawlstep.Record, r crawlstep.Record) []crawlstep.Record {
	return append(slices.DeleteFunc(records, func(old crawlstep.Record) bool { return old.Key == r.Key }), r)
}
