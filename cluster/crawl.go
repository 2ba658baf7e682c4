package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/cluster/internal/crawldb"
	"github.com/urltrack/urltrack/cluster/internal/store"
	"github.com/urltrack/urltrack/crawlstep"
)

// ErrNoCrawl is Tree's error, for [errors.Is], when no page of the crawl is stored.
var ErrNoCrawl = crawldb.ErrGone

// A Crawler is a [urltrack.Crawler] whose crawls are kept in a database. It gives
// the same tree, though it requests the pages breadth first.
//
// A crawl is known by its start URL, its limits and scope, Check, Sitemaps, FollowActions,
// whether it renders, the Counter's terms and Name. Workers that agree on those share it.
// With a higher MaxPages, a crawl that is unfinished or has reached its cap goes on.
// Any other difference makes another crawl, which leaves the first as it was.
//
// A Crawler holds no state, and is safe for concurrent use.
type Crawler struct {
	// Crawler holds the rules, with the same defaults. OnPage sees a page before
	// it is saved, on the worker that fetched it, so after a kill it may see one again.
	// Its Pages and CrawlAll run in memory, and use no database.
	urltrack.Crawler

	// DB must be set.
	DB *DB

	// Name tells apart crawls that differ in what cannot be compared, such as
	// Follow, Links, a login or a Counter's options. The default is "".
	Name string

	// Fetchers is how many pages this worker fetches at a time, while
	// Client.PerHost limits the requests of all workers together. The default is 24.
	Fetchers int

	// Patience is how long this worker may be inside OnPage, Links or the Counter while no such
	// call returns. Other workers then take over its pages. The default is one minute.
	Patience time.Duration

	// OnProgress, if set, is called before any request and then as the crawl moves
	// on, never concurrently. So is the embedded Crawler's.
	OnProgress func(Status)

	// Logger hears of the database going away and of stuck hooks (Warn), and of workers
	// that have died or started over (Info). By default nothing is logged.
	Logger *slog.Logger
}

// A Status tells how far all the workers of a crawl have come.
type Status struct {
	Done, Total int // pages requested, and found so far
	Started     time.Time
	Finished    time.Time // zero until then
}

// Crawl is Work and then Tree. If ctx ends or OnPage fails once the start page is
// saved, it returns the tree so far along with that error. If the site's rate
// limit ends the work, that is no error: the root's Truncated names it.
func (c *Crawler) Crawl(ctx context.Context, url string) (*urltrack.PageNode, error) {
	for {
		crawl, err := c.work(ctx, url)
		if err != nil {
			root := c.treeSoFar(ctx, crawl, err)
			if root != nil && errors.Is(err, urltrack.ErrRateLimited) {
				err = nil
			}
			return root, err
		}
		root, err := c.tree(ctx, crawl, context.Canceled)
		if startedOver := errors.Is(err, ErrNoCrawl) || err == nil && root.Truncated == urltrack.TruncatedStopped; !startedOver {
			return root, err
		}
	}
}

// Work starts the crawl from a URL or joins it, and works until it is finished.
// Its memory does not grow with the crawl. On a finished crawl it does nothing.
//
// If the start page fails or is forbidden, that is the error, and nothing is kept.
// After any other, such as [urltrack.ErrRateLimited], the crawl can go on.
func (c *Crawler) Work(ctx context.Context, url string) error {
	_, err := c.work(ctx, url)
	return err
}

func (c *Crawler) work(ctx context.Context, url string) (*crawldb.Crawl, error) {
	for {
		crawl, err := c.stored(url)
		if err == nil {
			err = crawl.Begin(ctx)
		}
		if err != nil {
			return nil, err
		}
		if err := c.workOn(ctx, crawl, url); !errors.Is(err, crawldb.ErrGone) {
			return crawl, err
		}
		crawl.DB.Logger.InfoContext(ctx, "another worker has removed the crawl, so it starts over")
	}
}

// Tree returns the pages stored so far, all in memory, and makes no request.
// The tree of an unfinished crawl is Truncated as "stopped".
func (c *Crawler) Tree(ctx context.Context, url string) (*urltrack.PageNode, error) {
	crawl, err := c.find(ctx, url)
	if err != nil {
		return nil, err
	}
	return c.tree(ctx, crawl, context.Canceled)
}

// Forget removes the crawl, if there is one, so that Work starts over. So do any
// workers that are still on it.
func (c *Crawler) Forget(ctx context.Context, url string) error {
	crawl, err := c.find(ctx, url)
	if errors.Is(err, ErrNoCrawl) {
		return nil
	} else if err != nil {
		return err
	}
	return crawl.Remove(ctx)
}

// treeSoFar is Tree for a ctx that may have ended. It does not wait long for an
// absent database, and returns nil if there is no tree.
func (c *Crawler) treeSoFar(ctx context.Context, crawl *crawldb.Crawl, ended error) *urltrack.PageNode {
	if crawl == nil {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	briefly, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	state, err := crawl.State(briefly)
	if err != nil {
		return nil
	}
	reading, cancel := context.WithTimeout(ctx, 10*time.Second+time.Duration(state.Done)*time.Millisecond)
	defer cancel()
	root, _ := c.tree(reading, crawl, ended) // ended says more than why there is none
	return root
}

// tree builds the tree. What an unfinished crawl lacks is put down to ended.
func (c *Crawler) tree(ctx context.Context, crawl *crawldb.Crawl, ended error) (*urltrack.PageNode, error) {
	state, err := crawl.State(ctx)
	if err != nil {
		return nil, err
	}
	if state.Root == "" {
		return nil, ErrNoCrawl
	}
	if state.Finished != 0 {
		ended = nil
	}
	return c.BuildTree(state.Root, crawl.Records(ctx), ended)
}

func (c *Crawler) find(ctx context.Context, url string) (crawl *crawldb.Crawl, err error) {
	if crawl, err = c.stored(url); err == nil {
		err = crawl.Find(ctx)
	}
	return crawl, err
}

// stored returns a handle on the crawl from a URL.
func (c *Crawler) stored(url string) (*crawldb.Crawl, error) {
	if err := checkWorker(c.DB, c.Fetchers); err != nil {
		return nil, err
	}
	start, user, err := crawlstep.ParseStart(url) // another user may be shown other pages
	if err != nil {
		return nil, err
	}
	limits, renders := c.Limits(), c.Client != nil && c.Client.Render != nil && !c.NoRender
	identity := func(maxPages int) string {
		settings := fmt.Sprint(limits.Depth, maxPages, c.Subdomains, c.IgnoreRobots, c.Counter != nil)
		if more := []bool{c.NoParent, c.Check, c.Sitemaps, renders}; slices.Contains(more, true) { // version 1 had none of these
			settings += fmt.Sprint(more)
		}
		if c.FollowActions {
			settings += " actions"
		}
		return store.Key(append([]string{c.Name, start, user, settings}, termsOf(c.Counter)...)...)
	}
	perHost := 8
	if c.Client != nil && c.Client.PerHost > 0 {
		perHost = c.Client.PerHost
	}
	return &crawldb.Crawl{
		DB: c.DB.store.Logging(c.Logger), Start: start, Limits: limits, Check: c.Check, PerHost: perHost, Identity: identity,
	}, nil
}
