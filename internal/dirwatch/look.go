package dirwatch

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/urltrack/urltrack/internal/filestate"
	"github.com/urltrack/urltrack/internal/outdir"
)

// pending is the history of a file that is not dealt with yet.
type pending struct {
	since       time.Time // when the wait for a result began
	interrupted bool      // a read was spoiled by a write

	version  filestate.Version // at the last look
	seenAt   time.Time         // when that version was first seen
	readPart bool              // its whole lines have been handled
	failures int
	retryAt  time.Time
}

// look examines one name, and handles the file if it is ready.
func (w *watch) look(ctx context.Context, e *entry) outcome {
	// Look before opening: merely opening a pipe or a device can disturb it.
	info, err := os.Lstat(w.path(e.name))
	switch {
	case vanished(err):
		return outcome{gone: true}
	case err != nil:
		w.report(e.name, err, true)
		return outcome{gone: true}
	case info.IsDir(), outdir.IsResult(w.Dir, e.name): // a results folder can be entered before it is marked as one
		return outcome{gone: true}
	case filestate.VersionOf(info) == e.dealtWith:
		return outcome{}
	case !info.Mode().IsRegular():
		if e.dealtWith.Inode != filestate.VersionOf(info).Inode {
			w.Logger.Info("skipped: not a regular file", "name", e.name)
		}
		e.dealtWith = filestate.VersionOf(info)
		return outcome{}
	}

	f, err := Open(ctx, w.Dir, e.name)
	if err == nil {
		defer f.Close()
		info = f.Info
	}
	p := e.observe(filestate.VersionOf(info))
	switch wait := time.Until(p.retryAt); {
	case wait > 0:
		return outcome{again: wait}
	case vanished(err):
		return outcome{gone: true}
	case err != nil:
		return w.failed(e, err, errors.Is(err, fs.ErrPermission))
	}
	return w.handleIfReady(ctx, e, f)
}

func vanished(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// observe notes the version that a look found.
func (e *entry) observe(v filestate.Version) *pending {
	now := time.Now()
	if e.pending == nil {
		e.pending = &pending{since: now}
	}
	if e.pending.version != v {
		*e.pending = pending{since: e.pending.since, interrupted: e.pending.interrupted, version: v, seenAt: now}
	}
	return e.pending
}

func (w *watch) handleIfReady(ctx context.Context, e *entry, f *File) outcome {
	e.identity = filestate.IdentityOf(w.path(e.name), f.Info)
	last, free := w.renames.claim(e.identity, Handling{e.name, e.pending.version})
	if !free {
		return outcome{again: w.Timing.SettleClosed}
	}
	defer func() { w.renames.release(e.identity, last) }()
	wait, asLog := w.readiness(e, f)
	if wait > 0 {
		return outcome{again: wait}
	}

	f.RedoAll = w.agenda.redoAll
	if last.Name != e.name && !w.isLinkTo(last.Name, f) {
		f.Former = last
	}
	err := w.handle(ctx, f, asLog)
	switch {
	case ctx.Err() != nil:
		return outcome{}
	case f.Changed():
		e.pending.interrupted = true
		return outcome{again: w.Timing.SettleClosed}
	case err != nil && !w.Hopeless(err):
		return w.failed(e, err, false)
	}
	last = Handling{e.name, filestate.VersionOf(f.Info)}
	return w.handled(e, f, err)
}

// readiness returns how long to leave f before the next look, or else whether to read it as a log.
func (w *watch) readiness(e *entry, f *File) (wait time.Duration, asLog bool) {
	p := e.pending
	if p.version.Size > e.dealtWith.Size && !e.handledAt.IsZero() {
		if rest := time.Until(e.handledAt.Add(restAfter(e.dealtWith.Size))); rest > 0 {
			return rest, false
		}
	}
	patience := max(w.Timing.Patience, 2*w.Settle)
	if !e.handledAt.IsZero() {
		patience = max(patience, restAfter(p.version.Size))
	}
	wait, overdue := w.untilComplete(f, p), time.Since(p.since) >= patience
	switch {
	case wait == 0: // a log that is closed after each line can change under every attempt to read it whole
		return 0, overdue && p.interrupted
	case overdue && !p.readPart:
		return 0, true
	}
	return wait, false
}

// restAfter returns how long a growing file of this size waits between reads.
func restAfter(size int64) time.Duration {
	const bytesPerMillisecond = 20 << 10
	return time.Duration(size/bytesPerMillisecond) * time.Millisecond
}

// isLinkTo reports whether name is a second name of f.
func (w *watch) isLinkTo(name string, f *File) bool {
	info, err := os.Lstat(w.path(name))
	return err == nil && os.SameFile(info, f.Info)
}

const largeFile = 1 << 20

func (w *watch) handle(ctx context.Context, f *File, asLog bool) error {
	if asLog {
		if err := f.limitToWholeLines(); err != nil {
			return err
		}
		if w.once && f.unfinished {
			w.Logger.Warn("still being written, so read up to its last line end", "name", f.Name)
		}
	}
	if w.Skip(f) {
		return nil
	}
	if f.Info.Size() > largeFile {
		select {
		case w.largeTurns <- struct{}{}:
			defer func() { <-w.largeTurns }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return w.Handle(ctx, f)
}

// handled records that a version of f needs no further attempt. Any err is a hopeless one.
func (w *watch) handled(e *entry, f *File, err error) outcome {
	p := e.pending
	e.handledAt = time.Now()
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
		// Closing makes no event, so poll: quickly at first, and less as the file stays open.
		return min(max(quiet/100, w.Timing.SettleClosed/2), time.Second)
	case filestate.NoWriters:
		// The file is local, so its clock is ours.
		quiet = max(quiet, time.Since(p.version.ChangedAt()))
		return max(cmp.Or(w.Settle, w.Timing.SettleClosed)-quiet, 0)
	default:
		return max(cmp.Or(w.Settle, w.Timing.SettleUnknown)-quiet, 0)
	}
}

// lookAgainIfChanged catches a write made while the handler ran, which may come with no event.
func (w *watch) lookAgainIfChanged(e *entry) outcome {
	if w.once {
		return outcome{}
	}
	if info, err := os.Lstat(w.path(e.name)); err != nil || filestate.VersionOf(info) != e.dealtWith {
		return outcome{again: w.Timing.SettleClosed}
	}
	return outcome{}
}

// failed reports err, and plans a retry unless the retries are used up or pointless.
func (w *watch) failed(e *entry, err error, hopeless bool) outcome {
	p, retries := e.pending, w.Timing.Retries
	p.failures++
	// A full disk is no fault of the file's, and lasts until somebody notices.
	diskFull := !w.once && (errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT))
	final := hopeless || p.failures > len(retries) && !diskFull
	w.report(e.name, err, final)
	if final {
		e.dealtWith, e.pending = p.version, nil
		return outcome{}
	}
	wait := retries[min(p.failures, len(retries))-1]
	p.retryAt = time.Now().Add(wait)
	return outcome{again: wait}
}
