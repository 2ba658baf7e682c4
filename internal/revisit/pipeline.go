package revisit

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/urltrack/urltrack/internal/transport"
)

// A Pipeline takes each site through three stages, joined by bounded channels:
// fetchers download, parsers count, and the caller's goroutine gathers. So it
// holds at most Fetchers + 2*Parsers pages.
type Pipeline struct {
	Client            *transport.Client
	Sites             []Site
	Ledger            *Ledger
	Fetchers, Parsers int
	OnProgress        func(done, total int) // may be nil
	OnCounted         func(index int)       // may be nil
}

// A Download is what came of fetching a site.
type Download struct {
	Site     string // its Name
	Last     Record
	Response *transport.Response // nil if Err is set, or the page has not changed
	Version  Version             // of the page now
	Err      error

	index int // in Sites
}

// Run calls count, concurrently, with the index and download of every site. The
// response is valid during that call. The only error is that of ctx.
func (p *Pipeline) Run(ctx context.Context, count func(int, Download)) error {
	defer p.Client.CloseIdle()
	downloads, counted := make(chan Download, p.Parsers), make(chan int, p.Parsers)
	var taken atomic.Int64
	next := func() int { return int(taken.Add(1) - 1) }

	// Each stage drains its input even when cancelled, so no send blocks for good.
	var stages errgroup.Group
	stages.Go(stage(min(p.Fetchers, len(p.Sites)), downloads, func() error {
		for i := next(); i < len(p.Sites) && ctx.Err() == nil; i = next() {
			downloads <- p.download(ctx, i)
		}
		return ctx.Err()
	}))
	stages.Go(stage(p.Parsers, counted, func() error {
		for d := range downloads {
			if ctx.Err() == nil {
				count(d.index, d)
				counted <- d.index
			}
			if d.Response != nil {
				d.Response.Release()
			}
		}
		return ctx.Err()
	}))
	for done, more := 0, true; more; done++ {
		if p.OnProgress != nil {
			p.OnProgress(done, len(p.Sites))
		}
		var i int
		if i, more = <-counted; more && p.OnCounted != nil {
			p.OnCounted(i)
		}
	}
	return stages.Wait()
}

func (p *Pipeline) download(ctx context.Context, i int) Download {
	site := p.Sites[i]
	d := Download{Site: site.Name, Last: p.Ledger.Sites[site.Name], index: i}
	d.Version = d.Last.Version
	if d.Response, d.Err = site.get(ctx, p.Client, d.Version); d.Response != nil {
		d.Version = versionOf(d.Response, p.Ledger.counter)
	}
	return d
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
