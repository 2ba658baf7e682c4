// Package crawlapi serves crawls over HTTP: GET /api/v1/crawler for programs,
// and a form at / for people. docs/api.md describes both.
package crawlapi

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/urltrack/urltrack"
)

const (
	apiPath       = "api/v1/crawler"
	writeTimeout  = time.Minute // for a caller to take a result
	shutdownGrace = 5 * time.Second
)

// A Handler answers crawl requests within its limits. It serves the API at any
// path that ends in /api/v1/crawler and the form at any that ends in a slash, so
// it may be mounted under a prefix, with or without [http.StripPrefix].
// It has no authentication.
//
// The zero value is ready to use. Do not change or copy it after first use.
type Handler struct {
	// Crawler is the model for every crawl. Its MaxDepth and MaxPages are what a
	// request gets by default, and the most that it may ask for. Its Check,
	// Sitemaps, NoParent and NoRender are defaults that a request may change.
	//
	// Without a Client, all crawls share one that refuses private addresses. Give
	// your own [urltrack.ReachPublic] too, unless you trust every caller.
	Crawler urltrack.Crawler

	// Format is the format for a request that names none. The default is "json".
	Format string

	// Deadline is the time after which a crawl answers with the tree so far.
	// The default is one minute, and [urltrack.NoLimit] lifts it.
	Deadline time.Duration

	// MaxCrawls is how many crawls may run at once. The default is 8.
	MaxCrawls int

	// MaxHeap ends all running crawls while the process holds more bytes than this.
	// The default is 60% of the runtime's memory limit, if it has one: see [LimitMemory].
	MaxHeap uint64

	// KeepPages bounds the results that the form keeps for reloads, bookmarks and
	// downloads: past this many pages and broken links, the oldest are forgotten.
	// Each result counts as 1,000 at least. The default is 250,000.
	KeepPages int

	once  sync.Once
	model urltrack.Crawler // Crawler, with its defaults filled in
	slots *semaphore.Weighted
	runs  runs
}

func (h *Handler) init() {
	h.model = h.Crawler
	h.model.Client = cmp.Or(h.model.Client, &urltrack.Client{Reach: urltrack.ReachPublic})
	h.model.MaxDepth = cmp.Or(h.model.MaxDepth, 10)
	h.model.MaxPages = cmp.Or(h.model.MaxPages, 100_000)
	h.slots = semaphore.NewWeighted(int64(h.maxCrawls()))
	h.runs.budget = cmp.Or(h.KeepPages, 250_000)
}

func (h *Handler) maxCrawls() int { return cmp.Or(h.MaxCrawls, 8) }

func (h *Handler) deadline() time.Duration { return cmp.Or(h.Deadline, time.Minute) }

// Close stops the form's crawls, which outlive their requests, and waits for them.
// The API's crawls end with their requests.
func (h *Handler) Close() { h.runs.stopAll() }

// ServeHTTP implements [http.Handler].
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.once.Do(h.init)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	switch path := "/" + r.URL.Path; {
	case strings.HasSuffix(path, "/"+apiPath):
		h.serveAPI(w, r)
	case strings.HasSuffix(path, "/"):
		h.serveForm(w, r)
	case strings.Contains(r.Header.Get("Accept"), "text/html"):
		page := formPage{Fields: h.fieldsOf(nil), CanRender: h.canRender(), Home: "./"}
		page.fail(w, problem{
			Status: http.StatusNotFound, Title: "Not found", What: "There is no page at this address.", Next: "To crawl a site, use this form.",
		})
	default:
		problem{Status: http.StatusNotFound, What: "This address is not found.", Next: "Try GET /api/v1/crawler?url=URL."}.writeJSON(w)
	}
}

// Serve answers on listener until ctx ends, for a program that has no server of
// its own. Crawls under way then have five seconds to finish, after which they
// answer with the tree so far.
func (h *Handler) Serve(ctx context.Context, listener net.Listener) error {
	crawls, stopCrawls := context.WithCancel(context.WithoutCancel(ctx))
	defer stopCrawls()
	defer h.Close()
	server := &http.Server{
		Handler:           h,
		BaseContext:       func(net.Listener) context.Context { return crawls },
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       time.Minute,
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		<-ctx.Done()
		defer time.AfterFunc(shutdownGrace, stopCrawls).Stop()
		return server.Shutdown(context.WithoutCancel(ctx)) // writeTimeout bounds the wait
	})
	return group.Wait()
}
