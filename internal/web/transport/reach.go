package transport

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"slices"
	"syscall"
	"time"

	"code.dny.dev/ssrf"

	"github.com/urltrack/urltrack/internal/web/failure"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// Reach says which hosts may have an address that is not public.
type Reach int

// These match the constants of package urltrack.
const (
	ReachNamed Reach = iota
	ReachPublic
	ReachAny
)

var guardian = ssrf.New()

func isPublic(addr netip.Addr) bool {
	if ssrf.IPv6NAT64Prefix.Contains(addr) { // how IPv6-only networks reach IPv4 hosts
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	return addr.IsValid() && guardian.SafeAddr(addr.Unmap()) == nil
}

// checkAddress takes an "ip:port".
func checkAddress(address string) error {
	if addrPort, _ := netip.ParseAddrPort(address); !isPublic(addrPort.Addr()) {
		return failure.PrivateAddress
	}
	return nil
}

// trusts reports whether a host that the visit has come to may be private.
func (v *Visit) trusts(ctx context.Context, host string) bool {
	if v.client.Reach != ReachNamed {
		return v.client.Reach == ReachAny
	}
	if host == v.hostname {
		return true
	}
	addr, err := netip.ParseAddr(host)
	isAddress := err == nil
	if !isAddress && !weburl.Twins(host, v.hostname) {
		return false
	}
	if peer := v.peer.Load(); peer != nil {
		if isPublic(*peer) {
			return false
		}
		if !isAddress || addr == *peer {
			return true
		}
	}
	if v.MountOf(v.named.String()) != nil { // then no host was named
		return false
	}
	own, _ := lookup(ctx, v.hostname) // a host that cannot be found has no addresses
	return len(own) > 0 && !slices.ContainsFunc(own, isPublic) && (!isAddress || slices.Contains(own, addr))
}

func lookup(ctx context.Context, host string) ([]netip.Addr, error) {
	addrs, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	for i, addr := range addrs {
		addrs[i] = addr.Unmap()
	}
	return addrs, err
}

// A route travels in a request's context, through the caller's wrapper, to the router.
type route struct {
	visit     *Visit
	trusted   bool
	unchanged bool // set if the answer is the cache's

	// The request before the wrapper saw it:
	query       string
	siteCookies string // those that sites have set during the visit, which are no credentials of the user's
}

type (
	routeKey struct{}
	proxyKey struct{}
)

// A router applies the address rule. A kept connection is not checked again, so
// each kind of request has a pool of its own.
type router struct {
	proxy   func(*http.Request) (*url.URL, error)
	trusted *http.Transport
	checked *http.Transport // direct, to addresses checked when dialling
	proxied *http.Transport // through a proxy, to hosts checked beforehand
}

const (
	maxIdleConns = 256
	idleTimeout  = 30 * time.Second
	maxHeader    = 1 << 20
)

func newRouter(c Config, http2 bool) *router {
	t := &http.Transport{Proxy: http.ProxyFromEnvironment}
	if c.Transport != nil {
		t = c.Transport.Clone()
	}
	t.ForceAttemptHTTP2, t.TLSClientConfig = http2, browserTLS(t.TLSClientConfig, http2)
	if !http2 {
		t.TLSNextProto, t.Protocols = nil, new(http.Protocols)
		t.Protocols.SetHTTP1(true)
	}
	if t.OnProxyConnectResponse == nil {
		t.OnProxyConnectResponse = checkTunnel
	}
	t.DisableCompression = true // readBody does it, with pooled readers
	setDefault(&t.MaxIdleConnsPerHost, c.PerHost)
	setDefault(&t.MaxIdleConns, max(maxIdleConns, c.PerHost))
	setDefault(&t.IdleConnTimeout, idleTimeout)
	setDefault(&t.TLSHandshakeTimeout, c.Timeout)
	setDefault(&t.MaxResponseHeaderBytes, maxHeader)
	setDefault(&t.ReadBufferSize, 16<<10)
	setDefault(&t.HTTP2, &http.HTTP2Config{SendPingTimeout: idleTimeout / 2}) // or a dead connection would be used for ever

	t.DialContext = dialer(t.DialContext, t.Dial)          //nolint:staticcheck // deprecated, but it would get round the rule
	t.DialTLSContext = dialer(t.DialTLSContext, t.DialTLS) //nolint:staticcheck // likewise

	r := &router{proxy: t.Proxy, trusted: t, checked: t.Clone(), proxied: t.Clone()}
	r.trusted.Proxy, r.checked.Proxy, r.proxied.Proxy = chosenProxy, nil, chosenProxy
	if t.DialTLSContext != nil {
		r.checked.DialTLSContext = checkAfter(t.DialTLSContext)
	}
	if t.DialContext != nil {
		r.checked.DialContext = checkAfter(t.DialContext)
		return r
	}
	d := net.Dialer{Timeout: c.Timeout}
	checked := d
	checked.Control = func(_, address string, _ syscall.RawConn) error { return checkAddress(address) }
	r.trusted.DialContext, r.checked.DialContext, r.proxied.DialContext = d.DialContext, checked.DialContext, d.DialContext
	return r
}

func setDefault[T comparable](field *T, value T) {
	if *field == *new(T) {
		*field = value
	}
}

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// dialer returns the one of a Transport's two dial functions that it would use.
func dialer(dial dialFunc, old func(network, address string) (net.Conn, error)) dialFunc {
	if dial != nil || old == nil {
		return dial
	}
	return func(_ context.Context, network, address string) (net.Conn, error) { return old(network, address) }
}

// checkAfter guards the caller's own dial function. Only that knows where a
// name leads, so its connection is checked once made, before anything is sent.
func checkAfter(dial dialFunc) dialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		if literal, err := netip.ParseAddrPort(address); err == nil && !isPublic(literal.Addr()) {
			return nil, failure.PrivateAddress
		}
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		if err := checkAddress(conn.RemoteAddr().String()); err != nil {
			conn.Close()
			return nil, err
		}
		return conn, nil
	}
}

