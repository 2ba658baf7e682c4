package report

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/urltrack/urltrack"
)

// CrawlProgress returns a function for Crawler.OnProgress that draws a bar on a
// terminal, and one that wipes it. If the file is no terminal, they do nothing.
func CrawlProgress(terminal *os.File) (show func(done, found int), wipe func()) {
	if !term.IsTerminal(int(terminal.Fd())) {
		return func(int, int) {}, func() {}
	}
	bar := progressbar.NewOptions(-1, progressbar.OptionSetWriter(terminal), progressbar.OptionShowIts(),
		progressbar.OptionSetItsString("URLs"), progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionClearOnFinish())
	var drawn time.Time
	show = func(done, found int) {
		if time.Since(drawn) > 100*time.Millisecond {
			drawn = time.Now()
			bar.Describe(fmt.Sprintf("crawling: %d of %d found so far", done, found))
			_ = bar.Set(done) // a terminal that has gone is no reason to stop
		}
	}
	return show, func() { _ = bar.Close() }
}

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
