package dirwatch

import (
	"bytes"
	"hash/crc32"
	"io"
	"io/fs"
	"sync"
	"time"
)

// LargeFile is the size above which files take turns, and are checked by samples.
const LargeFile = 1 << 20

// tinyFile is the size up to which the content that was read for a mark is kept, to save reading it again.
const tinyFile = 4 << 10

// A mark recognises the content that was last handled, at the start of a file that has grown.
type mark struct {
	size int64
	sum  uint32
}

// A logState paces the reads of a file that grows.
type logState struct {
	restUntil time.Time
	// recheckAt, if set, is when to hand the file over whole, since samples alone say that it was only added to.
	recheckAt time.Time
	quiet     time.Duration // how long after its last growth that is
}

var blocks = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// markOf returns the mark of the first size bytes of f: of them all, or of both ends if they are many.
func markOf(f *File, size int64) (mark, error) {
	const sample = 32 << 10
	block := blocks.Get().(*[sample]byte)
	defer blocks.Put(block)
	m := mark{size: size}
	for at := int64(0); at < size; at += sample {
		if at > 0 && size > LargeFile {
			at = size - sample
		}
		part := block[:min(sample, size-at)]
		if _, err := f.content.ReadAt(part, at); err != nil {
			return mark{}, err
		}
		if size == f.Info.Size() && size <= tinyFile {
			f.tiny = bytes.Clone(part)
		}
		m.sum = crc32.Update(m.sum, crc32.IEEETable, part)
	}
	return m, nil
}

// appended returns where the new bytes of f begin, if it only adds to what was last handled under its name.
func (e *entry) appended(f *File) int64 {
	if e.mark.size == 0 || f.Info.Size() <= e.mark.size {
		return 0
	}
	if found, err := markOf(f, e.mark.size); err != nil || found != e.mark {
		return 0
	}
	return e.mark.size
}

// timeToRead is a slow guess at how long a handler takes over so many bytes.
func timeToRead(size int64) time.Duration {
	const bytesPerMillisecond = 20 << 10
	return time.Duration(size/bytesPerMillisecond) * time.Millisecond
}

// paceLog plans the next reads of a file that has just been handled. A handler
// that reads all of a growing file each time is called less often than one that goes on from Appended.
func (w *watch) paceLog(e *entry, f *File, took time.Duration) {
	if e.log == nil {
		e.log = &logState{quiet: w.Timing.Recheck}
	}
	e.log.restUntil, e.log.recheckAt = time.Now().Add(max(timeToRead(f.bytesRead.Load()), min(took, w.Timing.Follow))), time.Time{}
	if f.Appended > 0 && f.Info.Size() > LargeFile {
		e.log.quiet = max(e.log.quiet, timeToRead(f.Info.Size()))
		e.log.recheckAt = time.Now().Add(e.log.quiet)
	}
}

// rechecked notes that the file was handed over whole. If it grows again, it had only
// paused, so it must then be quiet for longer. A slow log is thus read whole only a few times.
func (l *logState) rechecked() {
	const growth, longest = 8, time.Hour
	l.recheckAt, l.quiet = time.Time{}, min(growth*l.quiet, longest)
}

// untilRecheck returns how long it is until the file must be handed over whole, or 0 if it need not be.
func (e *entry) untilRecheck() (wait time.Duration, due bool) {
	if e.log == nil || e.log.recheckAt.IsZero() {
		return 0, false
	}
	wait = time.Until(e.log.recheckAt)
	return max(wait, 0), wait <= 0
}

// limitToWholeLines ends the file at its last line end, but not before floor, and lets it grow past that.
func (f *File) limitToWholeLines(floor int64) error {
	f.growing = true
	end, err := LastLineEnd(f, floor, f.Info.Size())
	if end < f.Info.Size() {
		f.unfinished, f.Info, f.content = true, shortened{f.Info, end}, io.NewSectionReader(f.file, 0, end)
	}
	return err
}

// LastLineEnd returns the offset after the last line end between floor and end, or floor if there is none.
func LastLineEnd(r io.ReaderAt, floor, end int64) (int64, error) {
	block := blocks.Get().(*[32 << 10]byte)
	defer blocks.Put(block)
	for end > floor {
		start := max(end-int64(len(block)), floor)
		if _, err := r.ReadAt(block[:end-start], start); err != nil {
			return floor, err
		}
		if i := bytes.LastIndexByte(block[:end-start], '\n'); i >= 0 {
			return start + int64(i) + 1, nil
		}
		end = start
	}
	return floor, nil
}

type shortened struct {
	fs.FileInfo
	size int64
}

func (s shortened) Size() int64 { return s.size }
