package notify

import (
	"cmp"
	"context"
	"log/slog"
	"sync"

	"github.com/urltrack/urltrack"
)

// A Notifier sends the events of a fetcher's batches. Those of one batch go
// together, but none waits over [MaxWait] for a slow site. Sending never delays a
// batch, and what cannot be sent is kept and sent later, in order.
type Notifier struct {
	// Senders each get every event, and do not wait for each other. The keys name
	// their queues in File. With none, nothing is sent or stored.
	Senders map[string]Sender

	// DownAfter is how many failures in a row make a site down. The default is 2.
	DownAfter int

	// File keeps the unsent events across restarts, for one Notifier at a time.
	// By default they are kept in memory alone.
	File string

	// Logger hears of failures to send or to store (Warn). By default nothing is logged.
	Logger *slog.Logger
}

// Run is fetcher.Run with notices. A batch's events are stored before handle is
// given it. If handle ends the run, each Sender has one last try at what is unsent.
func (n *Notifier) Run(ctx context.Context, fetcher *urltrack.PeriodicFetcher, handle func(context.Context, urltrack.Batch) error) error {
	if len(n.Senders) == 0 {
		return fetcher.Run(ctx, handle)
	}
	box, err := openOutbox(n.File, n.Senders, cmp.Or(n.Logger, slog.New(slog.DiscardHandler)))
	if err != nil {
		return err
	}
	var senders sync.WaitGroup
	for name, sender := range n.Senders {
		senders.Go(func() {
			_ = deliver(ctx, &queue{box: box, name: name}, sender, n.Logger, box.closed) // what is unsent stays in the box
		})
	}
	defer senders.Wait()
	defer box.close()

	onResult := fetcher.OnResult
	defer func() { fetcher.OnResult = onResult }()
	fetcher.OnResult = func(batch int, r urltrack.Result) {
		box.hold(Events(batch, r, n.DownAfter))
		if onResult != nil {
			onResult(batch, r)
		}
	}
	return fetcher.Run(ctx, func(ctx context.Context, b urltrack.Batch) error {
		box.release()
		return handle(ctx, b)
	})
}
