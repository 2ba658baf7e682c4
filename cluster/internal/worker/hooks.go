package worker

import (
	"context"
	"sync"
	"time"

	"github.com/urltrack/urltrack/cluster/internal/store"
)

// Hooks keeps track of the calls that tasks make to the user's code, which alone have no deadline.
// The zero value never finds a worker stuck.
type Hooks struct {
	Patience time.Duration

	mu    sync.Mutex
	open  int
	since time.Time // the last sign of progress
}

// Enter notes that a call begins. Its result is to be called when that ends.
func (h *Hooks) Enter() (leave func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.open++; h.open == 1 {
		h.since = time.Now()
	}
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.open, h.since = h.open-1, time.Now()
	}
}

// areStuck reports whether, for all of Patience, a call has been open and none has returned.
func (h *Hooks) areStuck() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.Patience > 0 && h.open > 0 && time.Since(h.since) > h.Patience
}

func (h *Hooks) awaitProgress(ctx context.Context) (err error) {
	for err == nil && h.areStuck() {
		err = store.Sleep(ctx, beatEvery/10, nil)
	}
	return err
}

// standDown leaves the list of workers, so that the others take over this one's work, and waits until a hook returns.
// If there is no other, nothing changes. A task that is done twice is still saved once.
func (w *Worker[O]) standDown(ctx context.Context) error {
	w.DB.Logger.WarnContext(ctx, "a page's hook has not returned, so other workers may take this one's pages", "after", w.Hooks.Patience)
	if err := w.DB.Do(ctx, w.unlist); err != nil {
		return err
	}
	return w.Hooks.awaitProgress(ctx)
}

func (w *Worker[O]) unlist(tx *store.Tx) { tx.Exec(`DELETE FROM urltrack_workers WHERE id = $1`, w.ID) }
