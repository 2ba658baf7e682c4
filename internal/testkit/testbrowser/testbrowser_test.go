package testbrowser

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/chromedp/chromedp"
)

func TestReachesOnlyTheUsualLoopbackAddress(t *testing.T) {
	ctx := New(t)
	hello := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<p>hello") })
	near := httptest.NewServer(hello)
	defer near.Close()
	if err := chromedp.Do(ctx, chromedp.Navigate(near.URL)); err != nil {
		t.Fatal(err)
	}
	if text, err := chromedp.Run(ctx, chromedp.Evaluate[string]("document.body.innerText")); text != "hello" {
		t.Errorf("text = %q, %v", text, err)
	}

	listener, err := net.Listen("tcp", "127.0.0.2:0")
	if err != nil {
		t.Skipf("skipped: no second loopback address: %v", err)
	}
	far := &httptest.Server{Listener: listener, Config: &http.Server{Handler: hello}}
	far.Start()
	defer far.Close()
	if err := chromedp.Do(ctx, chromedp.Navigate(far.URL)); err == nil {
		t.Errorf("the browser reached %s", far.URL)
	}
}
