// Package testbrowser gives a test a Chromium that can reach only this machine.
package testbrowser

import (
	"cmp"
	"context"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/urltrack/urltrack/internal/testkit/testprog"
	"github.com/urltrack/urltrack/render"
)

// Path returns the path of Chromium, for a test that renders: URLTRACK_CHROMIUM, or
// chromium on the PATH. Where it is missing, the test is skipped as by testprog.Need.
// Where its sandbox cannot start, Path sets URLTRACK_NO_SANDBOX, as a user would.
func Path(t testing.TB) string {
	t.Helper()
	path := find(t)
	trySandbox.Do(func() {
		browser := &render.Browser{Path: path}
		defer browser.Close()
		if browser.Start(context.Background()) != nil {
			os.Setenv("URLTRACK_NO_SANDBOX", "1")
		}
	})
	return path
}

var trySandbox sync.Once

func find(t testing.TB) string {
	t.Helper()
	return testprog.Need(t, cmp.Or(os.Getenv("URLTRACK_CHROMIUM"), "chromium"))
}

// New starts Chromium with a fresh profile, and returns the chromedp context of
// its first tab; chromedp.NewContext on that opens another. Only 127.0.0.1 and
// localhost resolve. The browser stops when the test ends.
func New(t testing.TB, more ...chromedp.ExecAllocatorOption) context.Context {
	t.Helper()
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(find(t)),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-gpu", true),
		chromedp.Flag("disable-features", "Translate,MediaRouter,OptimizationHints,NetworkTimeServiceQuerying,"+
			"InitialWebUI,WebUIReloadButton,WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,PreloadTopChromeWebUI"),
	}, more)
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, _ := chromedp.NewContext(allocator)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("starting Chromium: %v", err)
	}
	// Asked to close, it removes its temporary files. If it will not, stop kills it.
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		_ = chromedp.Cancel(ctx)
	})
	return ctx
}
