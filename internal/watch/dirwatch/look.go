package dirwatch

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// pending is the history of a name that is not dealt with yet.
type pending struct {
	since       time.Time // when the wait for a result began
	missedAt    time.Time // since when looks have found no file
	swappedAt   time.Time // since when they have found another, of which no event has told
	turnover    turnover
	probed      bool // Skip has been asked ahead of time
	interrupted bool // a read was spoiled by a write

	attempts
}

// attempts is the history of one version.
type attempts struct {
	version  filestate.Version
	seenAt   time.Time
	readPart bool // its whole lines have been handled
	failures int
	retryAt  time.Time
}

// look examines one name, and handles the file if it is ready.
func (w *watch) look(ctx context.Context, e *entry, news turnover) outcome {
	// Look before opening: merely opening a pipe or a device can disturb it.
	info, err := os.Lstat(w.path(e.name))
	if err != nil && !vanished(err) {
		w.report(e.name, err, true)
		return outcome{gone: true}
	}
	present := err == nil && !info.IsDir()
	if wait := w.settleTurnover(e, news, present); wait > 0 {
		return outcome{again: wait}
	}
	if !present || w.Exclude(w.Dir, e.name, false) {
		return outcome{gone: true}
	}
	version := filestate.VersionOf(info)
	later, recheck := e.untilRecheck()
	switch {
	case version == e.dealtWith && !recheck && !w.swapped(e, news):
		return outcome{later: later}
	case !info.Mode().IsRegular():
		if e.dealtWith == (filestate.Version{}) || e.dealtWith.Inode != version.Inode {
			w.Logger.Info("skipped: not a regular file", "name", e.name)
		}
		e.dealtWith, e.log = version, nil
		return outcome{}
	}

	f, err := Open(ctx, w.Dir, e.name)
	if err == nil {
		defer f.Close()
		version = filestate.VersionOf(f.Info)
	}
	p := e.observe(version)
	switch wait := time.Until(p.retryAt); {
	case wait > 0:
		return outcome{again: wait}
	case vanished(err):
		return outcome{again: hintDelay}
	case err != nil:
		return w.failed(e, err, errors.Is(err, fs.ErrPermission))
	}
	return w.handleIfReady(ctx, e, f, recheck && (version == e.dealtWith || p.readPart))
}

