package dirwatch

import (
	"io/fs"
	"sync"
	"time"

	"github.com/urltrack/urltrack/internal/filestate"
)

// An entry is what is known of one name.
type entry struct {
	name string

	// These belong to the worker while the entry is in hand, and are otherwise the agenda's.
	dealtWith filestate.Version
	identity  filestate.Identity
	pending   *pending
	handledAt time.Time

	state  entryState
	hinted bool // an event came while it was in hand
	old    bool // dealtWith was only presumed, by NewOnly
	redo   bool // dealtWith no longer holds
	round  uint32
	timer  *time.Timer
	dueAt  time.Time
}

type entryState uint8

const (
	idle entryState = iota
	sleeping
	queued
	inHand
)

// hintDelay gathers the events of one write into one look.
const hintDelay = 20 * time.Millisecond

// An outcome is a worker's decision on an entry.
type outcome struct {
	again time.Duration // if positive, look again after this long
	gone  bool
}

// An agenda hands each name that needs a look to one worker at a time.
// Adding to it never waits for a worker.
type agenda struct {
	mu          sync.Mutex
	nonEmpty    sync.Cond
	entries     map[string]*entry
	queue       []*entry
	round       uint32 // counts the full scans
	done, total int    // of the entries that have woken
	onProgress  func(done, total int)
	draining    bool
	closed      bool
}

func newAgenda(onProgress func(done, total int)) *agenda {
	if onProgress == nil {
		onProgress = func(int, int) {}
	}
	a := &agenda{entries: map[string]*entry{}, onProgress: onProgress}
	a.nonEmpty.L = &a.mu
	return a
}

// begin tells the progress hook that the work has started.
func (a *agenda) begin() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.onProgress(a.done, a.total)
}

// hint asks for a look at name soon.
func (a *agenda) hint(name string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	e := a.entry(name)
	e.redo = e.redo || e.old
	a.wake(e, hintDelay)
}

// redoAll asks for every file to be handled again, but for those that NewOnly left.
func (a *agenda) redoAll() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, e := range a.entries {
		if !e.old {
			e.redo = true
			a.wake(e, 0)
		}
	}
}

// listed records that a scan saw name, and asks for a look if it is new or its version has changed.
func (a *agenda) listed(name string, d fs.DirEntry) {
	a.mu.Lock()
	defer a.mu.Unlock()
	e := a.entry(name)
	if e.state != idle {
		return
	}
	if e.dealtWith != (filestate.Version{}) {
		a.mu.Unlock()
		info, err := d.Info()
		a.mu.Lock()
		if e.state != idle || a.entries[name] != e || err == nil && filestate.VersionOf(info) == e.dealtWith {
			return
		}
	}
	a.wake(e, 0)
}

// presume records a version as dealt with, unless an event has told of the name.
func (a *agenda) presume(name string, id filestate.Identity, v filestate.Version) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.entries[name] == nil {
		e := a.entry(name)
		e.old, e.identity, e.dealtWith = true, id, v
	}
}

// sweep ends a full scan, asking for a look at the names that it did not see.
func (a *agenda) sweep() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, e := range a.entries {
		if e.round != a.round && e.state == idle {
			a.wake(e, 0)
		}
	}
	a.round++
}

// holds reports whether name is, or may turn out to be, the file id.
func (a *agenda) holds(id filestate.Identity, name string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	e := a.entries[name]
	return e != nil && (e.state == inHand || e.identity == id)
}

// backlog returns how many names are waiting for a worker.
func (a *agenda) backlog() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.queue)
}

// take waits for an entry that is due, which must then be given to finish. It returns nil once closed.
func (a *agenda) take() *entry {
	a.mu.Lock()
	defer a.mu.Unlock()
	for len(a.queue) == 0 && !a.closed {
		a.nonEmpty.Wait()
	}
	if a.closed {
		return nil
	}
	e := a.queue[0]
	a.queue[0], a.queue = nil, a.queue[1:]
	if e.redo {
		e.dealtWith = filestate.Version{}
	}
	e.state, e.hinted, e.old, e.redo = inHand, false, false, false
	return e
}

func (a *agenda) finish(e *entry, o outcome) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case e.hinted:
		a.schedule(e, hintDelay)
	case o.again > 0:
		a.schedule(e, o.again)
	default:
		e.state, e.pending = idle, nil
		if o.gone {
			delete(a.entries, e.name)
		}
		a.done++
		a.onProgress(a.done, a.total)
		a.closeIfDone()
	}
}

// closeWhenDone closes the agenda as soon as nothing on it is left to do.
func (a *agenda) closeWhenDone() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.draining = true
	a.closeIfDone()
}

func (a *agenda) close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, e := range a.entries {
		e.stopTimer()
	}
	a.closed = true
	a.nonEmpty.Broadcast()
}

// The methods below are called with a.mu held.

func (a *agenda) closeIfDone() {
	if a.draining && a.done == a.total {
		a.closed = true
		a.nonEmpty.Broadcast()
	}
}

func (a *agenda) entry(name string) *entry {
	e := a.entries[name]
	if e == nil {
		e = &entry{name: name}
		a.entries[name] = e
	}
	e.round = a.round
	return e
}

func (a *agenda) wake(e *entry, delay time.Duration) {
	switch e.state {
	case idle:
		a.total++
		a.schedule(e, delay)
	case sleeping:
		if time.Until(e.dueAt) > delay {
			a.schedule(e, delay)
		}
	case inHand:
		e.hinted = true
	case queued:
	}
}

func (a *agenda) schedule(e *entry, delay time.Duration) {
	e.stopTimer()
	switch {
	case a.closed:
	case delay <= 0:
		e.state, a.queue = queued, append(a.queue, e)
		a.nonEmpty.Signal()
	default:
		e.state, e.dueAt = sleeping, time.Now().Add(delay)
		e.timer = time.AfterFunc(delay, func() {
			a.mu.Lock()
			defer a.mu.Unlock()
			if e.state == sleeping {
				a.schedule(e, 0)
			}
		})
	}
}

func (e *entry) stopTimer() {
	if e.timer != nil {
		e.timer.Stop()
		e.timer = nil
	}
}
