package unpack

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/urltrack/urltrack/internal/unpack/limit"
)

// A source is the caller's reader. It remembers a failure, so that it is not
// taken for damage whatever the format's reader makes of it.
type source struct {
	r        io.Reader
	budget   *limit.Budget
	consumed int64
	reading  bool // a panic now is the caller's own
	err      error

	probed bool
	whole  *io.SectionReader // nil if r has no random access
}

func (s *source) Read(p []byte) (int, error) {
	s.setReading(true)
	n, err := s.r.Read(p)
	s.setReading(false)
	s.consumed += int64(n)
	return n, s.check(err)
}

func (s *source) ReadAt(p []byte, offset int64) (int, error) {
	s.setReading(true)
	n, err := s.r.(io.ReaderAt).ReadAt(p, offset)
	s.setReading(false)
	return n, s.check(err)
}

func (s *source) setReading(reading bool) {
	s.reading = reading
	s.budget.SetAway(reading)
}

func (s *source) check(err error) error {
	if err != nil && !ended(err) && s.err == nil {
		s.err = err
	}
	return err
}

// section gives random access to all that the walk covers, or nil.
func (s *source) section() *io.SectionReader {
	file, ok := s.r.(interface {
		io.ReaderAt
		io.Seeker
	})
	if !ok || s.probed {
		return s.whole
	}
	s.probed = true
	here, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil // a pipe
	}
	end, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil
	}
	if _, err := file.Seek(here, io.SeekStart); s.check(err) == nil && s.consumed <= here && here <= end {
		start := here - s.consumed
		s.whole = io.NewSectionReader(s, start, end-start)
	}
	return s.whole
}

// Size is the file's size or, where that is unknown, what has been read of it.
func (s *source) Size() int64 {
	if whole := s.section(); whole != nil {
		return whole.Size()
	}
	return s.consumed
}

// ended reports whether err is the proper end of a stream, and not a failure that wraps io.EOF.
func ended(err error) bool { return err == io.EOF } //nolint:errorlint // as io.Reader requires

// A guard makes a stream's end final, and its failure or panic an *Error that
// names the innermost member it cut short.
type guard struct {
	w    *walker
	r    io.Reader
	name string
	err  error

	forCaller bool // the caller reads it, and takes its own time between reads
}

func (g *guard) Read(p []byte) (n int, err error) {
	if g.err != nil {
		return 0, g.err
	}
	if g.forCaller {
		g.w.budget.SetAway(false)
	}
	defer func() {
		if g.forCaller {
			g.w.budget.SetAway(true)
		}
		if g.w.source.reading {
			return
		}
		if err = panicked(recover(), err); err != nil {
			g.err = g.blame(err)
			err = g.err
		}
	}()
	if err := g.w.budget.Check(); err != nil {
		return 0, err
	}
	return g.r.Read(p)
}

func (g *guard) blame(err error) error {
	if g.w.source.err != nil {
		return g.w.source.err
	}
	if ended(err) {
		return err
	}
	if err := g.w.budget.Context.Err(); err != nil {
		return err
	}
	problem, ok := errors.AsType[*Error](err)
	if !ok {
		return newError(g.name, err)
	}
	if !problem.noted && strings.HasPrefix(g.name, problem.Member) {
		problem.Member = g.name
	}
	return problem
}

// An input is a stream whose start can be looked at. Large reads bypass its buffer.
type input struct {
	*bufio.Reader
	place
	guard   guard
	visited int // bytes at its start that were visited as text before its format was known
}

const inputSize = 32 << 10

var inputs sync.Pool

func (w *walker) open(r io.Reader, at place) *input {
	in, ok := inputs.Get().(*input)
	if !ok {
		in = &input{Reader: bufio.NewReaderSize(nil, inputSize)}
	}
	in.place, in.guard = at, guard{w: w, r: r, name: at.name}
	in.Reset(&in.guard)
	return in
}

func (in *input) close() {
	*in = input{Reader: in.Reader}
	inputs.Put(in)
}

// inPlace returns all of in if that is the caller's file, or a part of one, and has random access.
func (w *walker) inPlace(in *input) *io.SectionReader {
	file, _ := in.guard.r.(*io.SectionReader)
	if in.guard.r == io.Reader(&w.source) {
		file = w.source.section()
	}
	if file == nil {
		return nil
	}
	return io.NewSectionReader(file, 0, file.Size())
}

// randomAccess returns all of in, of which nothing may have been read yet: in place, or else from memory.
func (w *walker) randomAccess(in *input) (*io.SectionReader, error) {
	if file := w.inPlace(in); file != nil {
		return file, nil
	}
	return w.hold(in)
}

// hold reads the rest of r into memory.
func (w *walker) hold(r io.Reader) (*io.SectionReader, error) {
	held, err := w.budget.ReadAll(r)
	if err != nil {
		return nil, err
	}
	return io.NewSectionReader(held, 0, held.Size()), nil
}

// readerFunc makes an io.Reader of a function.
type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// labelled is r with the format's name in its errors. It ends when the caller leaves.
func (w *walker) labelled(format string, r io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		if err := w.budget.Check(); err != nil {
			return 0, err
		}
		n, err := r.Read(p)
		return n, damaged(format, err)
	})
}

// exactly is the next size bytes of r. It fails if there are fewer.
func exactly(r io.Reader, size int64) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		if size == 0 {
			return 0, io.EOF
		}
		n, err := r.Read(p[:min(int64(len(p)), size)])
		if size -= int64(n); size == 0 {
			return n, ignoreEnd(err)
		}
		return n, unexpected(err)
	})
}

func unexpected(err error) error {
	if ended(err) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func ignoreEnd(err error) error {
	if ended(err) {
		return nil
	}
	return err
}
