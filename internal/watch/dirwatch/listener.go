package dirwatch

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fsnotify/fsnotify"
	"golang.org/x/sync/errgroup"

	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// These are replaced in tests, to stand for other systems.
var (
	newNotifier = fsnotify.NewWatcher
	// usesKqueue says that the notifier holds each file open, and does not tell where one was renamed to.
	usesKqueue = runtime.GOOS != "linux" && runtime.GOOS != "android" && runtime.GOOS != "windows"
)

var errFewFiles = errors.New("there are more files than this process may have open (raise ulimit -n)")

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

	lastRenamed string // the path in the last Rename event
	vimSave     vimSave

	mu           sync.Mutex
	watched      map[string]bool
	newFolders   []string
	movedFolders map[string]bool
}

func (w *watch) listen() *listener {
	l := &listener{w: w, watched: map[string]bool{}, movedFolders: map[string]bool{}, folderAdded: make(chan struct{}, 1)}
	if usesKqueue && w.fewFiles.Load() {
		w.reportNoEvents(".", errFewFiles)
		return l
	}
	notifier, err := newNotifier()
	if err != nil {
		w.reportNoEvents(".", err)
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
			l.noteShortage(err)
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

// noteShortage records an error that says the process is out of descriptors.
func (l *listener) noteShortage(err error) {
	if filestate.IsOutOfDescriptors(err) {
		l.w.fewFiles.Store(true)
	}
}

// mustGiveWay reports whether the notifier holds descriptors that the scans and handlers need.
func (l *listener) mustGiveWay() bool { return usesKqueue && l.notifier != nil && l.w.fewFiles.Load() }

// watch starts the events of a folder. Every scan renews them, because fsnotify
// says nothing when a mount or an unmount leaves a watch on the wrong folder.
func (l *listener) watch(folder string) {
	l.mu.Lock()
	watched := l.watched[folder]
	l.watched[folder] = true
	l.mu.Unlock()
	if l.notifier == nil || l.mustGiveWay() {
		return
	}
	if err := l.notifier.Add(l.w.path(folder)); err != nil {
		if !watched {
			l.forget(folder)
		}
		if l.noteShortage(err); l.mustGiveWay() {
			l.notifier.Close()
		} else if !vanished(err) && !os.IsPermission(err) {
			l.w.reportNoEvents(folder, err)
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
		l.folderLeft(name, event.Has(fsnotify.Rename))
	}
	if name == "." {
		return
	}
	if event.Has(fsnotify.Rename) {
		l.lastRenamed = event.Name
	}
	from, renamed := l.renamedFrom(event)
	toBackup := l.vimSave.isBackup(event, name, l.w.Timing.Replace)
	if l.w.Ignore(name) {
		if from != "" { // to a backup, such as an editor's "notes~", which is as good as a deletion
			l.w.agenda.heard(from, func(t *turnover) { t.movedAway = false })
		}
		return
	}
	var change func(*turnover)
	switch {
	case event.Has(fsnotify.Create):
		if l.w.Recursive && isFolder(event.Name) {
			l.addFolder(name)
		}
		if from != "" {
			from = l.w.agenda.knownAs(from)
		}
		var createdAt int64
		if !renamed && !usesKqueue { // whose events come in no order
			createdAt = l.w.agenda.eventTime()
		}
		change = func(t *turnover) { t.arrive(from, createdAt, l.w.Timing.Replace) }
	case event.Has(fsnotify.Remove | fsnotify.Rename):
		movedAway := event.Has(fsnotify.Rename) && !usesKqueue && !toBackup
		change = func(t *turnover) { t.vacate(movedAway) }
	}
	l.w.agenda.heard(name, change)
}

// A vimSave tells a save by Vim or Neovim from a move, when their backups are kept in another folder.
// They make and delete a file called 4913 beside the file, just before they rename that to its backup.
type vimSave struct {
	folder string
	at     time.Time
}

// isBackup is given every event, and reports whether this one is such a rename.
func (s *vimSave) isBackup(event fsnotify.Event, name string, within time.Duration) bool {
	if event.Has(fsnotify.Remove) && path.Base(name) == "4913" {
		*s = vimSave{path.Dir(name), time.Now()}
	}
	if !event.Has(fsnotify.Rename) || path.Dir(name) != s.folder {
		return false
	}
	s.folder = ""
	return time.Since(s.at) < within
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// renamedFrom reports whether event tells of a file's new name. It returns the old one too, unless that is ignored.
func (l *listener) renamedFrom(event fsnotify.Event) (from string, renamed bool) {
	// Only the event's text says where a file was renamed from.
	if !event.Has(fsnotify.Create) || l.lastRenamed == "" || !strings.HasSuffix(event.String(), "← "+strconv.Quote(l.lastRenamed)) {
		return "", false
	}
	from, err := filepath.Rel(l.w.Dir, l.lastRenamed)
	l.lastRenamed, from = "", filepath.ToSlash(from)
	if err != nil || l.w.Ignore(from) {
		return "", true
	}
	return from, true
}

func (l *listener) folderLeft(name string, renamed bool) {
	if name == "." {
		l.rootGone.Store(true)
	}
	if renamed {
		l.mu.Lock()
		l.movedFolders[name] = true
		l.mu.Unlock()
	}
	if name == "." || renamed {
		l.stale.Store(true)
	}
}

// leaveMovedFolders tells the agenda of the files that went with a folder, as they make no events of their own.
func (l *listener) leaveMovedFolders() {
	l.mu.Lock()
	moved := l.movedFolders
	l.movedFolders = map[string]bool{}
	l.mu.Unlock()
	if len(moved) == 0 {
		return
	}
	l.w.agenda.movedAway(func(name string) bool {
		for name != "." {
			if name = path.Dir(name); moved[name] {
				return true
			}
		}
		return false
	})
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

// reportNoEvents says, once, that a folder gives no events.
func (w *watch) reportNoEvents(folder string, err error) {
	w.noEvents.Do(func() {
		if runtime.GOOS == "linux" && !errors.Is(err, errFewFiles) {
			err = fmt.Errorf("%w (raise fs.inotify.max_user_watches and max_user_instances)", err)
		}
		w.report(folder, fmt.Errorf("no file events, so new files are found only every %v: %w", w.Timing.Rescan, err), false)
	})
}
