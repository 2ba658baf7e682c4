// Package testweb makes small web sites for tests, and notes what is asked of them.
package testweb

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Pages maps a path, with or without its query, to its handler. The key "*"
// takes all other paths but /robots.txt.
type Pages map[string]http.HandlerFunc

// HTML answers with a page.
func HTML(body string) http.HandlerFunc { return File("text/html", body) }

// File answers with a body of the given type.
func File(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	}
}

// Links answers with a page that has its own path for a title, and these links.
func Links(hrefs ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var page strings.Builder
		fmt.Fprintf(&page, "<title>%s</title>", r.URL.Path)
		for _, href := range hrefs {
			fmt.Fprintf(&page, `<a href="%s">link</a>`, href)
		}
		HTML(page.String())(w, r)
	}
}

// Redirect answers with a redirect.
func Redirect(location string) http.HandlerFunc {
	return With("Location", location, Status(http.StatusFound))
}

// Status answers with a status and no body.
func Status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

// With adds a header to an answer.
func With(name, value string, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Add(name, value)
		next(w, r)
	}
}

// After answers late, unless the client leaves first.
func After(delay time.Duration, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-time.After(delay):
			next(w, r)
		case <-r.Context().Done():
		}
	}
}

// InTurn gives each answer once, and then keeps to the last.
func InTurn(answers ...http.HandlerFunc) http.HandlerFunc {
	var calls atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) {
		answers[min(int(calls.Add(1)), len(answers))-1](w, r)
	}
}

// Endless answers with a page that repeats chunk, with a pause after each, until the client leaves.
func Endless(chunk string, pause time.Duration) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Get("Content-Type") == "" {
			w.Header().Set("Content-Type", "text/html")
		}
		for r.Context().Err() == nil {
			_, _ = io.WriteString(w, chunk)
			_ = http.NewResponseController(w).Flush()
			After(pause, func(http.ResponseWriter, *http.Request) {})(w, r)
		}
	}
}

// A Site serves Pages.
type Site struct {
	URL   string // without a final slash
	pages Pages

	mu       sync.Mutex
	requests []Request
}

// A Request is one that a Site was sent.
type Request struct {
	Host, Target string
	Header       http.Header
	Time         time.Time
}

// Serve serves pages on 127.0.0.1 until the test ends.
func Serve(t testing.TB, pages Pages) *Site { return ServeOn(t, "127.0.0.1", pages) }

// ServeOn serves pages on a loopback address, or skips the test where the system lacks it.
func ServeOn(t testing.TB, ip string, pages Pages) *Site {
	t.Helper()
	listener, err := net.Listen("tcp", ip+":0")
	if err != nil {
		t.Skip(err)
	}
	site := &Site{pages: pages}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: site}}
	server.Start()
	t.Cleanup(server.Close)
	site.URL = server.URL
	return site
}

// InMemory serves pages over pipes, which testing/synctest can wait on. The
// transport leads every host to them, and takes https for plain text.
func InMemory(t testing.TB, pages Pages) (*Site, *http.Transport) {
	site := &Site{URL: "http://site.test", pages: pages}
	open, stop := context.WithCancel(context.Background())
	listener := &pipes{make(chan net.Conn), open.Done(), stop}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: site}}
	server.Start()
	t.Cleanup(server.Close)
	return site, &http.Transport{DialContext: listener.dial, DialTLSContext: listener.dial}
}

type pipes struct {
	conns  chan net.Conn
	closed <-chan struct{}
	close  func()
}

func (p *pipes) dial(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	select {
	case p.conns <- server:
		return client, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p *pipes) Accept() (net.Conn, error) {
	select {
	case conn := <-p.conns:
		return conn, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p *pipes) Close() error   { p.close(); return nil }
func (p *pipes) Addr() net.Addr { return &net.UnixAddr{Name: "pipe"} }

func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requests = append(s.requests, Request{r.Host, r.RequestURI, r.Header, time.Now()})
	s.mu.Unlock()
	for _, key := range []string{r.RequestURI, r.URL.Path, "*"} {
		if page := s.pages[key]; page != nil && (key != "*" || r.URL.Path != "/robots.txt") {
			page(w, r)
			return
		}
	}
	http.NotFound(w, r)
}

// Requests returns all requests so far, in order.
func (s *Site) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Targets returns the path and query of each request so far, but for robots.txt.
func (s *Site) Targets() (targets []string) {
	for _, r := range s.Requests() {
		if r.Target != "/robots.txt" {
			targets = append(targets, r.Target)
		}
	}
	return targets
}

// Conformance decodes a file of public test cases from $URLTRACK_CONFORMANCE,
// or skips the test if that is not set.
func Conformance[T any](t testing.TB, name string) (cases T) {
	t.Helper()
	dir := os.Getenv("URLTRACK_CONFORMANCE")
	if dir == "" {
		t.Skip("URLTRACK_CONFORMANCE is not set")
	}
	file, err := os.ReadFile(filepath.Join(dir, name))
	if err == nil {
		err = json.Unmarshal(file, &cases)
	}
	if err != nil {
		t.Fatal(err)
	}
	return cases
}
