package render

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/web/failure"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// A load is one page on its way through a tab.
type load struct {
	browser *Browser
	tab     *tab
	page    *urltrack.Page
	network urltrack.Network

	ctx      context.Context
	abort    context.CancelCauseFunc
	handlers sync.WaitGroup
	expired  chan struct{} // the page's clock has run as far as it was let
	stepping bool          // see runClock

	mu         sync.Mutex
	ended      bool
	served     bool                           // the page itself has been given to the browser
	unanswered bool                           // a request that the page keeps repeating has been left open
	requests   []*request                     // in the order they were made
	announced  map[network.RequestID]*request // see noteRequest
	arrived    map[network.RequestID]bool     // see awaitArrivals
	repeats    map[string]int                 // by method, URL and body
	polls      map[string]bool                // URLs, without their queries, that the page does not wait for
	allPolls   bool                           // it waits for no data request at all
	cookies    map[string]bool                // "name=value" of those that the Client knows of
	leftFor    string                         // where a script sent the browser
	troubles   []error                        // what failed, other than requests
}

// load renders a page, and reports whether the tab is fit for another.
func (b *Browser) load(ctx context.Context, t *tab, p *urltrack.Page, net urltrack.Network) (_ *urltrack.Page, intact bool, _ error) {
	l := &load{
		browser: b, tab: t, page: p, network: net, expired: make(chan struct{}, 1),
		announced: map[network.RequestID]*request{}, arrived: map[network.RequestID]bool{},
		repeats: map[string]int{}, polls: map[string]bool{}, cookies: map[string]bool{},
	}
	l.ctx, l.abort = context.WithCancelCause(ctx)
	t.pages++
	t.origin = weburl.Split(p.URL).Origin()
	t.current.Store(l)
	l.handlers.Go(l.watch)

	shot, err := l.run()
	if t.chromium.gone() && err != nil {
		err = ErrCrashed
	} else if err != nil && l.ctx.Err() != nil {
		err = context.Cause(l.ctx)
	}

	t.current.Store(nil)
	l.mu.Lock()
	l.ended = true
	l.mu.Unlock()
	l.abort(nil)
	l.handlers.Wait()
	if err != nil {
		return nil, false, err
	}
	rendered, err := l.result(shot)
	// Chromium cannot take back a budget. One that a stalled clock has left would run out during later pages, and cut them short.
	return rendered, !l.stepping, err
}

// run opens the page, lets its scripts work, and reads it.
func (l *load) run() (*snapshot, error) {
	if err := l.catchUp(); err != nil {
		return nil, err
	}
	opened, err := cdp.Call(l.ctx, l.tab.target, page.Navigate, page.NavigateParams{URL: l.page.URL})
	if err != nil {
		return nil, err
	}
	if opened.ErrorText != "" {
		return nil, fmt.Errorf("the browser cannot open the page: %s", opened.ErrorText)
	}
	shot, err := l.settle()
	if err != nil {
		return nil, err
	}
	return shot, l.checkMemory()
}

// result returns what Render does. A page that shows text is read, whatever is
// missing from it. One that does not fails if anything explains that: without a
// reason it is only a page with no text. The load has ended.
func (l *load) result(shot *snapshot) (*urltrack.Page, error) {
	rendered := &urltrack.Page{URL: shot.URL, Status: l.page.Status, Header: http.Header{}, Body: []byte(shot.HTML)}
	if !weburl.IsWeb(shot.URL) {
		return nil, errors.New("a script replaced the page with a blank one")
	}
	for _, cookie := range l.scriptCookies(shot.Cookies) {
		rendered.Header.Add("Set-Cookie", cookie+"; Path=/")
	}
	// A page that reloads with no new cookie would only come out the same.
	reloads := weburl.WithoutFragment(l.leftFor) == weburl.WithoutFragment(l.page.URL) && len(rendered.Header) == 0
	if l.leftFor != "" && !reloads {
		rendered.URL, rendered.Status, rendered.Body = l.leftFor, http.StatusFound, nil
		return rendered, nil
	}
	rendered.Missing = l.missing()
	if !shot.Blank {
		return rendered, nil
	}
	reasons := rendered.Missing
	if reloads {
		reasons = append(reasons, errors.New("it keeps reloading itself"))
	}
	for _, r := range l.lastTries() {
		if r.skipped {
			reasons = append(reasons, failure.NotChecked.Mark(fmt.Errorf("%s %s is excluded", r.kind, r.url)))
		}
	}
	if len(reasons) > 0 {
		return nil, blankError(reasons)
	}
	return rendered, nil
}

