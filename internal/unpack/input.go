package unpack

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
)

// A source is the caller's reader. It remembers a failure, so that it is not
// taken for damage whatever the format's reader makes of it.
type source struct {
	r        io.Reader
	consumed int64
	err      error

	probed bool
	whole  *io.SectionReader // nil if r has no random access
}

func (s *source) Read(p []byte) (int, error) {
	n, err := s.r.Read(p)
	s.consumed += int64(n)
	return n, s.check(err)
}

func (s *source) ReadAt(p []byte, offset int64) (int, error) {
	n, err := s.r.(io.ReaderAt).ReadAt(p, offset)
	return n, s.check(err)
}

func (s *source) check(err error) error {
	if err != nil && err != io.EOF && s.err == nil {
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

// size is the file's size or, where that is unknown, what has been read of it.
func (s *source) size() int64 {
	if whole := s.section(); whole != nil {
		return whole.Size()
	}
	return s.consumed
}

// A guard makes a stream's end final, and its failure or panic an *Error that
// names the innermost member it cut short.
type guard struct {
	w    *walker
	r    io.Reader
	name string
	err  error
}

func (g *guard) Read(p []byte) (n int, err error) {
	if g.err != nil {
		return 0, g.err
	}
	defer func() {
		if err = panicked(recover(), err); err != nil {
			g.err = g.blame(err)
			err = g.err
		}
	}()
	return g.r.Read(p)
}

func (g *guard) blame(err error) error {
	if g.w.source.err != nil {
		return g.w.source.err
	}
	if err == io.EOF { //nolint:errorlint // only the bare value ends a stream
		return err
	}
	problem, ok := errors.AsType[*Error](err)
	if !ok {
		return &Error{Member: g.name, Err: err}
	}
	if strings.HasPrefix(g.name, problem.Member) {
		problem.Member = g.name
	}
	return problem
}

// An input is a stream whose start can be looked at. Large reads bypass its buffer.
type input struct {
	*bufio.Reader
	place
	guard guard
	held  int64 // its share of the walker's
}

var inputs = sync.Pool{New: func() any { return &input{Reader: bufio.NewReaderSize(nil, 32<<10)} }}

func (w *walker) open(r io.Reader, at place) *input {
	in := inputs.Get().(*input)
	in.place, in.guard = at, guard{w: w, r: r, name: at.name}
	in.Reset(&in.guard)
	return in
}

func (in *input) close() {
	in.guard.w.held -= in.held
	*in = input{Reader: in.Reader}
	inputs.Put(in)
}

// randomAccess returns all of in, of which nothing may have been read yet:
// in place if it is the caller's file, and otherwise from memory.
func (w *walker) randomAccess(in *input) (*io.SectionReader, error) {
	if in.guard.r == io.Reader(&w.source) && w.source.section() != nil {
		return io.NewSectionReader(w.source.whole, 0, w.source.whole.Size()), nil
	}
	var held pieces
	for {
		piece, err := io.ReadAll(io.LimitReader(in, pieceSize))
		if err != nil {
			return nil, err
		}
		held = append(held, piece)
		in.held += int64(len(piece))
		if w.held += int64(len(piece)); w.held > maxHeld {
			return nil, fmt.Errorf("%w: it needs more than %d MiB of memory, unless saved as a file of its own", ErrLimit, maxHeld>>20)
		}
		if len(piece) < pieceSize {
			return io.NewSectionReader(held, 0, in.held), nil
		}
	}
}

// pieces holds a stream in memory without the copying that growing one slice takes.
type pieces [][]byte

const pieceSize = 1 << 20

// ReadAt relies on a SectionReader to keep it within bounds.
func (ps pieces) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at := offset + int64(n)
		n += copy(p[n:], ps[at/pieceSize][at%pieceSize:])
	}
	return n, nil
}

// readerFunc makes an io.Reader of a function.
type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// labelled is r with the format's name in its errors.
func labelled(format string, r io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		n, err := r.Read(p)
		return n, damaged(format, err)
	})
}

// growing is r with what it yields charged to the growth limit.
func (w *walker) growing(r io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		n, err := r.Read(p)
		if err := w.grow(int64(n)); err != nil {
			return n, err
		}
		return n, err
	})
}
