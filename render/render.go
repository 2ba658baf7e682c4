// Package render runs a page's scripts in Chromium, so that a site built by
// React, Vue or docsify can be crawled and counted.
//
//	browser := new(render.Browser)
//	defer browser.Close()
//	client := &urltrack.Client{Render: browser}
//
// The browser has no network of its own. The Client makes each request, so its
// address rule, limits, headers and cookies hold for all that a page loads.
// WebSockets, WebRTC and pop-ups reach nothing, no file: URL is read, and nothing
// is downloaded. Media, fonts, frames, beacons and prefetches are not requested,
// and a picture only if a script waits for it. A dialog is answered with Cancel.
//
// A page's text is what a desktop window shows, with shadow trees, the values of
// fields and closed details elements. Text that is only transparent, covered or
// off the screen counts too. That of a canvas, ::before or ::after does not.
//
// Routes such as #/guide and #!/guide are pages. A frame is a link, and a script
// that goes to another URL is a redirect. A crawl fetches each script and style
// sheet once. A fetcher fetches a rendered page whole each time, as its data can
// change while its HTML does not.
package render

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/urltrack/urltrack"
)

const (
	defaultTabs     = 4
	defaultBudget   = 5 * time.Second
	defaultTimeout  = 20 * time.Second
	defaultLongPoll = 10 * time.Second
	idleTimeout     = time.Minute
)

// Reasons for a failure, to test for with [errors.Is]. A page that runs out of
// time matches [context.DeadlineExceeded]. One that is blank matches what would
// have been in its Missing, such as the Client's error for a script.
var (
	ErrNoBrowser = errors.New("cannot find Chromium")
	ErrCrashed   = errors.New("the browser crashed")
	ErrDialog    = errors.New("the page opened a dialog") // by alert, confirm or prompt; it is dismissed
	ErrClosed    = errors.New("the browser is closed")
)

// A Browser is a [urltrack.Renderer] that uses a headless Chromium. It starts
// Chromium when a page needs it, starts it again if it dies, and stops it after
// a minute without work. Chromium never outlives the program.
//
// The zero value is ready to use. A Browser is safe for concurrent use, and
// Clients may share one. Do not change or copy it after first use.
type Browser struct {
	// Path is the program to run. The default is the variable URLTRACK_CHROMIUM,
	// or else Chromium, Chrome or Edge on the PATH or in its usual place.
	Path string

	// NoSandbox runs Chromium without its sandbox and as the program's own user, as
	// does the variable URLTRACK_NO_SANDBOX=1. A hostile page that breaks into Chromium
	// can then do all that the program can. By default Chromium runs in its sandbox,
	// as the user nobody if the program is root, and fails where no sandbox can start.
	NoSandbox bool

	// Tabs is how many pages are rendered at a time. The default is 4.
	Tabs int

	// Budget is how far a page's clock is run forward for its timers to fire.
	// No real time is spent waiting for them. The default is 5 seconds.
	Budget time.Duration

	// Timeout limits the real time that a page's scripts may run. Waiting for
	// the Client does not count. The default is 20 seconds.
	Timeout time.Duration

	// LongPoll is how long a page waits for a data request that is known to be a
	// long poll, before it is read without the answer. A URL that is not yet known
	// for one gets six times as long, or until the Client's timeout. The default
	// is 10 seconds.
	LongPoll time.Duration

	// Skip, if set, names URLs that a page is not to load, such as analytics.
	// They are not requested, and are not listed in the page's Missing.
	Skip func(url string) bool

	// Logger hears of each start of Chromium (Debug). By default nothing is logged.
	Logger *slog.Logger

	once     sync.Once
	slots    chan struct{}                 // holds one token for each tab in use
	cleanups sync.WaitGroup                // tabs being wiped or closed
	polls    *lru.Cache[string, time.Time] // when each URL, without its query, was found to be a long poll

	mu       sync.Mutex
	chromium *chromium // nil unless started
	idle     []*tab
	timer    *time.Timer // stops an idle Chromium
	closed   bool
}

func (b *Browser) init() {
	b.once.Do(func() {
		b.slots = make(chan struct{}, positiveOr(b.Tabs, defaultTabs))
		b.polls, _ = lru.New[string, time.Time](maxKnownPolls) // it fails only for a size below 1
	})
}

