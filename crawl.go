package urltrack

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"math"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/urltrack/urltrack/crawlstep"
	"github.com/urltrack/urltrack/internal/crawl/site"
	"github.com/urltrack/urltrack/internal/crawl/sitegraph"
	"github.com/urltrack/urltrack/internal/crawl/starts"
	"github.com/urltrack/urltrack/internal/web/failure"
	"github.com/urltrack/urltrack/internal/web/weburl"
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
	TruncatedMaxPages  = "max_pages"  // MaxPages was reached
	TruncatedMemory    = "memory"     // the site links too many URLs
	TruncatedDepth     = "depth"      // the links lie past MaxDepth
	TruncatedURLLength = "url_length" // a link is over 2,083 bytes long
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
var ErrDisallowed error = failure.Disallowed

// A TruncatedError is the last error of [Crawler.Pages] if a limit left pages out.
type TruncatedError struct {
	Limit string // such as [TruncatedMaxPages]
}

func (e *TruncatedError) Error() string {
	return "the crawl left pages out, as it met a limit: " + e.Limit
}

// A Crawler follows a site's links depth first and returns its pages as a tree.
//
// It keeps to the origin that the start URL ends up at, and takes links to that
// origin's "www." twin or other scheme for links to the origin itself. Fragments and
// tracking parameters are dropped. Each page is requested once, with the session id,
// if any, that the first link to it had.
//
// The hooks see each page that is HTML or, if the start is Markdown or in a Client.Mount, Markdown.
//
// The zero value is ready to use. A Crawler holds no state, so it may run any
// number of crawls at once. Each has cookies of its own, unless Client.Jar is set.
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

	// Links, if set, returns the links to follow from a page, as written or resolved.
	// The scope, robots.txt, the limits and the skipping of actions still hold. It is
	// called concurrently, and may keep the page. By default all links are followed.
	Links func(*Page) []string

	// IgnoreRobots disregards robots.txt, and nofollow in the robots meta tag and
	// X-Robots-Tag. By default they are obeyed.
	IgnoreRobots bool

	// FollowActions requests every link, even if the crawl has credentials. By default
	// such a crawl skips the links that might log out or change something: those with
	// a verb such as "delete" for a path segment, a script's name or a query value,
	// those with a one-time token, and those that read "Log out" or are marked
	// rel=nofollow, data-method or data-confirm. The package overview says what credentials are.
	FollowActions bool

	// Sitemaps also takes pages from the site's sitemaps. A start URL that is a
	// sitemap implies it. If a limit cuts the crawl short, no page is marked as an Orphan.
	Sitemaps bool

	// Check verifies each page's links, pictures, scripts, style sheets and fragments,
	// and what its style sheets load, and fills in Broken and Unverified. Without it,
	// no other site gets a request.
	Check bool

	// Verify, if set, narrows Check to the URLs it accepts, on any host. It is
	// called as Follow is, and with the fragment before a link is called broken for
	// that. The default is Follow, which sees no fragments.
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
	return c.CrawlAll(ctx, url)
}

// CrawlAll is [Crawler.Crawl] from several starts, each at depth 0. Those in one scope
// share a crawl and its limits, and different hosts are crawled at once. The first that
// answers is the root of the tree, and the others are among its Nodes. The error
// joins those of the starts that failed; the tree is nil only if all did.
func (c *Crawler) CrawlAll(ctx context.Context, urls ...string) (*PageNode, error) {
	trees, errs := make([]*PageNode, len(urls)), make([]error, len(urls))
	c.crawlEach(ctx, urls, nil, func(start int, tree *PageNode, err error) { trees[start], errs[start] = tree, err })
	var root *PageNode
	for _, tree := range trees {
		root = root.adopt(tree)
	}
	if errs = slices.Compact(slices.DeleteFunc(errs, func(err error) bool { return err == nil })); len(errs) == 1 {
		return root, errs[0]
	}
	return root, errors.Join(errs...)
}

// Pages crawls from one URL or several, as [Crawler.CrawlAll] does, and yields each
// page once, as it arrives. The page is the caller's to keep. The crawl waits for the
// loop, so memory stays flat, and it ends with the loop. Check and Counter play no part.
//
// A page that failed is yielded as a nil page and a [*url.Error], and the loop may go on.
// If the crawl was cut short, the last error is that of ctx or OnPage, or else a
// [*TruncatedError]. Client.Logger hears of links that robots.txt, nofollow or a login kept it from.
func (c *Crawler) Pages(ctx context.Context, urls ...string) iter.Seq2[*Page, error] {
	return func(yield func(*Page, error) bool) {
		ctx, stop := context.WithCancel(ctx)
		s := &pageStream{ctx: ctx, onPage: c.OnPage, results: make(chan pageResult), merges: len(urls) > 1}
		crawler := *c
		crawler.Check, crawler.Counter, crawler.OnPage = false, nil, s.sendPage
		if crawler.Client != nil {
			s.logger = crawler.Client.Logger
		}
		ended := make(chan struct{})
		go func() {
			defer close(ended)
			defer close(s.results)
			crawler.crawlEach(ctx, urls, s.sendFailures, s.finish)
		}()
		defer func() {
			stop()
			<-ended
		}()
		isEmpty := len(urls) > 0
		for r := range s.results {
			if isEmpty = false; !yield(r.page, r.err) {
				return
			}
		}
		if isEmpty && s.last == nil {
			s.last = failure.NotText.Mark(fmt.Errorf("%s is not an HTML page, and leads to none", weburl.HidePassword(urls[0])))
		}
		if err := cmp.Or(ctx.Err(), s.last); err != nil {
			yield(nil, err)
		}
	}
}

