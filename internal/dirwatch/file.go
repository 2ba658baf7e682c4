package dirwatch

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/urltrack/urltrack/internal/filestate"
)

// ErrChanged reports a file that was written while it was being read.
var ErrChanged = errors.New("the file changed while it was being read")

var errNotRegular = errors.New("not a regular file")

// A File reads one version of a file, and notices if that version goes.
type File struct {
	Name string
	Info fs.FileInfo // its Size is what can be read
	// Former is how the file was last handled, if that was under a name that it no longer has.
	Former Handling
	// RedoAll makes the watcher hand over every file again, for when their results are lost.
	RedoAll func()

	file       *os.File
	content    *io.SectionReader
	growing    bool // it is read as a log, so what is appended does not matter
	unfinished bool // and its last line is left out
	changed    atomic.Bool
	// cancelled gives the context's error, so that a handler deep in a large file stops too.
	cancelled func() error
}

// Open opens the regular file name, which is slash-separated, below dir.
func Open(ctx context.Context, dir, name string) (*File, error) {
	file, err := os.OpenFile(filepath.Join(dir, filepath.FromSlash(name)), filestate.OpenFlags, 0)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = &fs.PathError{Op: "open", Path: file.Name(), Err: errNotRegular}
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return &File{
		Name: name, Info: info, file: file,
		content: io.NewSectionReader(file, 0, info.Size()), cancelled: ctx.Err, RedoAll: func() {},
	}, nil
}

// Read is like os.File's, but ends with ErrChanged in place of io.EOF if the file changed.
func (f *File) Read(p []byte) (int, error) {
	if err := f.cancelled(); err != nil {
		return 0, err
	}
	n, err := f.content.Read(p)
	if err != nil {
		err = f.verify(err)
	}
	return n, err
}

// ReadAt is like os.File's, but fails with ErrChanged if the file changed.
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	if err := f.cancelled(); err != nil {
		return 0, err
	}
	n, err := f.content.ReadAt(p, offset)
	return n, f.verify(err)
}

// Seek sets the offset of the next Read.
func (f *File) Seek(offset int64, whence int) (int64, error) { return f.content.Seek(offset, whence) }

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }

// Changed reports whether a read has failed with ErrChanged.
func (f *File) Changed() bool { return f.changed.Load() }

// verify returns ErrChanged if what was read may be a mix of two versions, and otherwise readErr.
func (f *File) verify(readErr error) error {
	now, err := f.file.Stat()
	switch {
	case err != nil:
		return err
	case f.growing && now.Size() >= f.Info.Size(), filestate.SameContent(f.Info, now):
		return readErr
	}
	f.changed.Store(true)
	return ErrChanged
}

// limitToWholeLines ends the file at its last line end, and lets it grow past that.
func (f *File) limitToWholeLines() error {
	f.growing = true
	end, err := lastLineEnd(f)
	if end < f.Info.Size() {
		f.unfinished, f.Info, f.content = true, shortened{f.Info, end}, io.NewSectionReader(f.file, 0, end)
	}
	return err
}

func lastLineEnd(f *File) (int64, error) {
	block := make([]byte, 32<<10)
	for end := f.Info.Size(); end > 0; {
		start := max(end-int64(len(block)), 0)
		if _, err := f.ReadAt(block[:end-start], start); err != nil {
			return 0, err
		}
		if i := bytes.LastIndexByte(block[:end-start], '\n'); i >= 0 {
			return start + int64(i) + 1, nil
		}
		end = start
	}
	return 0, nil
}

type shortened struct {
	fs.FileInfo
	size int64
}

func (s shortened) Size() int64 { return s.size }
