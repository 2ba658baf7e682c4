package notify

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/urltrack/urltrack/internal/store/atomicfile"
)

const (
	outboxVersion = 1
	// maxUnsent is how many events wait for one sender before the oldest are dropped.
	maxUnsent = 100_000
	// holdFor leaves time, within MaxWait, to store and send.
	holdFor = MaxWait - 500*time.Millisecond
)

// An outbox gathers events, and then queues them for each sender, in a file.
type outbox struct {
	file   string
	logger *slog.Logger
	closed chan struct{}

	mu       sync.Mutex
	held     []Event
	timer    *time.Timer   // runs while events are held
	released chan struct{} // closed when there are more events to send
	stored   outboxFile
	unsaved  bool // the last write failed
}

// An outboxFile is the part of an outbox that outlives the process.
type outboxFile struct {
	Version int                `json:"version"`
	Queues  map[string][]Event `json:"queues"` // by sender, oldest first

	// A batch that is cut short is fetched again after a restart. Told has the
	// keys of the events that were queued for Batch, so that none is told twice.
	Batch int             `json:"batch"`
	Told  map[string]bool `json:"told"`
}

func openOutbox(file string, senders map[string]Sender, logger *slog.Logger) (*outbox, error) {
	b := &outbox{file: file, logger: logger, closed: make(chan struct{}), released: make(chan struct{})}
	data, err := os.ReadFile(file)
	if err == nil {
		if err := json.Unmarshal(data, &b.stored); err != nil {
			return nil, fmt.Errorf("%s is damaged (%w): remove it, and the unsent notices with it", file, err)
		} else if b.stored.Version > outboxVersion {
			return nil, fmt.Errorf("%s has format %d, from a later release: upgrade, or remove it", file, b.stored.Version)
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	queues := map[string][]Event{}
	for name := range senders {
		queues[name] = b.stored.Queues[name]
	}
	for name, events := range b.stored.Queues {
		if senders[name] == nil && len(events) > 0 {
			logger.Warn("dropping the unsent notices of a sender that is no longer set", "sender", name, "events", len(events))
		}
	}
	b.stored.Version, b.stored.Queues = outboxVersion, queues
	return b, nil
}

// hold keeps events until release is called, which it arranges in time.
func (b *outbox) hold(events []Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, e := range events {
		e.Counts = maps.Clone(e.Counts) // the batch is the caller's to change
		b.held = append(b.held, e)
	}
	if len(b.held) > 0 && b.timer == nil {
		b.timer = time.AfterFunc(holdFor, b.release)
	}
}

// release stores the held events, and lets the senders at them.
func (b *outbox) release() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.timer != nil {
		b.timer.Stop()
	}
	news := slices.DeleteFunc(b.held, b.stored.tell)
	b.held, b.timer = nil, nil
	if len(news) == 0 && !b.needsSaving() {
		return
	}
	for name, events := range b.stored.Queues {
		events = append(events, news...)
		// The first may be on their way, and Done counts from the front.
		if over := len(events) - maxUnsent; over > 0 {
			b.logger.Warn("too many notices are unsent, so old ones are dropped", "sender", name, "dropped", over)
			events = slices.Concat(events[:MaxEvents], events[MaxEvents+over:])
		}
		b.stored.Queues[name] = events
	}
	b.save()
	close(b.released)
	b.released = make(chan struct{})
}

// tell marks e as told, and reports whether it was already.
func (f *outboxFile) tell(e Event) (already bool) {
	if e.Batch != f.Batch || f.Told == nil {
		f.Batch, f.Told = e.Batch, map[string]bool{}
	}
	key := fmt.Sprint(e.Kind, " ", e.URL, " ", e.Counts, " ", e.Change)
	already, f.Told[key] = f.Told[key], true
	return already
}

// needsSaving reports whether the file is out of date, or gone with events in it.
func (b *outbox) needsSaving() bool {
	for _, events := range b.stored.Queues {
		if len(events) > 0 {
			_, err := os.Stat(b.file)
			return b.unsaved || err != nil
		}
	}
	return b.unsaved
}

// save writes the file. If it cannot, the events still go out from memory.
func (b *outbox) save() {
	if b.file == "" {
		return
	}
	err := os.MkdirAll(filepath.Dir(b.file), 0o777)
	if err == nil {
		err = atomicfile.Write(b.file, func(w io.Writer) error { return json.NewEncoder(w).Encode(b.stored) })
	}
	if err != nil && !b.unsaved {
		b.logger.Warn("unsent notices are kept in memory alone for now: " + err.Error())
	}
	b.unsaved = err != nil
}

// close stores what is held, and has each queue end once it is empty.
func (b *outbox) close() {
	b.release()
	close(b.closed)
}

// A queue is one sender's view of an outbox.
type queue struct {
	box   *outbox
	name  string
	taken int
}

func (q *queue) Next(ctx context.Context) ([]Event, error) {
	for {
		closed := isClosed(q.box.closed)
		q.box.mu.Lock()
		events, released := q.box.stored.Queues[q.name], q.box.released
		q.box.mu.Unlock()
		if q.taken = min(len(events), MaxEvents); q.taken > 0 {
			return slices.Clone(events[:q.taken]), nil
		} else if closed {
			return nil, io.EOF
		}
		select {
		case <-released:
		case <-q.box.closed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (q *queue) Done(context.Context) error {
	q.box.mu.Lock()
	defer q.box.mu.Unlock()
	q.box.stored.Queues[q.name] = q.box.stored.Queues[q.name][q.taken:]
	q.box.save()
	return nil
}
