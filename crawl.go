package urltrack

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"net/url"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/urltrack/urltrack/crawlstep"
	"github.com/urltrack/urltrack/internal/crawl/frontier"
	"github.com/urltrack/urltrack/internal/crawl/site"
	"github.com/urltrack/urltrack/internal/crawl/sitegraph"
	"github.com/urltrack/urltrack/internal/web/failure"
)

// NoLimit lifts a limit, such as a Crawler's MaxDepth or MaxPages.
const NoLimit = -1

// StartPageOnly is the MaxDepth of no clicks at all, as 0 stands for the default.
const StartPageOnly = -2

// The values of PageNode.Truncated. Where several apply, the first is named.
const (
	TruncatedStopped   = sitegraph.ByStop      // "stopped": the context was cancelled, or OnPage failed
	TruncatedDeadline  = sitegraph.ByDeadline  // "deadline": the context ran out of time
	TruncatedRateLimit = sitegraph.ByRateLimit // "rate_limit": the site went on refusing, or asked for a long wait
	TruncatedMaxPages  = sitegraph.ByMaxPages  // "max_pages"
	TruncatedMemory    = sitegraph.ByMemory    // "memory": the site links too many URLs
	TruncatedDepth     = sitegraph.ByDepth     // "depth"
	TruncatedURLLength = sitegraph.ByURLLength // "url_length"
)

// The keys of PageNode.Skipped.
const (
	SkippedNoFollow       = sitegraph.NoFollow       // "nofollow": linked only from pages that say nofollow
	SkippedRobots         = sitegraph.Robots         // "robots": forbidden by robots.txt
	SkippedRedirectedAway = sitegraph.RedirectedAway // "redirected_away": redirects out of the scope
	SkippedAction         = sitegraph.Action         // "action": might log out or change something, and the crawl has credentials
	SkippedTrap           = sitegraph.Trap           // "trap": one of an endless series of URLs
	SkippedScripts        = sitegraph.Scripts        // "scripts": a page that is empty until its scripts run
	SkippedUnverified     = sitegraph.Unverified     // "unverified": Check could not tell whether it is broken
)

// ErrDisallowed is Crawl's error, for [errors.Is], when robots.txt forbids the start URL.
var ErrDisallowed error = failure.Disallowed

// A Crawler follows a site's links depth first and returns its pages as a tree.
//
// It keeps to the origin that the start URL ends up at, and takes links to that
// origin's "www." twin or other scheme for links to the origin itself. Fragments and
// tracking parameters are dropped. Each page is requested once, with the session id,
// if any, that the first link to it had.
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

	// FollowActions requests every link, even if the crawl has credentials. By default
	// such a crawl skips the links that might log out or change something: those with
	// a verb such as "delete" for a path segment, a script's name or a query value,
	// those with a one-time token, and those that read "Log out" or are marked
	// rel=nofollow, data-method or data-confirm.
	//
	// Credentials are a password in the URL, a client certificate, cookies that the site
	// did not set during this crawl, and any header or query that Client.Header or
	// Client.Wrap adds, unless it is known to be harmless, as Accept-Language is.
	FollowActions bool

	// Sitemaps also takes pages from the site's sitemaps. A start URL that is a
	// sitemap implies it.
	Sitemaps bool

	// Check verifies each page's links, pictures, scripts, style sheets and
	// fragments, and fills in Broken. Without it, no other site gets a request.
	Check bool

	// Verify, if set, narrows Check to the URLs it accepts, on any host. It is
	// called as Follow is. The default is Follow.
	Verify func(*url.URL) bool

	// NoRender leaves scripts alone though Client.Render is set. By default they are then run.
	NoRender bool

	// Counter, if set, fills in the Counts of each HTML page. If it fails, its
	// error becomes that page's, which is no broken link, and the crawl goes on.
	Counter Counter

	// OnPage, if set, is given each HTML page as it arrives, to keep if it likes.
	// It is called concurrently. An error stops the crawl.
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
// OnPage fails, Crawl returns the tree so far along with that error. A limit,
// even the site's own rate limit, is no error: the root's Truncated names it.
func (c *Crawler) Crawl(ctx context.Context, url string) (*PageNode, error) {
	options := c.options()
	defer options.Client.CloseIdle()
	steps, err := site.New(url, options)
	if err != nil {
		return nil, err
	}
	start, err := steps.Start(ctx)
	if start == nil {
		return nil, err
	}

	todo := frontier.New(start, c.Limits(), c.OnProgress)
	if err == nil {
		err = fetchAll(ctx, steps, todo, options.Client.PerHost)
	}
	if err == nil && c.Check {
		err = checkAll(ctx, steps, todo, options.Client.PerHost)
	}
	return c.tree(todo.Graph(), start[len(start)-1].Key, cmp.Or(err, todo.RateLimited())), err
}

