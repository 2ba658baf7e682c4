package transport

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	maxSharedFiles = 4096
	maxSharedBytes = 64 << 20
)

// sharedFiles holds the scripts, style sheets and static data that the pages of
// one visit have fetched. The least lately used go first.
type sharedFiles struct {
	mu      sync.Mutex
	kept    *simplelru.LRU[string, *Response]
	size    int
	loading map[string]chan struct{}
}

func (s *sharedFiles) get(key string) *Response {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lookUp(key)
}

func (s *sharedFiles) lookUp(key string) *Response {
	if s.kept == nil {
		s.loading = map[string]chan struct{}{}
		evicted := func(key string, resp *Response) { s.size -= len(key) + len(resp.Body) }
		s.kept, _ = simplelru.NewLRU(maxSharedFiles, evicted) // fails only for a size below 1
	}
	resp, _ := s.kept.Get(key)
	return resp
}

func (s *sharedFiles) put(key string, resp *Response) {
	resp = &Response{Status: resp.Status, Header: resp.Header.Clone(), Body: bytes.Clone(resp.Body)}
	resp.Header.Del("Set-Cookie")
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lookUp(key) != nil {
		s.kept.Remove(key)
	}
	s.kept.Add(key, resp)
	for s.size += len(key) + len(resp.Body); s.size > maxSharedBytes; {
		s.kept.RemoveOldest()
	}
}

// once returns a kept answer, or fetches it while others who want it wait. A
// failure is not kept, so the next of them tries for itself.
func (s *sharedFiles) once(ctx context.Context, key string, fetch func() (*Response, error)) (*Response, error) {
	s.mu.Lock()
	resp, loading := s.lookUp(key), s.loading[key]
	if resp == nil && loading == nil {
		done := make(chan struct{})
		s.loading[key] = done
		defer func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.loading, key)
			close(done)
		}()
	}
	s.mu.Unlock()

	if resp == nil && loading != nil {
		select {
		case <-loading:
			resp = s.get(key)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	if resp != nil {
		return resp, nil
	}
	resp, err := fetch()
	// A redirect may be to a login, and so may not hold once a cookie is set.
	if err == nil && resp.Status < http.StatusBadRequest && (resp.Status == http.StatusOK || resp.Header["Set-Cookie"] == nil) {
		s.put(key, resp)
	}
	return resp, err
}

// dataKey returns all that a script chose about a GET.
func dataKey(req Request) string {
	header := req.Header.Clone()
	header.Del("Referer")
	return fmt.Sprint(req.URL, header)
}

// isStaticFile reports whether an answer looks like a file that will be the
// same for the next page, such as a site's menu or translations.
func isStaticFile(resp *Response) bool {
	caching := strings.ToLower(strings.Join(append(resp.Header.Values("Cache-Control"), resp.Header.Get("Vary")), ","))
	for _, word := range []string{"no-store", "no-cache", "private", "cookie", "referer", "*"} {
		if strings.Contains(caching, word) {
			return false
		}
	}
	return resp.Status == http.StatusOK && resp.Header.Get("Last-Modified") != ""
}
