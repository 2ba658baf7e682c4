package dirwatch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"
)

// rootCheck is how often the directory itself is checked. Its deletion makes
// no event while some process is still inside it.
const rootCheck = 250 * time.Millisecond

// FileClockTick is the most that the dates of files lag behind the clock.
const FileClockTick = 20 * time.Millisecond

var errReplaced = errors.New("the directory was deleted or moved; watching resumes when it is back")

// follow keeps the agenda in step with the directory until ctx ends.
func (w *watch) follow(ctx context.Context) error {
	var oldBefore time.Time
	if w.NewOnly {
		oldBefore = time.Now()
	}
	check := time.NewTicker(rootCheck)
	defer check.Stop()
	for started := false; ctx.Err() == nil; {
		root, err := os.Stat(w.Dir)
		if err != nil || !root.IsDir() {
			select {
			case <-check.C:
			case <-ctx.Done():
			}
			continue
		}
		events := w.listen()
		if !started {
			started = true
			if w.NewOnly {
				time.Sleep(FileClockTick) // so that a file written from now on cannot be dated before oldBefore
			}
			w.agenda.begin()
		}
		w.rescan(ctx, events, oldBefore)
		oldBefore = time.Time{}
		w.followEvents(ctx, events, root, check.C)
		events.close()
		events.leaveMovedFolders()
		if events.rootGone.Load() || !w.isAt(root) {
			w.report(".", fmt.Errorf("%s: %w", w.Dir, errReplaced), true)
		}
	}
	return nil
}

// followEvents scans as the events and the clock demand. It returns when the watches must be made anew.
func (w *watch) followEvents(ctx context.Context, events *listener, root fs.FileInfo, check <-chan time.Time) {
	rescan := time.NewTicker(w.Timing.Rescan)
	defer rescan.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-check:
			if events.stale.Load() || events.mustGiveWay() || !w.isAt(root) {
				return
			}
			before := w.agenda.caughtUpTo()
			w.notify(".", func(o Observer) error { return o.CaughtUp(before, true) })
		case <-events.folderAdded:
			events.leaveMovedFolders()
			for _, folder := range events.takeNewFolders() {
				w.scan(ctx, folder, events.watch, time.Time{})
			}
		case <-rescan.C:
			w.notify(".", func(o Observer) error { return o.Audit(w.agenda.redoAll) })
			w.rescan(ctx, events, time.Time{})
		}
	}
}

func (w *watch) rescan(ctx context.Context, events *listener, oldBefore time.Time) {
	w.scan(ctx, ".", events.watch, oldBefore)
	w.agenda.sweep()
}

// isAt reports whether the watched path still leads to root.
func (w *watch) isAt(root fs.FileInfo) bool {
	now, err := os.Stat(w.Dir)
	return err == nil && os.SameFile(root, now)
}
