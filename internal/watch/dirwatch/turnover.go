package dirwatch

import (
	"time"

	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// A turnover is what events have told of the files that left and took a name.
// It decides whether the next file there is a new version of the last, or another file.
type turnover struct {
	vacatedAt time.Time // when the name lost its file, if none has taken it since
	movedAway bool      // by a rename, and not to a backup name
	left      bool      // a file has left for good
	arrived   bool      // a file has taken the name
	createdAt int64     // when that file was made, in Unix nanoseconds; 0 if it was renamed here
	over      bool      // it was renamed over the last one
	from      string    // the name under which that file, or the one it replaced, was last dealt with
}

// vacate records that the name's file was deleted or moved away.
func (t *turnover) vacate(movedAway bool) {
	t.vacatedAt, t.movedAway = time.Now(), movedAway
}

// arrive records that a file took the name. Editors delete a file, or rename it
// to a backup, and write its next version within the time given.
func (t *turnover) arrive(from string, createdAt int64, within time.Duration) {
	if !t.vacatedAt.IsZero() && (t.movedAway || time.Since(t.vacatedAt) > within) {
		t.left = true
	}
	t.over = t.vacatedAt.IsZero()
	t.vacatedAt, t.movedAway, t.arrived, t.from = time.Time{}, false, true, from
	t.createdAt = createdAt
}

// add applies to t what happened after it.
func (t *turnover) add(later turnover) {
	if later.arrived {
		t.from, t.over, t.createdAt = later.from, later.over, later.createdAt
	}
	t.left, t.arrived = t.left || later.left, t.arrived || later.arrived
	t.vacatedAt, t.movedAway = later.vacatedAt, later.movedAway
}

// heard applies an event to the turnover of name, and asks for a look at it soon.
func (a *agenda) heard(name string, event func(*turnover)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	e := a.entry(name)
	if event != nil {
		if e.turnover == nil {
			e.turnover = new(turnover)
		}
		if event(e.turnover); !e.turnover.vacatedAt.IsZero() {
			a.vacated[name] = a.eventTime()
		}
		e.known = e.known && !e.turnover.left
	}
	e.redo = e.redo || e.old
	a.wake(e, hintDelay)
}

// eventTime returns the time in Unix nanoseconds, but never the same twice, as a coarse clock would hide the order of events.
// Only the goroutine that hears them calls it.
func (a *agenda) eventTime() int64 {
	a.lastEvent = max(time.Now().UnixNano(), a.lastEvent+1)
	return a.lastEvent
}

// knownAs returns the name under which the file that has just left name was
// last dealt with, be it in an earlier version with another identity, or "".
func (a *agenda) knownAs(name string) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch e := a.entries[name]; {
	case e == nil:
		return ""
	case e.turnover != nil && e.turnover.from != "":
		return e.turnover.from
	case e.known:
		return name
	}
	return ""
}

// movedAway records that the files for which inside is true have left with their folder.
func (a *agenda) movedAway(inside func(name string) bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, e := range a.entries {
		if inside(e.name) {
			e.turnover, e.known = &turnover{left: true, arrived: true}, false
			a.wake(e, 0)
		}
	}
}

// takeNews returns the turnover, and keeps only a vacancy that is still open. The agenda is locked.
func (e *entry) takeNews() (news turnover) {
	if e.turnover == nil {
		return news
	}
	news = *e.turnover
	e.turnover.left, e.turnover.arrived = false, false
	if news.vacatedAt.IsZero() {
		e.turnover = nil
	}
	return news
}

// settleTurnover tells the observers if the name's last file has left. It
// returns how long to wait if that cannot be known, or told, yet.
func (w *watch) settleTurnover(e *entry, news turnover, present bool) (wait time.Duration) {
	if news != (turnover{}) || !present {
		e.awaited().turnover.add(news)
	}
	if e.pending == nil {
		return 0
	}
	p, t := e.pending, &e.pending.turnover
	if present {
		p.missedAt = time.Time{}
	} else if p.missedAt.IsZero() {
		p.missedAt = time.Now()
	}
	since := t.vacatedAt
	if since.IsZero() {
		since = p.missedAt
	}
	if !since.IsZero() {
		// If the name is taken, the event that says when is on its way.
		if wait := w.Timing.Replace - time.Since(since); wait > 0 && !w.once {
			return wait
		}
		t.left = t.left || t.movedAway || !present
	}
	if t.left {
		if !w.notify(e.name, func(o Observer) error { return o.Left(e.name) }) && !w.once {
			return w.Timing.Outage
		}
		t.left, t.arrived = false, false
		e.identity, e.dealtWith, e.mark, e.log = filestate.Identity{}, filestate.Version{}, mark{}, nil
	}
	return 0
}

// untilExplained returns how long to wait for the events that say why f is
// not the file that last had its name. A look can be ahead of them.
func (w *watch) untilExplained(e *entry, f *File) time.Duration {
	if w.once || e.identity == (filestate.Identity{}) || e.identity == f.Identity || e.pending.turnover.arrived {
		return 0
	}
	if e.pending.swappedAt.IsZero() {
		e.pending.swappedAt = time.Now()
	}
	return w.Timing.Replace - time.Since(e.pending.swappedAt)
}
