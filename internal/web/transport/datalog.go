package transport

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/urltrack/urltrack/internal/web/weburl"
)

// A DataLog tells which data requests of a rendered page were answered. It knows a request
// by its endpoint: the URL before any redirect, without the query, which may differ each time.
type DataLog struct {
	mu        sync.Mutex
	endpoints map[string]string // by each URL that was answered or redirected to
}

func (l *DataLog) note(url string, answer *Response) {
	endpoint := l.Endpoint(url)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.endpoints == nil {
		l.endpoints = map[string]string{}
	}
	l.endpoints[url] = endpoint
	if location := answer.Header.Get("Location"); location != "" && answer.Status/100 == 3 {
		l.endpoints[weburl.WithoutFragment(weburl.Resolve(url, location))] = endpoint
	}
}

// Endpoint returns that of the request that led to a URL.
func (l *DataLog) Endpoint(url string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	url = weburl.WithoutFragment(cmp.Or(weburl.Resolve(url, url), url))
	withoutQuery, _, _ := strings.Cut(url, "?")
	return cmp.Or(l.endpoints[url], withoutQuery)
}

// Answered returns, sorted, the endpoints that gave an answer of any status.
func (l *DataLog) Answered() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Compact(slices.Sorted(maps.Values(l.endpoints)))
}
