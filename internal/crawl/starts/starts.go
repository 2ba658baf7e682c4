// Package starts runs the crawls that a list of start URLs needs: one for each scope.
package starts

import (
	"cmp"
	"context"
	"net/url"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/urltrack/urltrack/crawlstep"
	"github.com/urltrack/urltrack/internal/crawl/frontier"
	"github.com/urltrack/urltrack/internal/crawl/site"
	"github.com/urltrack/urltrack/internal/crawl/sitegraph"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

const hostsAtOnce = 16

// An Observer is shown the records of each page as they come. Its error ends the crawl.
type Observer = func([]crawlstep.Record) error

// A Plan says how to crawl. Its Run may be called once.
type Plan struct {
	Options    site.Options
	Limits     crawlstep.Limits
	OnProgress func(done, found int) // may be nil
	Observe    Observer              // may be nil

	mu          sync.Mutex // held while OnProgress runs
	done, found int
}

// An Outcome is what came of one start that began a crawl, or failed.
type Outcome struct {
	Start int              // its index among the URLs
	Graph *sitegraph.Graph // nil if it failed
	Root  string
	Ended error // what cut the crawl short, if no limit of its own did
	Err   error
}

// A PageError is the failure of a start that is a page in the crawl of an earlier one.
type PageError struct{ error }

func (e PageError) Unwrap() error { return e.error }

// Run crawls from each URL, and reports each outcome on the calling goroutine.
func (p *Plan) Run(ctx context.Context, urls []string, report func(Outcome)) {
	var hosts []string
	byHost := map[string][]int{}
	for i, typed := range urls {
		u, _ := weburl.Parse(typed) // a bad one fails when its turn comes
		host := strings.TrimPrefix(weburl.Split(u).Host, "www.")
		if byHost[host] == nil {
			hosts = append(hosts, host)
		}
		byHost[host] = append(byHost[host], i)
	}
	outcomes := make(chan Outcome)
	go func() {
		defer close(outcomes)
		var group errgroup.Group
		group.SetLimit(hostsAtOnce)
		for _, host := range hosts {
			group.Go(func() error {
				for left := byHost[host]; len(left) > 0; {
					left = p.crawl(ctx, urls, left[0], left[1:], outcomes)
				}
				return nil
			})
		}
		_ = group.Wait() // each error is in an Outcome
	}()
	for o := range outcomes {
		report(o)
	}
}

// crawl crawls from one URL, and from those of some others that are in its scope. It
// returns the rest, which need crawls of their own.
func (p *Plan) crawl(ctx context.Context, urls []string, first int, others []int, outcomes chan<- Outcome) (left []int) {
	steps, err := site.New(urls[first], p.Options)
	var records []crawlstep.Record
	if err == nil {
		records, err = steps.Start(ctx)
	}
	if records == nil {
		outcomes <- Outcome{Start: first, Err: err}
		return others
	}
	root := records[len(records)-1].Key
	todo := frontier.New(records, p.Limits, p.progress())
	keys := map[int]string{}
	for _, i := range others {
		for _, job := range steps.Locate(urls[i]) {
			keys[i] = job.Key
			todo.AddStart(job)
		}
	}
	if err == nil {
		err = todo.Run(ctx, steps, p.Options.Client.PerHost, p.Observe)
	}
	for _, i := range others {
		if err != nil {
			break
		}
		if key := keys[i]; key == "" {
			left = append(left, i)
		} else if page := todo.Graph().Outcome(key); page != nil && page.LeftOut { // it is forbidden, or redirects elsewhere
			left = append(left, i)
		} else if page != nil && page.IsBroken() {
			failed := &url.Error{Op: "Get", URL: key, Err: page.Failure().Err(p.Options.Client.StatusError)}
			outcomes <- Outcome{Start: i, Err: PageError{failed}}
		}
	}
	outcomes <- Outcome{Start: first, Graph: todo.Graph(), Root: root, Ended: cmp.Or(err, todo.RateLimited()), Err: err}
	return left
}

// progress returns the hook for one crawl, which adds its figures to those of the others.
func (p *Plan) progress() func(done, found int) {
	if p.OnProgress == nil {
		return nil
	}
	var lastDone, lastFound int
	return func(done, found int) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.done, p.found, lastDone, lastFound = p.done+done-lastDone, p.found+found-lastFound, done, found
		p.OnProgress(p.done, p.found)
	}
}
