package metrics

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Serve answers on a listener until ctx ends, and then closes it.
//
// /metrics has the collectors. /healthz answers 200 whatever the sites do, and 503
// once a collector has had no batch for two periods, twice its last batch's time,
// and five minutes. Other paths go to pages, which may be nil.
//
// On loopback it answers only to an address or "localhost", so that a web page
// cannot read it through a name of its own.
func Serve(ctx context.Context, listener net.Listener, pages http.Handler, collectors ...*Collector) error {
	defer listener.Close()
	handler, err := newHandler(pages, collectors)
	if err != nil {
		return err
	}
	if address, ok := listener.Addr().(*net.TCPAddr); ok && address.IP.IsLoopback() {
		handler = onlyLocalNames(handler)
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return ctx.Err()
}

func newHandler(pages http.Handler, collectors []*Collector) (http.Handler, error) {
	registry, mux, started := prometheus.NewRegistry(), http.NewServeMux(), time.Now()
	for _, c := range collectors {
		if err := registry.Register(c); err != nil {
			return nil, err
		}
	}
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		for _, c := range collectors {
			if c.isOverdue(started) {
				http.Error(w, fmt.Sprintf("a batch of %q is overdue", c.Name), http.StatusServiceUnavailable)
				return
			}
		}
		fmt.Fprintln(w, "ok")
	})
	if pages != nil {
		mux.Handle("GET /", pages)
	}
	return mux, nil
}

func onlyLocalNames(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
		if _, err := netip.ParseAddr(name); err != nil && name != "localhost" && !strings.HasSuffix(name, ".localhost") {
			http.Error(w, "Ask for this server as localhost or by its address. A proxy must send that as the Host.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}
