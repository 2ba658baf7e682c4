package dirwatch

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/fsnotify/fsnotify"
	"golang.org/x/sync/errgroup"
)

// newNotifier is replaced in tests, to stand for a system that gives no events.
var newNotifier = fsnotify.NewWatcher

// A listener turns file events into hints. It never waits for a scan or a worker.
type listener struct {
	w        *watch
	notifier *fsnotify.Watcher // nil if there are no events to be had
	group    errgroup.Group

	// stale says that events were lost, or that a folder moved, which leaves
	// the watches below it reporting under their old paths.
	stale       atomic.Bool
	rootGone    atomic.Bool
	folderAdded chan struct{}

	mu         sync.Mutex
	watched    map[string]bool
	newFolders []string
}

func (w *watch) listen() *listener {
	l := &listener{w: w, watched: map[string]bool{}, folderAdded: make(chan struct{}, 1)}
	notifier, err := newNotifier()
	if err != nil {
		w.reportDeaf(".", err)
		return l
	}
	l.notifier = notifier
	l.group.Go(func() error {
		for event := range notifier.Events {
			l.hear(event)
		}
		return nil
	})
	l.group.Go(func() error {
		for err := range notifier.Errors {
			w.Logger.Info("events were lost; scanning again", "error", err)
			l.stale.Store(true)
		}
		return nil
	})
	l.watch(".")
	return l
}

func (l *listener) close() {
	if l.notifier != nil {
		l.notifier.Close()
	}
	_ = l.group.Wait() // its goroutines do not fail
}

// watch starts the events of a folder. Every scan renews them, because fsnotify
// says nothing when a mount or an unmount leaves a watch on the wrong folder.
func (l *listener) watch(folder string) {
	l.mu.Lock()
	watched := l.watched[folder]
	l.watched[folder] = true
	l.mu.Unlock()
	if l.notifier == nil {
		return
	}
	if err := l.notifier.Add(l.w.path(folder)); err != nil {
		if !watched {
			l.forget(folder)
		}
		if !vanished(err) && !os.IsPermission(err) {
			l.w.reportDeaf(folder, err)
		}
	}
}

// forget reports whether folder was watched.
func (l *listener) forget(folder string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	watched := l.watched[folder]
	delete(l.watched, folder)
	return watched
}

func (l *listener) hear(event fsnotify.Event) {
	name, err := filepath.Rel(l.w.Dir, event.Name)
	if err != nil {
		return
	}
	name = filepath.ToSlash(name)
	if event.Has(fsnotify.Remove|fsnotify.Rename) && l.forget(name) {
		if name == "." {
			l.rootGone.Store(true)
		}
		if name == "." || event.Has(fsnotify.Rename) {
			l.stale.Store(true)
		}
	}
	if name == "." || l.w.Ignore(name) {
		return
	}
	if l.w.Recursive && event.Has(fsnotify.Create) {
		if info, err := os.Lstat(event.Name); err == nil && info.IsDir() {
			l.addFolder(name)
		}
	}
	l.w.agenda.hint(name)
}

func (l *listener) addFolder(name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.newFolders = append(l.newFolders, name)
	select {
	case l.folderAdded <- struct{}{}:
	default:
	}
}

func (l *listener) takeNewFolders() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	folders := l.newFolders
	l.newFolders = nil
	return folders
}

// reportDeaf says, once, that a folder gives no events.
func (w *watch) reportDeaf(folder string, err error) {
	w.deaf.Do(func() {
		w.report(folder, fmt.Errorf("no file events, so new files are found only every %v "+
			"(on Linux, raise fs.inotify.max_user_watches and max_user_instances): %w", w.Timing.Rescan, err), false)
	})
}