func positiveOr[T ~int | ~int64](option, byDefault T) T { return cmp.Or(max(option, 0), byDefault) }

func (b *Browser) logger() *slog.Logger { return cmp.Or(b.Logger, slog.New(slog.DiscardHandler)) }

// Start starts Chromium now, so that a program learns that it is missing before
// the first page. Calling it is optional. ctx limits only the start.
func (b *Browser) Start(ctx context.Context) error {
	t, err := b.acquire(ctx)
	if err == nil {
		b.release(t, true)
	}
	return err
}

// Render implements [urltrack.Renderer]. Each page starts with empty storage.
// A page that shows text is read, and what failed on it is in its Missing.
// It fails if it is blank or still loading.
func (b *Browser) Render(ctx context.Context, page *urltrack.Page, network urltrack.Network) (*urltrack.Page, error) {
	for retried := false; ; retried = true {
		t, err := b.acquire(ctx)
		if err != nil {
			return nil, err
		}
		rendered, intact, err := b.load(ctx, t, page, network)
		b.release(t, intact)
		// The death of the whole browser is seldom this page's doing.
		if err == nil || retried || ctx.Err() != nil || !t.chromium.gone() {
			return rendered, err
		}
	}
}

// Close stops Chromium and removes its profile. Pages that are being rendered,
// and all later ones, fail with ErrClosed.
func (b *Browser) Close() error {
	b.mu.Lock()
	b.closed = true
	err := b.stop()
	b.mu.Unlock()
	b.cleanups.Wait()
	return err
}

// acquire waits for a turn, and returns a blank tab.
func (b *Browser) acquire(ctx context.Context) (*tab, error) {
	b.init()
	select {
	case b.slots <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	t, err := b.blankTab(ctx)
	if errors.Is(err, ErrCrashed) {
		t, err = b.blankTab(ctx)
	}
	if err != nil {
		<-b.slots
	}
	return t, err
}

func (b *Browser) blankTab(ctx context.Context) (*tab, error) {
	c, t, err := b.running(ctx)
	if t != nil || err != nil {
		return t, err
	}
	return c.newTab(ctx)
}

// running returns a live Chromium, with one of its idle tabs if it has any.
func (b *Browser) running(ctx context.Context) (*chromium, *tab, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return nil, nil, ErrClosed
	}
	if b.chromium == nil || b.chromium.gone() {
		_ = b.stop() // a profile that is left is removed by a later start
		c, err := startChromium(ctx, b.Path, b.NoSandbox)
		if err != nil {
			return nil, nil, err
		}
		b.logger().DebugContext(ctx, "started Chromium", "pid", c.pid)
		b.chromium, b.timer = c, time.AfterFunc(idleTimeout, b.stopIfIdle)
	}
	for len(b.idle) > 0 {
		t := b.idle[len(b.idle)-1]
		b.idle = b.idle[:len(b.idle)-1]
		if !t.crashed.Load() {
			return b.chromium, t, nil
		}
		b.cleanups.Go(t.close)
	}
	return b.chromium, nil, nil
}

// release ends a turn. The tab is kept for another page if it can be wiped.
func (b *Browser) release(t *tab, intact bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if t.chromium != b.chromium {
		<-b.slots
		return
	}
	b.timer.Reset(idleTimeout)
	b.cleanups.Go(func() {
		defer func() { <-b.slots }()
		if !intact || t.pages >= pagesPerTab || t.wipe() != nil {
			t.close()
			return
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		if t.chromium == b.chromium {
			b.idle = append(b.idle, t)
		}
	})
}

func (b *Browser) stopIfIdle() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.slots) == 0 {
		_ = b.stop() // a profile that is left is removed by a later start
	} else if b.chromium != nil {
		b.timer.Reset(idleTimeout)
	}
}

// stop ends Chromium, if it was started. The caller holds b.mu.
func (b *Browser) stop() error {
	c := b.chromium
	if c == nil {
		return nil
	}
	b.timer.Stop()
	b.chromium, b.idle = nil, nil
	return c.stop()
}
