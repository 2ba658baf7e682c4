package main

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/report"
)

const (
	maxCrawls     = 8
	writeTimeout  = time.Minute // for a finished result
	shutdownGrace = 5 * time.Second
)

//go:embed form.html
var form []byte

func listenAndServe(ctx context.Context, addr string, limits job) error {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return fmt.Errorf("%w; choose another address with -addr", err)
	}
	log.Printf("serving on http://%s", listener.Addr())
	return serve(ctx, listener, limits)
}

// serve answers until ctx ends. Crawls under way then have shutdownGrace to
// finish, after which they answer with the tree so far.
func serve(ctx context.Context, listener net.Listener, limits job) error {
	crawls, stopCrawls := context.WithCancel(context.WithoutCancel(ctx))
	defer stopCrawls()
	server := &http.Server{
		Handler:           newHandler(limits, limitMemory()),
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

// An api answers crawl requests within the limits of the server's flags.
type api struct {
	limits  job
	maxHeap uint64
	slots   *semaphore.Weighted
}

func newHandler(limits job, maxHeap uint64) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/api/v1/crawler", api{limits, maxHeap, semaphore.NewWeighted(maxCrawls)})
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(form) })
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		fail(w, http.StatusNotFound, errors.New("not found; try GET /api/v1/crawler?url=URL"))
	})
	return mux
}

func (a api) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet {
		w.Header().Set("Allow", http.MethodGet)
		fail(w, http.StatusMethodNotAllowed, errors.New("use GET"))
		return
	}
	j, start, err := a.parse(r.URL.RawQuery)
	if err != nil {
		fail(w, http.StatusBadRequest, err)
		return
	}
	if !a.slots.TryAcquire(1) {
		w.Header().Set("Retry-After", "5")
		fail(w, http.StatusTooManyRequests, fmt.Errorf("%d crawls are running already; try again shortly", maxCrawls))
		return
	}
	defer a.slots.Release(1)

	root, err := j.runWithin(r.Context(), a.maxHeap, start)
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout)) // only a test's writer has none
	if err != nil {
		fail(w, statusFor(err), explain(err))
		return
	}
	w.Header().Set("Content-Type", formats[j.format].contentType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if root.Truncated != "" {
		w.Header().Set("Crawl-Truncated", root.Truncated) // a sitemap has no place to say it
	}
	// Any other error means that the caller has gone.
	if err := formats[j.format].write(w, root); errors.Is(err, report.ErrSitemapTooLarge) {
		fail(w, http.StatusBadRequest, fmt.Errorf("%w; lower max_pages", err))
	}
}

// parse reads a request's parameters, and holds them to the server's limits.
func (a api) parse(rawQuery string) (j job, start string, err error) {
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return j, "", fmt.Errorf("malformed query: %w", err)
	}
	if start = query.Get("url"); start == "" {
		return j, "", errors.New("the url parameter is missing")
	}
	j = a.limits
	j.format = cmp.Or(query.Get("format"), j.format)
	j.depth, err = capped(query, "depth", j.depth)
	if err == nil {
		j.maxPages, err = capped(query, "max_pages", j.maxPages)
	}
	return j, start, cmp.Or(err, j.check())
}

func capped(query url.Values, name string, most int) (int, error) {
	if query.Get(name) == "" {
		return most, nil
	}
	n, err := strconv.Atoi(query.Get(name))
	if err != nil {
		return 0, fmt.Errorf("%s must be a whole number, not %q", name, query.Get(name))
	}
	if most != urltrack.NoLimit && (n == urltrack.NoLimit || n > most) {
		return most, nil
	}
	return n, nil
}

func statusFor(err error) int {
	switch {
	case errors.Is(err, urltrack.ErrInvalidURL):
		return http.StatusBadRequest
	case errors.Is(err, urltrack.ErrPrivateAddress), errors.Is(err, urltrack.ErrDisallowed):
		return http.StatusForbidden
	case errors.Is(err, errMemory), errors.Is(err, context.Canceled): // the latter at shutdown
		return http.StatusServiceUnavailable
	}
	return http.StatusBadGateway
}

func fail(w http.ResponseWriter, status int, err error) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]string{"error": err.Error()}) // fails only if the caller has gone
}
