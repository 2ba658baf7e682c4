package dirwatch

import (
	"slices"
	"sync"
	"time"
)

// An Observer keeps something for each file, and so must hear what a handler
// cannot. Its methods are called concurrently, and its errors are reported.
type Observer interface {
	// Left says that the file which had this name has left it. It comes before
	// the next file of that name is handed over.
	Left(name string) error
	// Failed says that the file of this name could not be handled.
	Failed(name string, cause error) error
	// CaughtUp says that all that happened before a time has been handed over.
	// It comes at the end of a single scan, and several times a second while watching.
	CaughtUp(before time.Time, watching bool) error
	// Audit comes before each periodic scan. It calls redoAll if every file must be handed over again.
	Audit(redoAll func()) error
}

type observers struct {
	mu   sync.Mutex
	list []Observer
}

func (o *observers) add(observer Observer) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !slices.Contains(o.list, observer) {
		o.list = append(o.list, observer)
	}
}

func (o *observers) all() []Observer {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.list
}

// notify calls tell for each observer, and reports its errors under name.
func (w *watch) notify(name string, tell func(Observer) error) (ok bool) {
	ok = true
	for _, o := range w.observers.all() {
		if err := tell(o); err != nil {
			w.report(name, err, false)
			ok = false
		}
	}
	return ok
}

// Observe adds o to the observers of the watch that f came from, if any.
func (f *File) Observe(o Observer) {
	if f.watch != nil {
		f.watch.observers.add(o)
	}
}

// RedoAll makes the watch that f came from, if any, hand over every file again.
func (f *File) RedoAll() {
	if f.watch != nil {
		f.watch.agenda.redoAll()
	}
}

// Watched reports whether f came from a watch that goes on, and so will hand over what happens next.
func (f *File) Watched() bool { return f.watch != nil && !f.watch.once }

// Vacated returns when events lately showed a name lose its file, in Unix nanoseconds. It is 0 if they have not.
func (f *File) Vacated(name string) int64 {
	if f.watch == nil {
		return 0
	}
	f.watch.agenda.mu.Lock()
	defer f.watch.agenda.mu.Unlock()
	return f.watch.agenda.vacated[name]
}

// Postpone asks for a growing file to be handed over again when it is complete. It reports whether that will happen.
func (f *File) Postpone() bool {
	f.unfinished = f.unfinished || f.Watched()
	return f.Watched()
}