func vanished(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// swapped reports whether another file has taken the name, which a version does not show on Windows.
func (w *watch) swapped(e *entry, news turnover) bool {
	if !news.arrived || e.identity == (filestate.Identity{}) || e.identity.IsAt(w.path(e.name)) {
		return false
	}
	e.dealtWith = filestate.Version{}
	return true
}

// awaited returns e.pending, which it makes if need be.
func (e *entry) awaited() *pending {
	if e.pending == nil {
		e.pending = &pending{since: time.Now()}
	}
	return e.pending
}

// observe notes the version that a look found.
func (e *entry) observe(v filestate.Version) *pending {
	p := e.awaited()
	if p.version != v {
		p.attempts = attempts{version: v, seenAt: time.Now()}
	}
	return p
}

// handleIfReady hands f over unless it must wait. A recheck hands over the whole of a log that has stopped growing.
func (w *watch) handleIfReady(ctx context.Context, e *entry, f *File, recheck bool) outcome {
	// The work on a file under its new name must follow that under its old one.
	if _, taken := w.inHand.LoadOrStore(f.Identity, nil); taken {
		return outcome{again: w.Timing.SettleClosed}
	}
	defer w.inHand.Delete(f.Identity)
	if wait := w.untilExplained(e, f); wait > 0 {
		return outcome{again: wait}
	}
	if e.identity != f.Identity {
		e.identity, e.mark, e.log, e.pending.swappedAt = f.Identity, mark{}, nil, time.Time{}
	}
	asLog := e.pending.readPart
	if !recheck {
		var wait time.Duration
		if wait, asLog = w.readiness(e, f); wait > 0 && w.once && w.isUnchangedLog(e, f) {
			return outcome{}
		} else if wait > 0 {
			return outcome{again: wait}
		}
		f.Appended = e.appended(f)
	}
	f.watch, f.Noticed, f.Created = w, w.agenda.noticed(e), e.pending.turnover.createdAt
	f.Replaces, f.RenamedFrom = e.pending.turnover.arrived && e.pending.turnover.over, e.pending.turnover.from

	start := time.Now()
	handled, err := w.handle(ctx, f, asLog)
	switch {
	case ctx.Err() != nil:
		return outcome{}
	case f.Changed():
		e.pending.interrupted = true
		return outcome{again: w.Timing.SettleClosed}
	case err != nil && !w.Hopeless(err):
		return w.failed(e, err, false)
	}
	switch grew := e.mark.size > 0 && f.Info.Size() >= e.mark.size && (asLog || f.Appended > 0); {
	case recheck && e.log != nil:
		e.log.rechecked()
	case grew:
		w.paceLog(e, f, time.Since(start))
	default:
		e.log = nil
	}
	e.mark, e.pending.turnover.arrived, e.pending.turnover.from = handled, false, ""
	return w.handled(e, f, err)
}

// readiness returns how long to leave f before the next look, or else whether to read it as a log.
func (w *watch) readiness(e *entry, f *File) (wait time.Duration, asLog bool) {
	p, grown := e.pending, e.mark.size > 0 && f.Info.Size() > e.mark.size
	if grown && e.log != nil {
		if rest := time.Until(e.log.restUntil); rest > 0 {
			return rest, false
		}
	}
	wait, waited := w.untilComplete(f, p), time.Since(p.since)
	if wait == 0 && !p.interrupted || wait > 0 && p.readPart {
		return wait, false
	}
	overdue := waited >= max(w.Timing.Patience, 2*w.Settle)
	if untilFollow := max(w.Timing.Follow, 2*w.Settle) - waited; grown && untilFollow > 0 {
		wait = min(wait, untilFollow)
	} else if grown && !overdue {
		overdue = e.appended(f) > 0
	}
	if overdue { // even if it seems complete: a log that is closed after each line can change under every read
		return 0, true
	}
	return wait, false
}

// isUnchangedLog reports, on the first look at a file that a writer has open, whether its whole lines need no handling.
func (w *watch) isUnchangedLog(e *entry, f *File) bool {
	if e.pending.probed || filestate.WritersOf(f.file) != filestate.SomeWriters {
		return false
	}
	e.pending.probed, f.watch = true, w
	return f.limitToWholeLines(0) == nil && w.Skip(f)
}

// handle returns the mark of what it handed over.
func (w *watch) handle(ctx context.Context, f *File, asLog bool) (handled mark, err error) {
	if asLog {
		if err := f.limitToWholeLines(f.Appended); err != nil {
			return mark{}, err
		}
		if w.once && f.unfinished {
			w.Logger.Warn("still being written, so read up to its last line end", "name", f.Name)
		}
	}
	skip, size := w.Skip(f), f.Info.Size()
	if !w.once && (!skip || asLog || size > LargeFile) { // a restart does not read every small file
		handled, _ = markOf(f, size) // with no mark, the next version is handed over whole
	}
	if skip {
		return handled, nil
	}
	if size-f.Appended > LargeFile {
		select {
		case w.largeTurns <- struct{}{}:
			defer func() { <-w.largeTurns }()
		case <-ctx.Done():
			return mark{}, ctx.Err()
		}
	}
	return handled, w.Handle(ctx, f)
}

// handled records that a version of f needs no further attempt. Any err is a hopeless one.
func (w *watch) handled(e *entry, f *File, err error) outcome {
	p := e.pending
	switch {
	case !w.once && (f.unfinished || f.growing && err != nil):
		// What cannot be read now, such as half a download, may be readable when it is whole.
		p.readPart, p.interrupted, p.since = true, false, time.Now()
		return outcome{again: w.Timing.SettleClosed}
	case err != nil:
		return w.failed(e, err, true)
	}
	e.dealtWith, e.pending = p.version, nil
	return w.lookAgainIfChanged(e)
}

// untilComplete returns how long to leave f before the next look, or 0 if it is complete.
func (w *watch) untilComplete(f *File, p *pending) time.Duration {
	quiet := time.Since(p.seenAt)
	switch filestate.WritersOf(f.file) {
	case filestate.SomeWriters:
		return w.pollAfter(quiet) // closing makes no event
	case filestate.NoWriters:
		// The file is local, so its clock is ours.
		quiet = max(quiet, time.Since(p.version.ChangedAt()))
		return max(cmp.Or(w.Settle, w.Timing.SettleClosed)-quiet, 0)
	default:
		return max(cmp.Or(w.Settle, w.Timing.SettleUnknown)-quiet, 0)
	}
}

// pollAfter returns when to look again at a file that has not changed for so long: soon at first, then less often.
func (w *watch) pollAfter(quiet time.Duration) time.Duration {
	return min(max(quiet/100, w.Timing.SettleClosed/2), time.Second)
}

// lookAgainIfChanged catches a write made while the handler ran, which may come with no event.
func (w *watch) lookAgainIfChanged(e *entry) outcome {
	if w.once {
		return outcome{}
	}
	if info, err := os.Lstat(w.path(e.name)); err != nil || filestate.VersionOf(info) != e.dealtWith {
		return outcome{again: w.Timing.SettleClosed}
	}
	later, _ := e.untilRecheck()
	return outcome{later: later}
}

// failed reports err, and plans a retry unless the retries are used up or pointless.
func (w *watch) failed(e *entry, err error, hopeless bool) outcome {
	p, retries := e.pending, w.Timing.Retries
	if filestate.IsOutOfDescriptors(err) {
		w.fewFiles.Store(true)
	}
	busy := filestate.IsLocked(err) || filestate.IsOutOfDescriptors(err)
	if busy && time.Since(p.since) < w.Timing.Locked {
		return outcome{again: max(w.pollAfter(time.Since(p.since)), 5*hintDelay)}
	}
	p.failures++
	outage := !w.once && !hopeless && (busy || filestate.IsDiskFull(err) || w.Outage(err))
	final := hopeless || p.failures > len(retries) && !outage
	if final || p.failures <= len(retries) {
		w.report(e.name, err, final)
	}
	if final && !w.Hopeless(err) || busy && p.failures == 1 {
		for _, o := range w.observers.all() {
			_ = o.Failed(e.name, err) // the failure is reported, and may well be the observer's own
		}
	}
	if final {
		e.dealtWith, e.pending, e.log = p.version, nil, nil
		return outcome{}
	}
	wait := retries[min(p.failures, len(retries))-1]
	if outage && wait > w.Timing.Outage {
		wait = max(w.Timing.Outage, min(timeToRead(p.version.Size), wait))
	}
	p.retryAt = time.Now().Add(wait)
	return outcome{again: wait}
}
