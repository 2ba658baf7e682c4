package revisit

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/urltrack/urltrack/internal/scan/pagetext"
	"github.com/urltrack/urltrack/internal/web/failure"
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
	Sites             []Site
	Counter           Counter
	Renderer          string // as in Settings
	Ignore            []*regexp.Regexp
	Require           []string
	Diff              bool
	CertDays          int
	Fetchers, Parsers int
	Refetch           bool        // every page is fetched whole
	Stragglers        *Stragglers // nil to wait for every site in full

	// These may be nil, and are called on the goroutine that called Run.
	OnRead     func(site int)
	OnProgress func(done, total int)
	OnWait     func() // only sites that timed out last time are left

	settings *Settings
	required *pagetext.Search // nil for no phrases
	budget   budget
}

// Run fetches the sites. For each, a parser calls read with its index and its page.
// The error is that of ctx, or of a bad required phrase.
func (p *Pipeline) Run(ctx context.Context, read func(site int, page *Page)) error {
	hasHooks := p.OnRead != nil || p.OnProgress != nil || p.OnWait != nil
	if err := p.prepare(); err != nil {
		return err
	}
	groups := p.groups()
	pages, finished := make(chan *Page, p.Parsers), make(chan []int, p.Parsers)
	hanging := make(chan struct{}, maxHanging)
	var taken atomic.Int64
	next := func() int { return int(taken.Add(1) - 1) }

	// Each stage drains its input even when cancelled, so no send blocks for good.
	startStage(min(p.Fetchers, len(groups)), pages, func() {
		var waits sync.WaitGroup
		defer waits.Wait()
		for i := next(); i < len(groups) && ctx.Err() == nil; i = next() {
			if !p.hung(groups[i]) {
				pages <- p.download(ctx, groups[i])
				continue
			}
			hanging <- struct{}{}
			waits.Go(func() {
				pages <- p.downloadHanging(ctx, groups[i])
				<-hanging
			})
		}
	})
	startStage(p.Parsers, finished, func() {
		for page := range pages {
			if ctx.Err() == nil {
				for _, i := range page.sites {
					read(i, page)
				}
				if hasHooks { // otherwise the caller's goroutine need not be woken
					finished <- page.sites
				}
			}
			page.discard()
		}
	})
	p.gather(finished, slices.IndexFunc(groups, p.hung))
	return ctx.Err()
}

// gather calls the hooks. beforeHung is how many groups come before the first that hung, or -1.
func (p *Pipeline) gather(finished <-chan []int, beforeHung int) {
	done := 0
	p.OnProgress(done, len(p.Sites))
	for sites := range finished {
		for _, i := range sites {
			if p.OnRead != nil {
				p.OnRead(i)
			}
			done++
			p.OnProgress(done, len(p.Sites))
		}
		if !p.hung(sites) {
			if beforeHung--; beforeHung == 0 && p.OnWait != nil {
				p.OnWait()
			}
		}
	}
}

// prepare works out what all the sites share.
func (p *Pipeline) prepare() (err error) {
	if p.OnProgress == nil {
		p.OnProgress = func(int, int) {}
	}
	p.budget.freed = sync.NewCond(new(sync.Mutex))
	p.Counter.id = p.Counter.Type + " " + cmp.Or(p.Counter.Fingerprint, p.Counter.RunID)
	p.Counter.termSet = NewTermSet(p.Counter.Terms)
	p.settings = &Settings{Options: p.Counter.Options, Renderer: p.Renderer, Diff: p.Diff, Require: p.Require}
	for _, ignored := range p.Ignore {
		p.settings.Ignore = append(p.settings.Ignore, ignored.String())
	}
	if len(p.Require) > 0 {
		if p.required, err = pagetext.NewSearch(p.Require, pagetext.Options{}); err != nil {
			return fmt.Errorf("a required phrase: %w", err)
		}
	}
	return nil
}

// groups returns the groups of sites that share a request, in the order to fetch them.
func (p *Pipeline) groups() [][]int {
	if !p.Client.Renders() {
		for i, site := range p.Sites {
			p.Sites[i].url = weburl.WithoutFragment(site.url)
		}
	}
	groups := byPage(p.Sites)
	if p.Fetchers > p.Client.PerHost {
		alternateHosts(groups, p.Sites)
	}
	slices.SortStableFunc(groups, func(a, b []int) int { return cmp.Compare(p.lastOutcome(a), p.lastOutcome(b)) })
	return groups
}

// An outcome is how a fetch went. The worse it was, the likelier the next is to hold up those behind it.
type outcome int

const (
	worked outcome = iota
	failed
	timedOut
)

func outcomeOf(err error) outcome {
	switch {
	case err == nil:
		return worked
	case failure.Of(err).Cause == failure.Timeout:
		return timedOut
	}
	return failed
}

// lastOutcome returns the best among a group's sites.
func (p *Pipeline) lastOutcome(sites []int) outcome {
	best := timedOut
	for _, i := range sites {
		best = min(best, outcomeOf(p.Sites[i].Last.Err))
	}
	return best
}

func (p *Pipeline) hung(sites []int) bool { return p.lastOutcome(sites) == timedOut }

// downloadHanging is download for sites that timed out last time.
func (p *Pipeline) downloadHanging(ctx context.Context, sites []int) *Page {
	if p.Stragglers == nil || p.Stragglers.patience == 0 {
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
	return &Page{pipeline: p, sites: sites, lease: lease{budget: &p.budget}}
}

// download fetches the page that some sites share, unless all their counts still hold.
func (p *Pipeline) download(ctx context.Context, sites []int) *Page {
	page, site := p.newPage(sites), p.Sites[sites[0]]
	if page.err = site.Err; page.err != nil {
		return page
	}
	have := site.Last.Memory.Validators
	page.isStatusOnly = p.Counter.Count == nil && !p.Diff && p.required == nil
	for _, i := range sites {
		if p.Sites[i].Last.Memory.Validators != have || !p.mayReuse(p.Sites[i]) {
			have = Validators{}
		}
		page.isStatusOnly = page.isStatusOnly && p.Sites[i].css == ""
	}
	expiry := &expiry{firstOnly: p.Client.Renders() && !page.isStatusOnly}
	if ctx := expiry.traced(ctx); page.isStatusOnly {
		page.download = fetchStatus(ctx, p.Client, site.url)
	} else {
		req := transport.Request{URL: site.url, Accept: p.Counter.Accepts, Hold: page.lease.hold, Render: true}
		page.download = fetch(ctx, p.Client, req, have)
		if page.err == nil && slices.ContainsFunc(sites, p.hasBegunToRender) {
			req = transport.Request{URL: weburl.WithoutFragment(site.url), Accept: req.Accept}
			page.unrendered = p.newPage(sites)
			page.unrendered.download = fetch(ctx, p.Client, req, Validators{})
		}
	}
	page.certExpires = expiry.after(page.err)
	return page
}

func (p *Pipeline) hasBegunToRender(site int) bool {
	then := p.Sites[site].Last.Memory.Settings
	return then != nil && then.Renderer == "" && p.Renderer != ""
}

// startStage starts n workers, and closes their output when all have returned.
func startStage[T any](n int, output chan<- T, work func()) {
	var workers sync.WaitGroup
	for range n {
		workers.Go(work)
	}
	go func() {
		workers.Wait()
		close(output)
	}()
}
