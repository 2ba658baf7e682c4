package unpack

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"

	"github.com/klauspost/compress/zip"

	"github.com/urltrack/urltrack/internal/unpack/codec"
	"github.com/urltrack/urltrack/internal/unpack/fault"
	"github.com/urltrack/urltrack/internal/unpack/limit"
	"github.com/urltrack/urltrack/internal/unpack/office"
)

// The ways to compress a member that the zip package does not bring.
const (
	zipBzip2 = 12
	zipZstd  = 93
	zipXZ    = 95
)

// zipMethodName names a way to compress a member that is not read.
func zipMethodName(method uint16) string {
	switch method {
	case 1:
		return "shrink"
	case 6:
		return "implode"
	case 9:
		return "deflate64"
	case 14:
		return "lzma"
	case 98:
		return "PPMd"
	}
	return fmt.Sprint("zip method ", method)
}

// zipDecompressor knows a member's compression by its content.
func (w *walker) zipDecompressor(r io.Reader) io.ReadCloser {
	in := bufio.NewReaderSize(r, inputSize)
	if c := codec.Detect(in); c != nil {
		return c.NewReader(in, &w.budget)
	}
	return io.NopCloser(in) // whose checksum will be wrong
}

// launcher returns the script that makes the zip file after it a program, as in a pyz or a jar.
func launcher(r *bufio.Reader) []byte {
	head := peek(r, r.Size())
	return head[:bytes.Index(head, []byte("\n"+zipMagic))+1]
}

func hasLauncher(r *bufio.Reader) bool { return len(launcher(r)) > 0 }

func (w *walker) launchedZip(in *input) error {
	if err := w.text(bytes.NewReader(launcher(in.Reader)), in.member("")); err != nil {
		return err
	}
	return w.zip(in)
}

// zip reads every regular member.
func (w *walker) zip(in *input) error {
	file, err := w.randomAccess(in)
	if err != nil {
		return err
	}
	directory := &zipDirectory{file, &w.budget}
	archive, err := zip.NewReader(directory, file.Size())
	if directory.budget = nil; limit.Passed(err) {
		return err
	}
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		w.note(in.place, errors.New("damaged zip: its directory is missing or broken"))
		if archive, err = w.salvageZip(file); archive == nil {
			return err
		}
		in.inDocument = in.inDocument || len(archive.File) > 0 && office.ComesFirst(archive.File[0].Name)
	}
	read := w.read
	if tap, ok := w.source.r.(Tap); ok && in.guard.r == io.Reader(&w.source) && len(archive.File) == 1 {
		read = w.readTapped(tap)
	}
	return w.zipMembers(archive, in.place, read)
}

// readTapped returns a read that copies the member to tap.
func (w *walker) readTapped(tap Tap) func(io.Reader, place) error {
	return func(content io.Reader, at place) error {
		copied := tap.Decompressed("zip")
		whole, err := w.readWhole(io.TeeReader(content, copied), at, true)
		if whole {
			_ = copied.Close() // it only tells the caller
		}
		return err
	}
}

// A zipDirectory is a zip file that, while it has a budget, charges for what is read of it.
// The library makes a record of each entry, which is several times its size.
type zipDirectory struct {
	file   io.ReaderAt
	budget *limit.Budget
}

func (d *zipDirectory) ReadAt(p []byte, offset int64) (int, error) {
	const growth = 8
	if d.budget != nil && d.budget.MaxMemory > 0 { // by default, the size of the file is the only bound
		if err := d.budget.Hold(growth * len(p)); err != nil {
			return 0, err
		}
	}
	return d.file.ReadAt(p, offset)
}

func (w *walker) zipMembers(archive *zip.Reader, at place, read func(io.Reader, place) error) error {
	for _, method := range [...]uint16{zipBzip2, zipZstd, zipXZ} {
		archive.RegisterDecompressor(method, w.zipDecompressor)
	}
	if isOffice, err := w.office(archive, at); isOffice {
		return err
	}
	for _, f := range archive.File {
		if f.Mode()&(fs.ModeDir|fs.ModeSymlink) == 0 { // what was zipped from a pipe has a pipe's mode
			w.zipMember(f, at.member(f.Name), read)
		}
	}
	return nil
}

// zipMember passes f's content to read, and notes any failure.
func (w *walker) zipMember(f *zip.File, at place, read func(io.Reader, place) error) {
	if w.stop != nil {
		return
	}
	content, err := w.openZipMember(f)
	if err == nil {
		defer content.Close()
		if f.Method != zip.Store && f.Method != zip.Deflate {
			defer w.budget.ReleaseTo(w.budget.Held()) // its decoder's window
		}
		err = read(w.labelled("zip", content), at)
	}
	w.note(at, err)
}

func (w *walker) openZipMember(f *zip.File) (io.ReadCloser, error) {
	if f.Flags&1 != 0 {
		return nil, fault.ErrPassword
	}
	// A member cannot outgrow its stated size, so a bomb is refused unopened.
	if err := w.budget.Grow(int64(min(f.UncompressedSize64, math.MaxInt64/2))); err != nil {
		return nil, err
	}
	content, err := f.Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		return nil, fault.Compression(zipMethodName(f.Method))
	}
	return content, damaged("zip", unexpected(err))
}