// crawlEach crawls from each URL, and tells done the outcome for each that begins a
// crawl or fails. It shows observe, which may be nil, the records of the pages.
func (c *Crawler) crawlEach(ctx context.Context, urls []string, observe starts.Observer, done func(int, *PageNode, error)) {
	options := c.options()
	defer options.Client.CloseIdle()
	plan := starts.Plan{Options: options, Limits: c.Limits(), OnProgress: c.OnProgress, Observe: observe}
	plan.Run(ctx, urls, func(o starts.Outcome) {
		var tree *PageNode
		if o.Graph != nil {
			tree = c.tree(o.Graph, o.Root, o.Ended)
		}
		done(o.Start, tree, o.Err)
	})
}

// A pageStream carries the pages of a crawl to the loop of [Crawler.Pages].
type pageStream struct {
	ctx     context.Context
	onPage  func(*Page) error // the caller's, or nil
	logger  *slog.Logger      // may be nil
	results chan pageResult
	merges  bool     // several crawls may meet at one page
	sent    sync.Map // the URLs of the pages, if so
	last    error
}

type pageResult struct {
	page *Page
	err  error
}

func (s *pageStream) send(page *Page, err error) error {
	select {
	case s.results <- pageResult{page, err}:
		return nil
	case <-s.ctx.Done():
		return s.ctx.Err()
	}
}

func (s *pageStream) sendPage(page *Page) error {
	if s.merges {
		if _, repeated := s.sent.LoadOrStore(page.URL, nil); repeated {
			return nil
		}
	}
	if s.onPage != nil {
		if err := s.onPage(page); err != nil {
			return err
		}
	}
	return s.send(page, nil)
}

// isFinal reports whether a failure is known as soon as its request ends. A page that
// is unavailable may have another turn, and only the tree shows a loop of redirects.
func isFinal(cause string) bool {
	return cause != string(failure.Unavailable) && cause != string(failure.Redirects)
}

func (s *pageStream) sendFailures(records []crawlstep.Record) error {
	for i := range records {
		if r := &records[i]; r.Error != "" && isFinal(r.ErrorCause) {
			return s.sendFailure(newNode(cmp.Or(r.URL, r.Key), r))
		}
	}
	return nil
}

func (s *pageStream) sendFailure(n *PageNode) error {
	return s.send(nil, &url.Error{Op: "Get", URL: n.URL, Err: n.Err()})
}

// finish takes in the outcome of one start. It is not called concurrently.
func (s *pageStream) finish(_ int, tree *PageNode, err error) {
	if tree == nil {
		if _, wasSent := errors.AsType[starts.PageError](err); !wasSent && s.ctx.Err() == nil {
			_ = s.send(nil, err) // fails only if the loop has ended
		}
		return
	}
	for n := range tree.All() {
		if n.Error != "" && !isFinal(n.Cause) {
			_ = s.sendFailure(n) // likewise
		}
	}
	if s.logger != nil && tree.Skipped != nil {
		s.logger.InfoContext(s.ctx, "links were skipped", "start", tree.URL, "causes", tree.Skipped, "examples", tree.SkippedExample)
	}
	if err != nil {
		s.last = err
	} else if tree.Truncated != "" && s.last == nil {
		s.last = &TruncatedError{tree.Truncated}
	}
}

// Steps is only for a program that schedules a crawl itself: see package [crawlstep].
// It returns the single steps of a crawl from a URL, and sends nothing yet.
func (c *Crawler) Steps(url string) (crawlstep.Site, error) {
	steps, err := site.New(url, c.options())
	if err != nil {
		return nil, err
	}
	return steps, nil
}

// Limits is only for a program that schedules a crawl itself. It returns MaxDepth
// and MaxPages with their defaults applied.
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

// BuildTree is only for a program that schedules a crawl itself. It returns the tree for
// the records that Steps gave, in any order, and the key of the root page. What is
// missing is put down to the error that ended the crawl or, if that is nil, to MaxPages.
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
		IgnoreRobots: c.IgnoreRobots, Sitemaps: c.Sitemaps, Check: c.Check, FollowActions: c.FollowActions, ChoosesLinks: c.Links != nil,
		Follow: c.Follow, Verify: c.Verify,
	}
	options.Render = options.Client.Renders() && !c.NoRender
	if c.Links != nil || c.Counter != nil || c.OnPage != nil {
		options.Open = c.hooksFor
	}
	return options
}

