package notify

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/urltrack/urltrack"
)

// A Notifier sends the events of a fetcher's batches. Those of one batch go
// together, but none waits over [MaxWait] for a slow site, or at all for one that
// timed out last time. Sending never delays a batch, and what cannot be sent is
// kept and sent later, in order.
type Notifier struct {
	// Senders each get every event, and do not wait for each other. The keys name
	// their queues in File. With none, nothing is sent or stored.
	Senders map[string]Sender

	// DownAfter is how many failures in a row make a site down. The default is 2.
	DownAfter int

	// File keeps the unsent events across restarts, for one Notifier at a time.
	// By default they are kept in memory alone.
	File string

	// Logger hears of failures to send or to store, and of events set aside (Warn).
	// By default nothing is logged.
	Logger *slog.Logger
}

// Run is fetcher.Run with notices. A batch's events are stored before handle is
// given it. If handle ends the run, each Sender has one last try at what is unsent.
func (n *Notifier) Run(ctx context.Context, fetcher *urltrack.PeriodicFetcher, handle func(context.Context, urltrack.Batch) error) error {
	if len(n.Senders) == 0 {
		return fetcher.Run(ctx, handle)
	}
	box, err := n.start(ctx, 0) // the holder gathers
	if err != nil {
		return err
	}
	defer box.Close()
	held := &holder{box: box}
	defer held.release()

	onResult, onWait := fetcher.OnResult, fetcher.OnWait
	defer func() { fetcher.OnResult, fetcher.OnWait = onResult, onWait }()
	fetcher.OnWait = func() {
		held.release()
		if onWait != nil {
			onWait()
		}
	}
	fetcher.OnResult = func(batch int, r urltrack.Result) {
		held.hold(Events(batch, r, n.DownAfter))
		if onResult != nil {
			onResult(batch, r)
		}
	}
	return fetcher.Run(ctx, func(ctx context.Context, b urltrack.Batch) error {
		held.release()
		return handle(ctx, b)
	})
}

// holdFor leaves time, within MaxWait, to store and send.
const holdFor = MaxWait - 500*time.Millisecond

// A holder gathers the events of a batch, on their way to an outbox.
type holder struct {
	box *Outbox

	mu     sync.Mutex
	events []Event
	timer  *time.Timer // runs while events are held
}

// hold keeps events until release is called, which it arranges in time.
func (h *holder) hold(events []Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.events = append(h.events, events...)
	if len(h.events) > 0 && h.timer == nil {
		h.timer = time.AfterFunc(holdFor, h.release)
	}
}

func (h *holder) release() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.timer != nil {
		h.timer.Stop()
	}
	h.box.Add(h.events...)
	h.events, h.timer = nil, nil
}
