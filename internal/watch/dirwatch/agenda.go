package dirwatch

import (
	"io/fs"
	"maps"
	"sync"
	"time"

	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// An entry is what is known of one name.
type entry struct {
	name string

	// These belong to the worker while the entry is in hand, and are otherwise the agenda's.
	dealtWith filestate.Version
	identity  filestate.Identity // of the file that was last looked at
	mark      mark
	pending   *pending
	log       *logState // nil unless the file has been seen to grow

	turnover *turnover
	alarm    *alarm
	round    uint32
	state    entryState
	hinted   bool // an event came while it was in hand
	known    bool // a file of this name has been dealt with, and has not been followed by another
	old      bool // dealtWith was only presumed, by NewOnly
	redo     bool // dealtWith no longer holds
}

type alarm struct {
	*time.Timer
	dueAt time.Time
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
	later time.Duration // the same, but the file counts as dealt with meanwhile
	gone  bool
}

// An agenda hands each name that needs a look to one worker at a time.
// Adding to it never waits for a worker.
type agenda struct {
	mu          sync.Mutex
	nonEmpty    sync.Cond
	entries     map[string]*entry
	queue       []*entry
	behind      map[*entry]int64 // since when each entry that is not idle may have had news, in Unix nanoseconds
	vacated     map[string]int64 // when events showed each name lose its file, if that was lately
	lastEvent   int64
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
	a := &agenda{entries: map[string]*entry{}, behind: map[*entry]int64{}, vacated: map[string]int64{}, onProgress: onProgress}
	a.nonEmpty.L = &a.mu
	return a
}

// begin tells the progress hook that the work has started.
func (a *agenda) begin() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.onProgress(a.done, a.total)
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

// listed records that a scan which began at a time saw name, and asks for a look if it is new or its version has changed.
func (a *agenda) listed(name string, d fs.DirEntry, began time.Time) {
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
	a.behind[e] = began.UnixNano()
}

// presume records a version as dealt with, unless an event has told of the name.
func (a *agenda) presume(name string, v filestate.Version) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.entries[name] == nil {
		e := a.entry(name)
		e.old, e.dealtWith = true, v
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

// caughtUpTo returns a time such that all that was heard of before it has been handed over.
func (a *agenda) caughtUpTo() time.Time {
	a.mu.Lock()
	defer a.mu.Unlock()
	oldest := time.Now().UnixNano()
	for _, since := range a.behind {
		oldest = min(oldest, since)
	}
	const remembered = 5 * time.Second // longer than an observer looks out for a file that has left
	if maps.DeleteFunc(a.vacated, func(_ string, at int64) bool { return at < oldest-int64(remembered) }); len(a.vacated) == 0 {
		a.vacated = map[string]int64{} // to free what a burst took
	}
	return time.Unix(0, oldest)
}

// noticed returns when the news that e is being looked at for was first heard of.
func (a *agenda) noticed(e *entry) time.Time {
	a.mu.Lock()
	defer a.mu.Unlock()
	return time.Unix(0, a.behind[e])
}

// take waits for an entry that is due, which must then be given to finish. It returns nil once closed.
func (a *agenda) take() (*entry, turnover) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for len(a.queue) == 0 && !a.closed {
		a.nonEmpty.Wait()
	}
	if a.closed {
		return nil, turnover{}
	}
	e := a.queue[0]
	a.queue[0], a.queue = nil, a.queue[1:]
	if e.redo {
		e.dealtWith, e.mark = filestate.Version{}, mark{}
		if e.pending != nil {
			e.pending.readPart = false
		}
	}
	e.state, e.hinted, e.old, e.redo = inHand, false, false, false
	return e, e.takeNews()
}

// finish ends a look that began at a time.
func (a *agenda) finish(e *entry, began time.Time, o outcome) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if e.pending == nil || e.pending.readPart { // all that was there then has been handed over
		a.behind[e] = began.UnixNano()
	}
	switch {
	case e.hinted:
		a.schedule(e, hintDelay)
	case o.again > 0:
		a.schedule(e, o.again)
	default:
		e.state, e.pending, e.turnover, e.known = idle, nil, nil, true
		if delete(a.behind, e); len(a.behind) == 0 {
			a.behind = map[*entry]int64{} // to free what a burst took
		}
		if o.gone {
			delete(a.entries, e.name)
		} else if o.later > 0 && !a.closed {
			a.wakeAfter(e, o.later)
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
		e.stopAlarm()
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
		a.behind[e] = time.Now().UnixNano()
		a.schedule(e, delay)
	case sleeping:
		if e.alarm == nil || time.Until(e.alarm.dueAt) > delay {
			a.schedule(e, delay)
		}
	case inHand:
		e.hinted = true
	case queued:
	}
}

func (a *agenda) schedule(e *entry, delay time.Duration) {
	e.stopAlarm()
	switch {
	case a.closed:
	case delay <= 0:
		e.state, a.queue = queued, append(a.queue, e)
		a.nonEmpty.Signal()
	default:
		e.state = sleeping
		a.wakeAfter(e, delay)
	}
}

func (a *agenda) wakeAfter(e *entry, delay time.Duration) {
	set := &alarm{dueAt: time.Now().Add(delay)}
	set.Timer = time.AfterFunc(delay, func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		if e.alarm == set {
			e.alarm = nil
			a.wake(e, 0)
		}
	})
	e.alarm = set
}

func (e *entry) stopAlarm() {
	if e.alarm != nil {
		e.alarm.Stop()
		e.alarm = nil
	}
}
