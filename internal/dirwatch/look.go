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

// rereadRate, in bytes a second, makes a larger log wait longer to be read again.
const rereadRate = 20 << 20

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
	p, id := e.pending, filestate.IdentityOf(w.path(e.name), f.Info)
	e.identity = id
	former, free := w.renames.claim(id, e.name)
	if !free {
		return outcome{again: w.Timing.SettleClosed}
	}
	handled := false
	defer func() { w.renames.release(id, e.name, handled) }()
	f.Former = former

	var err error
	wait, isLog := w.untilComplete(f, p), time.Since(p.since) >= w.patience(e)
	switch {
	case wait > 0 && (!isLog || p.readPart):
		return outcome{again: wait}
	case wait > 0, isLog && p.interrupted:
		// Also a log that is closed after each line, and so changes under every attempt to read it.
		err = f.limitToWholeLines()
	}
	if err == nil && !w.Skip(f) {
		err = w.Handle(ctx, f)
	}

	switch {
	case ctx.Err() != nil:
		return outcome{}
	case f.Changed():
		p.interrupted = true
		return outcome{again: w.Timing.SettleClosed}
	case err != nil && !w.Hopeless(err):
		return w.failed(e, err, false)
	}
	handled, e.handledBefore = true, true
	if !w.once && (f.unfinished || f.growing && err != nil) {
		// What cannot be read now, such as half a download, may be readable when it is whole.
		p.readPart, p.interrupted, p.since = true, false, time.Now()
		return outcome{again: w.Timing.SettleClosed}
	}
	if err != nil {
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

// patience returns how long an unfinished file goes without a new result.
func (w *watch) patience(e *entry) time.Duration {
	patience := max(w.Timing.Patience, 2*w.Settle)
	if e.handledBefore {
		patience += time.Duration(e.pending.version.Size/rereadRate) * time.Second
	}
	return patience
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
