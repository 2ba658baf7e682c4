package urltrack

import (
	"cmp"
	"context"
	"iter"
	"net/url"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/urltrack/urltrack/internal/frontier"
	"github.com/urltrack/urltrack/internal/site"
	"github.com/urltrack/urltrack/internal/sitegraph"
	"github.com/urltrack/urltrack/internal/transport"
)

// NoLimit lifts a limit, such as a Crawler's MaxDepth or MaxPages.
const NoLimit = -1

// ErrDisallowed is Crawl's error, for [errors.Is], when robots.txt forbids the start URL.
var ErrDisallowed = site.ErrDisallowed

// A Crawler follows a site's links depth first and returns its pages as a tree.
//
// It keeps to the origin that the start URL ends up at, and takes links to that
// origin's "www." twin or other scheme for links to the origin itself. Fragments
// and tracking parameters are dropped, and each URL is requested once.
//
// The zero value is ready to use. A Crawler holds no state, so it may run any
// number of crawls at once. Each has cookies of its own.
type Crawler struct {
	// Client makes the requests, Client.PerHost of them at a time.
	// The default is a zero Client for each crawl.
	Client *Client

	// MaxDepth is the most clicks from the start page. The default is 10.
	MaxDepth int

	// MaxPages is the most pages requested; 1 is the start page alone.
	// The default is 100,000.
	MaxPages int

	// Subdomains widens the scope to the hosts under the start's. It is off by default.
	Subdomains bool

	// Follow, if set, narrows the scope to the start page and the URLs it accepts.
	// It is called concurrently, and not once for each link but as needed.
	Follow func(*url.URL) bool

	// IgnoreRobots disregards robots.txt, and nofollow in the robots meta tag and
	// X-Robots-Tag. By default they are obeyed.
	IgnoreRobots bool

	// Counter, if set, fills in the Counts of each HTML page. If it fails, its
	// error becomes that page's and the crawl goes on.
	Counter Counter

	// OnPage, if set, is given each HTML page as it arrives. It is called
	// concurrently, and must not keep the page. An error stops the crawl.
	OnPage func(*Page) error
}

// Crawl crawls from a URL and returns the root of the tree. Each page is in it
// once, at its fewest clicks from the root. Unless MaxPages, memory or ctx
// cuts the crawl short, the tree is the same at any concurrency.
//
// If the start page fails or is forbidden, the tree is nil. If ctx ends later or
// OnPage fails, Crawl returns the tree so far along with that error.
func (c *Crawler) Crawl(ctx context.Context, url string) (*PageNode, error) {
	client := c.Client.transport()
	defer client.CloseIdle()
	pages, err := site.New(url, c.options(client))
	if err != nil {
		return nil, err
	}
	start, err := pages.Start(ctx)
	if start == nil {
		return nil, err
	}

	limits := frontier.NewLimits(c.MaxDepth, c.MaxPages)
	todo := frontier.New(start, limits)
	if err == nil {
		err = fetchAll(ctx, pages, todo, client.PerHost)
	}
	root := start[len(start)-1].URL
	return sitegraph.Tree(todo.Graph(), root, limits.Depth, sitegraph.EndedBy(err),
		func(n *sitegraph.Node[PageNode, Counts]) *PageNode { return (*PageNode)(n) }), err
}

func init() {
	site.OptionsOf = func(crawler any) site.Options {
		c := crawler.(*Crawler)
		return c.options(c.Client.transport())
	}
}

func (c *Crawler) options(client *transport.Client) site.Options {
	options := site.Options{Client: client, Subdomains: c.Subdomains, Follow: c.Follow, IgnoreRobots: c.IgnoreRobots}
	if c.Counter != nil {
		options.Count = func(resp *transport.Response) (map[string]int, error) { return c.Counter.CountPage(newPage(resp)) }
	}
	if c.OnPage != nil {
		options.OnPage = func(resp *transport.Response) error { return c.OnPage(newPage(resp)) }
	}
	return options
}

// fetchAll has workers fetch what the frontier hands out until it has no more.
func fetchAll(ctx context.Context, pages *site.Site, todo *frontier.Frontier, workers int) error {
	group, working := errgroup.WithContext(ctx)
	for range workers {
		group.Go(func() error {
			defer todo.Stop()
			for job, ok := todo.Next(); ok; job, ok = todo.Next() {
				records, err := pages.Fetch(working, job.URL, todo.Claim)
				todo.Done(job, records, pages.Visit().HasCookies)
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

// A PageNode is a page in the tree of a crawl. A plain page's JSON has only url,
// title and nodes. A tree is the caller's, and holds no page's body.
type PageNode struct {
	URL   string      `json:"url"` // after redirects
	Title string      `json:"title"`
	Nodes []*PageNode `json:"nodes"` // in document order; empty on a leaf, never nil

	// Truncated names the limit that left links unfollowed here or below. Where
	// several did, it is the first of "stopped", "deadline", "max_pages", "memory"
	// (too many URLs linked), "depth" and "url_length".
	Truncated string `json:"truncated,omitempty"`

	Error      string   `json:"error,omitempty"`      // why the page failed
	Status     int      `json:"status,omitempty"`     // of a failed page that gave one
	LinkedFrom []string `json:"linkedFrom,omitempty"` // the pages that link a failed page

	Canonical string    `json:"canonical,omitempty"` // the URL the page names as its own, if another
	NoIndex   bool      `json:"noindex,omitempty"`   // the page asks not to be indexed
	Modified  time.Time `json:"modified,omitzero"`   // from Last-Modified
	Counts    Counts    `json:"counts,omitempty"`    // from Crawler.Counter
}

// All yields n and every node below it, depth first.
func (n *PageNode) All() iter.Seq[*PageNode] {
	return func(yield func(*PageNode) bool) {
		for stack := []*PageNode{n}; len(stack) > 0 && n != nil; {
			node := stack[len(stack)-1]
			if !yield(node) {
				return
			}
			stack = stack[:len(stack)-1]
			for _, child := range slices.Backward(node.Nodes) {
				stack = append(stack, child)
			}
		}
	}
}
