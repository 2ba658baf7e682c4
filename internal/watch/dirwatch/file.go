package dirwatch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/urltrack/urltrack/internal/watch/filestate"
)

// ErrChanged reports a file that was written while it was being read.
var ErrChanged = errors.New("the file changed while it was being read")

var errNotRegular = errors.New("not a regular file")

// A File reads one version of a file, and notices if that version goes.
type File struct {
	Name     string
	Info     fs.FileInfo // its Size is what can be read
	Identity filestate.Identity
	// Appended is where the new bytes begin, if this version only adds to the last one handled.
	Appended int64
	// Replaces says that events showed this file renamed over another.
	Replaces bool
	// RenamedFrom is the name under which events show that it was last dealt with, if that was another.
	RenamedFrom string
	// Created is when events showed the file being made, by the clock of Vacated. It is 0 if they did not.
	Created int64
	// Noticed is when the watch first heard of this version, or else when it was opened.
	Noticed time.Time

	watch      *watch   // nil if it came from none
	file       *os.File // nil if the content is in memory
	content    *io.SectionReader
	tiny       []byte // all of the content, if it has been read already
	growing    bool   // it is read as a log, so what is appended does not matter
	unfinished bool   // and its last line is left out
	changed    atomic.Bool
	bytesRead  atomic.Int64
	// cancelled gives the context's error, so that a handler deep in a large file stops too.
	cancelled func() error
}

// Open opens the regular file name, which is slash-separated, below dir.
func Open(ctx context.Context, dir, name string) (*File, error) {
	file, err := filestate.Open(filepath.Join(dir, filepath.FromSlash(name)))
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
		Name: name, Info: info, Identity: filestate.IdentityOf(file, info), Noticed: time.Now(),
		file: file, content: io.NewSectionReader(file, 0, info.Size()), cancelled: ctx.Err,
	}, nil
}

// InMemory returns a file that has this content and never changes.
func InMemory(name string, info fs.FileInfo, content []byte) *File {
	size := int64(len(content))
	return &File{
		Name: name, Info: shortened{info, size},
		content: io.NewSectionReader(bytes.NewReader(content), 0, size), cancelled: func() error { return nil },
	}
}

// Read is like os.File's, but ends with ErrChanged in place of io.EOF if the file changed.
func (f *File) Read(p []byte) (int, error) {
	if err := f.cancelled(); err != nil {
		return 0, err
	}
	n, err := f.content.Read(p)
	f.bytesRead.Add(int64(n))
	if err != nil {
		err = cmp.Or(f.Verify(), err)
	}
	return n, err
}

// ReadAt is like os.File's, but fails with ErrChanged if the file changed.
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.Unverified().ReadAt(p, offset)
	return n, cmp.Or(f.Verify(), err)
}

// Unverified returns the content for a caller that calls Verify or Intact once, after all its reads.
func (f *File) Unverified() *io.SectionReader {
	return io.NewSectionReader(unverified{f}, 0, f.Info.Size())
}

type unverified struct{ f *File }

func (u unverified) ReadAt(p []byte, offset int64) (int, error) {
	if err := u.f.cancelled(); err != nil {
		return 0, err
	}
	if u.f.tiny != nil {
		return bytes.NewReader(u.f.tiny).ReadAt(p, offset)
	}
	n, err := u.f.content.ReadAt(p, offset)
	u.f.bytesRead.Add(int64(n))
	return n, err
}

// Seek sets the offset of the next Read.
func (f *File) Seek(offset int64, whence int) (int64, error) { return f.content.Seek(offset, whence) }

// Close closes the file.
func (f *File) Close() error {
	if f.file == nil {
		return nil
	}
	return f.file.Close()
}

// Changed reports whether a read has failed with ErrChanged.
func (f *File) Changed() bool { return f.changed.Load() }

// Growing reports whether the file is handed over while its writer is still at work.
func (f *File) Growing() bool { return f.growing }

// InPlace reports whether the file still has its name.
func (f *File) InPlace() bool { return f.file == nil || f.Identity.IsAt(f.file.Name()) }

// Verify returns ErrChanged if what was read may be a mix of two versions. The watch then hands the file over again.
func (f *File) Verify() error {
	err := f.Intact()
	if errors.Is(err, ErrChanged) {
		f.changed.Store(true)
	}
	return err
}

// Intact is Verify with no effect on the watch.
func (f *File) Intact() error {
	if f.file == nil {
		return nil
	}
	info, err := f.file.Stat()
	if err != nil {
		return err
	}
	then, now := filestate.VersionOf(f.Info), filestate.VersionOf(info)
	switch {
	case now == then, f.growing && now.Size >= then.Size:
		return nil
	case now.SameButForChangeTime(then) && (filestate.Relinked(f.Info, info) || !f.InPlace()):
		return nil // moving or deleting a file stamps it, but leaves it whole for its readers
	}
	return ErrChanged
}
