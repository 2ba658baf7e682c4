package transport

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestIsPublic(t *testing.T) {
	for addresses, want := range map[string]bool{
		"1.1.1.1 172.32.0.1 2606:4700::1 ::ffff:1.1.1.1 64:ff9b::101:101": true,
		"0.0.0.0 10.0.0.1 100.64.0.1 127.0.0.2 169.254.169.254 172.16.0.1 192.168.0.1 224.0.0.1 255.255.255.255 " +
			":: ::1 fe80::1%eth0 fd00::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::": false,
	} {
		for address := range strings.FieldsSeq(addresses) {
			if isPublic(netip.MustParseAddr(address)) != want {
				t.Errorf("isPublic(%s) = %v", address, !want)
			}
		}
	}
}

func TestOnlyAPrivateHostLendsItsTrust(t *testing.T) {
	for peer, want := range map[string]bool{"10.0.0.1": true, "1.1.1.1": false} {
		v := New(Config{}).Visit("http://site.test/")
		v.peer.Store(new(netip.MustParseAddr(peer)))
		if v.trusts(t.Context(), "www.site.test") != want || v.trusts(t.Context(), peer) != want || v.trusts(t.Context(), "api.site.test") {
			t.Errorf("wrong trust from a host at %s", peer)
		}
	}
}

func TestLimiterForgetsIdleHosts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := New(Config{}).Limiter.(*memoryLimiter)
		for i := range 10_000 {
			leave, err := g.Enter(t.Context(), fmt.Sprint(i), 8, 0)
			if err != nil {
				t.Fatal(err)
			}
			leave()
			time.Sleep(time.Second)
		}
		if len(g.hosts) > 200 {
			t.Errorf("%d hosts are remembered", len(g.hosts))
		}
	})
}

func TestCookiesAreBounded(t *testing.T) {
	var c cookies
	req := &http.Request{URL: &url.URL{Scheme: "http", Host: "site.test", Path: "/"}, Header: http.Header{}}
	for i := range 2 * maxCookies {
		c.keep(req.URL, []string{fmt.Sprint("c", i, "="), fmt.Sprint("session=", i)})
	}
	c.addTo(req.Header, req.URL)
	if session, _ := req.Cookie("session"); len(req.Cookies()) != maxCookies || session.Value != fmt.Sprint(2*maxCookies-1) {
		t.Errorf("%d cookies, and %v", len(req.Cookies()), session)
	}
}

func TestRetryAfter(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-1": 0, "7": 7 * time.Second, "99999999999999999999": (1<<32 - 1) * time.Second,
		"Sun, 06 Nov 1994 08:49:37 GMT": 37 * time.Second,
	} {
		if got := RetryAfter(http.Header{"Retry-After": {value}, "Date": {"Sun, 06 Nov 1994 08:49:00 GMT"}}); got != want {
			t.Errorf("Retry-After: %s is %v, want %v", value, got, want)
		}
	}
}
