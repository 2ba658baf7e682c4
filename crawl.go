package urltrack

import (
	"cmp"
	"context"
	"iter"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/urltrack/urltrack/internal/frontier"
	"github.com/urltrack/urltrack/internal/site"
	"github.com/urltrack/urltrack/internal/sitegraph"
	"github.com/urltrack/urltrack/internal/transport"
)

// NoLimit lifts a limit, such as a Crawler's MaxDepth or MaxPages.
const NoLimit = -1

// StartPageOnly is the MaxDepth of no clicks at all, as 0 stands for the default.
const StartPageOnly = -2

// The values of PageNode.Truncated. Where several apply, the first is named.
const (
	TruncatedStopped   = "stopped"    // the context was cancelled, or OnPage failed
	TruncatedDeadline  = "deadline"   // the context ran out of time
	TruncatedRateLimit = "rate_limit" // the site went on refusing, or asked for a long wait
	TruncatedMaxPages  = "max_pages"
	TruncatedMemory    = "memory" // the site links too many URLs
	TruncatedDepth     = "depth"
	TruncatedURLLength = "url_length"
)

// The keys of PageNode.Skipped.
const (
	SkippedNoFollow       = "nofollow"        // linked only from pages that say nofollow
	SkippedRobots         = "robots"          // forbidden by robots.txt
	SkippedRedirectedAway = "redirected_away" // redirects out of the scope
	SkippedAction         = "action"          // might log out or change something, and the crawl has credentials
	SkippedTrap           = "trap"            // one of an endless series of URLs
	SkippedScripts        = "scripts"         // a page that is empty until its scripts run
	SkippedUnverified     = "unverified"      // Check could not tell whether it is broken
)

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
	// It may be [NoLimit] or [StartPageOnly].
	MaxDepth int

	// MaxPages is the most pages requested; 1 is the start page alone.
	// The default is 100,000.
	MaxPages int

	// Subdomains widens the scope to the hosts under the start's. It is off by default.
	Subdomains bool

	// NoParent narrows the scope to the start page's folder. It is off by default.
	NoParent bool

	// Follow, if set, narrows the scope to the start page and the URLs it accepts.
	// It is called concurrently, and not once for each link but as needed.
	Follow func(*url.URL) bool

	// IgnoreRobots disregards robots.txt, and nofollow in the robots meta tag and
	// X-Robots-Tag. By default they are obeyed.
	IgnoreRobots bool

	// Sitemaps also takes pages from the site's sitemaps. A start URL that is a
	// sitemap implies it.
	Sitemaps bool

	// Check verifies each page's links, pictures, scripts, style sheets and
	// fragments, and fills in Broken. Without it, no other site gets a request.
	Check bool

	// Verify, if set, narrows Check to the URLs it accepts, on any host. It is
	// called as Follow is. The default is Follow.
	Verify func(*url.URL) bool

	// Counter, if set, fills in the Counts of each HTML page. If it fails, its
	// error becomes that page's and the crawl goes on.
	Counter Counter

	// OnPage, if set, is given each HTML page as it arrives. It is called
	// concurrently, and must not keep the page. An error stops the crawl.
	OnPage func(*Page) error

	// OnProgress, if set, is told after each request how many URLs are done and
	// how many have been found. It is never called concurrently.
	OnProgress func(done, found int)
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
		func(n *sitegraph.Node[PageNode, Counts, BrokenLink]) *PageNode { return (*PageNode)(n) }), err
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

	// Truncated names the limit that left links unfollowed here or below, such
	// as [TruncatedDepth].
	Truncated string `json:"truncated,omitempty"`

	Error      string       `json:"error,omitempty"`      // why the page failed, or its Counter did; see Failed
	Status     int          `json:"status,omitempty"`     // of a failed page that gave one
	LinkedFrom []string     `json:"linkedFrom,omitempty"` // the pages and sitemaps that link a failed page
	Broken     []BrokenLink `json:"broken,omitempty"`     // this page's, from Crawler.Check

	RedirectedFrom []string  `json:"redirectedFrom,omitempty"` // the linked URLs that redirect here
	Orphan         bool      `json:"orphan,omitempty"`         // a sitemap lists the page, and no link leads to it
	Asset          bool      `json:"asset,omitempty"`          // neither a page nor a document: a picture or an archive, say
	Canonical      string    `json:"canonical,omitempty"`      // the URL the page names as its own, if another
	NoIndex        bool      `json:"noindex,omitempty"`        // the page asks not to be indexed
	Modified       time.Time `json:"modified,omitzero"`        // from Last-Modified
	Counts         Counts    `json:"counts,omitempty"`         // from Crawler.Counter

	// The rest are set on the root alone.
	Skipped        map[string]int    `json:"skipped,omitempty"`        // URLs not followed or not verified, by cause, such as [SkippedRobots]
	SkippedExample map[string]string `json:"skippedExample,omitempty"` // one of those URLs for each cause
	Checked        bool              `json:"checked,omitempty"`        // the crawl had Check set
	Warnings       []string          `json:"warnings,omitempty"`       // about sitemaps that could not be read
}

// A BrokenLink is a link, picture, script or the like that leads nowhere.
type BrokenLink struct {
	Href   string `json:"href"`             // as written on the page
	URL    string `json:"url"`              // Href resolved, before any redirect; "" if it is no URL
	Error  string `json:"error"`            // the cause
	Status int    `json:"status,omitempty"` // if there was an answer other than 2xx
}

// Failed reports whether the page could not be fetched, so that links to it are
// broken. A page on which only the Counter failed has an Error, but has not failed.
func (n *PageNode) Failed() bool { return n.Error != "" && !strings.HasPrefix(n.Error, "counting: ") }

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