// fetchAll has workers fetch what the frontier hands out until it has no more.
func fetchAll(ctx context.Context, steps crawlstep.Site, todo *frontier.Frontier, workers int) error {
	group, working := errgroup.WithContext(ctx)
	for range workers {
		group.Go(func() error {
			defer todo.Stop()
			for job, ok := todo.Next(); ok; job, ok = todo.Next() {
				records, err := steps.Fetch(working, job, todo.Claim)
				todo.Done(job, records, steps.HasCookies)
				if todo.IsFatal(err) {
					return err
				}
			}
			return nil
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

// checkAll verifies what the pages refer to. Each host has workers of its own,
// so that a slow one holds up no other.
func checkAll(ctx context.Context, steps crawlstep.Site, todo *frontier.Frontier, perHost int) error {
	const hostsAtOnce = 64
	var hosts errgroup.Group
	hosts.SetLimit(hostsAtOnce)
	for _, jobs := range todo.Checks() {
		hosts.Go(func() error {
			var workers errgroup.Group
			workers.SetLimit(perHost)
			for i := 0; i < len(jobs) && ctx.Err() == nil; i++ {
				workers.Go(func() error {
					records, err := steps.Fetch(ctx, jobs[i], nil)
					if todo.Checked(records); todo.IsFatal(err) {
						return err
					}
					return nil
				})
			}
			return workers.Wait()
		})
	}
	return cmp.Or(hosts.Wait(), ctx.Err())
}

// Steps returns the single steps of a crawl from a URL, for a program that keeps
// the queue itself: see package [crawlstep]. It sends nothing yet.
func (c *Crawler) Steps(url string) (crawlstep.Site, error) {
	steps, err := site.New(url, c.options())
	if err != nil {
		return nil, err
	}
	return steps, nil
}

// Limits returns MaxDepth and MaxPages with their defaults applied.
func (c *Crawler) Limits() crawlstep.Limits {
	limits := crawlstep.Limits{Depth: cmp.Or(c.MaxDepth, 10), Pages: cmp.Or(c.MaxPages, 100_000)}
	if c.MaxDepth == StartPageOnly {
		limits.Depth = 0
	} else if c.MaxDepth < 0 {
		limits.Depth = math.MaxInt
	}
	if c.MaxPages < 0 {
		limits.Pages = math.MaxInt
	}
	return limits
}

// BuildTree returns the tree for the records that Steps gave, in any order, and
// the key of the root page. What is missing is put down to the error that ended
// the crawl or, if that is nil, to MaxPages.
func (c *Crawler) BuildTree(root string, records iter.Seq2[crawlstep.Record, error], ended error) (*PageNode, error) {
	graph := sitegraph.New()
	for record, err := range records {
		if err != nil {
			return nil, err
		}
		graph.Add(&record, math.MaxInt)
	}
	if tree := c.tree(graph, root, ended); tree != nil {
		return tree, nil
	}
	return nil, fmt.Errorf("there is no record of the root page, %s", root)
}

func (c *Crawler) options() site.Options {
	options := site.Options{
		Client: c.Client.transport(), OwnsClient: c.Client == nil, Subdomains: c.Subdomains, NoParent: c.NoParent,
		IgnoreRobots: c.IgnoreRobots, Sitemaps: c.Sitemaps, Check: c.Check, FollowActions: c.FollowActions,
		Follow: c.Follow, Verify: c.Verify,
	}
	options.Render = options.Client.Renders() && !c.NoRender
	if c.Counter != nil {
		options.Count = func(p site.Page) (map[string]int, error) { return c.Counter.CountPage(crawledPage(p)) }
	}
	if c.OnPage != nil {
		options.OnPage = func(p site.Page) error {
			page := crawledPage(p)
			page.Body = bytes.Clone(page.Body) // the original is reused
			return c.OnPage(page)
		}
	}
	return options
}

func crawledPage(p site.Page) *Page {
	page := newPage(p.Response)
	page.From, page.Depth, page.NoIndex, page.Canonical = p.Job.From, p.Job.Depth, p.Record.NoIndex, p.Record.Canonical
	return page
}

// tree returns nil if the root has no record.
func (c *Crawler) tree(graph *sitegraph.Graph, root string, ended error) *PageNode {
	tree := graph.Tree(root, c.Limits(), ended)
	if tree == nil {
		return nil
	}
	nodes := make([]*PageNode, len(tree.Pages))
	for i, p := range tree.Pages {
		node := &PageNode{
			URL: p.URL, Title: p.Title, Nodes: []*PageNode{}, Truncated: p.Truncated, Error: p.Error, Cause: p.ErrorCause, Status: p.Status,
			LinkedFrom: p.LinkedFrom, RedirectedFrom: p.RedirectedFrom, Orphan: p.Orphan, Asset: p.Asset,
			Canonical: p.Canonical, NoIndex: p.NoIndex, Modified: p.Modified, Counts: p.Counts, Warnings: p.Missing,
		}
		for _, link := range p.Broken {
			node.Broken = append(node.Broken, BrokenLink(link))
		}
		if nodes[i] = node; i > 0 {
			nodes[p.Parent].Nodes = append(nodes[p.Parent].Nodes, node)
		}
	}
	top := nodes[0]
	top.Skipped, top.SkippedExample, top.Checked = tree.Skipped, tree.SkippedExample, c.Check
	top.Warnings = append(tree.Warnings, top.Warnings...)
	return top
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
	Cause      string       `json:"cause,omitempty"`      // the kind of Error; the package's overview lists them
	Status     int          `json:"status,omitempty"`     // of a failed page that gave one
	LinkedFrom []string     `json:"linkedFrom,omitempty"` // the pages and sitemaps that link a failed page
	Broken     []BrokenLink `json:"broken,omitempty"`     // this page's, from Crawler.Check

	// Warnings says what may have kept text or links from a rendered page. The root's
	// also names the sitemaps that could not be read.
	Warnings []string `json:"warnings,omitempty"`

	RedirectedFrom []string  `json:"redirectedFrom,omitempty"` // the URLs that were found to redirect here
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
}

// A BrokenLink is a link, picture, script or the like that leads nowhere.
type BrokenLink struct {
	Href   string `json:"href"`             // as written on the page
	URL    string `json:"url"`              // Href resolved, before any redirect; "" if it is no URL
	Error  string `json:"error"`            // why, for people
	Cause  string `json:"cause,omitempty"`  // why, as in PageNode.Cause
	Status int    `json:"status,omitempty"` // if there was an answer other than 2xx
}

// Failed reports whether links to the page are broken. A page that is unavailable
// (429 or 503), over Client.MaxBodyBytes, or on which only the Counter failed, has an
// Error but has not failed.
func (n *PageNode) Failed() bool { return n.Error != "" && failure.Kind(n.Cause).IsBroken() }

// Err returns the page's Error, or nil if it has none. It works with [errors.Is] and,
// for a [StatusError], with [errors.As], also after a trip through JSON.
func (n *PageNode) Err() error {
	return failure.Failure{Error: n.Error, Cause: failure.Kind(n.Cause), Status: n.Status}.Err(newStatusError)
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