// onEvent must not wait for the browser.
func (l *load) onEvent(event any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if paused, ok := event.(*fetch.EventRequestPaused); ok {
		l.noteArrival(paused.NetworkID)
		l.intercept(paused)
		return
	}
	if l.ended {
		return
	}
	switch event := event.(type) {
	case *emulation.EventVirtualTimeBudgetExpired:
		select {
		case l.expired <- struct{}{}:
		default:
		}
	case *network.EventRequestWillBeSent:
		l.noteRequest(event)
	case *network.EventLoadingFinished: // perhaps from the browser's memory
		l.noteArrival(event.RequestID)
	case *network.EventLoadingFailed:
		l.noteArrival(event.RequestID)
		l.noteRefusal(event)
	case *network.EventWebSocketCreated:
		l.noteTrouble(fmt.Errorf("the page wants a WebSocket to %s, which rendering does not open", weburl.HidePassword(event.URL)))
	case *runtime.EventExceptionThrown:
		l.noteTrouble(fmt.Errorf("a script threw %s", describe(event.ExceptionDetails)))
	case *page.EventJavascriptDialogOpening:
		l.noteTrouble(fmt.Errorf("%w: %s(%.100q)", ErrDialog, event.Type, event.Message))
		go l.tab.dismissDialog()
	case *inspector.EventTargetCrashed:
		l.abort(fmt.Errorf("%w in this page's tab, perhaps for taking over %d MiB of memory", ErrCrashed, maxScriptMiB))
	}
}

// describe returns the first line of an exception, quoted.
func describe(details *runtime.ExceptionDetails) string {
	text := details.Text
	if thrown := details.Exception; thrown != nil && thrown.Description != "" {
		text, _, _ = strings.Cut(thrown.Description, "\n")
	} else if thrown != nil {
		text = strings.Trim(string(thrown.Value), `"`)
	}
	return fmt.Sprintf("%.200q", text)
}

//go:embed snapshot.js
var snapshotScript string

// A snapshot is the page at one moment.
type snapshot struct {
	URL     string
	HTML    string
	Cookies string
	Loading bool // somewhere it says that it is loading
	Blank   bool // it shows no text, or little but that notice, or only menus round an empty mount point
}

// snapshot reads the page, from a world that its scripts cannot reach.
func (l *load) snapshot() (*snapshot, error) {
	world, err := cdp.Call(l.ctx, l.tab.target, page.CreateIsolatedWorld, page.CreateIsolatedWorldParams{
		FrameID: l.tab.mainFrame(), WorldName: "urltrack",
	})
	if err != nil {
		return nil, err
	}
	shot, err := evaluate[*snapshot](l, world.ExecutionContextID, snapshotScript)
	if err == nil && !shot.Blank {
		shot.Blank = htmlscan.Source{Text: []byte(shot.HTML)}.IsFrameOnly()
	}
	return shot, err
}

// work is what a page has under way that its clock does not wait for.
type work struct {
	Working  bool     // in a worker, IndexedDB or the like
	Drew     bool     // it has just been given a frame that it waited for
	Pictures []string // that scripts wait for
}

// pendingWork asks prelude.js, which first lets the browser draw if the page waits for that.
func (l *load) pendingWork() (work, error) {
	return evaluate[work](l, 0, "window.__urltrack?.pendingWork().catch(() => ({})) ?? {}") // the page may have broken a built-in
}

// evaluate returns the value of a script. World 0 is the page's own.
func evaluate[T any](l *load, world runtime.ExecutionContextID, script string) (value T, err error) {
	answer, err := cdp.Call(l.ctx, l.tab.target, runtime.Evaluate, runtime.EvaluateParams{
		Expression: script, ContextID: world, ReturnByValue: new(true), AwaitPromise: new(true),
	})
	if err != nil {
		return value, err
	}
	if answer.ExceptionDetails != nil {
		return value, fmt.Errorf("reading the page: %s", describe(answer.ExceptionDetails))
	}
	err = json.Unmarshal(answer.Result.Value, &value)
	return value, err
}

// sleep waits in real time, unless the load is aborted.
func (l *load) sleep(d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-l.ctx.Done():
		return l.ctx.Err()
	}
}
