package revisit

import (
	"context"
	"sync"
)

// What the bodies of a batch may take, from their download until they are counted.
const (
	freeBytes   = 256 << 10 // of each, so that small pages never wait for large ones
	sharedBytes = 32 << 20  // of all together, beyond that
	// Bodies of unknown length could all be left waiting for each other, half read.
	// So this many at a time may go on without limit.
	maxOverdrafts = 2
)

// A budget bounds the memory of the pages in a Pipeline by their bytes.
type budget struct {
	freed      *sync.Cond // when a lease ends; its lock guards the rest
	used       int64
	overdrafts int
}

// A lease is one page's share of a budget.
type lease struct {
	*budget
	held      int64
	overdrawn bool
}

// hold waits until the page may take size bytes in all. It need not wait for ctx,
// as the other leases end with that.
func (l *lease) hold(ctx context.Context, size int64) error {
	l.freed.L.Lock()
	defer l.freed.L.Unlock()
	for need := size - freeBytes; need > l.held && !l.overdrawn; {
		switch {
		case l.used-l.held+need <= sharedBytes:
			l.used, l.held = l.used-l.held+need, need
		case l.overdrafts < maxOverdrafts:
			l.overdrafts, l.overdrawn = l.overdrafts+1, true
		default:
			l.freed.Wait()
		}
	}
	return ctx.Err()
}

func (l *lease) end() {
	l.freed.L.Lock()
	defer l.freed.L.Unlock()
	l.used -= l.held
	if l.overdrawn {
		l.overdrafts--
	}
	l.freed.Broadcast()
}
