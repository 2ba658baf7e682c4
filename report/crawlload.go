package report

import (
	"cmp"
	"net/http"
	"sync"
	"time"

	"github.com/urltrack/urltrack"
)

// A crawlLoad measures how many requests a crawl keeps under way to each host.
type crawlLoad struct {
	next  http.RoundTripper
	limit int

	mu    sync.Mutex
	hosts map[string]*hostLoad
}

type hostLoad struct {
	first, last             time.Time
	waited                  time.Duration // for answers, by all requests together
	requests, slow, refused int
}

// slowAnswer is a wait that comes of distance or of the server's work, not of ours.
const slowAnswer = 10 * time.Millisecond

// measureLoad has the Crawler's Client, if it has one, report to the result.
func measureLoad(c *urltrack.Crawler) *crawlLoad {
	load := &crawlLoad{hosts: map[string]*hostLoad{}}
	if c.Client == nil || c.Client.Wrap != nil {
		return load
	}
	load.limit = cmp.Or(c.Client.PerHost, 8)
	c.Client.Wrap = func(next http.RoundTripper) http.RoundTripper {
		load.next = next
		return load
	}
	return load
}

func (l *crawlLoad) RoundTrip(req *http.Request) (*http.Response, error) {
	start := time.Now()
	resp, err := l.next.RoundTrip(req)
	end := time.Now()

	l.mu.Lock()
	defer l.mu.Unlock()
	h := l.hosts[req.URL.Host]
	if h == nil {
		h = &hostLoad{first: start}
		l.hosts[req.URL.Host] = h
	}
	h.last, h.waited, h.requests = end, h.waited+end.Sub(start), h.requests+1
	if err != nil || resp.StatusCode == http.StatusTooManyRequests || resp.StatusCode == http.StatusServiceUnavailable {
		h.refused++
	} else if end.Sub(start) >= slowAnswer {
		h.slow++
	}
	return resp, err
}

// wasTheLimit reports whether, for a second or more, some host that showed no sign
// of strain kept nearly all its share of requests waiting.
func (l *crawlLoad) wasTheLimit() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, h := range l.hosts {
		elapsed := h.last.Sub(h.first)
		long := elapsed >= time.Second && h.requests >= 10*l.limit
		full := h.waited.Seconds() >= 0.6*float64(l.limit)*elapsed.Seconds()
		if calm := h.refused == 0 && h.slow >= h.requests*9/10; long && full && calm {
			return true
		}
	}
	return false
}
