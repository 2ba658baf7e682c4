package render

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto/animation"
	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/css"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/chromedp"
)

const (
	// A new tab costs several pages' time, so one is used again. It is closed
	// after this many, which returns whatever memory they leaked.
	pagesPerTab = 100

	wipeTimeout = 10 * time.Second

	viewportWidth, viewportHeight = 1280, 800
)

//go:embed prelude.js
var prelude string

// A tab renders one page at a time. It shares no process, cookie or storage
// with another tab.
type tab struct {
	chromium *chromium
	ctx      context.Context // chromedp's
	close    func()
	target   *chromedp.Target

	pages   int    // rendered so far
	origin  string // of the page that is showing; "" if blank
	current atomic.Pointer[load]
	crashed atomic.Bool
}

func (c *chromium) newTab(ctx context.Context) (*tab, error) {
	t := &tab{chromium: c}
	t.ctx, t.close = chromedp.NewContext(c.ctx, chromedp.WithNewBrowserContext(), chromedp.WithListener(t.onEvent))
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	keep := context.AfterFunc(ctx, t.close)
	err := t.open()
	switch {
	case !keep():
		return nil, fmt.Errorf("opening a tab: %w", ctx.Err())
	case err != nil:
		t.close()
		return nil, fmt.Errorf("%w: opening a tab: %s", ErrCrashed, err.Error()) // chromedp's would match context.Canceled
	}
	return t, nil
}

func (t *tab) open() error {
	if err := chromedp.Do(t.ctx); err != nil {
		return err
	}
	c := chromedp.FromContext(t.ctx)
	t.target = c.Target
	_, err := cdp.Call(t.ctx, c.Browser, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior: browser.SetDownloadBehaviorBehaviorDeny, BrowserContextID: c.BrowserContextID,
	})
	return errors.Join(err, t.minimize(c.Browser),
		// chromedp turns these on, and they report every change to the page.
		call(t.ctx, t, css.Disable, cdp.Empty{}),
		call(t.ctx, t, dom.Disable, cdp.Empty{}),
		call(t.ctx, t, log.Disable, cdp.Empty{}),
		call(t.ctx, t, page.SetLifecycleEventsEnabled, page.SetLifecycleEventsEnabledParams{}),

		call(t.ctx, t, network.Enable, network.EnableParams{MaxTotalBufferSize: new(int64(0)), MaxResourceBufferSize: new(int64(0))}),
		call(t.ctx, t, network.SetBypassServiceWorker, network.SetBypassServiceWorkerParams{Bypass: true}),
		call(t.ctx, t, fetch.Enable, fetch.EnableParams{}),
		call(t.ctx, t, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{
			Width: viewportWidth, Height: viewportHeight,
		}),
		// Frames would move animations by a time that is not the page's, so prelude.js alone ends them.
		call(t.ctx, t, animation.Enable, cdp.Empty{}),
		call(t.ctx, t, animation.SetPlaybackRate, animation.SetPlaybackRateParams{PlaybackRate: 0}),
		call(t.ctx, t, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: prelude}),
	)
}

// minimize spares the browser the work of drawing the tab's window. With emulated focus the page still counts as
// visible, and gets the frames that its observers wait for. A hidden tab would be cheaper yet, but gets no frames.
func (t *tab) minimize(b *chromedp.Browser) error {
	if window, err := cdp.Call(t.ctx, t.target, browser.GetWindowForTarget, browser.GetWindowForTargetParams{}); err == nil {
		bounds := &browser.Bounds{WindowState: browser.WindowStateMinimized}
		// A browser that cannot do this is only slower.
		_, _ = cdp.Call(t.ctx, b, browser.SetWindowBounds, browser.SetWindowBoundsParams{WindowID: window.WindowID, Bounds: bounds})
	}
	return call(t.ctx, t, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
}

// call sends a command whose result is of no interest.
func call[P, R any](ctx context.Context, t *tab, command cdp.Command[P, R], params P) error {
	_, err := cdp.Call(ctx, t.target, command, params)
	return err
}

func (t *tab) mainFrame() cdp.FrameID { return cdp.FrameID(t.target.TargetID) }

// onEvent runs on chromedp's reading goroutine, and must not wait for the browser.
func (t *tab) onEvent(event any) {
	if _, ok := event.(*inspector.EventTargetCrashed); ok {
		t.crashed.Store(true)
	}
	if l := t.current.Load(); l != nil {
		l.onEvent(event)
	} else if paused, ok := event.(*fetch.EventRequestPaused); ok {
		go t.refuse(paused.RequestID)
	}
}

// refuse ends a request. It shows no error page in a frame.
func (t *tab) refuse(id fetch.RequestID) { t.fail(id, network.ErrorReasonAborted) }

func (t *tab) fail(id fetch.RequestID, reason network.ErrorReason) {
	_ = call(t.ctx, t, fetch.FailRequest, fetch.FailRequestParams{RequestID: id, ErrorReason: reason}) // the page may have dropped it
}

// dismissDialog presses Cancel in an alert, confirm or prompt.
func (t *tab) dismissDialog() {
	_ = call(t.ctx, t, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{}) // the tab may have closed
}

// wipe leaves the page, and forgets what it stored.
func (t *tab) wipe() error {
	if t.origin == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(t.ctx, wipeTimeout)
	defer cancel()
	origin := t.origin
	t.origin = ""
	return errors.Join(
		// The page would store more as it leaves.
		call(ctx, t, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}),
		call(ctx, t, page.Navigate, page.NavigateParams{URL: "about:blank"}),
		call(ctx, t, page.ResetNavigationHistory, cdp.Empty{}),
		call(ctx, t, storage.ClearDataForOrigin, storage.ClearDataForOriginParams{
			Origin: origin, StorageTypes: "local_storage,indexeddb,cache_storage,file_systems",
		}),
		call(ctx, t, network.ClearBrowserCookies, cdp.Empty{}),
		call(ctx, t, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{}),
	)
}
