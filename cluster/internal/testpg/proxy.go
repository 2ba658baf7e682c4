package testpg

import (
	"bytes"
	"io"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
)

// A Proxy stands before a database, and can go silent on a connection without closing it.
type Proxy struct {
	URL string // of the database, through the proxy

	era     atomic.Int64 // connections from an earlier one are silent
	trigger atomic.Pointer[string]
}

// NewProxy returns a proxy that lasts until the test ends.
func NewProxy(t testing.TB, dsn string) *Proxy {
	t.Helper()
	database, err := url.Parse(dsn)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := database.Host
	database.Host = listener.Addr().String()
	p := &Proxy{URL: database.String()}
	var running sync.WaitGroup
	running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			defer client.Close()
			if upstream, err := net.Dial("tcp", server); err == nil {
				defer upstream.Close()
				l := &link{proxy: p, era: p.era.Load()}
				running.Go(func() { l.relay(upstream, client) })
				running.Go(func() { l.relay(client, upstream) })
			}
		}
	})
	t.Cleanup(func() { listener.Close(); running.Wait() })
	return p
}

// Silence makes the open connections silent. New ones work.
func (p *Proxy) Silence() { p.era.Add(1) }

// SilenceOn makes each connection silent as soon as it carries a text, from now on.
func (p *Proxy) SilenceOn(text string) { p.trigger.Store(&text) }

// A link is one connection through the proxy.
type link struct {
	proxy     *Proxy
	era       int64
	triggered atomic.Bool
}

// relay passes on bytes, and their end, unless the link is silent.
func (l *link) relay(to io.WriteCloser, from io.Reader) {
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		if text := l.proxy.trigger.Load(); text != nil && bytes.Contains(buffer[:n], []byte(*text)) {
			l.triggered.Store(true)
		}
		if l.triggered.Load() || l.era != l.proxy.era.Load() {
			return
		}
		if _, _ = to.Write(buffer[:n]); err != nil {
			to.Close()
			return
		}
	}
}
