package crawlapi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/report"
)

func (h *Handler) serveAPI(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet {
		w.Header().Set("Allow", http.MethodGet)
		fail(w, http.StatusMethodNotAllowed, errors.New("use GET"))
		return
	}
	j, start, err := h.parse(r.URL.RawQuery)
	if err != nil {
		fail(w, http.StatusBadRequest, err)
		return
	}
	if !h.slots.TryAcquire(1) {
		w.Header().Set("Retry-After", "5")
		fail(w, http.StatusTooManyRequests, fmt.Errorf("%d crawls are running already; try again shortly", cmp.Or(h.MaxCrawls, 8)))
		return
	}
	defer h.slots.Release(1)

	root, err := j.runWithin(r.Context(), cmp.Or(h.MaxHeap, heapShare()), start)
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
func (h *Handler) parse(rawQuery string) (j job, start string, err error) {
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return j, "", fmt.Errorf("malformed query: %w", err)
	}
	if start = query.Get("url"); start == "" {
		return j, "", errors.New("the url parameter is missing")
	}
	j = job{crawler: h.model, depth: h.model.MaxDepth, maxPages: h.model.MaxPages, deadline: cmp.Or(h.Deadline, time.Minute), format: cmp.Or(h.Format, "json")}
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

// explain adds to an error the flag that would get past it.
func explain(err error) error {
	switch {
	case errors.Is(err, urltrack.ErrPrivateAddress):
		return fmt.Errorf("%w; -allow-private permits it", err)
	case errors.Is(err, urltrack.ErrDisallowed):
		return fmt.Errorf("%w; if the site is yours, use -ignore-robots", err)
	case errors.Is(err, report.ErrSitemapTooLarge):
		return fmt.Errorf("%w; the command's -o DIR writes several with an index", err)
	}
	return err
}
