package revisit

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/urltrack/urltrack/internal/web/transport"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// maxHanging is how many sites that timed out last time are waited for together.
const maxHanging = 256

// A Pipeline takes each site through three stages, joined by bounded channels:
// fetchers download, parsers count, and the caller's goroutine gathers. So it
// holds at most Fetchers + 2*Parsers pages, and fewer if they are large.
// Sites that timed out last time go last and together, beside the fetchers.
type Pipeline struct {
	Client            *transport.Client
	Counter           Counter
	Watch             Watch
	Sites             []Site
	Last              map[string]State // by Site.Name
	Fetchers, Parsers int
	Stragglers        *Stragglers // nil to wait for every site in full
	OnWait            func()      // if set, is called after gather when only sites that timed out last time are left

	states []State // by site, adapted from Last
	budget budget
}

// Run fetches the sites. For each, a parser calls read with its index, its page and
// its last state, and then the caller's goroutine calls gather. The only error is that of ctx.
func (p *Pipeline) Run(ctx context.Context, read func(site int, page *Page, last State), gather func(site int)) error {
	groups := p.prepare()
	pages, finished := make(chan *Page, p.Parsers), make(chan int, p.Parsers)
	hanging := make(chan struct{}, maxHanging)
	var taken atomic.Int64
	next := func() int { return int(taken.Add(1) - 1) }

	// Each stage drains its input even when cancelled, so no send blocks for good.
	var stages errgroup.Group
	stages.Go(stage(min(p.Fetchers, len(groups)), pages, func() error {
		var waits sync.WaitGroup
		defer waits.Wait()
		for i := next(); i < len(groups) && ctx.Err() == nil; i = next() {
			if p.lastTime(groups[i]) != timedOut {
				pages <- p.download(ctx, groups[i])
				continue
			}
			hanging <- struct{}{}
			waits.Go(func() {
				pages <- p.downloadHanging(ctx, groups[i])
				<-hanging
			})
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
			page.discard()
		}
		return ctx.Err()
	}))
	awaited := p.awaited(groups)
	for i := range finished {
		if gather(i); awaited[i] {
			if delete(awaited, i); len(awaited) == 0 {
				p.OnWait()
			}
		}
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
	slices.SortStableFunc(groups, func(a, b []int) int { return cmp.Compare(p.lastTime(a), p.lastTime(b)) })
	return groups
}

// An outcome is how a fetch went. The worse it was, the likelier the next is to hold up those behind it.
type outcome int

const (
	worked outcome = iota
	failed
	timedOut
)

// lastTime returns the best last outcome among a group's sites.
func (p *Pipeline) lastTime(sites []int) outcome {
	best := timedOut
	for _, i := range sites {
		if p.states[i].Failures == 0 {
			return worked
		} else if !p.states[i].TimedOut {
			best = failed
		}
	}
	return best
}

// awaited returns the sites after which OnWait is due, or nil if it never is.
func (p *Pipeline) awaited(groups [][]int) map[int]bool {
	firstHanging := slices.IndexFunc(groups, func(sites []int) bool { return p.lastTime(sites) == timedOut })
	if p.OnWait == nil || firstHanging < 0 {
		return nil
	}
	awaited := map[int]bool{}
	for _, i := range slices.Concat(groups[:firstHanging]...) {
		awaited[i] = true
	}
	return awaited
}

// downloadHanging is download for sites that timed out last time.
func (p *Pipeline) downloadHanging(ctx context.Context, sites []int) *Page {
	if p.Stragglers == nil {
		return p.download(ctx, sites)
	}
	page, err := p.Stragglers.await(p.Sites[sites[0]].Page, func() *Page { return p.download(ctx, sites) })
	if err != nil {
		page = p.newPage(sites)
		page.err = err
	}
	return page
}

func (p *Pipeline) newPage(sites []int) *Page {
	return &Page{sites: sites, counter: &p.Counter, watch: &p.Watch, lease: &lease{budget: &p.budget}}
}

// download fetches the page that some sites share, unless all their counts still hold.
func (p *Pipeline) download(ctx context.Context, sites []int) *Page {
	page, site := p.newPage(sites), p.Sites[sites[0]]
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
