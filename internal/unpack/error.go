package unpack

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/urltrack/urltrack/internal/unpack/fault"
	"github.com/urltrack/urltrack/internal/unpack/limit"
)

// An Error is content that cannot be read: trying again cannot help.
type Error struct {
	Member string // the path inside containers; "" for the file itself
	Cause  Cause
	Err    error // the details

	noted bool // it surfaces in every container around it, but is recorded once
}

func (e *Error) Error() string {
	if e.Member == "" {
		return e.Err.Error()
	}
	return "member " + strconv.Quote(e.Member) + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// A Cause is why content cannot be read.
type Cause int

// The causes.
const (
	Damaged Cause = iota
	Encrypted
	Unsupported
	PastLimit
)

func (c Cause) String() string {
	return [...]string{"damaged", "encrypted", "unsupported", "past a limit"}[c]
}

func newError(member string, err error) *Error {
	return &Error{Member: member, Cause: causeOf(err), Err: err}
}

func causeOf(err error) Cause {
	if _, ok := errors.AsType[fault.Encrypted](err); ok {
		return Encrypted
	}
	if _, ok := errors.AsType[fault.Unsupported](err); ok {
		return Unsupported
	}
	if limit.Passed(err) {
		return PastLimit
	}
	return Damaged
}

// errPastLimit ends a walk whose last problem, which has been noted, leaves no way to go on.
const errPastLimit = limit.Error("the rest of the file is not read")

// note records that the stream at a place could not be read to its end.
func (w *walker) note(at place, err error) {
	if w.stop == nil {
		w.stop = w.source.err
	}
	if w.stop == nil && err != nil {
		w.stop = w.budget.Context.Err()
	}
	if err == nil || w.stop != nil {
		return
	}
	problem, ok := errors.AsType[*Error](err)
	if !ok {
		problem = newError(at.name, err)
	}
	overgrown := errors.Is(problem, limit.ErrGrowth)
	switch {
	case problem.noted:
	case len(w.problems) < maxProblems || overgrown:
		w.problems = append(w.problems, problem)
	default:
		if w.unlisted++; w.unlisted == 1 {
			w.unlistedCause = problem.Cause
		}
	}
	problem.noted = true
	if overgrown {
		w.stop = errPastLimit
	}
}

// result is what the walk returns.
func (w *walker) result() error {
	if w.stop != nil && w.stop != error(errPastLimit) { //nolint:errorlint // as note sets it
		return w.stop
	}
	if w.unlisted > 0 {
		w.problems = append(w.problems, &Error{Cause: w.unlistedCause, Err: fmt.Errorf("%d more members cannot be read", w.unlisted)})
	}
	return errors.Join(w.problems...)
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
	if err == nil || ended(err) {
		return err
	}
	_, placed := errors.AsType[*Error](err)
	if _, named := errors.AsType[fault.Damaged](err); placed || named || causeOf(err) != Damaged {
		return err
	}
	return fmt.Errorf("damaged %s: %w", format, err)
}
