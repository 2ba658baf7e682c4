package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/cluster/internal/crawldb"
	"github.com/urltrack/urltrack/cluster/internal/store"
	"github.com/urltrack/urltrack/internal/frontier"
	"github.com/urltrack/urltrack/internal/sitegraph"
	"github.com/urltrack/urltrack/internal/weburl"
)

// ErrNoCrawl is Tree's error, for [errors.Is], when no page of the crawl is stored.
var ErrNoCrawl = crawldb.ErrGone

// A Crawler is a [urltrack.Crawler] whose crawls are kept in a database. It gives
// the same tree, though it requests the pages breadth first.
//
// A crawl is known by its start URL, MaxDepth, MaxPages, Subdomains, IgnoreRobots,
// the Counter's terms and Name. Workers that agree on those share it. Any
// difference makes another crawl, which leaves the first as it was.
//
// A Crawler holds no state, and is safe for concurrent use.
type Crawler struct {
	// Crawler holds the rules, with the same defaults. OnPage sees a page before
	// it is saved, on the worker that fetched it, so after a kill it may see one again.
	urltrack.Crawler

	// DB must be set.
	DB *DB

	// Name tells apart crawls that differ in what cannot be compared, such as
	// Follow or a Counter's options. The default is "".
	Name string

	// Fetchers is how many pages this worker has in hand at a time, while
	// Client.PerHost limits the requests of all workers together. The default is 24.
	Fetchers int

	// OnProgress, if set, is called before any request and then as the crawl moves
	// on, never concurrently.
	OnProgress func(Status)

	// Logger hears of the database going away (Warn), and of workers that have died
	// or started over (Info). By default nothing is logged.
	Logger *slog.Logger
}

// A Status tells how far all the workers of a crawl have come.
type Status struct {
	Done, Total int // pages requested, and found so far
	Started     time.Time
	Finished    time.Time // zero until then
}

// Crawl is Work and then Tree. If ctx ends or OnPage fails once the start page
// is saved, it returns the tree so far along with that error.
func (c *Crawler) Crawl(ctx context.Context, url string) (*urltrack.PageNode, error) {
	for {
		if err := c.Work(ctx, url); err != nil {
			root, _ := c.treeSoFar(ctx, url, sitegraph.EndedBy(err)) // err says more than why there is none
			return root, err
		}
		root, err := c.Tree(ctx, url)
		if startedOver := errors.Is(err, ErrNoCrawl) || err == nil && root.Truncated == sitegraph.ByStop; !startedOver {
			return root, err
		}
	}
}

// Work starts the crawl from a URL or joins it, and works until it is finished.
// Its memory does not grow with the crawl. On a finished crawl it does nothing.
//
// If the start page fails or is forbidden, that is the error, and nothing is kept.
func (c *Crawler) Work(ctx context.Context, url string) error {
	for {
		crawl, start, err := c.stored(url)
		if err == nil {
			err = crawl.Begin(ctx, start)
		}
		if err == nil {
			err = c.workOn(ctx, crawl, url)
		}
		if !errors.Is(err, crawldb.ErrGone) {
			return err
		}
		crawl.DB.Logger.InfoContext(ctx, "another worker has removed the crawl, so it starts over")
	}
}

// Tree returns the pages stored so far, all in memory, and makes no request.
// The tree of an unfinished crawl is Truncated as "stopped".
func (c *Crawler) Tree(ctx context.Context, url string) (*urltrack.PageNode, error) {
	crawl, state, err := c.find(ctx, url)
	if err != nil {
		return nil, err
	}
	return buildTree(ctx, crawl, state, sitegraph.ByStop)
}

// Forget removes the crawl, if there is one, so that Work starts over. So do any
// workers that are still on it.
func (c *Crawler) Forget(ctx context.Context, url string) error {
	crawl, _, err := c.find(ctx, url)
	if errors.Is(err, ErrNoCrawl) {
		return nil
	} else if err != nil {
		return err
	}
	return crawl.Remove(ctx)
}

// treeSoFar is Tree for a ctx that may have ended. It does not wait long for an absent database.
func (c *Crawler) treeSoFar(ctx context.Context, url, stoppedBy string) (*urltrack.PageNode, error) {
	ctx = context.WithoutCancel(ctx)
	briefly, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	crawl, state, err := c.find(briefly, url)
	if err != nil {
		return nil, err
	}
	reading, cancel := context.WithTimeout(ctx, 10*time.Second+time.Duration(state.Done)*time.Millisecond)
	defer cancel()
	return buildTree(reading, crawl, state, stoppedBy)
}

func buildTree(ctx context.Context, crawl *crawldb.Crawl, state crawldb.State, stoppedBy string) (*urltrack.PageNode, error) {
	if state.Root == "" {
		return nil, ErrNoCrawl
	}
	graph, err := crawl.Graph(ctx)
	if err != nil {
		return nil, err
	}
	if state.Finished != 0 {
		stoppedBy = sitegraph.EndedBy(nil)
	}
	type node = sitegraph.Node[urltrack.PageNode, urltrack.Counts]
	return sitegraph.Tree(graph, state.Root, crawl.Limits.Depth, stoppedBy, func(n *node) *urltrack.PageNode { return (*urltrack.PageNode)(n) }), nil
}

func (c *Crawler) find(ctx context.Context, url string) (crawl *crawldb.Crawl, state crawldb.State, err error) {
	if crawl, _, err = c.stored(url); err == nil {
		err = crawl.Find(ctx)
	}
	if err == nil {
		state, err = crawl.State(ctx)
	}
	return crawl, state, err
}

// stored returns a handle on the crawl from a URL, and that URL as it may be stored.
func (c *Crawler) stored(url string) (crawl *crawldb.Crawl, start string, err error) {
	if err := checkWorker(c.DB, c.Fetchers); err != nil {
		return nil, "", err
	}
	if url, err = weburl.Parse(url); err != nil {
		return nil, "", err
	}
	start = weburl.Redact(url)
	user, _, _ := strings.Cut(weburl.Split(url).User, ":") // another may be shown other pages
	limits := frontier.NewLimits(c.MaxDepth, c.MaxPages)
	settings := fmt.Sprint(limits.Depth, limits.Pages, c.Subdomains, c.IgnoreRobots, c.Counter != nil)
	identity := store.Key(append([]string{c.Name, start, user, settings}, termsOf(c.Counter)...)...)
	return &crawldb.Crawl{DB: c.DB.store.Logging(c.Logger), Identity: identity, Limits: limits}, start, nil
}

func termsOf(counter urltrack.Counter) []string {
	if counter, ok := counter.(interface{ Terms() []string }); ok {
		return counter.Terms()
	}
	return nil
}
