// Package unpack finds the text in a file: it sees through compression,
// archives, mail, Office documents and PDF, which it knows by their content.
package unpack

import (
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/urltrack/urltrack/internal/unpack/limit"
	"github.com/urltrack/urltrack/internal/unpack/office"
)

// ErrLimit is the cause of an Error when a stated limit was passed.
var ErrLimit = limit.Err

var (
	errEncrypted = office.ErrEncrypted
	errTooDeep   = fmt.Errorf("%w: containers are nested more than %d deep", ErrLimit, maxDepth)
	errOvergrown = errors.New("the growth limit ends the walk")
)

const (
	maxDepth    = 5  // containers inside one another
	maxProblems = 20 // Errors returned one by one; the rest are counted
)

// An Error is content that cannot be read: trying again cannot help.
type Error struct {
	Member string // the path inside containers; "" for the file itself
	Err    error  // the cause

	noted bool // it surfaces in every container around it, but is recorded once
}

func (e *Error) Error() string {
	if e.Member == "" {
		return e.Err.Error()
	}
	return "member " + strconv.Quote(e.Member) + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// Walk calls visit with each stream of text in r, in order, on the calling
// goroutine. No URL spans two streams, and a stream that breaks off ends with
// an error. visit reads the stream to its end and returns its read error.
//
// Any other error from visit, and any error from r, ends the walk and is
// returned as it is. What cannot be read is skipped, and returned at the end
// as one or more joined *Error values.
//
// If r is an io.ReaderAt and an io.Seeker, formats that need random access are
// read in place and not held in memory.
func Walk(r io.Reader, visit func(text io.Reader) error) error {
	w := &walker{source: source{r: r}, visit: visit}
	w.budget.File = &w.source
	if err := w.read(&w.source, place{}); err != nil && err != errOvergrown { //nolint:errorlint // never wrapped
		return err
	}
	if w.unlisted > 0 {
		w.problems = append(w.problems, &Error{Err: fmt.Errorf("%d more members cannot be read", w.unlisted)})
	}
	return errors.Join(w.problems...)
}

// A walker is the state of one Walk.
type walker struct {
	source   source
	budget   limit.Budget
	visit    func(io.Reader) error
	visiting bool  // a panic now is the caller's own
	stop     error // why the walk must end

	problems []error
	unlisted int // problems past maxProblems
}

// A place is where in the file a stream lies.
type place struct {
	name       string
	depth      int  // containers around it
	compressed bool // directly inside gzip or bzip2, so that a tar.gz is one container

	// decode, if set, turns the stream into UTF-8 should it prove to be plain text.
	decode func(io.Reader) io.Reader
}

// member is the place of the named member of the container at p.
func (p place) member(name string) place {
	if p.name != "" && name != "" {
		name = "/" + name
	}
	return place{name: p.name + name, depth: p.depth}
}

// read visits the text in r, whatever its format, and notes what cannot be
// read. It returns an error only if the walk must end.
func (w *walker) read(r io.Reader, at place) error {
	in := w.open(r, at)
	defer in.close()
	defer w.budget.ReleaseTo(w.budget.Held())
	w.note(at, w.unpack(in))
	if !ended(in.guard.err) {
		w.note(at, in.guard.err) // even if the format's reader made nothing of it
	}
	return w.stop
}

// unpack hands in to the reader of its format.
func (w *walker) unpack(in *input) (err error) {
	defer func() {
		if !w.visiting && !w.source.reading {
			err = panicked(recover(), err)
		}
	}()
	f := detect(in.Reader)
	switch {
	case f == nil && in.decode != nil:
		return w.text(in.decode(in), in.place)
	case f == nil:
		return w.text(in, in.place)
	case f.read == nil:
		return unsupported(f.name)
	case f.kind == compression || f.kind == container && !in.compressed:
		if in.depth++; in.depth > maxDepth {
			return errTooDeep
		}
	}
	return f.read(w, in)
}

// text visits r, and returns the error that it broke off with.
func (w *walker) text(r io.Reader, at place) error {
	if w.stop != nil {
		return w.stop
	}
	text := &guard{w: w, r: r, name: at.name}
	w.visiting = true
	err := w.visit(text)
	w.visiting = false
	if text.err != nil && !ended(text.err) && (err == nil || errors.Is(err, text.err)) {
		return text.err
	}
	if err != nil {
		w.stop = err
	}
	return err
}

// note records that the stream at a place could not be read to its end.
func (w *walker) note(at place, err error) {
	if w.source.err != nil && w.stop == nil {
		w.stop = w.source.err
	}
	if err == nil || w.stop != nil {
		return
	}
	problem, ok := errors.AsType[*Error](err)
	if !ok {
		problem = &Error{Member: at.name, Err: err}
	}
	overgrown := errors.Is(problem, limit.ErrGrowth)
	switch {
	case problem.noted:
	case len(w.problems) < maxProblems || overgrown:
		w.problems = append(w.problems, problem)
	default:
		w.unlisted++
	}
	problem.noted = true
	if overgrown {
		w.stop = errOvergrown
	}
}

// panicked turns a recovered value into an error; without one it returns err.
func panicked(recovered any, err error) error {
	if recovered != nil {
		return fmt.Errorf("damaged: its reader panicked: %v", recovered)
	}
	return err
}

// damaged names the format that err was met in, unless err comes from
// further out or needs no explaining.
func damaged(format string, err error) error {
	if _, placed := errors.AsType[*Error](err); placed || err == nil || ended(err) || errors.Is(err, ErrLimit) {
		return err
	}
	return fmt.Errorf("damaged %s: %w", format, err)
}

func unsupported(compression string) error {
	return fmt.Errorf("%s compression is not supported: unpack it first", compression)
}
