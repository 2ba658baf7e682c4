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
	mu         sync.Mutex
	used       int64
	overdrafts int
	freed      chan struct{} // closed when a lease ends; nil if nobody waits
}

// A lease is one page's share of a budget.
type lease struct {
	budget    *budget
	held      int64
	overdrawn bool
}

// hold waits until the page may take size bytes in all.
func (l *lease) hold(ctx context.Context, size int64) error {
	for {
		freed := l.tryHold(size - freeBytes)
		if freed == nil {
			return nil
		}
		select {
		case <-freed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// tryHold returns nil, or else a channel that is closed when it is worth trying again.
func (l *lease) tryHold(size int64) <-chan struct{} {
	b := l.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	switch more := size - l.held; {
	case more <= 0 || l.overdrawn:
	case b.used+more <= sharedBytes:
		b.used, l.held = b.used+more, size
	case b.overdrafts < maxOverdrafts:
		b.overdrafts, l.overdrawn = b.overdrafts+1, true
	default:
		if b.freed == nil {
			b.freed = make(chan struct{})
		}
		return b.freed
	}
	return nil
}

func (l *lease) end() {
	b := l.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.used -= l.held; l.overdrawn {
		b.overdrafts--
	}
	if b.freed != nil && (l.held > 0 || l.overdrawn) {
		close(b.freed)
		b.freed = nil
	}
}
