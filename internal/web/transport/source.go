package transport

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/urltrack/urltrack/internal/web/failure"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// A source is what the caller's Wrap is put round. It answers a request from a
// mount, or else from the network by way of the cache.
type source struct {
	client     *Client
	router     *router
	http1      func() *router
	http1Hosts sync.Map // those that have refused HTTP/2
}

func newSource(c *Client) *source {
	return &source{
		client: c, router: newRouter(c.Config, true),
		http1: sync.OnceValue(func() *router { return newRouter(c.Config, false) }),
	}
}

func (s *source) RoundTrip(req *http.Request) (*http.Response, error) {
	r, ok := req.Context().Value(routeKey{}).(*route)
	if !ok { // a request of the wrapper's own
		return s.send(req)
	}
	if len(r.visit.mounts) > 0 {
		u := weburl.Resolve("", req.URL.String())
		if m := r.visit.MountOf(u); m != nil {
			return s.fromMount(m, req, u)
		}
		if r.visit.Spares(u) {
			return nil, failure.OutsideFolder
		}
	}
	if s.client.cache != nil {
		return s.client.cache.roundTrip(req, r, s.send)
	}
	return s.send(req)
}

func (s *source) fromMount(m *Mount, req *http.Request, u string) (*http.Response, error) {
	resp, err := m.answer(req, u)
	switch missing, isMissing := errors.AsType[notFound](err); {
	case isMissing && missing.hint == "":
		return &http.Response{StatusCode: http.StatusNotFound, Header: http.Header{}, Body: http.NoBody, Request: req}, nil
	case isMissing:
		return nil, fmt.Errorf("%w: %s", s.client.StatusError(http.StatusNotFound), missing.hint)
	case err != nil:
		return nil, failure.Unreadable.Mark(err)
	}
	return resp, nil
}

// send falls back to HTTP/1.1 for a server that asks for it, as IIS may.
func (s *source) send(req *http.Request) (*http.Response, error) {
	if _, refusedHTTP2 := s.http1Hosts.Load(req.URL.Host); refusedHTTP2 {
		return s.http1().RoundTrip(req)
	}
	resp, err := s.router.RoundTrip(req)
	if err == nil || !strings.Contains(err.Error(), "HTTP_1_1_REQUIRED") { // net/http does not export its type
		return resp, err
	}
	if s.http1Hosts.Store(req.URL.Host, nil); req.Body != nil {
		return nil, err
	}
	return s.http1().RoundTrip(req)
}

func (s *source) closeIdle() {
	s.router.closeIdle()
	for range s.http1Hosts.Range {
		s.http1().closeIdle()
		break
	}
}
