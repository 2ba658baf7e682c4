// Package testsite serves small sites for the cluster's tests, and notes what workers ask of them.
package testsite

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Pages maps paths to their handlers. "*" takes the rest, but for /robots.txt.
type Pages map[string]http.HandlerFunc

// A Site is a server on loopback.
type Site struct {
	URL         string
	Connections atomic.Int64 // opened so far

	mu  sync.Mutex
	log []Request
}

// A Request is one that a Site was sent.
type Request struct {
	Target string
	Header http.Header
	Time   time.Time
}

// Serve serves pages until the test ends.
func Serve(t *testing.T, pages Pages) *Site {
	s := new(Site)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.log = append(s.log, Request{r.RequestURI, r.Header, time.Now()})
		s.mu.Unlock()
		if page := pages[r.URL.Path]; page != nil {
			page(w, r)
		} else if rest := pages["*"]; rest != nil && r.URL.Path != "/robots.txt" {
			rest(w, r)
		} else {
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.Connections.Add(1)
		}
	}
	server.Start()
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	s.URL = server.URL
	return s
}

// Transport leads every host to the site.
func (s *Site) Transport() *http.Transport {
	return &http.Transport{DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, s.URL[len("http://"):])
	}}
}

// Requests returns the requests so far.
func (s *Site) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.log)
}

// Targets returns what was requested so far, but for robots.txt.
func (s *Site) Targets() (all []string) {
	for _, r := range s.Requests() {
		all = append(all, r.Target)
	}
	return slices.DeleteFunc(all, func(target string) bool { return target == "/robots.txt" })
}

// File answers with a body of some type.
func File(contentType, body string) http.HandlerFunc {
	return With("Content-Type", contentType, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
}

// HTML answers with a page.
func HTML(body string) http.HandlerFunc { return File("text/html", body) }

// Links answers with a page of links, whose title is its path.
func Links(hrefs ...string) http.HandlerFunc {
	var links []byte
	for _, href := range hrefs {
		links = fmt.Appendf(links, `<a href="%s">link</a>`, href)
	}
	return func(w http.ResponseWriter, r *http.Request) {
		HTML("<title>"+r.URL.Path+"</title>"+string(links))(w, r)
	}
}

// Status answers with no body.
func Status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

// Redirect answers with a 302.
func Redirect(to string) http.HandlerFunc { return With("Location", to, Status(http.StatusFound)) }

// With adds a header.
func With(name, value string, answer http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { w.Header().Set(name, value); answer(w, r) }
}

// After answers late.
func After(d time.Duration, answer http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { time.Sleep(d); answer(w, r) }
}

// InTurn gives one answer after another, and stays with the last.
func InTurn(answers ...http.HandlerFunc) http.HandlerFunc {
	var turn atomic.Int32
	return func(w http.ResponseWriter, r *http.Request) { answers[min(int(turn.Add(1)), len(answers))-1](w, r) }
}

// Hang calls f, and never answers.
func Hang(f func()) http.HandlerFunc {
	return func(_ http.ResponseWriter, r *http.Request) { f(); <-r.Context().Done() }
}
