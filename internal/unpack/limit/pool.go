package limit

import (
	"slices"
	"sync"
	"time"
)

const (
	unshared = 256 << 10 // bytes that a file may hold without asking the pool
	poolSize = 24 << 20

	// Waiters poll, as a channel cannot be shared between a caller's testing/synctest bubbles.
	pollEvery = 4 * time.Millisecond

	// A file is set aside once it has been seen away this many more times than at work.
	setAsideAfter = 25
)

// A pool is the memory that all files share. When it is used up, a few files may
// overdraw it, and the others wait for those to finish. Nobody waits long for a file
// that mostly waits for its own caller: that is set aside, with the memory that it has.
type pool struct {
	mu          sync.Mutex
	used        int64 // by the files that are not overdrawing
	overdrawing [2]*Budget
	setAside    []*Budget
}

var shared pool

// reservation is what a file that holds this much needs from the pool.
func reservation(held int64) int64 { return max(0, held-1) / unshared * unshared }

// reserve waits until b may have what it holds.
func (p *pool) reserve(b *Budget) error {
	var watched [len(p.overdrawing)]watch
	for !p.tryReserve(b, &watched) {
		if err := b.Check(); err != nil {
			return err
		}
		time.Sleep(pollEvery)
	}
	return nil
}

// A watch is what a waiter has seen of a file that is overdrawing.
type watch struct {
	file *Budget
	away int // times, less those that it was at work
}

func (p *pool) tryReserve(b *Budget, watched *[2]watch) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	want := reservation(b.held)
	switch {
	case slices.Contains(p.overdrawing[:], b) || slices.Contains(p.setAside, b):
	case p.used+want-b.reserved <= poolSize:
		p.used += want - b.reserved
	default:
		i := p.freeSlot(watched)
		if i < 0 {
			return false
		}
		p.overdrawing[i] = b
		p.used -= b.reserved
	}
	b.reserved = want
	return true
}

// freeSlot returns a place among those that overdraw, or -1.
func (p *pool) freeSlot(watched *[2]watch) int {
	if i := slices.Index(p.overdrawing[:], nil); i >= 0 {
		return i
	}
	for i, file := range p.overdrawing {
		switch w := &watched[i]; {
		case w.file != file:
			*w = watch{file: file}
		case !file.away.Load():
			w.away = max(w.away-1, 0)
		case w.away < setAsideAfter:
			w.away++
		default:
			p.setAside = append(p.setAside, file)
			return i
		}
	}
	return -1
}

// release lowers b's reservation to what it holds.
func (p *pool) release(b *Budget) {
	p.mu.Lock()
	defer p.mu.Unlock()
	want := reservation(b.held)
	slot, aside := slices.Index(p.overdrawing[:], b), slices.Index(p.setAside, b)
	switch {
	case slot < 0 && aside < 0:
		p.used -= b.reserved - want
	case want > 0:
	case slot >= 0:
		p.overdrawing[slot] = nil
	default:
		p.setAside = slices.Delete(p.setAside, aside, aside+1)
	}
	b.reserved = want
}
