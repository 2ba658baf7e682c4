package revisit

import (
	"context"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/urltrack/urltrack/internal/web/transport"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// A Pipeline takes each site through three stages, joined by bounded channels:
// fetchers download, parsers count, and the caller's goroutine gathers. So it
// holds at most Fetchers + 2*Parsers pages, and fewer if they are large.
type Pipeline struct {
	Client            *transport.Client
	Counter           Counter
	Watch             Watch
	Sites             []Site
	Last              map[string]State // by Site.Name
	Fetchers, Parsers int

	states []State // by site, adapted from Last
	budget budget
}

// Run fetches the sites. For each, a parser calls read with its index, its page and
// its last state, and then the caller's goroutine calls gather. The only error is that of ctx.
func (p *Pipeline) Run(ctx context.Context, read func(site int, page *Page, last State), gather func(site int)) error {
	groups := p.prepare()
	pages, finished := make(chan *Page, p.Parsers), make(chan int, p.Parsers)
	var taken atomic.Int64
	next := func() int { return int(taken.Add(1) - 1) }

	// Each stage drains its input even when cancelled, so no send blocks for good.
	var stages errgroup.Group
	stages.Go(stage(min(p.Fetchers, len(groups)), pages, func() error {
		for i := next(); i < len(groups) && ctx.Err() == nil; i = next() {
			pages <- p.download(ctx, groups[i])
		}
		return ctx.Err()
	}))
	stages.Go(stage(p.Parsers, finished, func() error {
		for page := range pages {
			for _, i := range page.sites {
				if ctx.Err() == nil {
					read(i, page, p.states[i])
					finished <- i
				}
			}
			page.release()
			page.lease.end()
		}
		return ctx.Err()
	}))
	for i := range finished {
		gather(i)
	}
	return stages.Wait()
}

// prepare returns the groups of sites that share a request, in the order to fetch them.
func (p *Pipeline) prepare() [][]int {
	p.Counter.termSet = NewTermSet(p.Counter.Terms)
	p.Watch.id = p.Watch.newID()
	p.states = make([]State, len(p.Sites))
	for i := range p.Sites {
		site := &p.Sites[i]
		p.states[i] = p.Last[site.Name].adaptedTo(&p.Counter, p.Watch)
		if !p.Client.Renders() {
			site.url = weburl.WithoutFragment(site.url)
		}
	}
	groups := byPage(p.Sites)
	if p.Fetchers > p.Client.PerHost {
		alternateHosts(groups, p.Sites)
	}
	// A site that failed may hang again, and would hold up those behind it.
	slices.SortStableFunc(groups, func(a, b []int) int { return p.failedLast(a) - p.failedLast(b) })
	return groups
}

// failedLast returns 1 if all of a group's sites did, and otherwise 0.
func (p *Pipeline) failedLast(sites []int) int {
	if slices.ContainsFunc(sites, func(i int) bool { return p.states[i].Failures == 0 }) {
		return 0
	}
	return 1
}

// download fetches the page that some sites share, unless all their counts still hold.
func (p *Pipeline) download(ctx context.Context, sites []int) *Page {
	page, site := &Page{sites: sites, counter: &p.Counter, watch: &p.Watch, lease: &lease{budget: &p.budget}}, p.Sites[sites[0]]
	if page.err = site.Err; page.err != nil {
		return page
	}
	have := p.states[sites[0]].Version.Validators
	for _, i := range sites {
		if p.states[i].Version.Validators != have {
			have = Validators{}
		}
	}
	page.isStatusOnly = p.Counter.Count == nil && !p.Watch.Diff && p.Watch.Require == nil &&
		!slices.ContainsFunc(sites, func(i int) bool { return p.Sites[i].css != "" })
	expiry := &expiry{firstOnly: p.Client.Renders() && !page.isStatusOnly}
	if ctx := expiry.traced(ctx); page.isStatusOnly {
		page.download = fetchStatus(ctx, p.Client, site.url)
	} else {
		req := transport.Request{URL: site.url, Accept: p.Counter.Accepts, Hold: page.lease.hold, Render: true}
		page.download = fetch(ctx, p.Client, req, have)
	}
	page.certExpires = expiry.after(page.err)
	return page
}

// stage returns a task that runs n workers, and then closes their output.
func stage[T any](n int, output chan<- T, work func() error) func() error {
	return func() error {
		defer close(output)
		var workers errgroup.Group
		for range n {
			workers.Go(work)
		}
		return workers.Wait()
	}
}
