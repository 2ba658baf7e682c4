// Package limit bounds the time and memory that unpacking one file may take,
// and the memory that all the files being unpacked at one time may take.
package limit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
)

// An Error says which stated limit was passed. Every reader stops at one.
// Errors are constants, so that a program that reads no file links none of them.
type Error string

func (e Error) Error() string { return "limit passed: " + string(e) }

// Passed reports whether err is or wraps an Error.
func Passed(err error) bool {
	_, ok := errors.AsType[Error](err)
	return ok
}

const (
	// MaxHeld is how many bytes one file may have in memory at one time, by default.
	MaxHeld = 256 << 20
	// MaxWindow is the most history that a compressed stream may ask to have kept.
	MaxWindow = 128 << 20
)

const (
	freeGrowth = 1 << 30  // bytes that any file may unpack to
	maxGrowth  = 200      // times its size that a file may unpack to beyond that
	checkEvery = 64 << 10 // bytes of work between two looks at the context
)

// The ways to overdraw a Budget.
const (
	ErrGrowth   = Error("the file unpacks to more than")   // wrapped, with the figure
	ErrMemory   = Error("reading it would hold more than") // likewise
	ErrWindow   = Error("it was compressed with a window of more than 128 MiB")
	ErrCanceled = Error("the caller has left")
)

// A Budget is shared by everything inside one file. Call ReleaseTo(0) when done with it.
type Budget struct {
	Context context.Context
	// File tells the file's size. It is asked only once much has been unpacked.
	File interface{ Size() int64 }
	// MaxBytes, if positive, replaces the limit on what the file unpacks to.
	MaxBytes int64
	// MaxMemory, if positive, replaces MaxHeld, and also bounds what the caller keeps.
	MaxMemory int64

	unpacked, work, nextCheck int64
	held, reserved            int64 // reserved is the part of held that the shared pool knows of
	kept                      int64
	away                      atomic.Bool // a file with a reservation is waiting for its caller
}

// Grow charges n unpacked bytes.
func (b *Budget) Grow(n int64) error {
	if b.unpacked += n; b.MaxBytes > 0 && b.unpacked > b.MaxBytes {
		return fmt.Errorf("%w %d bytes", ErrGrowth, b.MaxBytes)
	}
	return b.Work(n)
}

// Work charges what takes as long as unpacking n bytes.
func (b *Budget) Work(n int64) error {
	if b.work += n; b.work < b.nextCheck {
		return nil
	}
	if b.work > max(freeGrowth, b.MaxBytes) && b.work/maxGrowth > b.File.Size() {
		return fmt.Errorf("%w %d GiB and %d times its size", ErrGrowth, max(freeGrowth, b.MaxBytes)>>30, maxGrowth)
	}
	if err := b.Check(); err != nil {
		return err
	}
	b.nextCheck = b.work + checkEvery
	return nil
}

// Check returns ErrCanceled if the context is done.
func (b *Budget) Check() error {
	if b.Context.Err() != nil {
		return ErrCanceled
	}
	return nil
}

// SetAway tells whether the caller's own code is running, such as its reader, which may take any time.
func (b *Budget) SetAway(away bool) {
	if b.reserved > 0 {
		b.away.Store(away)
	}
}

func (b *Budget) memoryLimit() int64 { return cmp.Or(b.MaxMemory, MaxHeld) }

// Room is how much more memory may be held.
func (b *Budget) Room() int64 { return max(0, b.memoryLimit()-b.held-b.kept) }

func (b *Budget) checkMemory() error {
	limit := b.memoryLimit()
	switch {
	case b.held+b.kept <= limit:
		return nil
	case limit%(1<<20) == 0:
		return fmt.Errorf("%w %d MiB in memory", ErrMemory, limit>>20)
	}
	return fmt.Errorf("%w %d bytes in memory", ErrMemory, limit)
}

// Keep charges n bytes that stay in use until the file has been read, such as its results.
// They count only if MaxMemory is set, and no other file waits for them.
func (b *Budget) Keep(n int) error {
	if b.MaxMemory == 0 {
		return nil
	}
	refused := b.held+b.kept > b.MaxMemory // a member has been, and is about to give back what it holds
	if b.kept += int64(n); refused && b.kept <= b.MaxMemory {
		return nil
	}
	return b.checkMemory()
}

// Hold charges n bytes of memory, until they are released. It waits while
// other files hold too much, so call it before allocating.
func (b *Budget) Hold(n int) error {
	b.held += int64(n)
	if err := b.checkMemory(); err != nil {
		return err
	}
	if b.held > unshared+b.reserved {
		return shared.reserve(b)
	}
	return nil
}

// Release gives back n bytes.
func (b *Budget) Release(n int) { b.ReleaseTo(b.held - int64(n)) }

// Held is how much memory is charged now.
func (b *Budget) Held() int64 { return b.held }

// ReleaseTo gives back all that was charged since Held returned held.
func (b *Budget) ReleaseTo(held int64) {
	if b.held = held; b.reserved > reservation(held) {
		shared.release(b)
	}
}