func chosenProxy(req *http.Request) (*url.URL, error) {
	proxy, _ := req.Context().Value(proxyKey{}).(*url.URL)
	return proxy, nil
}

func (r *router) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	route, _ := ctx.Value(routeKey{}).(*route)
	trusted := route != nil && route.trusted
	if trusted && req.Response != nil { // a wrapper is following a redirect by itself
		trusted = route.visit.trusts(ctx, req.URL.Hostname())
	}
	if r.proxy != nil {
		proxy, err := r.proxy(req)
		if err != nil {
			return nil, err
		}
		if proxy != nil {
			return r.throughProxy(req.WithContext(context.WithValue(ctx, proxyKey{}, proxy)), trusted)
		}
	}
	if !trusted {
		return r.checked.RoundTrip(req)
	}
	if v := route.visit; v.peer.Load() == nil {
		req = req.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
			peer, _ := netip.ParseAddrPort(info.Conn.RemoteAddr().String())
			v.peer.Store(new(peer.Addr()))
		}}))
	}
	return r.trusted.RoundTrip(req)
}

func (r *router) throughProxy(req *http.Request, trusted bool) (*http.Response, error) {
	if trusted {
		return r.trusted.RoundTrip(req)
	}
	addrs, err := lookup(req.Context(), req.URL.Hostname())
	if err != nil {
		return nil, failure.Proxy.Mark(fmt.Errorf("%w; if only the proxy can look up names, lift the address rule "+
			"(-allow-private, ALLOW_PRIVATE or ReachAny)", err))
	}
	if slices.ContainsFunc(addrs, func(addr netip.Addr) bool { return !isPublic(addr) }) {
		return nil, failure.PrivateAddress
	}
	return r.proxied.RoundTrip(req)
}

// checkTunnel names the refusal of a proxy, which says nothing of the site behind it.
func checkTunnel(_ context.Context, _ *url.URL, _ *http.Request, answer *http.Response) error {
	switch answer.StatusCode {
	case http.StatusOK:
		return nil
	case http.StatusProxyAuthRequired:
		return failure.Proxy.Mark(errors.New("the proxy wants a password (HTTP 407): put it in the URL in HTTPS_PROXY"))
	}
	return failure.Proxy.Mark(fmt.Errorf("the proxy would not connect (HTTP %d): check its rules, or NO_PROXY", answer.StatusCode))
}

func (r *router) closeIdle() {
	r.trusted.CloseIdleConnections()
	r.checked.CloseIdleConnections()
	r.proxied.CloseIdleConnections()
}
