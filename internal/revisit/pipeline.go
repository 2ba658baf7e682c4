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
	Progress          func(done, total int) // may be nil
}

// A Download is what came of fetching Sites[Index].
type Download struct {
	Index    int
	Last     Record
	Response *transport.Response // nil if Err is set, or the page is still Last.Version
	Err      error
}

// Run calls count, concurrently, with the download of every site. Its response is
// valid during that call. The only error is that of ctx.
func (p *Pipeline) Run(ctx context.Context, count func(Download)) error {
	downloads, counted := make(chan Download, p.Parsers), make(chan struct{}, p.Parsers)
	var taken atomic.Int64
	next := func() int { return int(taken.Add(1) - 1) }

	// Each stage drains its input even when cancelled, so no send blocks for good.
	var stages errgroup.Group
	stages.Go(stage(min(p.Fetchers, len(p.Sites)), downloads, func() error {
		for i := next(); i < len(p.Sites) && ctx.Err() == nil; i = next() {
			d := Download{Index: i, Last: p.Ledger.Sites[p.Sites[i].Name]}
			d.Response, d.Err = p.Sites[i].get(ctx, p.Client, d.Last.Version)
			downloads <- d
		}
		return ctx.Err()
	}))
	stages.Go(stage(p.Parsers, counted, func() error {
		for d := range downloads {
			if ctx.Err() == nil {
				count(d)
				counted <- struct{}{}
			}
			if d.Response != nil {
				d.Response.Release()
			}
		}
		return ctx.Err()
	}))
	for done, more := 0, true; more; done++ {
		if p.Progress != nil {
			p.Progress(done, len(p.Sites))
		}
		_, more = <-counted
	}
	return stages.Wait()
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
