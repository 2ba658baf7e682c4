// Package testbrowser gives a test a Chromium that can reach only this machine.
package testbrowser

import (
	"context"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/urltrack/urltrack/internal/testkit/testprog"
)

// Path returns the path of Chromium: URLTRACK_CHROMIUM, or chromium on the PATH.
// Where it is missing, the test is skipped as by testprog.Need.
func Path(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("URLTRACK_CHROMIUM"); path != "" {
		return path
	}
	return testprog.Need(t, "chromium")
}

// New starts Chromium with a fresh profile, and returns the chromedp context of
// its first tab; chromedp.NewContext on that opens another. Only 127.0.0.1 and
// localhost resolve. The browser stops when the test ends.
func New(t testing.TB, more ...chromedp.ExecAllocatorOption) context.Context {
	t.Helper()
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(Path(t)),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-gpu", true),
		chromedp.Flag("disable-features", "Translate,MediaRouter,OptimizationHints,NetworkTimeServiceQuerying"),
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
