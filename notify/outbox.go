package notify

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
)

// gatherTime is how long an idle sender waits for the rest of a burst.
const gatherTime = 300 * time.Millisecond

// An Outbox stores events, and has each of a Notifier's Senders send them in order.
// Its memory does not grow with what is unsent, if the Notifier has a File.
// It is safe for concurrent use.
type Outbox struct {
	logger  *slog.Logger
	senders sync.WaitGroup
	closed  chan struct{}

	mu      sync.Mutex
	journal *journal
	added   chan struct{} // closed when there are more events to send
	unsaved bool          // the last write failed
}

// Start opens the outbox, and sends what it holds or is given until ctx ends.
// Call Close when done.
func (n *Notifier) Start(ctx context.Context) (*Outbox, error) { return n.start(ctx, gatherTime) }

func (n *Notifier) start(ctx context.Context, gather time.Duration) (*Outbox, error) {
	o := &Outbox{logger: cmp.Or(n.Logger, slog.New(slog.DiscardHandler)), closed: make(chan struct{}), added: make(chan struct{})}
	var err error
	if o.journal, err = openJournal(n.File); err != nil {
		return nil, err
	}
	for _, name := range o.journal.setSenders(n.Senders) {
		o.logger.Warn("dropping the unsent notices of a sender that is no longer set", "sender", name)
	}
	for name, sender := range n.Senders {
		d := &delivery{queue: &queue{box: o, name: name, gather: gather}, sender: sender, logger: o.logger, lastTry: o.closed}
		o.senders.Go(func() {
			if err := d.run(ctx); !isClosed(o.closed) && ctx.Err() == nil { // what is unsent stays in the journal
				o.logger.Warn("notices are no longer being sent: " + err.Error())
			}
		})
	}
	return o, nil
}

// HasUnsent reports whether File holds events that have not all been sent. Call it while no Outbox has the file open.
func (n *Notifier) HasUnsent() bool {
	if _, err := os.Stat(n.File); err != nil {
		return false
	}
	j, err := openJournal(n.File)
	if err != nil {
		return false
	}
	defer j.close()
	for sender := range j.Sent {
		if events, _, _ := j.unsent(sender); len(events) > 0 {
			return true
		}
	}
	return false
}

// Add stores events, and returns without waiting for them to be sent. Those of a
// burst go in one message. If the File cannot be written, they wait in memory.
//
// A batch that was cut short is fetched again after a restart, so an event is
// dropped if the last batch had the very same.
func (o *Outbox) Add(events ...Event) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, e := range events {
		if err := o.journal.add(e); err != nil {
			o.logger.Warn("a notice cannot be stored: " + err.Error())
		}
	}
	o.save()
	close(o.added)
	o.added = make(chan struct{})
}

// key is the same for events that tell the same news of a batch.
func (e Event) key() uint64 {
	return xxhash.Sum64String(fmt.Sprint(e.Kind, " ", e.URL, " ", e.Counts, " ", e.Change, " ", e.Diff))
}

func (o *Outbox) save() {
	err := o.journal.save()
	if err != nil && !o.unsaved {
		o.logger.Warn("unsent notices are kept in memory alone for now: " + err.Error())
	}
	o.unsaved = err != nil
}

// Close gives each Sender one last try at what is unsent, and waits for them. Call it once.
func (o *Outbox) Close() error {
	close(o.closed)
	o.senders.Wait()
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.journal.close()
}

// A queue is one sender's view of an Outbox.
type queue struct {
	box    *Outbox
	name   string
	gather time.Duration
	ends   []int64 // in the journal, of the events that Next returned last
}

func (q *queue) Next(ctx context.Context) (events []Event, err error) {
	for {
		closed := isClosed(q.box.closed)
		q.box.mu.Lock()
		events, q.ends, err = q.box.journal.unsent(q.name)
		added := q.box.added
		q.box.mu.Unlock()
		if len(events) > 0 || err != nil {
			return events, err
		} else if closed {
			return nil, io.EOF
		}
		select {
		case <-added:
		case <-q.box.closed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		select {
		case <-time.After(q.gather):
		case <-q.box.closed:
		}
	}
}

func (q *queue) Done(ctx context.Context) error { return q.DoneWith(ctx, len(q.ends)) }

func (q *queue) DoneWith(_ context.Context, n int) error {
	q.box.mu.Lock()
	defer q.box.mu.Unlock()
	q.box.journal.markSent(q.name, q.ends[n-1])
	q.box.save()
	return nil
}