// hooksFor shows one Page to all the hooks, so that it is parsed once.
func (c *Crawler) hooksFor(p site.Page) (hooks site.Hooks) {
	page := newPage(p.Response)
	page.From, page.Depth, page.NoIndex, page.Canonical = p.Job.From, p.Job.Depth, p.Record.NoIndex, p.Record.Canonical
	page.resolve = p.Resolve
	if c.Links != nil || c.OnPage != nil {
		page.Body = bytes.Clone(page.Body) // the original is reused
	}
	if c.Links != nil {
		hooks.Links = func() []string { return c.Links(page) }
	}
	if c.Counter != nil {
		hooks.Count = func() (map[string]int, error) { return c.Counter.CountPage(page) }
	}
	if c.OnPage != nil {
		hooks.OnPage = func() error { return c.OnPage(page) }
	}
	return hooks
}

// tree returns nil if the root has no record.
func (c *Crawler) tree(graph *sitegraph.Graph, root string, ended error) *PageNode {
	verifies := func(url string) bool { return c.Verify == nil || c.Verify(weburl.StdWithFragment(url)) }
	tree := graph.Tree(root, sitegraph.Options{Limits: c.Limits(), Ended: ended, Check: c.Check, Verifies: verifies})
	if tree == nil {
		return nil
	}
	nodes := make([]*PageNode, len(tree.Pages))
	for i, p := range tree.Pages {
		n := newNode(p.URL, p.Record)
		n.Title, n.Modified, n.File = p.Title, p.Modified, p.File
		n.Truncated, n.Orphan, n.LinksIn, n.LinkedFrom, n.RedirectedFrom = p.Truncated, p.Orphan, p.LinksIn, p.LinkedFrom, p.RedirectedFrom
		n.Broken, n.Unverified = newLinks(p.Broken), newLinks(p.Unverified)
		if nodes[i] = n; i > 0 {
			nodes[p.Parent].Nodes = append(nodes[p.Parent].Nodes, n)
		}
	}
	top := nodes[0]
	top.Skipped, top.SkippedExample, top.Checked, top.NoLinks = tree.Skipped, tree.SkippedExample, c.Check, tree.NoLinks
	top.Warnings = append(tree.Warnings, top.Warnings...)
	return top
}

func newNode(url string, r *crawlstep.Record) *PageNode {
	return &PageNode{
		URL: url, Title: r.Title, Nodes: []*PageNode{}, File: r.File, Error: r.Error, Cause: r.ErrorCause, Status: r.Status,
		Warnings: r.Missing, Asset: r.Asset, Canonical: r.Canonical, NoIndex: r.NoIndex, Modified: r.Modified, Counts: r.Counts,
	}
}

func newLinks(found []sitegraph.Link) (links []BrokenLink) {
	for _, link := range found {
		links = append(links, BrokenLink(link))
	}
	return links
}

// adopt puts the tree of another start under a root, and returns the root. Either may be nil.
func (n *PageNode) adopt(tree *PageNode) *PageNode {
	if n == nil || tree == nil {
		return cmp.Or(n, tree)
	}
	n.Nodes, n.Truncated, n.NoLinks = append(n.Nodes, tree), sitegraph.Weightier(n.Truncated, tree.Truncated), n.NoLinks && tree.NoLinks
	if n.Skipped == nil && tree.Skipped != nil {
		n.Skipped, n.SkippedExample = map[string]int{}, map[string]string{}
	}
	for cause, count := range tree.Skipped {
		n.Skipped[cause], n.SkippedExample[cause] = n.Skipped[cause]+count, cmp.Or(n.SkippedExample[cause], tree.SkippedExample[cause])
	}
	tree.Skipped, tree.SkippedExample, tree.Checked, tree.NoLinks = nil, nil, false, false
	return n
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
	Unverified []BrokenLink `json:"unverified,omitempty"` // its links that Check could not judge, each with why

	// Warnings says what may have kept text or links from a rendered page. The root's
	// also names the sitemaps that could not be read.
	Warnings []string `json:"warnings,omitempty"`

	RedirectedFrom []string  `json:"redirectedFrom,omitempty"` // the URLs that were found to redirect here
	File           string    `json:"file,omitempty"`           // the name of its file, within a Client.Mount
	LinksIn        int       `json:"-"`                        // how many other pages link it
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
	NoLinks        bool              `json:"noLinks,omitempty"`        // Check found nothing to check
}

// A BrokenLink is a link, picture, script or the like that leads nowhere or, in
// PageNode.Unverified, of which that is not known.
type BrokenLink struct {
	Href   string `json:"href"`             // as written on the page
	URL    string `json:"url"`              // Href resolved, before any redirect; "" if it is no URL
	Error  string `json:"error"`            // why, for people
	Cause  string `json:"cause,omitempty"`  // why, as in PageNode.Cause
	Status int    `json:"status,omitempty"` // if there was an answer other than 2xx
	Line   int    `json:"line,omitempty"`   // in the page's File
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
